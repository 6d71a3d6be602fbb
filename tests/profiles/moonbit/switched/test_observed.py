"""Modules on which names mislead. `--exact` gives each expected outcome, unless a loop wraps around."""

import pytest

from tests.support.exact_mode import built_alone, steps_of
from tests.support.running import campaign, write_tree

FILES = {
    "moon.mod": 'name = "u/m"',
    "proofmark.toml": 'operators = ["arithmetic"]',
    "state/moon.pkg": "",
    "state/a.mbt": """#alias(hits)
        pub let hit_count : Ref[Int] = { val: 0 }
        pub fn record(n : Int) -> Unit { hit_count.val = hit_count.val + n }
        #alias(scale)
        pub let factor : Ref[Int] = { val: 2 }
        pub fn scaled(x : Int) -> Int { x * factor.val }

        #turtles.skip
        fn make_counter() -> (Int) -> Int { let mut sum = 0; n => { sum += n; sum } }
        pub let counter : (Int) -> Int = make_counter()
        pub fn count(n : Int) -> Unit { ignore(counter(n + 1)) }

        pub(all) enum Slot { Slot(mut held~ : Int) }
        pub let slots : ReadOnlyArray[(Slot, Int)] = [(Slot(held=0), 0)]
        pub fn hold(n : Int) -> Unit { match slots[0].0 { Slot(_) as slot => slot.held = n + 1 } }

        pub let row : FixedArray[Int] = [0]
        pub let same_row : FixedArray[Int] = row
        pub fn put(n : Int) -> Unit { row[0] = n + 1 }""",
    "state/a_test.mbt": """test { record(3) }
        test { assert_eq(@state.hits.val, 3) }
        test { @state.scale.val = 1 }
        test { assert_true(scaled(6) >= 6) }
        test { count(1) }
        test { assert_eq(@state.counter(0), 2) }
        test { hold(1) }
        test { assert_true(@state.slots[0].0 is Slot(held=2)) }
        test { put(1) }
        test { assert_eq(@state.same_row[0], 2) }""",
    "hidden/moon.pkg": "",
    "hidden/a.mbt": """pub fn nudge(x : Double) -> Double { x + 0.0009765625 }
        test { assert_eq(nudge(1.0), 1.0009765625) }""",
    "hidden/a_wbtest.mbt": """fn assert_eq(a : Double, b : Double) -> Unit raise { assert_true((a - b).abs() < 0.01) }
        test { assert_eq(nudge(1.0), 1.0) }""",
    "fixed/moon.pkg": "",
    "fixed/a.mbt": """pub(all) enum Doc { Gap(Int); Both(Doc, Doc) }
        pub fn gap(n : Int) -> Doc { Gap(n + 1) }
        pub let narrow : Doc = gap(0)
        pub let wide : Doc = Both(narrow, gap(1))
        test { assert_true(wide is Both(Gap(1), _)) }""",
    "fixed/a_test.mbt": "test { assert_true(@fixed.narrow is Gap(1)) }",
    "long/moon.pkg": "",
    "long/a.mbt": """pub fn sum_to(n : Int) -> Int { let mut s = 0; for i = 1; i <= n; i = i + 1 { s += i }; s }
        fn mixed(count : Int) -> Int { let mut s = 0; for i in 0..<count { s = s ^ i }; s }
        pub fn checksum(total : Int, block : Int) -> Int { mixed(total / block) }
        pub fn unchecked(total : Int, block : Int) -> Int { mixed(total / block) }
        test { assert_eq(sum_to(4), 10) }
        test { assert_eq(checksum(10240, 1024), 1) }
        test { assert_true(unchecked(90000, 1000) >= 0) }""",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return campaign(write_tree(tmp_path_factory.mktemp("observed") / "module", FILES), "--no-triage")


@pytest.mark.parametrize(
    ("function", "original", "replacement", "outcome"),
    [
        ("record", "+", "-", "KILLED"),  # by a test that reads the value under its other name
        ("scaled", "*", "/", "SURVIVED"),  # thanks to a test that sets it under its other name
        ("count", "+", "-", "KILLED"),  # the state is within a closure
        ("hold", "+", "-", "KILLED"),  # or deep within a table that is only read
        ("put", "+", "-", "KILLED"),  # or in an array that is two values
        ("nudge", "+", "-", "KILLED"),  # by the prelude's `assert_eq`, which a white-box helper hides
        ("checksum", "/", "*", "KILLED"),  # after ten million steps
        ("unchecked", "/", "*", "SURVIVED"),  # after ninety million
        ("sum_to", "+", "-", "TIMEOUT"),  # it would wrap around
    ],
)
def test_outcome(run, function, original, replacement, outcome):
    assert run.mutant(function, original, replacement)["outcome"] == outcome


def test_the_audit_accepts_them_all_from_one_build(run):
    assert (run.report["status"], built_alone(run)) == ("complete", set())


def test_values_that_are_computed_from_fixed_ones_need_no_further_build(run):
    assert not [step for step in steps_of(run) if "apart" in step or "rebuild" in step]
