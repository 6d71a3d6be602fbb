"""A reviewed goal that stands in for Proofmark's own proof keeps what that proof assumes."""

from types import SimpleNamespace

from profiles.model.facts.proof import Goal
from profiles.moonbit.reviewed import qualification
from profiles.moonbit.reviewed.goals import GoalAnswers
from tests.support.proving import proved

# No value without members meets the precondition, and the solver finds no model of `size`.
CODE = """
enum Chain { End; Link(Chain) }
fn one() -> Int where { proof_axiomatized: true, proof_ensure: r => r == 1 } { 1 }
fn f(c : Chain) -> Int where { proof_require: size(c) > 1000, proof_ensure: r => r == 1 } { one() }
"""
LOGIC = "fn size(c : Chain) -> Int { match c { End => 0; Link(rest) => 1 + size(rest) } }"


def test_where_no_input_is_found_the_other_assumptions_stay(tmp_path, monkeypatch):
    own = proved(tmp_path, CODE, LOGIC).function("f")
    assert own.reason == "the solver found no input that meets the precondition"
    monkeypatch.setattr(qualification, "goal_name", lambda _: "f'vc")
    prepared = SimpleNamespace(
        program=SimpleNamespace(signature=str),
        fixture=SimpleNamespace(options=SimpleNamespace(toolchain="native")),
        profile=SimpleNamespace(fixture=SimpleNamespace(folder="proofs")),
    )
    proof = qualification.pristine_proof(prepared, GoalAnswers((), (Goal("f'vc", "correct", "unsat", "s"),)), own)
    assert (proof.proof, proof.assumptions) == ("PROVED", ("`one` keeps its contract", "its precondition can be met"))
