"""What fast mutation tools get wrong. Every expected outcome here is the one that `--exact` gives."""

import random

import pytest

from tests.support.exact_mode import built_alone, exact_outcomes
from tests.support.modules.switches import SOURCE, TESTS
from tests.support.running import campaign, proofmark, write_module


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = write_module(tmp_path_factory.mktemp("switched") / "module", {"a.mbt": SOURCE, "a_test.mbt": TESTS})
    return campaign(root, "--no-triage")


def outcomes(run, function, original):
    mutants = run.report["mutants"]
    return [m["outcome"] for m in mutants if (m["function"], m["original"]) == (function, original)]


@pytest.mark.parametrize(
    ("function", "original", "expected"),
    [
        ("grow", "+", ["KILLED"]),  # it runs only at start-up
        ("verbose", "true", ["KILLED"]),
        ("WIDTH", "*", ["KILLED"]),  # through another constant
        ("MATCHED", "+", ["KILLED"]),
        ("RATIO", "+", ["UNVIABLE"]),  # the compiler divides by zero
        ("positive", ">", ["CRASHED", "SURVIVED"]),
        ("add", "+", ["KILLED"]),  # by a later test that does not reach it
        ("scaled", "*", ["SURVIVED"]),  # alone, its test would fail for want of the earlier one
        ("chain", "&&", ["KILLED", "KILLED"]),  # the first is killed only with the precedence of the edited text
        ("bound", "x is Some(n) && n > 0", ["UNVIABLE", "UNVIABLE"]),
        ("bound", "x is Some(_n)", ["KILLED", "SURVIVED"]),
        ("matched", "&&", ["SURVIVED"]),  # the compiler gets a plain switch in this condition wrong
        ("nested", "&&", ["SURVIVED"]),
        ("greet", "+", ["UNVIABLE", "UNVIABLE", "KILLED"]),
        ("negated", "-", ["UNVIABLE"]),
        ("inferred", 'items.contains("a")', ["UNVIABLE", "UNVIABLE"]),  # the condition gave `items` its type
        ("assigns", "{ cell.seen = true; cell.seen }", ["UNVIABLE", "UNVIABLE"]),  # now `mut` is unused
        ("defaulted", "+", ["KILLED"]),
        ("fill", "+", ["TIMEOUT"]),
        ("spins", "==", ["TIMEOUT"]),  # a limit is no panic
        ("depth", "-", ["TIMEOUT"]),
    ],
)
def test_outcome(run, function, original, expected):
    assert outcomes(run, function, original) == expected


def test_a_timeout_says_which_limit(run):
    assert "steps" in run.mutant("spins", "==", "!=")["reason"]
    assert "memory" in run.mutant("depth", "-", "+")["reason"]


def test_timeouts_and_crashes_are_results_but_no_kills(run):
    summary = run.report["summary"]
    assert (run.process.returncode, run.report["status"]) == (0, "complete")
    viable = summary["mutants"] - summary["unviable"]
    assert summary["timeout"] and summary["crashed"]
    assert summary["runtime_score"] == 100 * summary["killed"] / viable


def test_only_a_constant_in_a_pattern_needs_a_build_of_its_own(run):
    constant = run.mutant("MATCHED", "+", "-")["id"]
    assert built_alone(run) == {constant}
    reasons = {mutant["id"]: mutant["built_alone"] for mutant in run.report["mutants"] if mutant["built_alone"]}
    assert reasons == {constant: "It is in a `const` whose value the compiler must know."}
    assert f"Built alone: {reasons[constant]}" in proofmark("show", run.folder, constant).stdout


def test_only_the_tests_that_reach_a_mutant_are_named(run):
    covering = run.mutant("defaulted", "+", "-")["covered_by"]
    assert [run.report["tests"][number]["name"] for number in covering] == ["others"]


def test_verdicts_do_not_depend_on_jobs(run):
    assert campaign(run.root, "--no-triage", "--jobs", "1", name="serial").outcomes == run.outcomes


def test_a_sample_agrees_with_exact_mode(run):
    quick = [mutant["id"] for mutant in run.report["mutants"] if "steps" not in mutant["reason"]]
    sample = random.Random(4).sample(quick, 10)
    assert exact_outcomes(run, sample) == {mutant: run.outcomes[mutant] for mutant in sample}
