"""A proof whose axioms contradict each other proves nothing."""

import pytest

from profiles.moonbit.proof.whyml.sorts import Sorts
from tests.support.proving import proved

CODE = """
fn triangle(n : Int) -> Int where { proof_require: n > 0, proof_ensure: r => r == sum_to(n) } { n - 1 }
fn caller(n : Int) -> Int where { proof_require: n > 0, proof_ensure: r => r == r } { triangle(n) }
fn plain(n : Int) -> Int where { proof_ensure: r => r == n } { n }
"""
SUM_TO = "fn sum_to(n : Int) -> Int { if n <= 0 { 0 } else { n + sum_to(n - 1) } }\n"
FALSE_AXIOM = "lemma wishful(n : Int) where { proof_axiomatized: true, proof_ensure: sum_to(n) < 0 } {}"


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("contradictions"), CODE, SUM_TO + FALSE_AXIOM)


@pytest.mark.parametrize("name", ["triangle", "caller"])
def test_a_false_axiom_is_named_in_each_proof_that_rests_on_it(proofs, name):
    assert (proofs.function(name).proof, proofs.function(name).reason) == (
        "INCONCLUSIVE",
        "the axioms in the proof of `triangle` contradict each other: `wishful` is false, "
        "or this is a fault of Proofmark's model",
    )


def test_a_proof_without_axioms_is_not_asked(proofs):
    assert proofs.function("plain").proof == "PROVED"
    assert "contradiction" not in [goal.question for goal in proofs.function("plain").goals]


def test_a_fault_of_the_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(Sorts, "smaller", lambda *_: "true")
    code = "fn f(n : Int) -> Int where { proof_ensure: r => r == spin(n) } { 0 }"
    proof = proved(tmp_path, code, "fn spin(n : Int) -> Int { spin(n + 0) + 1 }").function("f")
    assert (proof.proof, proof.reason) == (
        "INCONCLUSIVE",
        "the axioms in the proof of `f` contradict each other: this is a fault of Proofmark's model",
    )
