"""Which survivor gets which label, from made-up evidence."""

from types import SimpleNamespace

import pytest

from profiles.model.blob import Blob
from profiles.model.facts.leads import Lead
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.triage import Triage
from profiles.model.plan import Walk
from profiles.model.requests import Identified, Identify
from profiles.moonbit.proof.solver import Transcript
from profiles.moonbit.triage import labels, solving
from profiles.moonbit.triage.killing import KillAttempt
from profiles.moonbit.triage.plan import triage
from profiles.moonbit.triage.solve import Questions
from profiles.moonbit.triage.solving import EquivalenceAnswer
from profiles.moonbit.triage.testfile import TestFile

MUTANT = SimpleNamespace(id="m")
UNDER_CONTRACT = "EQUIVALENT_UNDER_DECLARED_CONTRACT"
BY_CONTRACT = Triage("m", UNDER_CONTRACT, "")


@pytest.mark.parametrize(
    ("is_equivalent", "by_contract", "test", "expected"),
    [
        (False, None, None, "UNKNOWN"),
        (False, None, TestFile("a_test.mbt", b"test {}"), "KILLABLE"),
        (False, BY_CONTRACT, None, UNDER_CONTRACT),
        (True, BY_CONTRACT, None, "EQUIVALENT"),
    ],
)
def test_label(is_equivalent, by_contract, test, expected):
    solved = EquivalenceAnswer(None, is_equivalent, reason="")
    assert labels.label(MUTANT, solved, by_contract, KillAttempt(test)).triage == expected


@pytest.mark.parametrize(
    ("outcome", "is_equivalent", "is_on", "expected"),
    [
        ("SURVIVED", True, False, ["labelled"]),
        ("SURVIVED", False, False, []),
        ("SURVIVED", None, False, []),
        ("SURVIVED", None, True, ["labelled"]),
        ("TIMEOUT", True, True, []),
        (None, True, True, []),
    ],
)
def test_only_a_survivor_gets_a_label(monkeypatch, outcome, is_equivalent, is_on, expected):
    monkeypatch.setattr(labels, "label_survivors", lambda *_: [SimpleNamespace(triage="labelled")])
    campaign = SimpleNamespace(mutants=[MUTANT], options=SimpleNamespace(triage=is_on))
    verdicts = {"m": Verdict("m", outcome, "", ())} if outcome else {}
    proofs = {} if is_equivalent is None else {"m": SimpleNamespace(equivalent_if_survived=is_equivalent, steps=())}
    assert [fact.triage for fact in triage(campaign, None, verdicts, proofs)] == expected


def carried_out(plan):
    walk, facts = Walk(plan), []
    while step := walk.next():
        branch, body = step
        if isinstance(body, Identify):
            facts.append(body)
            walk.resume(branch, Identified("", dict.fromkeys(body.names)))
        else:
            facts.append(body)
            walk.resume(branch)
    return facts


@pytest.mark.parametrize(
    ("transcript", "words"),
    [
        (Transcript("", "error"), "no clean answer"),
        (Transcript("unknown"), "out of steps"),
        (Transcript("sat"), "rule out"),
    ],
)
def test_an_equivalence_that_is_not_proved_says_why(monkeypatch, transcript, words):
    def run_script(*_):
        yield from ()
        return transcript

    questions = SimpleNamespace(equivalence="", reason="", is_equivalent=lambda text: text == "")
    monkeypatch.setattr(solving, "ask", lambda *_: questions)
    monkeypatch.setattr(solving, "run_script", run_script)
    solved = []

    def prove():
        solved.append((yield from solving.prove_equivalence(None, MUTANT)))

    assert carried_out(prove()) == [Lead("triage/m/equivalence", Blob.of(b""))]
    assert (solved[0].is_equivalent, words in solved[0].reason) == (False, True)


def test_a_question_that_could_not_be_put_is_not_sent_to_the_solver(monkeypatch):
    questions = Questions(None, reason="too large")
    monkeypatch.setattr(solving, "ask", lambda *_: questions)
    assert carried_out(solving.prove_equivalence(None, MUTANT)) == [Lead("triage/m/equivalence", reason="too large")]
    solved = EquivalenceAnswer(lambda: questions, False, "")
    assert carried_out(solving.find_witnesses(None, MUTANT, solved)) == [Lead("triage/m/witness")]
