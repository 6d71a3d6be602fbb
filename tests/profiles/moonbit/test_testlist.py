"""One module with everything that `moon test` knows. Each function is watched by exactly one kind of test."""

import pytest

from tests.support.exact_mode import exact_outcomes
from tests.support.modules.packages import FILES
from tests.support.running import campaign, write_tree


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
