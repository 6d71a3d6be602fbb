"""Finds out which of a ledger's claims the evidence supports, and at which level."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from auditor.assurance import Level
from auditor.evidence import Evidence
from auditor.facts import Facts
from auditor.findings import Finding
from auditor.given import case_of, given_of
from auditor.releases import format_1
from auditor.releases.corrections import Mark, corrections_of, marks_on, withdrawn
from auditor.releases.format_1.counting import FIRST_COUNTING
from auditor.releases.format_1.listing import FirstListing
from auditor.releases.versions import is_replayable
from auditor.replay.listing import list_again
from auditor.replay.walk import replay
from auditor.rules.answers import unsound_answers
from auditor.verdicts import Checked, check
from auditor.verdicts.case import Key
from profiles.model.body import Fact
from profiles.model.facts.checks import CheckList
from profiles.model.facts.leads import Lead
from profiles.model.facts.mutation import Inventory
from profiles.model.facts.reviewed import Review
from profiles.model.source import Source

# A run is forgiven these if it says itself that its source or its tools changed.
_OF_A_DISTURBED_RUN = ("checkout-polluted", "tool-swapped")
_LISTS = (Inventory.kind, Review.kind, CheckList.kind)


@dataclass
class Support:
    evidence: Evidence  # with the legends and citations that an earlier release did not record
    level: Level | None = None  # None if the claims were not borne out
    facts: Facts = field(default_factory=Facts)  # all that a report may show
    lies: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)  # no fault of the signer's, but the run has no score
    marks: list[Mark] = field(default_factory=list)


def support_of(evidence: Evidence, source: Source, *, is_disturbed: bool) -> Support:
    """Runs the checker, and then the replay or, under other generators, a new listing of the source."""
    started, unsound = evidence.started, unsound_answers(evidence, source)
    given = given_of(evidence)
    if first_listing := FirstListing.of(evidence):
        given = first_listing.given(given)
    if format_1.lacks_citations(evidence):
        evidence = format_1.with_citations(evidence, given)
    case = case_of(evidence, given, unsound)
    if case.has_first_checks:
        case = replace(case, counting=FIRST_COUNTING)
    checked, found = check(case), Support(evidence)
    is_replayed = is_replayable(started)
    if is_replayed:
        derived, differences = replay(evidence, source, unsound)
    else:
        listing = list_again(evidence, case)
        derived, differences, found.marks = Facts(listing.facts), listing.findings, listing.marks
    # Another release's reasons give way to the replay's. A list that is false or absent gives way to the true one.
    faulted = {each.event for each in differences}
    kept = {key: claim.body for key, claim in evidence.claims.items() if claim.seq not in faulted}
    for fact in derived:
        if fact.kind in _LISTS and (fact.kind, "") not in kept:
            found.facts.append(fact)
        elif is_replayed and (fact.kind, fact.subject) in kept:
            kept[fact.kind, fact.subject] = fact
    objections = _take_claims(found, checked, kept)
    found.marks += marks_on(started, found.facts)
    if is_disturbed and any(each.code in _OF_A_DISTURBED_RUN for each in unsound.values()):
        unsound, objections = {step: each for step, each in unsound.items() if each.code not in _OF_A_DISTURBED_RUN}, []
    elif not (unsound or differences or objections):
        found.level = "replayed" if is_replayed else "supported"
    if is_replayed and not (unsound or differences):
        found.doubts += map(_as_our_own_fault, objections)
    else:
        # What the replay finds is nearer to the cause than what the checker then misses.
        found.lies = [*unsound.values(), *differences, *([] if is_replayed or unsound else objections)]
    return found


def _take_claims(found: Support, checked: Checked, claims: Mapping[Key, Fact]) -> list[Finding]:
    """Puts the claims that stand into `found`, and gives the objections that no known correction excuses."""
    evidence, objections = found.evidence, dict(checked.objections)
    for key, claim in claims.items():
        doubt = checked.late.get(key)
        misread = [each for each in corrections_of(evidence.started, claim) if each.misreads]
        if key in objections and misread:
            objection = objections.pop(key)
            message = f"{objection.message} {misread[0].fault} {misread[0].remedy}"
            doubt = Finding("reading-corrected", objection.event, message)
        if key not in objections and not isinstance(claim, Lead):
            found.facts.append(withdrawn(claim, doubt.message) if doubt else claim)
            found.doubts += [doubt] if doubt and doubt not in found.doubts else []
    return list(objections.values())


def _as_our_own_fault(objection: Finding) -> Finding:
    message = f"{objection.message} Yet the replay derives it. That is a fault in Proofmark: please report it."
    return Finding("checker-disagrees", objection.event, message)
