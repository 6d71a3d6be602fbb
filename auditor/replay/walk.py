"""Runs the plan again, answering it from the ledger, and holds every recorded request and claim to the result."""

import sys
from collections.abc import Container, Iterator
from functools import partial

from msgspec.structs import replace

from auditor.evidence import Evidence, Recorded
from auditor.facts import Facts
from auditor.findings import MOST_FINDINGS, Finding
from profiles.kinds import plan_of
from profiles.model.body import Body, Fact
from profiles.model.facts.leads import Lead
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Branch, Walk
from profiles.model.requests import Request
from profiles.model.source import Source
from profiles.release import RELEASE

_NEVER = sys.maxsize


def replay(evidence: Evidence, source: Source, unsound: Container[str]) -> tuple[Facts, list[Finding]]:
    """The facts that the plan derives, and where the ledger differs from it.

    A branch whose request differs, or whose answer is `unsound`, ends there: doubtful output gives nothing.
    """
    facts, findings = Facts(), list[Finding]()
    walk = Walk(plan_of(evidence.started, source), stated=partial(_claimed, evidence))
    used: set[int] = set()
    while len(findings) < MOST_FINDINGS and (step := walk.next()):
        branch, body = step
        if isinstance(body, Lead):
            walk.resume(branch)
            finding = _take_lead(evidence, body, used)
        elif isinstance(body, Fact):
            facts.append(body)
            finding = _take_fact(evidence, walk, branch, body, used)
        else:
            finding = _take_request(evidence, walk, branch, body, used, unsound)
        if finding:
            findings.append(finding)
    if not (findings or any(step in unsound for step in evidence.answers)):  # otherwise these only follow from that
        findings += _unplanned(evidence, used)
    return facts, findings


def _claimed(evidence: Evidence, kind: str, subject: str) -> Fact | None:
    claim = evidence.claims.get((kind, subject))
    return claim.body if claim else None


def _take_lead(evidence: Evidence, lead: Lead, used: set[int]) -> Finding | None:
    """Holds a recorded note to the plan's. It only saves work, so it may be absent, and may stand anywhere."""
    claim = evidence.claims.get((lead.kind, lead.subject))
    if claim is None:
        return None
    used.add(claim.seq)
    if claim.body == lead:
        return None
    return Finding(lead.if_false, claim.seq, f"The note of {lead.step} is false: {_difference(claim.body, lead)}.")


def _take_fact(evidence: Evidence, walk: Walk, branch: Branch, fact: Fact, used: set[int]) -> Finding | None:
    claim = evidence.claims.get((fact.kind, fact.subject))
    about = f"{fact.kind} {fact.subject}".strip()
    after = branch.after
    if claim is None:
        if evidence.source_after is None:
            walk.resume(branch, seq=_NEVER)  # the run ended before this was signed, so nothing may follow from it
            return None
        walk.resume(branch)
        return Finding(fact.if_missing, evidence.source_after.seq, f"The ledger lacks {about}.")
    used.add(claim.seq)
    walk.resume(branch, seq=claim.seq)
    if (claimed := _as_worded_here(claim.body, fact, evidence.started.release)) != fact:
        message = f"The evidence does not support {about}: {_difference(claimed, fact)}."
        return Finding(fact.if_false, claim.seq, message)
    return _out_of_order(claim, after, about)


def _as_worded_here(claim: Fact, derived: Fact, release: str) -> Fact:
    """The claim with this release's reason, if another release made it. The report has that reason too."""
    reason = getattr(derived, "reason", None)
    return claim if release == RELEASE or reason is None else replace(claim, reason=reason)


def _take_request(
    evidence: Evidence, walk: Walk, branch: Branch, planned: Request, used: set[int], unsound: Container[str]
) -> Finding | None:
    request, answer = evidence.requests.get(planned.step), evidence.answers.get(planned.step)
    if request:
        used.add(request.seq)
        if request.body != planned:
            message = f"The request {planned.step} is not the planned one: {_difference(request.body, planned)}."
            return Finding("request-not-planned", request.seq, message)
        if finding := _out_of_order(request, branch.after, planned.step):
            return finding
    if request is None or answer is None:
        if (closing := evidence.source_after) is None or evidence.claim(Stopped):  # a stop ends all that is under way
            return None
        return Finding("step-skipped", closing.seq, f"The run ended without the planned {planned.step}.")
    if planned.step not in unsound:
        walk.resume(branch, answer.body, answer.seq)
    return None


def _out_of_order(event: Recorded[Body], after: int, about: str) -> Finding | None:
    if event.seq > after:
        return None
    return Finding("out-of-order", event.seq, f"{about} was recorded before something that it depends on.")


def _unplanned(evidence: Evidence, used: set[int]) -> Iterator[Finding]:
    for request in evidence.requests.values():
        if request.seq not in used:
            yield Finding("request-extra", request.seq, f"The plan has no step {request.body.step}.")
    for claim in evidence.claims.values():
        if claim.seq not in used:
            about = f"{claim.body.kind} {claim.body.subject}".strip()
            yield Finding("claim-extra", claim.seq, f"Nothing in the evidence leads to {about}.")


def _difference(recorded: Body, derived: Body) -> str:
    if type(recorded) is not type(derived):
        return f"it is a {recorded.kind}"
    name = next(name for name in derived.__struct_fields__ if getattr(recorded, name) != getattr(derived, name))
    found, expected = getattr(recorded, name), getattr(derived, name)
    if isinstance(expected, str | int | float) and len(str(found)) + len(str(expected)) < 160:
        return f"its {name} is {found!r}, and should be {expected!r}"
    return f"it differs in its {name}"
