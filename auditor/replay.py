"""Runs the plan again, answering it from the ledger, and holds every recorded request and claim to the result."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from auditor.evidence import Evidence, Recorded
from auditor.findings import MOST_FINDINGS, Finding
from auditor.releases import as_worded_here
from auditor.rules import AnswerRules, identified_tools
from profiles.body import Body, Fact
from profiles.campaigns import plan_of
from profiles.plan import Branch, Walk
from profiles.requests import Request
from profiles.source import Source
from profiles.triage.leads import Lead

F = TypeVar("F", bound=Fact)

_NEVER = sys.maxsize


@dataclass
class Replay:
    """Only derived facts are here. What the collector claimed never reaches a report."""

    facts: list[Fact] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def all(self, kind: type[F]) -> list[F]:
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def one(self, kind: type[F]) -> F | None:
        return next(iter(self.all(kind)), None)


def replay(evidence: Evidence, source: Source) -> Replay:
    """A branch whose request or answer breaks a rule is not answered, so nothing is derived from doubtful output."""
    result = Replay()
    walk = Walk(plan_of(evidence.started, source), stated=partial(_claimed, evidence))
    rules = AnswerRules(source, identified_tools(evidence))
    used: set[int] = set()
    while len(result.findings) < MOST_FINDINGS and (step := walk.next()):
        branch, body = step
        if isinstance(body, Lead):
            walk.resume(branch)
            finding = _take_lead(evidence, body, used)
        elif isinstance(body, Fact):
            result.facts.append(body)
            finding = _take_fact(evidence, walk, branch, body, used)
        else:
            finding = _take_request(evidence, walk, branch, body, used, rules)
        if finding:
            result.findings.append(finding)
    if not result.findings:  # otherwise these only follow from what was found
        result.findings += _unplanned(evidence, used)
    return result


def _claimed(evidence: Evidence, kind: str, subject: str) -> Fact | None:
    claim = evidence.claims.get((kind, subject))
    return claim.body if claim else None


def _take_lead(evidence: Evidence, lead: Lead, used: set[int]) -> Finding | None:
    """A note only saves work, so it may be absent, and may stand anywhere."""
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
    if (claimed := as_worded_here(claim.body, fact, evidence.started.release)) != fact:
        message = f"The evidence does not support {about}: {_difference(claimed, fact)}."
        return Finding(fact.if_false, claim.seq, message)
    return _out_of_order(claim, after, about)


def _take_request(
    evidence: Evidence, walk: Walk, branch: Branch, planned: Request, used: set[int], rules: AnswerRules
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
        if (closing := evidence.source_after) is None:
            return None
        return Finding("step-skipped", closing.seq, f"The run ended without the planned {planned.step}.")
    if finding := rules.objection(planned, request.digest, answer):
        return finding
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
