"""Survivors and generated tests in a package whose top-level values act and change."""

import shutil

import pytest

from tests.support.running import campaign, write_module

LIBRARY = """
let codes : Array[String] = []

fn register(name : String) -> Int {
  codes.push(name)
  codes.length()
}

let negative_length : Int = register("negative length")

let late : Int = register("late")

pub fn check(xs : Array[Int]) -> Int {
  if xs.length() < 0 { negative_length } else { 0 }
}

let unread : Int = register("unread")

pub fn touch(xs : Array[Int]) -> Int {
  if xs.length() < 0 { ignore(unread) }
  0
}

pub fn known_codes() -> Int {
  codes.length()
}

pub fn overdue(days : Int) -> Int {
  days + late.min(1)
}

let floor : Int = "abc".length()

pub fn highest(a : Int, b : Int) -> Int {
  (if a > b { a } else { b }).max(floor)
}

let fee : Ref[Int] = { val: 2 }

pub fn set_fee(n : Int) -> Unit {
  fee.val = n
}

pub fn price(net : Int) -> Int {
  net + fee.val
}

#alias(height)
let level : Ref[Int] = { val: 0 }

pub fn current_level() -> Int {
  level.val
}

pub fn raise_to(n : Int) -> Int {
  height.val = n.max(0) | 1
  n + 1
}

let rate : Ref[Int] = { val: 4 }

pub fn slow_down(n : Int) -> Int {
  rate.val = 3
  n + 1
}

pub fn scaled(n : Int) -> Int {
  n + rate.val
}
"""
FILES = {
    "lib.mbt": LIBRARY,
    "z_test.mbt": """test {
  assert_eq(@module.check([1]), 0)
  assert_eq(@module.touch([1]), 0)
  @module.set_fee(0)
  assert_eq(@module.price(5), 5)
  assert_eq(@module.highest(5, 9), 9)
  assert_eq(@module.highest(9, 5), 9)
}
""",
    "a_test.mbt": """test {
  assert_eq(@module.current_level(), 0)
  assert_true(@module.known_codes() < 3)
}
""",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    made = campaign(write_module(tmp_path_factory.mktemp("top") / "module", FILES))
    assert made.process.returncode == 0, made.process.stdout + made.process.stderr
    return made


@pytest.mark.parametrize("function", ["check", "touch"], ids=["that it reads", "that leaves no trace in its code"])
def test_an_edit_that_unlinks_a_value_is_not_equivalent(run, function):
    found = run.mutant(function, "xs.length() < 0", "false")
    assert (found["triage"], found["triage_withdrawn"]) == ("UNKNOWN", False)
    assert "the edit changes which top-level values" in found["triage_reason"]


def test_an_edit_that_links_the_same_values_is(run):
    found = run.mutant("highest", ">", ">=")
    assert found["triage"] == "EQUIVALENT", found["triage_reason"]
    assert f" tried on {found['triage_inputs']} or more inputs" in run.process.stdout


@pytest.mark.parametrize(
    "function", ["price", "raise_to", "overdue"], ids=["an earlier test", "a later test", "by what it links"]
)
def test_a_test_that_clashes_with_the_users_kills_nothing(run, function):
    found = run.mutant(function, "+", "-")
    assert (found["triage"], found["test"]) == ("UNKNOWN", None)
    assert "do not all pass with its test among them" in found["triage_reason"]


def test_all_generated_tests_can_be_copied_in_at_once(run, tmp_path):
    """The test of `slow_down` changes what that of `scaled` pins."""
    killable = [mutant["id"] for mutant in run.report["mutants"] if mutant["test"]]
    assert run.mutant("slow_down", "+", "-")["id"] in killable
    root = shutil.copytree(run.root, tmp_path / "module")
    shutil.copytree(run.folder / "tests", root, dirs_exist_ok=True)
    again = campaign(root, "--no-triage", "--only", *killable)
    assert again.outcomes == dict.fromkeys(killable, "KILLED"), again.process.stdout
