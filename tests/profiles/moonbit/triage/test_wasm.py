"""Proofs and triage in a campaign on wasm, where only runs on wasm count."""

import shutil

import pytest

from tests.support.running import campaign, proofmark, write_module

LIBRARY = """
pub fn share(total : Int, parts : Int) -> Int {
  if parts == 0 { 0 } else { total / parts }
}

pub fn sign(a : Int, b : Int) -> Int {
  ignore(a / b)
  if b > 0 { 1 } else { -1 }
}

#cfg(target="wasm")
fn width() -> Int { 4 }

#cfg(not(target="wasm"))
fn width() -> Int { 8 }

pub fn size(n : Int) -> Int {
  n * width()
}

pub(all) struct Parcel {
  name : String
  weights : Array[Double]
  mut stamp : Int64
} derive(Debug)

pub fn restamp(parcel : Parcel, code : Bytes, big : BigInt, small : Int16, real : Float) -> Unit raise {
  if parcel.weights.length() > 1 && code.length() > 0 { fail("heavy \\{parcel.name}") }
  if big > 5N && small < 0 && real > 0.5 { parcel.stamp = parcel.stamp + 3L }
}

pub fn larger(a : Int, b : Int) -> Int where {
  proof_ensure: result => result >= a && result >= b,
} {
  if a > b { a } else { b }
}

pub fn quotient(a : Int, b : Int) -> Int where {
  proof_require: b < 0 && a <= 0,
  proof_ensure: result => result >= 0,
} {
  a / b
}
"""
TESTS = """test {
  assert_eq(@module.share(6, 3), 2)
  assert_eq(@module.sign(1, 1) - @module.sign(1, -1), 2)
  assert_eq(@module.size(0), 0)
  assert_eq(@module.larger(1, 2) + @module.larger(4, 3), 6)
  assert_eq(@module.quotient(-6, -3), 2)
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = write_module(tmp_path_factory.mktemp("wasm") / "module", {"lib.mbt": LIBRARY, "lib_test.mbt": TESTS})
    made = campaign(root, "--target", "wasm")
    assert made.process.returncode == 0, made.process.stdout + made.process.stderr
    return made


def text_of_test(run, *mutant):
    found = run.mutant(*mutant)
    assert found["triage"] == "KILLABLE", found["triage_reason"]
    [path] = (run.folder / "tests").glob(f"*{found['id']}*")
    return path.read_text()


def test_a_division_by_zero_kills_where_js_would_see_nothing(run):
    assert ", 0)" in text_of_test(run, "share", "parts == 0", "false")


def test_a_test_expects_what_wasm_computes(run):
    assert 'size(1), content="4"' in text_of_test(run, "size", "*", "/")


def test_values_of_every_kind_go_in_and_changes_come_out(run):
    assert "restamp(" in text_of_test(run, "restamp", "+", "-")
    assert "catch" in text_of_test(run, "restamp", "parcel.weights.length() > 1 && code.length() > 0", "false")


def test_an_equivalence_that_holds_only_on_wasm_survives_its_runs(run):
    found = run.mutant("sign", ">", ">=")
    assert (found["triage"], found["triage_withdrawn"]) == ("EQUIVALENT", False), found["triage_reason"]
    assert found["triage_inputs"] > 100 and "the wasm target" in found["triage_reason"]


def test_proofs_are_tried_and_a_trap_after_an_overflow_does_not_count(run):
    proofs = {each["function"].rpartition(".")[2]: each for each in run.report["proofs"]}
    assert [(each["proof"], each["tested"]["inputs"] > 100) for each in proofs.values()] == [("PROVED", True)] * 2
    assert not proofs["quotient"].get("overflow_ruled_out")


def test_the_solver_and_the_generated_tests_can_be_run_again(run, tmp_path):
    rechecked = proofmark("audit", run.folder, "--recheck")
    assert rechecked.returncode == 0, rechecked.stdout + rechecked.stderr
    killable = [mutant["id"] for mutant in run.report["mutants"] if mutant["test"]]
    root = shutil.copytree(run.root, tmp_path / "module")
    shutil.copytree(run.folder / "tests", root, dirs_exist_ok=True)
    again = campaign(root, "--target", "wasm", "--no-triage", "--only", *killable)
    assert again.outcomes == dict.fromkeys(killable, "KILLED"), again.process.stdout
