"""Lists the stored source again, for a ledger that is not replayed: its mutants, tests, checks and contracts.

Naming an earlier release therefore hides none of them. A difference stands only if a known correction explains it.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from auditor.corrections import Mark, corrections_of
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.releases import default_groups
from auditor.verdicts.case import Case
from ledger.errors import ProofmarkError
from profiles.body import Fact
from profiles.campaigns import outline_of
from profiles.checks.facts import CheckList
from profiles.mutation.facts import Baseline, Inventory
from profiles.phrases import some
from profiles.reviewed.facts import Review
from profiles.stopped import Stopped


@dataclass
class Listing:
    facts: tuple[Fact, ...] = ()  # what today's plan would sign before it runs anything
    findings: list[Finding] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


def list_again(evidence: Evidence, case: Case) -> Listing:
    try:
        outline = outline_of(evidence.started, case.source, default_groups(evidence.started))
    except ProofmarkError as error:
        if claim := evidence.claims.get((Inventory.kind, "")):
            return Listing(findings=[Finding(Inventory.if_false, claim.seq, f"The source has no mutants. {error}")])
        return Listing()
    listing = Listing(outline.facts)
    for listed in outline.facts:
        if claim := evidence.claims.get((listed.kind, "")):
            _compare(evidence, listing, claim.body, _parts(claim.body), _parts(listed))
    if outline.campaign is None:
        return listing
    is_whole = evidence.source_after is not None and not evidence.claim(Stopped)
    if baseline := evidence.claim(Baseline):
        _compare(evidence, listing, baseline, baseline.tests, outline.campaign.tests)
    elif is_whole and outline.campaign.packages:
        listing.findings.append(Finding(Baseline.if_missing, None, f"The ledger lacks {Baseline.kind}."))
    if any(b"proof_" in data for data in outline.campaign.module.files.values()):
        from auditor.contracts import compare_contracts

        for found in compare_contracts(evidence, case, outline, is_whole):
            listing.marks.append(found) if isinstance(found, Mark) else listing.findings.append(found)
    return listing


def _parts(listed: Fact) -> Iterator[Hashable]:
    """All that a list states. Its order counts, since shards are cut by it."""
    if isinstance(listed, Inventory):
        yield from (listed.module, listed.target, listed.packages, listed.operators, listed.unmatched)
        yield from (*listed.mutants, *listed.left_out)
    elif isinstance(listed, CheckList):
        yield from (listed.title, *listed.checks, *listed.left_out)
    elif isinstance(listed, Review):
        yield replace(listed, pinned_files=(), helper_files=())  # a dictionary has no hash
        yield from (*listed.pinned_files.items(), *listed.helper_files.items())


def _compare(
    evidence: Evidence, listing: Listing, claim: Fact, recorded: Iterable[Hashable], listed: Iterable[Hashable]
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
