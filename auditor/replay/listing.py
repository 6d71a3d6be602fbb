"""Lists the stored source again, for a ledger that is not replayed: its mutants, tests, checks and contracts.

Naming an earlier release therefore hides none of them. A difference stands only if a known correction explains it.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.releases.corrections import Mark, corrections_of
from auditor.releases.format_1.listing import FirstListing, as_first_started, has_first_listing
from auditor.releases.versions import default_groups
from auditor.verdicts.case import Case
from auditor.verdicts.proofs import has_proof, has_refutation
from ledger.errors import ProofmarkError
from profiles.kinds import outline_of
from profiles.model.body import Fact
from profiles.model.facts.checks import CheckList
from profiles.model.facts.mutation import Baseline, Inventory
from profiles.model.facts.proof import Answer, Proof
from profiles.model.facts.reviewed import Review
from profiles.model.facts.stop import Stopped
from profiles.model.kind import RecordedProofs
from profiles.model.phrases import some
from profiles.release import GENERATORS

NARROW_SINCE = "Its --since selected too little, and its gate could be met with the changed lines untested."


@dataclass
class Relisting:
    facts: tuple[Fact, ...] = ()  # what today's plan would sign before it runs anything
    findings: list[Finding] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


def list_again(evidence: Evidence, case: Case) -> Relisting:
    try:
        started = as_first_started(evidence.started) if has_first_listing(evidence.started) else evidence.started
        outline = outline_of(started, case.source, default_groups(started))
    except ProofmarkError as error:
        if claim := evidence.claims.get((Inventory.kind, "")):
            return Relisting(findings=[Finding(Inventory.if_false, claim.seq, f"The source has no mutants. {error}")])
        return Relisting()
    listing, first = Relisting(outline.facts), FirstListing.of(evidence)
    if (base := case.source.base) and base.profile is None:
        listing.marks.append(Mark(NARROW_SINCE, "Run the campaign again.", Inventory.kind, (base.commit,)))
    for listed in outline.facts:
        if claim := evidence.claims.get((listed.kind, "")):
            _compare(evidence, listing, claim.body, _parts(claim.body, first), _parts(listed, first))
    is_whole = evidence.source_after is not None and not evidence.claim(Stopped)
    if baseline := evidence.claim(Baseline):
        both = baseline.tests, outline.tests or ()
        _compare(evidence, listing, baseline, *(map(first.tests, both) if first else both))
    elif is_whole and outline.tests is not None:
        listing.findings.append(Finding(Baseline.if_missing, None, f"The ledger lacks {Baseline.kind}."))
    claims = {key: claim for key, (_, claim) in case.claims.items()}
    recorded = RecordedProofs(claims, case.answers, partial(_correctness, case), is_whole)
    for fault in outline.proof_faults(recorded) if outline.proof_faults else ():
        _note_proof_fault(evidence, listing, *fault)
    return listing


def _correctness(case: Case, subject: str) -> Answer:
    if has_proof(case, subject):
        return "unsat"
    return "sat" if has_refutation(case.answers.get(subject, {})) else "unknown"


def _note_proof_fault(evidence: Evidence, listing: Relisting, kind: type[Proof], subject: str, fault: str) -> None:
    """Records what the source says against a proof.

    With today's lowering it is a lie. With another it may be that one's own fault, and is only marked.
    """
    about, claim = f"{kind.kind} {subject}", evidence.claims.get((kind.kind, subject))
    if evidence.started.generators.get("whyml") != GENERATORS["whyml"]:
        remedy = "Audit it with --recheck, or run the campaign again."
        listing.marks.append(Mark(f"By today's lowering, {fault}.", remedy, kind.kind, (subject,)))
    elif claim:
        listing.findings.append(Finding(kind.if_false, claim.seq, f"The source does not support {about}: {fault}."))
    else:
        listing.findings.append(Finding(kind.if_missing, None, f"The ledger lacks {about}."))


def _parts(listed: Fact, first: FirstListing | None) -> Iterator[Hashable]:
    """All that a list states. Its order counts, since shards are cut by it."""
    if isinstance(listed, Inventory):
        listed = first.inventory(listed) if first else listed
        yield from (listed.module, listed.target, listed.packages, listed.operators, listed.unmatched)
        yield from (listed.changed_lines, listed.preferred_target)
        yield from (*listed.mutants, *listed.left_out)
    elif isinstance(listed, CheckList):
        yield from (listed.title, *listed.checks, *listed.left_out)
    elif isinstance(listed, Review):
        yield replace(listed, pinned_files=(), helper_files=())  # a dictionary has no hash
        yield from (*listed.pinned_files.items(), *listed.helper_files.items())


def _compare(
    evidence: Evidence, listing: Relisting, claim: Fact, recorded: Iterable[Hashable], listed: Iterable[Hashable]
) -> None:
    recorded, listed = list(recorded), list(listed)
    if recorded == listed:
        return
    differing, explained = set(recorded).symmetric_difference(listed), set()
    for item in differing:
        for correction in corrections_of(evidence.started, item):
            explained.add(item)
            listing.marks.append(Mark(correction.fault, correction.remedy, claim.kind, (str(item),)))
    if [each for each in recorded if each not in explained] != [each for each in listed if each not in explained]:
        lacking = [f"{each!s:.200}" for each in listed if each in differing and each not in explained]
        how = f"it lacks {some(lacking, 3)}" if lacking else "it holds more, or has another order"
        seq = evidence.claims[claim.kind, ""].seq
        listing.findings.append(Finding(claim.if_false, seq, f"The source does not give {claim.kind}: {how}."))
