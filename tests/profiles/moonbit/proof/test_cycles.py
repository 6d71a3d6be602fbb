"""A value with a mutable link may lead back to itself. A proof that follows it to its end says so."""

import pytest

from tests.support.proving import proved

CODE = """
enum Ring { Nil; Link(mut next~ : Ring) } derive(Eq)
struct Node { mut next : Node? } derive(Eq)
enum Tally { End; Mark(mut count~ : Int, Tally) }
fn walk(r : Ring) -> Int where { proof_ensure: n => n == 0 } { match r { Nil => 0; Link(next~) => walk(next) } }
fn by_callee(r : Ring) -> Int where { proof_ensure: n => n == 0 } { walk(r) }
fn by_loop(r : Ring) -> Int where { proof_ensure: n => n == 0 } {
  for at = r { match at { Nil => break 0; Link(next~) => continue next } } where { proof_decrease: at }
}
fn by_measure(r : Ring) -> Int where { proof_decrease: size(r), proof_ensure: n => n == size(r) } {
  match r { Nil => 0; Link(next~) => by_measure(next) + 1 }
}
fn by_lemma(r : Ring) -> Int where { proof_ensure: n => n <= size(r) } { 0 }
fn by_equality(n : Node) -> Bool where { proof_ensure: same => !same } { n.next == Some(n) }
fn one_step(r : Ring) -> Bool where { proof_ensure: b => b == (r is Nil) } { r is Nil }
fn fixed_links(t : Tally) -> Int where { proof_ensure: n => n == 0 } {
  match t { End => 0; Mark(rest, ..) => fixed_links(rest) }
}
"""
LOGIC = """
fn size(r : Ring) -> Int { match r { Nil => 0; Link(next~) => 1 + size(next) } }
lemma size_is_natural(r : Ring) where { proof_ensure: 0 <= size(r) } {
  match r { Nil => (); Link(next~) => size_is_natural(next) }
}
"""


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("cycles"), CODE, LOGIC)


@pytest.mark.parametrize("name", ["walk", "by_callee", "by_loop", "by_measure", "by_lemma", "by_equality"])
def test_a_proof_that_needs_an_end_assumes_one(proofs, name):
    type = "Node" if name == "by_equality" else "Ring"
    assert f"no `{type}` leads back to itself, so a walk through one terminates" in proofs.function(name).assumptions


@pytest.mark.parametrize("name", ["one_step", "fixed_links"])
def test_any_other_assumes_nothing(proofs, name):
    assert (proofs.function(name).proof, proofs.function(name).assumptions) == ("PROVED", ())
