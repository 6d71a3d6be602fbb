"""Triage as a user meets it, on the real compiler and solver."""

import re
import shutil

import pytest

from auditor.evidence import read_evidence
from ledger.verify import open_ledger
from profiles.model.requests import Command, Result
from tests.support.running import campaign
from tests.support.runs.shop import FILES


def written(run, *mutant):
    found = run.mutant(*mutant)
    assert found["triage"] == "KILLABLE", found["triage_reason"]
    return (run.folder / found["test"]).read_text()


def statements(text):
    return [line.strip() for line in text.partition("{\n")[2].splitlines()[:-1]]


def test_overflow_makes_a_tautology_killable(shop):
    text = written(shop, "grows", "n + 1 > n", "true")
    assert statements(text) == ['inspect(@module.grows(2147483647), content="0")']
    assert "pins what the code does today: confirm" in text


@pytest.mark.parametrize(
    ("mutant", "expected"),
    [
        (("rare", "x * 7919 == 1234567891", "false"), ['inspect(@module.rare(1744935517), content="1")']),
        (("is_label", "<", "<="), ['inspect(@module.is_label("sku-00000"), content="false")']),
        (("sorted", "copy.length() > 1", "false"), ['debug_inspect(@module.sorted([1, 0]), content="[0, 1]")']),
        (("take", "<", "<="), ['inspect(@module.take(1L), content="1")']),
        (("limit", "+", "-"), ['inspect(@module.capped(0), content="0")']),
        (
            ("Shelf::put", "<", "<="),
            [
                "let shelf : @module.Shelf[Int] = @module.Shelf::new()",
                *["shelf.put(0)"] * 4,
                'inspect(shelf.size(), content="3")',
            ],
        ),
    ],
    ids=["by the solver", "text", "array", "default argument", "top-level value", "state of an argument"],
)
def test_tests_are_shrunk_and_use_the_public_interface(shop, mutant, expected):
    assert statements(written(shop, *mutant)) == expected
    assert shop.mutant(*mutant)["test"].endswith("_test.mbt")


def test_an_error_or_a_panic_is_pinned(shop):
    assert written(shop, "take", "stock < wanted", "false").count("try @module.take(0L) catch") == 1
    assert re.search(
        r"""test "panic .*\n  ignore\(@module.checked\('\?'\)\)""", written(shop, "checked", "letter == '?'", "false")
    )


def test_private_code_gets_a_white_box_test(shop):
    assert "It uses private code" in written(shop, "fee", "/", "*")
    assert shop.mutant("fee", "/", "*")["test"].endswith("_wbtest.mbt")


def test_an_equivalence_names_its_target(shop):
    found = shop.mutant("larger", ">", ">=")
    assert (found["triage"], found["test"]) == ("EQUIVALENT", None)
    assert "js target" in found["triage_reason"]


def test_what_only_the_contract_excuses_is_not_plainly_equivalent(shop):
    assert shop.mutant("room", "stocked <= capacity", "true")["triage"] == "EQUIVALENT_UNDER_DECLARED_CONTRACT"


def test_inputs_meet_the_precondition(shop):
    preconditions = {
        "room": lambda capacity, stocked: 0 <= stocked <= capacity,
        "share": lambda total, parts: total >= 0 and total + parts == 1000,
    }
    killable = [m for m in shop.report["mutants"] if m["function"] in preconditions and m["test"]]
    assert len(killable) == 7
    for mutant in killable:
        arguments = re.search(r"\((-?\d+), (-?\d+)\)", (shop.folder / mutant["test"]).read_text()).groups()
        assert preconditions[mutant["function"]](*map(int, arguments))


@pytest.mark.parametrize(
    ("mutant", "reason"),
    [
        (("sorted", ">", ">="), "never in a result: in `sorted([9])` it gives true where the original gives false"),
        (("depth", "n <= 0", "false"), "running out of steps is no kill"),
        (("Shelf::code", "+", "-"), "no arguments could be made"),  # its call does not compile
        (("pay", "+", "-"), "may reach an extern"),
    ],
)
def test_the_unknown_say_why(shop, mutant, reason):
    found = shop.mutant(*mutant)
    assert (found["triage"], found["test"]) == ("UNKNOWN", None)
    assert reason in found["triage_reason"]


def test_no_generated_input_reaches_an_extern(shop):
    with open_ledger(shop.folder / "ledger.sqlite") as ledger:
        bodies = [event.body for event in read_evidence(ledger).events]
        bodies = [body for body in bodies if getattr(body, "step", "").startswith("triage/")]
        commands = [body for body in bodies if isinstance(body, Command)]
        tests = "".join(blob.text for each in commands for path, blob in each.overlay.items() if "mutant_" in path)
        searched = [each.inputs["program.js"] for each in commands if "{searcher}" in each.argv]
        assert searched and not any("node:fs" in program.text for program in searched)
    assert "fee(" in tests
    assert not re.search(r"\b(pay|send)\(", tests)
    assert not any(body.changes for body in bodies if isinstance(body, Result))


def test_the_source_and_the_score_are_left_alone(shop):
    assert {path.name: path.read_text() for path in shop.root.iterdir() if path.name != "moon.mod"} == FILES
    mutants, summary = shop.report["mutants"], shop.report["summary"]
    assert all((mutant["outcome"] == "SURVIVED") == bool(mutant["triage"]) for mutant in mutants)
    assert summary["killed"] == 6
    assert summary["runtime_score"] == pytest.approx(600 / (6 + summary["survived"]), abs=0.01)


def test_the_files_can_be_copied_as_they_are(shop, tmp_path):
    """All of them together, with warnings denied; a sample of the mutants then gets a build each."""
    root = shutil.copytree(shop.root, tmp_path / "shop")
    shutil.copytree(shop.folder / "tests", root, dirs_exist_ok=True)
    (root / "proofmark.toml").write_text("deny_warnings = true\n")
    sample = [shop.mutant("checked", "letter == '?'", "false")["id"], shop.mutant("fee", "/", "*")["id"]]
    run = campaign(root, "--exact", "--no-triage", "--only", *sample)
    assert run.outcomes == dict.fromkeys(sample, "KILLED"), run.process.stdout
