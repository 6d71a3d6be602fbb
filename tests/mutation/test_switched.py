"""What fast mutation tools get wrong. Every expected outcome here is the one that `--exact` gives."""

import random

import pytest

from tests.mutation.comparison import built_alone, exact_outcomes
from tests.support import campaign, write_module

SOURCE = """
fn grow(n : Int) -> Int { n + 1 }
let limit : Int = grow(2)
let verbose = true
const WIDTH : Int = 4 * 2
const DOUBLE : Int = WIDTH * 2
const MATCHED : Int = 1 + 2
const RATIO : Int = 6 / (2 + 2)
pub fn settings() -> (Int, Bool, Int, Int) { (limit, verbose, DOUBLE, RATIO) }
pub fn is_matched(n : Int) -> Bool { n is MATCHED }

fn positive(n : Int) -> Int { guard n > 0; n }
let checked : Int = positive(3 - 2)
pub fn read_checked() -> Int { checked }

let total : Ref[Int] = { val: 0 }
pub fn add(n : Int) -> Unit { total.val = total.val + n }
pub fn current() -> Int { total.val }
pub fn scaled(n : Int) -> Int { n * 1 }

pub fn chain(a : Bool, b : Bool, c : Bool) -> Bool { a && b && c }
pub fn bound(x : Int?) -> Int { if x is Some(n) && n > 0 { n } else if x is Some(_n) { 0 } else { 7 } }
pub fn guarded(x : Int?, open : Bool) -> Int { guard open && x is Some(_n) else { return 0 }; 1 }
pub fn matched(l : Bool, o : Int?) -> Int { if l && o is Some(_) { 5 } else { 7 } }
pub fn nested(l : Bool, o : Int?) -> Bool { (l && o is Some(_)) || o is None }
pub fn greet(name : String, n : Int) -> String { "é漢😀" + name + (n + 1).to_string() }
pub fn negated(n : Int) -> Int { -n }
pub fn inferred() -> Int {
  let items = []
  if items.contains("a") { 0 } else { items.get(0).map_or(1, s => s.length()) }
}
priv struct Cell { mut seen : Bool }
pub fn assigns() -> Bool {
  let cell = { seen: false }
  if { cell.seen = true; cell.seen } { cell.seen } else { 1 == 2 }
}
pub fn defaulted(step? : Int = 1 + 1) -> Int { step }

pub fn fill() -> Int { let items = []; let mut i = 0; while i < 10 { items.push(i); println(i); i = (i + 1) * 1 }; i }
pub fn spins(n : Int) -> Int { for ;; { if n == 1 { abort("stop") } } }
pub fn depth(n : Int) -> Int { if n == 0 { 0 } else { 1 | depth(n - 1) } }
"""

TESTS = """
test "first" { () }
test "settings" { assert_eq(settings(), (3, true, 16, 1)); assert_true(is_matched(3)); assert_eq(read_checked(), 1) }
test "leaves state" { add(5) }
test "needs that state" { assert_eq(scaled(current()), 5) }
test "chain" { assert_false(chain(false, true, true)); assert_false(chain(false, false, false)) }
test "bindings" { assert_eq((bound(Some(2)), bound(None), guarded(Some(1), false)), (2, 7, 0)) }
test "conditions" { assert_eq(matched(true, Some(1)), 5); assert_true(nested(true, Some(1))) }
test "text" { inspect(greet("x", 1), content="é漢😀x2") }
test "others" { assert_eq((inferred(), defaulted(), assigns()), (1, 2, true)) }
test "loops" { assert_eq(fill(), 10); assert_eq(depth(3), 1) }
test "panic after a loop" { ignore(spins(1)) }
"""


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
    assert built_alone(run) == {run.mutant("MATCHED", "+", "-")["id"]}


def test_only_the_tests_that_reach_a_mutant_are_named(run):
    covering = run.mutant("defaulted", "+", "-")["covered_by"]
    assert [run.report["tests"][number]["name"] for number in covering] == ["others"]


def test_verdicts_do_not_depend_on_jobs(run):
    assert campaign(run.root, "--no-triage", "--jobs", "1", name="serial").outcomes == run.outcomes


def test_a_sample_agrees_with_exact_mode(run):
    quick = [mutant["id"] for mutant in run.report["mutants"] if "steps" not in mutant["reason"]]
    sample = random.Random(4).sample(quick, 10)
    assert exact_outcomes(run, sample) == {mutant: run.outcomes[mutant] for mutant in sample}
