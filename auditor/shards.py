"""One report from the audits of a campaign's shards, each of which was audited alone."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import UNSET
from msgspec.structs import replace as amend

from auditor import results, survivors
from auditor.assurance import Assurance, AuditorsFindings
from auditor.audit import Audit, refusal, status_of_mutants
from auditor.confinement import summed
from auditor.evidence import Evidence
from auditor.facts import Facts
from auditor.findings import MOST_FINDINGS, Finding
from auditor.releases.corrections import grouped
from auditor.report import MutantResult, Report, Status
from profiles.model.facts.mutation import Inventory
from profiles.model.facts.proof import FunctionProof
from profiles.model.phrases import some
from profiles.model.tests import Test

_WORST_FIRST: tuple[Status, ...] = ("rejected", "untrusted", "blocked", "interrupted", "inconclusive", "complete")


def is_shard(audit: Audit) -> bool:
    return bool(audit.report.shards)


def are_shards(audits: Sequence[Audit]) -> bool:
    """Whether these audits are to be joined. A ledger that cannot be read as a run may be a shard too."""
    return any(map(is_shard, audits)) and all(is_shard(audit) or not audit.report.source for audit in audits)


def joined(audits: Sequence[Audit]) -> Audit:
    """One audit of the whole campaign, whatever the shards' order. Its evidence has the source, and no events."""
    shards = sorted(filter(is_shard, audits), key=_number)
    faults = [(audit.report.status, found) for audit in (*shards, *audits) for found in _faults(audit)]
    faults = [*dict.fromkeys(faults), *_misfits(shards)]
    faults.sort(key=lambda fault: _WORST_FIRST.index(fault[0]))
    if faults and faults[0][0] == "rejected":
        return Audit(amend(refusal(*faults[0]), findings=tuple(found for _, found in faults[:MOST_FINDINGS])))
    first, reports = _evidence(shards[0]), [shard.report for shard in shards]
    tests = tuple(sorted(dict.fromkeys(test for each in reports for test in each.tests), key=lambda test: test.package))
    mutants = _mutants(reports, {test: number for number, test in enumerate(tests)})
    status, reason = (faults[0][0], faults[0][1].message) if faults else status_of_mutants(mutants, reports[0].scope)
    summary = results.summarise(mutants, reports[0].scope.changed_lines, scored=not faults)
    files = first.source.contents if first.source else {}
    limit = max(filter(None, (each.scope.limit_seconds for each in reports)), default=None)
    scope = amend(reports[0].scope, shard=None, limit_seconds=limit)
    each_under_terms = [shard.under_terms for shard in shards if shard.under_terms]
    lists = _lists(shards, each_under_terms)
    under_terms = AuditorsFindings(
        *(lists.checked, lists.not_checked, lists.does_not_prove, lists.level, lists.confinement),
        tools=dict(sorted(tool for each in each_under_terms for tool in each.tools.items())),
        fail_under=each_under_terms[0].fail_under,
        gate_met=results.reaches(summary, scope, each_under_terms[0].fail_under),
        history=tuple(place for each in each_under_terms for place in each.history),
    )
    report = Report(
        ok=status == "complete",
        status=status,
        reason=reason,
        findings=tuple(found for _, found in faults[:MOST_FINDINGS]),
        shards=tuple(each.shards[0] for each in reports),
        source=reports[0].source,
        tools=tuple(sorted({tool for each in reports for tool in each.tools}, key=lambda t: (t.name, t.version))),
        workers=tuple(worker for each in reports for worker in each.workers),
        scope=scope,
        summary=summary,
        gate=results.gate(first.started, summary, scope, mutants, may_pass=status == "complete"),
        tests=tests,
        mutants=mutants,
        stale_acceptances=tuple(survivors.stale_acceptances(mutants, first.started.profile, files)),
        proofs=_proofs(reports),
        marks=grouped(mark for each in reports for mark in each.marks),
        assurance=_lists(shards, [each.assurance for each in reports if each.assurance]),
        audit=under_terms if any(each.audit for each in reports) else UNSET,
    )
    facts = [fact for shard in shards for fact in shard.facts]
    return Audit(report, Evidence(first.ledger, [], first.started, first.source), Facts(facts), None, under_terms)


def _number(shard: Audit) -> int:
    return shard.report.shards[0].number


def _evidence(shard: Audit) -> Evidence:
    assert shard.evidence
    return shard.evidence


