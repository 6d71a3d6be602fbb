"""What a recheck concludes. An edited copy of the evidence stands for the ledger of the auditor's own provers."""

import pytest
from msgspec.structs import replace

from auditor.assurance import OPEN_SOLVERS
from auditor.recheck import compare_recheck
from ledger.verify import open_ledger
from profiles.proof.facts import FunctionProof, MutantProof
from profiles.requests import Result
from profiles.stopped import Stopped
from profiles.triage.facts import Triage
from tests.auditor.retold import codes
from tests.lies.forgery import forge
from tests.lies.test_mutation import swap_tool

MISMATCH, NOT_COMPARABLE, INCOMPLETE = "recheck-mismatch", "recheck-not-comparable", "recheck-incomplete"


@pytest.fixture
def rechecked(proved, told, tmp_path):
    """`signed` changes the evidence after its replay."""

    def audit(*edits, signed=lambda evidence, derived: None):
        path = forge(proved.folder, lambda events: [edit(events) for edit in edits], tmp_path / "own.sqlite")

        def recheck(evidence, derived, found):
            signed(evidence, derived)
            with open_ledger(path) as own:
                compare_recheck(evidence, derived, own, found)

        return told(proved, recheck=recheck)

    return audit


def proof(events, label):
    return events.find(FunctionProof, lambda each: each.proof == label)


def giving(label, **fields):
    return lambda events: events.change(proof(events, label), **fields)


def ending(**fields):
    return lambda events: events.change(events.result_of(proof(events, "PROVED").goals[0].step), **fields)


def another_z3(events):
    swap_tool(events, "z3")


def stopping(events):
    events.insert(-2, Stopped("blocked", "A control proves."))


def without(kind):
    return lambda events: events.remove(events.find(kind))


def goal_not_solved(events):
    events.remove(events.result_of(proof(events, "PROVED").goals[0].step))


def undecided_goal_not_solved(events):
    events.remove(events.result_of(proof(events, "INCONCLUSIVE").goals[0].step))


def equivalence_not_solved(events):
    events.remove(events.find(Result, lambda result: result.step.endswith("/equivalence")))


NO_PROOF, A_PROOF = giving("PROVED", proof="INCONCLUSIVE"), giving("INCONCLUSIVE", proof="PROVED")


@pytest.mark.parametrize(
    ("edits", "expected", "confirmed", "unchecked"),
    [
        ([], [], 4, 0),
        ([another_z3], [], 4, 0),
        ([giving("INCONCLUSIVE", overflow_ruled_out=True, assumptions=("it holds",))], [], 4, 0),
        ([NO_PROOF], [MISMATCH], 3, 0),
        ([giving("PROVED", overflow_ruled_out=False)], [MISMATCH], 3, 0),
        ([giving("PROVED", assumptions=("it holds",))], [MISMATCH], 3, 0),
        ([without(MutantProof)], [MISMATCH], 3, 0),
        ([lambda events: events.change(events.find(Triage), triage="UNKNOWN")], [MISMATCH], 3, 0),
        ([another_z3, NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([ending(limit="time"), NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([ending(signal=9), NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([ending(error="Too large"), NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([A_PROOF], [MISMATCH], 3, 0),
        ([another_z3, A_PROOF], [], 3, 1),
        ([goal_not_solved], [INCOMPLETE], 3, 1),
        ([equivalence_not_solved], [INCOMPLETE], 3, 1),
        ([undecided_goal_not_solved], [], 3, 1),  # the signer claimed nothing
        ([giving("PROVED", steps=("a step that the signer did not need",))], [], 4, 0),
        ([lambda events: events.change(events.find(Triage), steps=("a step that no prover ran",))], [], 4, 0),
        ([stopping], [MISMATCH], 4, 0),
        ([another_z3, stopping], [NOT_COMPARABLE], 4, 0),
    ],
)
def test_what_the_auditors_provers_give(rechecked, edits, expected, confirmed, unchecked):
    audit = rechecked(*edits)
    own = audit.own
    assert (codes(audit), own.recheck.confirmed, len(own.recheck.unchecked)) == (expected, confirmed, unchecked)
    assert (audit.report.status == "rejected") == (expected == [MISMATCH])
    assert f"Results that your own Why3 and Z3 gave again: {confirmed}." in own.checked
    assert {f"{name}: {why}." for name, why in own.recheck.unchecked.items()} <= set(own.not_checked)
    assert OPEN_SOLVERS not in own.not_checked


@pytest.mark.parametrize(("program", "expected"), [("{z3}", []), ("{node}", [MISMATCH])])
def test_a_signer_whose_prover_reached_a_limit_may_have_proved_less(rechecked, program, expected):
    def cut_short(evidence, _):
        step = next(step for step, each in evidence.requests.items() if program in getattr(each.body, "argv", ()))
        answer = evidence.answers[step]
        evidence.answers[step] = type(answer)(answer.seq, answer.time, replace(answer.body, limit="time"))

    assert codes(rechecked(A_PROOF, signed=cut_short)) == expected


def test_a_run_that_stopped_for_the_signer_may_stop_for_the_auditor(rechecked):
    assert codes(rechecked(stopping, signed=lambda _, derived: derived.facts.append(Stopped("inconclusive", "")))) == []


def restating(kind, **fields):
    def signed(_, derived):
        derived.facts[:] = [replace(fact, **fields) if isinstance(fact, kind) else fact for fact in derived.facts]

    return signed


def test_a_mutant_that_is_proved_and_not_equivalent_confirms_no_equivalence(rechecked):
    signed = restating(MutantProof, proof="PROVED", equivalent_if_survived=True)
    audit = rechecked(lambda events: events.change(events.find(MutantProof), proof="PROVED"), signed=signed)
    assert (codes(audit), "and equivalent" in audit.report.reason) == ([MISMATCH], True)


def test_a_killable_survivor_rests_on_no_solver(rechecked):
    audit = rechecked(without(Triage), signed=restating(Triage, triage="KILLABLE"))
    assert (codes(audit), audit.own.recheck.confirmed) == ([], 3)
