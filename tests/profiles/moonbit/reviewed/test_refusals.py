"""What a reviewed profile refuses from the source and the profile alone, before it asks for any tool."""

import hashlib
import re

import pytest
from msgspec.structs import replace

from cli.wiring.conduct import Order
from collectors.source.snapshot import take_snapshot
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path, load_or_generate_key
from ledger.store import Writer
from profiles.model.body import Fact, to_entry
from profiles.model.facts.mutation import Inventory
from profiles.model.options import Options, Shard
from profiles.model.plan import Blocked
from profiles.model.settings.profile import read_profile
from profiles.moonbit.module import is_compiler_input, load_module
from profiles.moonbit.reviewed import extraction
from profiles.moonbit.reviewed.plan import plan_reviewed
from profiles.moonbit.reviewed.regression import is_replayable
from tests.support.running import campaign, copy_example, proofmark

OPTIONS = Options(platform="linux")
DOCUMENT, RANGE, PROFILE = "text/document.mbt", "text/range.mbt", "proofmark.toml"
HEAD = "fn utf16_scalar_width(scalar : Int) -> Int {"
AFTER = "pub fn utf16_length(text : String) -> Int {"


@pytest.fixture
def root(tmp_path):
    return copy_example("composition", tmp_path / "composition")


def edit(root, path, old, new):
    file = root / path
    text = file.read_text() if file.exists() else ""
    assert old in text
    file.write_text(text.replace(old, new, 1))


def edit_and_pin(root, path, old, new):
    before = hashlib.sha256((root / path).read_bytes()).hexdigest()
    edit(root, path, old, new)
    edit(root, PROFILE, before, hashlib.sha256((root / path).read_bytes()).hexdigest())