def _faults(audit: Audit) -> Iterator[Finding]:
    report = audit.report
    name = f"Shard {_number(audit)}" if is_shard(audit) else "One of the ledgers"
    yield from (amend(found, message=f"{name}: {found.message}") for found in report.findings)
    if not (report.findings or any(shard.done for shard in report.shards)):
        yield Finding("shard-unfinished", None, f"{name}: {report.reason}")


def _misfits(shards: Sequence[Audit]) -> Iterator[tuple[Status, Finding]]:
    shared: dict[str, tuple[int, object]] = {}
    for shard in shards:
        for what, value in _terms(shard):
            number, expected = shared.setdefault(what, (_number(shard), value))
            if value != expected:
                message = f"Shards {number} and {_number(shard)} are not of one campaign: they differ in their {what}."
                yield "rejected", Finding("shard-mismatch", None, message)
    counts, count = Counter(map(_number, shards)), shards[0].report.shards[0].of
    for number in (number for number, times in counts.items() if times > 1):
        yield "rejected", Finding("shard-repeated", None, f"Shard {number} is given more than once. Give only one.")
    if missing := [str(number) for number in range(1, count + 1) if number not in counts]:
        message = f"Of the {count} shards, these are missing, and their mutants are unevaluated: {some(missing)}."
        yield "inconclusive", Finding("shard-missing", None, message)


def _terms(shard: Audit) -> Iterator[tuple[str, object]]:
    """All that shards must share. Ignored files are not among it: each ledger salts their digest in its own way."""
    started, source, report = _evidence(shard).started, _evidence(shard).source, shard.report
    assert source, "a shard's report has one"
    yield "number of shards", report.shards[0].of
    yield "source", (source.listing, source.contents, source.origin)
    yield "merge base", source.base and (source.base.commit, source.base.files)
    yield "profile", started.profile
    yield "options", (amend(started.options, shard=None), started.fail_under, started.fail_on_survivors)
    yield "release", (started.release, started.generators)
    yield "inventory", shard.facts.one(Inventory)
    yield from ((f"tool {tool.name}", tool.sha256) for tool in report.tools)


def _mutants(reports: Sequence[Report], numbers: dict[Test, int]) -> tuple[MutantResult, ...]:
    by_shard = {each.shards[0].number: each for each in reports}

    def as_its_shard_has_it(place: int, unevaluated: MutantResult) -> MutantResult:
        report = by_shard.get(unevaluated.shard or 0)
        if report is None:
            return unevaluated
        mutant = report.mutants[place]
        killer, covering = mutant.killed_by, mutant.covered_by
        return amend(
            mutant,
            killed_by=None if killer is None else numbers[report.tests[killer]],
            covered_by=covering and tuple(numbers[report.tests[number]] for number in covering),
        )

    return tuple(as_its_shard_has_it(*placed) for placed in enumerate(reports[0].mutants))


def _proofs(reports: Sequence[Report]) -> tuple[FunctionProof, ...]:
    """The shards' proofs as one list.

    Shards that share a package each prove its contracts. Where they disagree, the weakest result stands.
    """
    proofs = (proof for each in reports for proof in each.proofs)
    weakest_last = sorted(proofs, key=lambda proof: (proof.proof != "PROVED", not proof.overflow_ruled_out))
    by_place = {(proof.path, proof.line, proof.function): proof for proof in weakest_last}
    return tuple(by_place[place] for place in sorted(by_place))


def _lists(shards: Sequence[Audit], each: Sequence[Assurance]) -> Assurance:
    """The shards' lists of what was checked, as one.

    A line names the shards that it is about, since it may hold a count. One of every plain audit need not.
    """
    plain = shards[0].report.assurance
    usual = {*plain.checked, *plain.not_checked, *plain.does_not_prove} if plain else set()

    def labelled(line: str, names: list[str]) -> str:
        if len(names) < len(shards):
            return f"Shard {some(names)}: {line}"
        return line if line in usual else f"Each shard: {line}"

    def merged(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
        holders: dict[str, list[str]] = {}
        for shard, lines in zip(shards, lists, strict=True):
            for line in lines:
                holders.setdefault(line, []).append(str(_number(shard)))
        return tuple(labelled(line, names) for line, names in holders.items())

    levels = {lists.level for lists in each}
    return Assurance(
        merged([lists.checked for lists in each]),
        merged([lists.not_checked for lists in each]),
        merged([lists.does_not_prove for lists in each]),
        levels.pop() if len(levels) == 1 else None,
        summed(held for lists in each for held in lists.confinement),
    )
