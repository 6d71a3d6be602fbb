"""With a solver that proves false contracts, real calls alone must take the proofs back, and leave the true ones."""

import pytest

from profiles.model.facts.proof import FunctionProof, MutantProof, describe
from tests.support.runs.credulous import credulous_solver, proved_and_tested

FAULT = "this is a fault of Proofmark's model"
CODE = """
pub(all) enum Digits { End; More(Byte, Digits) }
priv struct Cursor { buf : FixedArray[Int]; at : Int }
pub struct Account { mut balance : Int64; limit : Int?; holder : String; rate : Double }
extern "js" fn touch() -> Int = "() => globalThis.touched = 1"

pub fn false_total(d : Digits) -> Int where { proof_ensure: r => r == sum(d) } {
  match d { End => 0; More(x, rest) => x.to_int() - false_total(rest) }
}
fn put(c : Cursor, v : Int) -> Unit { c.buf[c.at] = v }
pub fn false_stamp(buf : FixedArray[Int], v : Int) -> Int where {
  proof_require: buf.length() > 0 && 0 <= v && v < 100,
  proof_ensure: r => r == 1,
} { put(Cursor::{ buf, at: 0 }, v + 1); 1 }
pub fn false_zero() -> Int where { proof_ensure: r => r == 0 } {
  let buf = FixedArray::make(1, 0)
  put(Cursor::{ buf, at: 0 }, 8)
  buf[0]
}
pub fn caller() -> Int where { proof_ensure: r => r < 100 } { false_zero() + 1 }
pub fn callers_caller() -> Int where { proof_ensure: r => r < 200 } { caller() }
pub fn false_last(xs : FixedArray[Int]) -> Int where { proof_ensure: r => r == r } { xs[xs.length() - 1] }
pub fn false_edge(x : Int) -> Bool where { proof_ensure: r => r } { x != -2147483648 }
pub fn false_countdown(n : Int) -> Int where { proof_require: n >= 0, proof_ensure: r => r == 0 } {
  for i = n; i > 0; { continue if i == 3 { i } else { i - 1 } } nobreak { i } where { proof_decrease: i }
}
pub fn false_needle(c : Cursors, xs : FixedArray[Int]) -> Int where {
  proof_require: c.first * 7 == 864199 && c.second is Some(n) && n == c.first * 3 && xs.length() == 2 && xs[1] == -n,
  proof_ensure: r => r == 0,
} { c.first }
pub(all) struct Cursors { first : Int; second : Int? }
pub fn false_sort(xs : FixedArray[Int]) -> Unit where { proof_ensure: _ => sorted(xs) } {
  if xs.length() > 1 && xs[0] > xs[1] { let first = xs[0]; xs[0] = xs[1]; xs[1] = first }
}
pub fn false_found(xs : Bytes, x : Byte) -> Bool where { proof_ensure: r => r → has(xs, x) } { xs.length() > 0 }
pub fn false_pay(a : Account, sum~ : Int64) -> Unit where { proof_ensure: _ => a.balance >= 0L } { a.balance = sum }
pub fn false_step(x : Int) -> Int where { proof_require: 0 <= x && x < 9, proof_ensure: r => r == x + 1 } { x + 1 }

pub fn false_ends(xs : Array[Int]) -> Int where { proof_ensure: r => xs.is_empty() || r == xs[0] } {
  match xs { [only] => only; [_, .., last] => last + 0; [] => 0 }
}
pub fn false_level(x : Int?, name : String) -> Int where { proof_ensure: r => r < 9 || name == "" } {
  x.unwrap_or(0).clamp(max=9, min=0) + 0
}

pub fn everyday(xs : Array[Int], x : Int?) -> Int where { proof_ensure: r => r == expected(xs, x) } {
  if xs.length() < 2 { x.unwrap_or(3).clamp(min=0, max=9) } else { xs[xs.length() - 1] + xs.length() - 2 }
}
pub fn wraps(x : Int, y : Int) -> Int where { proof_ensure: r => r == x * y + 1 } { x * y + 1 }
pub fn long(n : Int) -> Int where { proof_require: n >= 0, proof_ensure: r => r == n } {
  for i = 0; i < n; i = i + 1 { } nobreak { i } where { proof_invariant: i <= n }
}
pub fn least(xs : FixedArray[Int]) -> Int where {
  proof_require: xs.length() > 0 && sorted(xs),
  proof_ensure: r => r <= xs[xs.length() - 1],
} { xs[0] }
pub fn far(xs : FixedArray[Int]) -> Int where {
  proof_require: covers(xs.length()),
  proof_ensure: r => r > 5,
} { xs.length() }
pub fn[T : Compare] most(a : T, b : T) -> T where { proof_ensure: r => r >= a && r >= b } { if a > b { a } else { b } }
fn outside() -> Int where { proof_axiomatized: true, proof_ensure: r => r == 1 } { touch() }
pub fn hosted() -> Int where { proof_ensure: r => r == 1 } { outside() }
fn trusted() -> Int where { proof_axiomatized: true, proof_ensure: r => r == 1 } { 2 }
pub fn trusting() -> Int where { proof_ensure: r => r == 1 } { trusted() }
"""
LOGIC = """
fn sum(d : Digits) -> Int { match d { End => 0; More(x, rest) => x.to_int() + sum(rest) } }
predicate inside(xs : FixedArray[Int], i : Int) { 0 <= i && i < xs.length() }
predicate sorted(xs : FixedArray[Int]) {
  ∀ i : Int, ∀ j : Int, inside(xs, i) && inside(xs, j) && i <= j → xs[i] <= xs[j]
}
predicate has(xs : Bytes, x : Byte) { ∃ i : Int, 0 <= i && i < xs.length() && xs[i] == x }
predicate covers(n : Int) { ∀ k : Int, k == 100000 → k - 99995 < n }
fn expected(xs : Array[Int], x : Int?) -> Int {
  match xs { [_, .. middle, last] => last + middle.length(); _ => x.unwrap_or(3).clamp(max=9, min=0) }
}
lemma plain(n : Int) where { proof_ensure: n == n } {}
"""


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    with credulous_solver():
        mutated = ["false_stamp", "false_step", "caller", "false_zero"]
        return proved_and_tested(tmp_path_factory.mktemp("credulous"), CODE, LOGIC, mutated)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        ("false_total", "`false_total(Digits::More("),
        ("false_zero", "`false_zero()` returns 8, which breaks the postcondition"),
        ("false_last", "`false_last([])` panics"),
        ("false_edge", "`false_edge(-2147483648)` returns false, which breaks"),
        ("false_countdown", "never ends"),
        ("false_needle", "`false_needle(Cursors::{ first: 123457, second: Some(370371) }, ["),
        ("false_sort", "breaks the postcondition"),
        ("false_found", "returns true, which breaks"),
        ("false_ends", "breaks the postcondition"),
        ("false_level", "returns 9, which breaks"),
        ("false_pay", "sum=-"),
    ],
)
def test_a_false_proof_is_withdrawn_with_its_input(proofs, function, said):
    proof = proofs.function(function)
    assert (proof.proof, proof.overflow_ruled_out) == ("INCONCLUSIVE", False)
    assert said in proof.reason
    assert proof.reason.endswith(f": {FAULT}")