def first_facts(root, options=OPTIONS):
    """All that the plan states before its first request."""
    profile = read_profile((root / PROFILE).read_bytes(), PROFILE)
    plan, facts = plan_reviewed(profile, options, take_snapshot(root, is_compiler_input, salt=b"").source), []
    while isinstance(fact := next(plan), Fact):
        facts.append(fact)
    return facts


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        (DOCUMENT, HEAD, f'#cfg(target="js")\n{HEAD}', "has the attribute #cfg"),
        (DOCUMENT, HEAD, f'#cfg(target="wasm")\n{HEAD}', "has the attribute #cfg"),
        (RANGE, "pub struct", '#cfg(target="js")\npub struct', "TextRange has the attribute #cfg"),
        (DOCUMENT, HEAD, f"// {HEAD} 1 }}\n{HEAD}", "decoy in a comment"),
        (RANGE, "///|", "/// pub struct TextRange { start : Int }", "decoy in a comment"),
        (DOCUMENT, AFTER, f'{AFTER}\n  ignore("{HEAD} 1 }}")', "decoy in a string"),
        (DOCUMENT, AFTER, f"{AFTER}\n  let _ =\n    #|{HEAD}\n", "decoy in a string"),
        (DOCUMENT, AFTER, f"{AFTER}\n  {HEAD} scalar }}", "nested declaration"),
        (DOCUMENT, AFTER, f"{HEAD} scalar }}\n{AFTER}", "is ambiguous"),
        ("text/other.native.mbt", "", f"{HEAD} scalar }}\n", "is ambiguous"),
        ("text/other.mbt", "", "fn length(self : TextRange) -> Int { 0 }\n", "is ambiguous"),
        (RANGE, "fn TextRange::length(", "fn TextRange :: length(", "ambiguous spelling"),
        (RANGE, "fn TextRange::length(", "fn length(", "ambiguous spelling"),
        (DOCUMENT, HEAD, HEAD.replace("utf16", "other"), "no top-level declaration of utf16_scalar_width"),
        (DOCUMENT, HEAD, f"{HEAD} // turtles: skip", "holds a comment"),
        (DOCUMENT, HEAD, f'{HEAD}\n  ignore("}}")', "holds a string"),
        (DOCUMENT, HEAD, f"{HEAD}\n  ignore(@int.MAX_VALUE)", "a name from another package"),
        (DOCUMENT, HEAD, HEAD.replace("{", "where { proof_ensure: r => r > 0 } {"), "holds a contract"),
        (DOCUMENT, HEAD, HEAD.replace(" Int)", " Int, extra? : Int = 1 + 1)"), "a default argument"),
        ("text/moon.pkg", "", 'options(targets: { "document.mbt": ["js"] })', "no source file that the runtime"),
        (DOCUMENT, HEAD, f"{HEAD}\n  ignore(utf8_length)", "uses utf8_length, which the profile lists as no helper"),
        (DOCUMENT, HEAD, f"fn Int::abs(self : Int) -> Int {{ 0 }}\n{HEAD}\n  let _ = scalar.abs()", "uses Int::abs"),
        (DOCUMENT, HEAD, f"{HEAD}\n  let utf8_length = utf8_length", "uses utf8_length"),
        (DOCUMENT, HEAD, f"{HEAD}\n  ignore(utf8_length => 1)\n  ignore(utf8_length)", "uses utf8_length"),
        (DOCUMENT, HEAD, f"{HEAD}\n  let utf8_length = 1\n  ignore(utf8_length)", "no longer corresponds"),
        (DOCUMENT, HEAD, f"{HEAD}\n  match 1 {{ utf8_length => ignore(utf8_length) }}", "no longer corresponds"),
        (DOCUMENT, HEAD, f"{HEAD}\n  ignore(utf8_length => utf8_length)", "no longer corresponds"),
        (DOCUMENT, HEAD, f"{HEAD}\n  match 1 {{ _ if (1 is utf8_length) || true => utf8_length }}", "uses utf8_length"),
        (DOCUMENT, HEAD, f"using @int {{ abs as size }}\n{HEAD}\n  ignore(size)", "uses @int.abs"),
        (
            DOCUMENT,
            HEAD,
            f"type A\nfn A::abs(self : A) -> Int {{ 0 }}\n{HEAD}\n  scalar.abs()",
            "no longer corresponds",
        ),
        (RANGE, "self.end - self.start", "TextRange::between(0, 1).end", "range.mbt:17: TextRange::length uses Text"),
        (DOCUMENT, HEAD, f"async {HEAD}", "holds `async`"),
        (PROFILE, 'path = "text/document.mbt"', 'path = "text/range.mbt"', "and the profile says text/range.mbt"),
        (PROFILE, "[[carrier]]", "[[helper]]", "TextRange is listed under the wrong key"),
        (PROFILE, 'original = "self.end - self.start"', 'original = "}"', "has no `}` inside its body"),
        (DOCUMENT, "0x7FF", "0x7FE", "utf8_scalar_width no longer corresponds"),
        (DOCUMENT, HEAD, HEAD.replace("-> Int", "-> UInt"), "utf16_scalar_width no longer corresponds"),
        (RANGE, "end : Int", "end : Int\n  extra : Int", "TextRange no longer corresponds"),
        ("proofs/specification.mbtp", "units == 2", "units >= 1", "specification.mbtp is not the reviewed file"),
        ("proofs/boundaries_wbtest.mbt", "0x7F, ", "", "boundaries_wbtest.mbt is not the reviewed file"),
        (PROFILE, 'folder = "proofs"', 'folder = "elsewhere"', "elsewhere/moon.pkg, which here is missing"),
        (PROFILE, '    "utf8_scalar_width\'vc",\n', "", "fixture.goals lacks utf8_scalar_width'vc"),
        (PROFILE, '"widest_range\'vc"', '"scalars_exist\'vc"', "the goal scalars_exist'vc twice"),
        (PROFILE, '"scalar <= 0x7F {"', '"scalar <= 0x7F"', "needs its text once"),
        (PROFILE, 'test = "each side', 'test = "no side', "needs one test named"),
        (PROFILE, 'helper = "utf8_scalar_width"', 'helper = "utf8_width"', 'Did you mean "utf8_scalar_width"?'),
        (PROFILE, "max_mutants = 16", "max_mutants = 15", "have 16 mutants, and max_mutants allows 1 to 15"),
        (PROFILE, "cases = 1000", 'operators = ["boolean"]', "have 0 mutants"),
        (PROFILE, '"moon.pkg" =', '"./moon.pkg" =', "no MoonBit file directly in proofs"),
        (PROFILE, '"moon.pkg" =', "# ", "must pin the fixture's moon.pkg"),
        (PROFILE, 'target = "wasm"', 'target = "native"', "builds for js and wasm"),
        (PROFILE, "cases = 1000", "deny_warnings = false", "deny_warnings: unknown key"),
        (PROFILE, "cases = 1000", f'pins.turtles = "{"0" * 64}"', "needs the native toolchain"),
    ],
)
def test_it_is_refused(root, path, old, new, words):
    edit(root, path, old, new)
    with pytest.raises(ProofmarkError) as refusal:
        first_facts(root)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("///|", "type Int = UInt\n", "uses Int, which the profile lists as no helper or carrier"),
        ("proof_ensure: units", "proof_axiomatized: true,\n  proof_ensure: units", "may assume nothing"),
        ("  proof_ensure: units => is_shortest_utf16(scalar, units),\n", "", "has no proof_ensure"),
    ],
)
def test_a_pinned_fixture_must_say_something_about_the_same_code(root, old, new, words):
    edit_and_pin(root, "proofs/helpers.mbt", old, new)
    with pytest.raises(Blocked, match=words):
        first_facts(root)


