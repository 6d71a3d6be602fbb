"""What a recheck concludes. An edited copy of the evidence stands for what the auditor's own provers gave."""

import pytest
from msgspec.structs import replace

from auditor.assurance import OPEN_SOLVERS
from auditor.evidence import Recorded
from auditor.releases import corrections
from auditor.second_runs.recheck import compare_recheck
from profiles.model.blob import Blob
from profiles.model.facts.proof import FunctionProof, Goal, MutantProof
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from tests.support.edits import swap_tool
from tests.support.forgery import Events
from tests.support.retold import codes, correcting

MISMATCH, NOT_COMPARABLE = "recheck-mismatch", "recheck-not-comparable"


@pytest.fixture
def rechecked(proved, told):
    """`signed` changes the evidence after its audit."""

    def audit(*edits, signed=lambda evidence: None):
        def recheck(evidence, found):
            own = Events(event.body for event in evidence.events)
            for edit in edits:
                edit(own)
            signed(evidence)
            compare_recheck(evidence, own, found)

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


def without(kind):
    return lambda events: events.remove(events.find(kind))


def no_equivalence(answer):
    def edit(events):
        label = events.change(events.find(Triage), triage="UNKNOWN")
        events.change(events.result_of(label.steps[0]), stdout=Blob.of(f"sat\n{answer}\nthe receipt\n".encode()))

    return edit


NO_PROOF, A_PROOF = giving("PROVED", proof="INCONCLUSIVE"), giving("INCONCLUSIVE", proof="PROVED")
REFUTED = giving("PROVED", proof="INCONCLUSIVE", goals=(Goal("next'vc", "correct", "sat", ""),))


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
        ([no_equivalence("unknown")], [MISMATCH], 3, 0),
        ([another_z3, NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([ending(limit="time"), NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([ending(signal=9), NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([ending(error="Too large"), NO_PROOF], [NOT_COMPARABLE], 3, 1),
        ([A_PROOF], [MISMATCH], 3, 0),
        ([another_z3, A_PROOF], [], 3, 1),
    ],
)
def test_what_the_auditors_provers_give(rechecked, edits, expected, confirmed, unchecked):
    audit = rechecked(*edits)
    own = audit.under_terms
    assert (codes(audit), own.recheck.confirmed, len(own.recheck.unchecked)) == (expected, confirmed, unchecked)
    assert (audit.report.status == "rejected") == (expected == [MISMATCH])
    assert f"Results that your own Why3 and Z3 gave again: {confirmed}." in own.checked
    assert {f"{name}: {why}." for name, why in own.recheck.unchecked.items()} <= set(own.not_checked)
    assert OPEN_SOLVERS not in own.not_checked


@pytest.mark.parametrize(("program", "expected"), [("{z3}", []), ("{node}", [MISMATCH])])
def test_a_signer_whose_prover_reached_a_limit_may_have_proved_less(rechecked, program, expected):
    def cut_short(evidence):
        step = next(step for step, each in evidence.requests.items() if program in getattr(each.body, "argv", ()))
        answer = evidence.answers[step]
        evidence.answers[step] = type(answer)(answer.seq, answer.time, replace(answer.body, limit="time"))

    assert codes(rechecked(A_PROOF, signed=cut_short)) == expected


def test_a_recheck_that_stops_says_why(rechecked):
    audit = rechecked(without(Triage), lambda events: events.append(Stopped("blocked", "It does not parse.")))
    assert (codes(audit), audit.report.reason.endswith("no such result (It does not parse).")) == ([MISMATCH], True)


def restating(kind, **fields):
    def signed(evidence):
        for key, claim in evidence.claims.items():
            if isinstance(claim.body, kind):
                evidence.claims[key] = Recorded(claim.seq, claim.time, replace(claim.body, **fields))

    return signed


def with_another(generator):
    def signed(evidence):
        evidence.started = replace(evidence.started, generators=evidence.started.generators | {generator: 0})

    return signed


@pytest.mark.parametrize(
    ("generator", "edit", "expected"),
    [
        ("whyml", REFUTED, [MISMATCH]),
        ("whyml", giving("PROVED", proof="INCONCLUSIVE", goals=(Goal("f", "no_input", "unsat", ""),)), [MISMATCH]),
        ("whyml", lambda events: events.change(events.find(MutantProof), proof="PROVED"), [MISMATCH]),
        ("whyml", NO_PROOF, [NOT_COMPARABLE]),
        ("whyml", giving("PROVED", assumptions=("it holds",)), [NOT_COMPARABLE]),
        ("whyml", giving("PROVED", overflow_ruled_out=False), [NOT_COMPARABLE]),
        ("whyml", A_PROOF, []),
        ("whyml", no_equivalence("unknown"), [MISMATCH]),
        ("smt", NO_PROOF, [MISMATCH]),
        ("smt", no_equivalence("unknown"), [NOT_COMPARABLE]),
        ("smt", no_equivalence("sat"), [MISMATCH]),
        ("inventory", without(MutantProof), [NOT_COMPARABLE]),
    ],
)
def test_another_generator_excuses_all_but_a_contradiction(rechecked, generator, edit, expected, monkeypatch):
    monkeypatch.setattr(corrections, "CORRECTIONS", ())  # a known fault excuses that too
    audit = rechecked(edit, signed=with_another(generator))
    assert (codes(audit), audit.under_terms.recheck.confirmed) == (expected, 3)
    assert (f"another {generator} generator" in audit.report.reason) == (expected == [NOT_COMPARABLE])


@pytest.mark.parametrize(("edit", "expected"), [(NO_PROOF, [NOT_COMPARABLE]), (REFUTED, [MISMATCH])])
def test_a_prelude_that_came_with_the_signers_release_counts_as_a_generator(rechecked, edit, expected):
    assert codes(rechecked(lambda events: swap_tool(events, "why3_prelude"), edit)) == expected


def test_a_later_release_may_prove_more_than_the_signer_claimed(rechecked):
    def signed(evidence):
        with_another("whyml")(evidence)
        restating(FunctionProof, assumptions=("it ends",))(evidence)

    audit = rechecked(signed=signed)
    assert (codes(audit), list(audit.under_terms.recheck.unchecked)) == ([], ["function.proved test/module.next"])


@pytest.mark.parametrize(("function", "expected"), [("next", [NOT_COMPARABLE]), ("wrong", [MISMATCH])])
def test_a_known_fault_excuses_a_contradiction_in_its_own_result(rechecked, function, expected, monkeypatch):
    correcting(monkeypatch, "whyml", lambda claim: claim.subject == f"test/module.{function}", fixed_in=100)
    audit = rechecked(REFUTED)
    assert (codes(audit), audit.report.reason.endswith("(It was wrong).")) == (expected, function == "next")


def test_a_mutant_that_is_proved_and_not_equivalent_confirms_no_equivalence(rechecked):
    signed = restating(MutantProof, proof="PROVED", equivalent_if_survived=True)
    audit = rechecked(lambda events: events.change(events.find(MutantProof), proof="PROVED"), signed=signed)
    assert (codes(audit), "and equivalent" in audit.report.reason) == ([MISMATCH], True)


def test_a_killable_survivor_rests_on_no_solver(rechecked):
    audit = rechecked(without(Triage), signed=restating(Triage, triage="KILLABLE"))
    assert (codes(audit), audit.under_terms.recheck.confirmed) == ([], 3)