def test_what_rests_on_a_withdrawn_proof_goes_too(proofs):
    resting = [proofs.function("caller"), proofs.function("callers_caller"), proofs.mutant("caller", "+", "-")]
    assert {(each.proof, each.reason) for each in resting} == {
        ("INCONCLUSIVE", "it rests on the proof of `false_zero`, which is withdrawn")
    }


def test_a_mutant_is_tested_apart_from_its_function(proofs):
    assert proofs.function("false_step").proof == "PROVED"
    mutant = proofs.mutant("false_step", "+", "-")
    assert (mutant.proof, mutant.equivalent_if_survived) == ("INCONCLUSIVE", False)
    assert "`false_step(0)` returns -1, which breaks" in mutant.reason


def test_an_equivalence_that_a_call_contradicts_is_withdrawn(proofs):
    mutant = proofs.mutant("false_stamp", "+", "-")
    assert (mutant.proof, mutant.equivalent_if_survived) == ("PROVED", False)
    assert describe(mutant).endswith(f"tells it from the original: {FAULT}")


def test_a_false_assumption_is_named_as_a_possible_cause(proofs):
    assert proofs.function("trusting").reason.endswith(f"an assumption of the proof is false, or {FAULT}")


@pytest.mark.parametrize("function", ["everyday", "wraps", "long", "least", "far", "most", "false_stamp"])
def test_a_true_proof_stands(proofs, function):
    proof = proofs.function(function)
    assert proof.proof == "PROVED", proof.reason
    assert proof.tested.inputs >= 50
    assert describe(proof).endswith(f"; tried on {proof.tested.inputs} inputs")


def test_every_proof_says_on_how_many_inputs_it_was_tried_or_why_on_none(proofs):
    claims = [
        body for body in proofs.bodies if isinstance(body, FunctionProof | MutantProof) and body.proof == "PROVED"
    ]
    untried = {each.function.rpartition(".")[2]: each.tested.why_none for each in claims if not each.tested.inputs}
    assert untried == {
        "hosted": "it may reach an extern, a file, the clock or the network",
        "plain": "a lemma has no code to run",
    }
