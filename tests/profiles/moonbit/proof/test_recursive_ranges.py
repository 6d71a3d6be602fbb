"""A lemma or a quantifier speaks only of the values that a recursive type really has."""

import pytest

from tests.support.proving import proved

CODE = """
enum Digits { End; More(Byte, Digits) }
struct Page { text : Bytes; next : Page? }
fn total(d : Digits) -> Int where { proof_ensure: r => r == sum(d) } {
  match d { End => 0; More(x, rest) => x.to_int() + total(rest) }
}
fn by_lemma(d : Digits) -> Int where { proof_ensure: r => r <= sum(d) } { 0 }
fn bounded() -> Int where { proof_ensure: r => ∀ d : Digits, d is More(_, More(x, _)) → x.to_int() < r } { 256 }

fn subtracts(d : Digits) -> Int where { proof_ensure: r => r == sum(d) } {
  match d { End => 0; More(x, rest) => x.to_int() - subtracts(rest) }
}
fn no_witness() -> Int where { proof_ensure: r => ∃ d : Digits, d is More(x, End) && x.to_int() == r } { -1 }
fn no_page() -> Int where { proof_ensure: r => ∃ p : Page, p.next is Some(q) && q.text.length() == r } { -1 }
"""
LOGIC = """
fn sum(d : Digits) -> Int { match d { End => 0; More(x, rest) => x.to_int() + sum(rest) } }
lemma sum_not_negative(d : Digits) where { proof_ensure: sum(d) >= 0 } {
  match d { End => (); More(_, rest) => sum_not_negative(rest) }
}
"""


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("ranges"), CODE, LOGIC)


@pytest.mark.parametrize("name", ["sum_not_negative", "total", "by_lemma", "bounded"])
def test_a_true_claim_proves(proofs, name):
    assert (proofs.function(name).proof, proofs.function(name).assumptions) == ("PROVED", ())


@pytest.mark.parametrize("name", ["subtracts", "no_witness", "no_page"])
def test_a_false_claim_fails_at_its_postcondition(proofs, name):
    assert proofs.function(name).proof == "INCONCLUSIVE"
    assert "the postcondition at" in proofs.function(name).reason
