"""The tests that the default mode leaves out or reorders must not change a verdict."""

import pytest

from profiles.moonbit.switched.plan import NEVER_DIFFERENT
from tests.support.exact_mode import exact_outcomes
from tests.support.modules.shortcuts import DISTURBS, HANGS_THEN_FAILS
from tests.support.running import campaign, write_module

SOURCE = """
pub fn below(a : Int, b : Int) -> Bool { a < b }
pub fn late(n : Int) -> Bool { n < 3 }
pub fn signed(x : Double) -> Double { x + x }
pub fn nested(n : Int) -> Int { if n is 2 { 2 } else { n + nested(2) } }
fn at_start(n : Int) -> Int { n * 2 }
let started : Int = at_start(3)
pub fn read_started() -> Int { started }

pub(all) struct Counter { mut calls : Int }
fn count(counter : Counter) -> Bool { counter.calls = counter.calls | 1; true }
pub fn acting(counter : Counter) -> Int { if count(counter) { 1 } else { 0 } }
pub fn skipping(yes : Bool, counter : Counter) -> Bool { yes || count(counter) }
pub fn trapping(items : Array[Int], yes : Bool) -> Bool { yes || items[0] is 1 }

let noted : Ref[Int] = { val: 0 }
pub fn note(n : Int) -> Unit { noted.val = n + n }
pub fn recall() -> Int { noted.val }
"""
TESTS = """
test "never equal" { assert_true(below(1, 2)); assert_false(below(2, 1)) }
test "equal in the last of many calls" { assert_eq([0, 1, 2, 3].filter(late).length(), 3) }
test "only the sign of zero differs" { assert_true(1.0 / signed(-0.0) < 0.0) }
test "recursion" { assert_eq(nested(3), 5) }
test "start" { assert_eq(read_started(), 6) }
test "effect" { let counter : Counter = { calls: 0 }; ignore(acting(counter)); assert_eq(counter.calls, 1) }
test "no effect" { let c : Counter = { calls: 0 }; assert_true(skipping(true, c)); assert_eq(c.calls, 0) }
test "no trap" { assert_true(trapping([], true)) }
test "leaves state" { note(2) }
test "reads it, and reaches nothing" { assert_eq(recall(), 4) }
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {"a.mbt": SOURCE, "a_test.mbt": TESTS, "b.mbt": DISTURBS}
    return campaign(write_module(tmp_path_factory.mktemp("shortcuts") / "module", files), "--no-triage")


KILLED = [
    ("late", "<", "<="),
    ("signed", "+", "-"),
    ("nested", "+", "-"),
    ("at_start", "*", "/"),
    ("acting", "count(counter)", "true"),  # the same value, without the effect
    ("skipping", "||", "&&"),  # the same value, with an effect
    ("trapping", "||", "&&"),
    ("scratch", "-", "+"),  # it changes a table that no test did
    ("note", "+", "-"),
]


def test_a_mutant_that_never_gives_another_value_survives_without_a_trial(run):
    mutant = run.mutant("below", "<", "<=")
    assert (mutant["outcome"], mutant["reason"], len(mutant["covered_by"])) == ("SURVIVED", NEVER_DIFFERENT, 1)
    assert not [step for step in mutant["steps"] if "trials" in step]


@pytest.mark.parametrize("mutant", KILLED, ids=lambda mutant: mutant[0])
def test_a_difference_that_is_easy_to_miss_still_kills(run, mutant):
    assert run.mutant(*mutant)["outcome"] == "KILLED"


def test_exact_mode_agrees(run):
    ids = [run.mutant(*mutant)["id"] for mutant in [("below", "<", "<="), *KILLED[1:3], *KILLED[5:8]]]
    assert exact_outcomes(run, ids) == {mutant: run.outcomes[mutant] for mutant in ids}


def test_a_failure_kills_even_after_an_earlier_test_hangs(tmp_path):
    run = campaign(write_module(tmp_path / "module", HANGS_THEN_FAILS), "--no-triage")
    [mutant] = run.report["mutants"]
    assert (mutant["outcome"], run.report["tests"][mutant["killed_by"]]["name"]) == ("KILLED", "fails")


def test_a_huge_power_is_cut_short_as_a_hang_is_and_a_large_one_is_judged_by_its_test(tmp_path):
    source = """pub fn huge(n : Int) -> BigInt { 10N.pow(BigInt::from_int(n / 30000)) }
        pub fn large(n : Int) -> BigInt { 1N << (n / 1000) }
        test "takes long" { ignore(huge(30000)) }
        test "fails" { assert_eq(huge(1), 1N) }
        test "large" { assert_true(large(1000) == 2N) }"""
    files = {"proofmark.toml": 'operators = ["arithmetic"]', "a.mbt": source}
    run = campaign(write_module(tmp_path / "module", files), "--no-triage")
    assert [run.report["tests"][mutant["killed_by"]]["name"] for mutant in run.report["mutants"]] == ["fails", "large"]
    assert [step.partition("+")[2][:6] for _, step, _ in (m["cites"][1] for m in run.report["mutants"])] == [
        "beyond",
        "longer",
    ]
