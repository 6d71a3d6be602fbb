"""Campaigns on the wasm target of the embedded compiler."""

import pytest

from tests.support.exact_mode import built_alone, exact_outcomes, steps_of
from tests.support.running import campaign, write_module

ARITHMETIC = """
pub fn ignored_product(n : Int) -> Unit { ignore(n * 0) }
pub fn sum(n : Int) -> Int { n + 1 }
pub fn spins(n : Int) -> Unit { while n != 1 { } }
pub fn sinks(n : Int) -> Int { guard n == 1 else { return sinks(n) ^ 1 }; 0 }
pub fn hoards(n : Int) -> Unit { guard n == 1 else { ignore(FixedArray::make(500_000_000, 1L)) } }
pub fn unreached(n : Int) -> Int { n - 1 }

test { ignored_product(1); spins(1); ignore(sinks(1)); hoards(1) }
test { guard sum(1) == 2 else { fail("é😀\\{sum(1)}") } }
test "panic by division" { ignore(1 / (sum(0) - 1)) }
"""
STATE = """
let seen : Ref[Int] = { val: 0 }
let hidden : Int = { seen.val += 10; 1 }
fn note(n : Int) -> Unit { seen.val += n * 3 }
fn uses(flag : Bool) -> Int { if flag { hidden } else { 0 } }

test { note(2); ignore(uses(false)) }
test { assert_eq(seen.val, 16) }
"""
ON_THE_HOST = """
#cfg(target="wasm")
fn lacking() = "elsewhere" "lacking"
fn reaches(n : Int) -> Unit { guard n == 1 else { lacking() } }
fn names(n : Int) -> Unit { guard n == 1 else { @env.set_env_var("MARK", "x") } }

test { reaches(1); names(1) }
test { assert_true(@env.get_env_var("MARK") is None && @env.current_dir() is Some(_) && @env.now() > 0) }
test { assert_true(@env.rand(16) != @env.rand(16)) }
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {
        "a.mbt": ARITHMETIC,
        "state/a.mbt": STATE,
        "state/moon.pkg": "",
        "host/a.mbt": ON_THE_HOST,
        "host/moon.pkg": 'import { "moonbitlang/core/env" }',
    }
    root = write_module(tmp_path_factory.mktemp("wasm") / "module", files)
    return campaign(root, "--target", "wasm", "--no-triage")


@pytest.mark.parametrize(
    ("function", "original", "replacement", "outcome", "words"),
    [
        ("ignored_product", "*", "/", "KILLED", "divide by zero"),
        ("sum", "+", "-", "KILLED", "é😀0"),
        ("unreached", "-", "+", "SURVIVED", "No test reaches it"),
        ("spins", "!=", "==", "TIMEOUT", "out of steps"),
        ("sinks", "==", "!=", "TIMEOUT", "out of memory"),
        ("hoards", "==", "!=", "TIMEOUT", "out of memory"),
        ("note", "*", "/", "KILLED", "state/a.mbt:8"),  # by a test that does not reach it
        ("names", "==", "!=", "KILLED", "host/a.mbt:8"),
        ("reaches", "==", "!=", "CRASHED", "no import elsewhere lacking"),
    ],
)
def test_outcomes_are_those_of_wasm(run, function, original, replacement, outcome, words):
    mutant = run.mutant(function, original, replacement)
    assert (run.report["status"], mutant["outcome"]) == ("complete", outcome)
    assert words in mutant["reason"]


def test_only_a_mutant_that_can_unlink_an_acting_value_is_built_alone(run):
    unlinking = run.mutant("uses", "flag", "false")
    assert unlinking["outcome"] == "KILLED"
    assert built_alone(run) == {unlinking["id"], run.mutant("uses", "flag", "true")["id"]}
    assert {step.split("/", 3)[3] for step in steps_of(run) if "/twin/" in step} == {"test/module/state"}


def test_a_build_of_its_own_gives_the_same(run):
    ids = [run.mutant("ignored_product", "*", "/")["id"], run.mutant("hoards", "==", "!=")["id"]]
    assert exact_outcomes(run, ids) == {each: run.outcomes[each] for each in ids}


def test_with_no_twin_on_js_a_mutant_that_may_lead_to_an_acting_value_is_built_alone(tmp_path):
    source = STATE + '#cfg(target="wasm")\nfn other(flag : Bool) -> Bool { flag && flag }\ntest { ignore(other(true)) }'
    run = campaign(write_module(tmp_path / "module", {"a.mbt": source}), "--target", "wasm", "--no-triage")
    assert run.mutant("uses", "flag", "false")["outcome"] == "KILLED"
    assert built_alone(run) == {run.mutant("uses", "flag", each)["id"] for each in ("true", "false")}