@pytest.mark.parametrize(
    "option",
    [{"since": "main"}, {"shard": Shard(1, 2)}, {"packages": ("text",)}, {"timeout_seconds": 1}, {"target": "js"}],
)
def test_no_option_narrows_it(root, option):
    with pytest.raises(Blocked, match="fixes its own scope"):
        first_facts(root, replace(OPTIONS, **option))


def test_layout_and_skip_markers_in_production_change_no_mutant(root):
    def edits():
        inventory, review = first_facts(root)
        extraction = review.helper_files["implementation.mbt"].data
        for mutant, mapping in zip(inventory.mutants, review.mappings, strict=True):
            assert (root / mutant.path).read_bytes()[mutant.offset : mutant.end] == mutant.original.encode()
            assert extraction.startswith(mutant.original.encode(), mapping.extraction_offset)
        return [(mutant.function, mutant.original, mutant.replacement) for mutant in inventory.mutants]

    before = edits()
    edit(root, DOCUMENT, HEAD, "// turtles: skip\nfn utf16_scalar_width(\n  scalar : Int,\n) -> Int {")
    edit(root, DOCUMENT, "{\n    1\n  } else {\n    2\n  }", "{ 1 } else { 2 }")
    for path in (DOCUMENT, RANGE):
        (root / path).write_bytes(
            "\ufeff// é漢😀\n".encode() + (root / path).read_bytes().replace(b"\n", b"\r\n").rstrip()
        )
    assert edits() == before


def test_only_a_trailing_comma_is_layout():
    assert extraction.words(b"f(a, -b,)") == extraction.words(b"f(a, -b)") != extraction.words(b"f(a -b)")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (RANGE, "derive(Eq)", "derive(@json.ToJson, Debug)\nusing @debug { trait Debug }"),
        ("text/other.native.mbt", "", "fn unfinished(\n"),
    ],
)
def test_what_the_extraction_leaves_behind_is_not_judged(root, path, old, new):
    edit(root, path, old, new)
    assert len(first_facts(root)[0].mutants) == 16


def test_a_document_for_another_target_is_not_read_as_code(root):
    edit(root, "text/README.mbt.md", "", "# Why `utf16_scalar_width` gives 1 or 2\n")
    edit(root, "text/moon.pkg", "", 'options(targets: { "README.mbt.md": ["wasm"] })\n')
    assert len(first_facts(root)[0].mutants) == 16


@pytest.mark.parametrize(("name", "code"), [("A", b"struct A { a : Int }"), ("f", b'extern "js" fn f() = "() => {}"')])
def test_only_a_function_in_moonbit_has_a_body(name, code):
    module = load_module({"moon.mod": b'name = "a/b"', "moon.pkg": b"", "a.mbt": code}, "js", "")
    with pytest.raises(Blocked, match="no function with a body"):
        _ = extraction.find_once(module, module.packages["a/b"], name).body


def test_tests_outside_the_runtime_packages_are_left_out(root):
    edit(root, PROFILE, '["text", "controls/text_field"]', '["text"]')
    assert "outside the runtime packages" in [omission.reason for omission in first_facts(root)[0].left_out]


def test_a_copy_without_any_contract_is_refused(root):
    contract = re.search(r"where \{.*?\n\} ", (root / "proofs/helpers.mbt").read_text(), re.DOTALL)[0]
    edit_and_pin(root, "proofs/helpers.mbt", contract, "")
    with pytest.raises(Blocked, match="has no proof_ensure"):
        first_facts(root)


