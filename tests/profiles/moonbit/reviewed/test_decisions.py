"""Decisions of a reviewed campaign that the shared runs do not reach."""

from types import SimpleNamespace

import pytest

from profiles.model.facts.proof import FunctionProof, Goal
from profiles.model.plan import Blocked
from profiles.moonbit.reviewed import qualification
from profiles.moonbit.reviewed.benches import GuardedToolchain, baseline_of
from profiles.moonbit.reviewed.goals import GoalAnswers
from profiles.moonbit.toolchains.driven import Driven


def pristine(monkeypatch, toolchain, reviewed, answer, question="no_input"):
    monkeypatch.setattr(qualification, "goal_name", lambda _: "f'vc")
    prepared = SimpleNamespace(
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
    return qualification.pristine_proof(prepared, GoalAnswers((), (Goal(reviewed, "correct", "unsat", "s"),)), own)


def test_the_official_lowering_stands_with_an_assumption(monkeypatch):
    proof = pristine(monkeypatch, "native", "f'vc", "unknown")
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
    assert pristine(monkeypatch, *case).proof == "INCONCLUSIVE"


def test_a_baseline_without_tests_is_no_oracle():
    with pytest.raises(Blocked, match="production baseline has no tests"):
        next(baseline_of("production", SimpleNamespace(tests=()), None))


@pytest.mark.parametrize("exact", [False, True])
def test_an_exact_run_merges_no_test_programs(exact):
    campaign = SimpleNamespace(module=SimpleNamespace(files={}), options=SimpleNamespace(exact=exact))
    assert GuardedToolchain(Driven(SimpleNamespace(memory_mib=64), "")).alone(campaign).inner.merge is not exact
