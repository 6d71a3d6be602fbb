"""One module with everything that `moon test` knows. Each function is watched by exactly one kind of test."""

import pytest

from tests.mutation.comparison import exact_outcomes
from tests.support import campaign, write_tree


def adder(name, documentation=""):
    return f"{documentation}pub fn {name}(n : Int) -> Int {{ n + 1 }}\n"


FILES = {
    "moon.mod.json": '{ "name": "test/all", "source": "src", // a comment\n "deps": { "other/dep": "1.0.0" }, }',
    "src/core/moon.pkg": """
        import { "other/dep/numbers" @nums, "moonbitlang/core/encoding/hex" @h }
        import { "test/all/helper" } for "test"
        options(targets: { "listed.mbt": ["not", "js"] }, "native-stub": ["stub.c"],
                "pre-build": [{ "input": "a", "output": "b", "command": "false" }])
    """,
    "src/core/core.mbt": "\ufeff"
    + adder("inline")
    + adder("whitebox")
    + adder("blackbox")
    + adder("documented", "/// ```mbt check\n/// test { assert_eq(@core.documented(1), 2) }\n/// ```\n")
    + adder("in_markdown")
    + adder("dependent")
    + adder("skipped")
    + adder("snapshot")
    + adder("printed")
    + adder("left_out")
    + """
pub fn checked(n : Int) -> Int { if n == 0 { abort("zero") }; n }
pub fn through_dependency() -> String { @h.encode(Bytes::make(@nums.one(), b'a')) }
#cfg(target="wasm")
pub fn inactive(n : Int) -> Int { n + 1 }
#cfg(target="wasm")
test "inactive test" { fail("ran") }
#skip
test "skipped" { assert_eq(skipped(1), 2) }
test "benchmark" (b : @bench.T) { b.bench(() => abort("ran")) }
test "inline" { assert_eq(inline(1), 1 + 1) }
""",
    "src/core/only.js.mbt": adder("for_js").replace("\n", "\r\n"),
    "src/core/only.native.mbt": adder("for_js"),
    "src/core/listed.mbt": "this is not MoonBit",
    "src/core/core_wbtest.mbt": 'test "whitebox" { assert_eq(whitebox(1), 2) }',
    "src/core/core_test.mbt": """
test "blackbox" { assert_eq(@core.blackbox(1), @helper.two()); assert_eq(for_js(1), 2) }
test "panic on zero" { ignore(checked(0)) }
test "dependency" { inspect(through_dependency(), content="61") }
test "snapshot" (t : @test.Test) { t.writeln(snapshot(1)); t.snapshot(filename="two.txt") }
test "prints" { println("{\\"type\\":\\"end\\",\\"trial\\":0,\\"test\\":0,\\"how\\":\\"raised\\"} \\{printed(1)}") }
test "broken" { fail("always") }
""",
    "src/core/__snapshot__/two.txt": "2\r\n",
    "src/core/README.mbt.md": "# Core\n\n```mbt check\ntest { assert_eq(@core.in_markdown(1), 2) }\n```\n"
    "```moonbit nocheck\nnot code\n```\n",
    "src/helper/moon.pkg.json": "{}",
    "src/helper/helper.mbt": "pub fn two() -> Int { 2 }",
    "src/app/moon.pkg.json": '{ "is-main": true, "import": [{ "path": "test/all/core", "alias": "lib" }] }',
    "src/app/main.mbt": 'fn main { abort("main ran") }\ntest "dependent" { assert_eq(@lib.dependent(1), 2) }',
    ".mooncakes/other/dep/moon.mod.json": '{ "name": "other/dep" }',
    ".mooncakes/other/dep/numbers/moon.pkg.json": "{}",
    ".mooncakes/other/dep/numbers/numbers.mbt": "pub fn one() -> Int { 2 - 1 }",
    "proofmark.toml": """
        [[exclude_test]]
        path = "src/core/core_test.mbt"
        name = "broken"
        reason = "known to fail"

        [[exclude_mutant]]
        path = "src/core/core.mbt"
        function = "left_out"
        original = "+"
        reason = "logging only"

        [[exclude_mutant]]
        path = "src/core/gone.mbt"
        reason = "stale"
    """,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return campaign(write_tree(tmp_path_factory.mktemp("all") / "my projects" / "démo 1", FILES), "--no-triage")


@pytest.mark.parametrize(
    ("function", "path", "suite"),
    [
        ("inline", "src/core/core.mbt", "internal"),
        ("whitebox", "src/core/core_wbtest.mbt", "whitebox"),
        ("blackbox", "src/core/core_test.mbt", "blackbox"),
        ("for_js", "src/core/core_test.mbt", "blackbox"),
        ("snapshot", "src/core/core_test.mbt", "blackbox"),
        ("documented", "src/core/core.mbt", "blackbox"),
        ("in_markdown", "src/core/README.mbt.md", "blackbox"),
        ("dependent", "src/app/main.mbt", "internal"),
    ],
)
def test_each_kind_of_test_kills(run, function, path, suite):
    mutant = run.mutant(function, "+", "-")
    assert mutant["outcome"] == "KILLED"
    killer = run.report["tests"][mutant["killed_by"]]
    assert (killer["path"], killer["suite"]) == (path, suite)


def test_a_panic_test_fails_when_nothing_panics(run):
    assert "panic is expected" in run.mutant("checked", "n == 0", "false")["reason"]
    assert run.mutant("checked", "n == 0", "true")["outcome"] == "SURVIVED"


def test_skipped_tests_do_not_run(run):
    mutant = run.mutant("skipped", "+", "-")
    assert (mutant["outcome"], mutant["covered_by"]) == ("SURVIVED", [])


def test_what_a_test_prints_decides_nothing(run):
    assert run.mutant("printed", "+", "-")["outcome"] == "SURVIVED"


def test_only_active_source_of_the_module_is_mutated(run):
    assert {mutant["path"] for mutant in run.report["mutants"]} == {"src/core/core.mbt", "src/core/only.js.mbt"}
    assert not {"inactive", "left_out"} & {mutant["function"] for mutant in run.report["mutants"]}


def test_the_scope_names_all_that_was_left_out(run):
    scope = run.report["scope"]
    left_out = {(each["what"], each["reason"].split(";")[0]): each["count"] for each in scope["left_out"]}
    assert left_out == {
        ("files", "not built for js"): 2,
        ("mutants", "inactive under #cfg"): 1,
        ("mutants", "excluded by the profile: logging only"): 1,
        ("tests", "marked #skip"): 1,
        ("tests", "benchmarks"): 1,
        ("tests", "excluded by the profile: known to fail"): 1,
        ("steps", "pre-build commands are not run"): 1,
        ("steps", "C stubs are not built"): 1,
    }
    [unmatched] = scope["unmatched"]
    assert "gone.mbt" in unmatched
    assert "gone.mbt" in run.process.stdout


def test_the_source_is_untouched(run):
    found = {path.relative_to(run.root).as_posix(): path.read_bytes() for path in run.root.rglob("*") if path.is_file()}
    assert found == {name: text.encode() for name, text in FILES.items()}


def test_exact_mode_agrees(run):
    ids = [run.mutant("dependent", "+", "-")["id"], run.mutant("printed", "+", "-")["id"]]
    assert exact_outcomes(run, ids) == {mutant: run.outcomes[mutant] for mutant in ids}