def test_a_pinned_file_that_the_compiler_does_not_read_is_refused(root):
    edit(root, "proofs/notes.txt", "", "")
    edit(root, PROFILE, '"moon.pkg" =', f'"notes.txt" = "{hashlib.sha256().hexdigest()}"\n"moon.pkg" =')
    with pytest.raises(Blocked, match="no MoonBit file"):
        first_facts(root)


def test_a_contract_may_use_a_function_that_is_no_helper(root):
    edit_and_pin(root, "proofs/helpers.mbt", "///|", "fn twice(n : Int) -> Int { n + n }\n")
    edit_and_pin(
        root, "proofs/helpers.mbt", "proof_ensure: units", "proof_require: twice(0) == 0,\n  proof_ensure: units"
    )
    assert first_facts(root)


def test_a_pin_may_be_written_in_capitals(root):
    pin = hashlib.sha256((root / "proofs/moon.pkg").read_bytes()).hexdigest()
    edit(root, PROFILE, pin, pin.upper())
    assert first_facts(root)[1].pinned_files["proofs/moon.pkg"] == pin


def test_helpers_without_tests_are_refused(root):
    tests = (root / "proofs/boundaries_wbtest.mbt").read_text()
    edit_and_pin(root, "proofs/helpers.mbt", "///|", tests)
    edit_and_pin(root, "proofs/boundaries_wbtest.mbt", tests, "")
    (root / PROFILE).write_text((root / PROFILE).read_text().partition("[[model]]")[0])
    with pytest.raises(Blocked, match="The helpers have no tests"):
        first_facts(root)


def test_a_reproduction_draws_some_mutants(root):
    drawn = first_facts(root)[0].mutants[3]
    inventory = first_facts(root, replace(OPTIONS, only=(drawn.id,)))[0]
    assert isinstance(inventory, Inventory)
    assert (inventory.mutants, inventory.left_out[-1].count) == ((drawn,), 15)
    with pytest.raises(Blocked, match="no mutant m-0"):
        first_facts(root, replace(OPTIONS, only=("m-0",)))


def test_a_blocked_run_keeps_its_whole_denominator_and_has_no_score(root):
    edit(root, PROFILE, "cases = 1000", f'pins.z3 = "{"0" * 64}"')
    run = campaign(root)
    assert (run.process.returncode, run.report["status"]) == (2, "blocked")
    assert "pins z3" in run.report["reason"]
    assert [run.report["summary"][key] for key in ("mutants", "unevaluated", "runtime_score")] == [16, 16, None]
    assert {mutant["helper_outcome"] for mutant in run.report["mutants"]} == {"UNEVALUATED"}
    assert [control["qualified"] for control in run.report["review"]["controls"]] == [False, False]

    ledger = (run.folder / "ledger.sqlite").read_bytes()
    assert "already exists" in campaign(root).process.stderr
    assert (run.folder / "ledger.sqlite").read_bytes() == ledger


def test_an_interrupted_run_is_not_resumed(root, tmp_path):
    profile = read_profile((root / PROFILE).read_bytes(), PROFILE)
    events = [Order(profile, root).started, take_snapshot(root, is_compiler_input, salt=b"").source]
    (tmp_path / "run").mkdir()
    with Writer.create(tmp_path / "run/ledger.sqlite", load_or_generate_key(default_key_path()), "run") as writer:
        writer.append(list(map(to_entry, events)))
    resumed = proofmark("run", root, "--resume", tmp_path / "run")
    assert (resumed.returncode, "reviewed profile cannot be resumed" in resumed.stderr) == (2, True), resumed.stderr


@pytest.mark.parametrize(
    ("input_type", "witness", "expected"),
    [
        ("(Int, Int)", "(-2147483648, 2147483647)", True),
        ("Int", "7", True),
        ("(Int, Int)", "(0, 2147483648)", False),
        ("(Int, Int)", "(1, 2, 3)", False),
        ("(Int, Int)", "(Int, 1)", False),
        ("(Int, Int)", '(0, abort(""))', False),
        ("(Int, Bool)", "(0, true)", False),
        ("Int64", "7", False),
        ("(Int, (Int, Int))", "(1, (2, 3))", False),
    ],
)
def test_only_ints_and_their_tuples_are_replayed(input_type, witness, expected):
    assert is_replayable(input_type, witness) == expected
