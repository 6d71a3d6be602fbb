"""When a reviewed goal that is UNSAT makes a function proved, although Proofmark's own proof does not."""

from types import SimpleNamespace

import pytest

from profiles.plan import Blocked
from profiles.proof.facts import FunctionProof, Goal
from profiles.reviewed import qualification
from profiles.reviewed.goals import Solved


def pristine(monkeypatch, toolchain, reviewed, answer, question="no_input"):
    monkeypatch.setattr(qualification, "goal_name", lambda _: "f'vc")
    survey = SimpleNamespace(
        program=SimpleNamespace(signature=str),
        fixture=SimpleNamespace(options=SimpleNamespace(toolchain=toolchain)),
        profile=SimpleNamespace(fixture=SimpleNamespace(folder="proofs")),
    )
    own = FunctionProof(
        function="f",
        path="a.mbt",
        line=1,
        is_lemma=False,
        proof="INCONCLUSIVE",
        reason="undecided",
        goals=(Goal("f'vc", question, answer, "own"),),
        integer_model="unbounded",
    )
    return list(qualification._pristine_proofs(survey, Solved((), (Goal(reviewed, "correct", "unsat", "s"),)), [own]))


def test_the_official_lowering_stands_with_an_assumption(monkeypatch):
    [proof] = pristine(monkeypatch, "native", "f'vc", "unknown")
    assert (proof.proof, proof.assumptions, len(proof.goals)) == ("PROVED", ("its precondition can be met",), 2)


@pytest.mark.parametrize(
    "case",
    [
        ("embedded", "f'vc", "unknown"),
        ("native", "another'vc", "unknown"),
        ("native", "f'vc", "unsat"),
        ("native", "f'vc", "sat", "correct"),
    ],
)
def test_never_with_our_own_lowering_no_reviewed_goal_or_a_refutation(monkeypatch, case):
    with pytest.raises(Blocked, match="does not prove f"):
        pristine(monkeypatch, *case)
