"""What an audit says first: who signed the run, of which commit, when, on what, and whether it passed."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from auditor.assurance import Stamp
from auditor.audit import Audit
from auditor.render import wording
from profiles.model.facts.mutation import shorten
from profiles.model.phrases import plural, some


class Provenance(Struct, frozen=True):
    """Each field is null where the ledger could not be read that far."""

    signer: str | None = None  # the key's fingerprint
    name: str | None = None  # the auditor's for that key; null unless it is trusted
    commit: str | None = None
    uncommitted: int | None = None  # files with edits
    started: str | None = None  # on the signer's word
    timestamp: Stamp | None = None  # the earliest verified one
    system: str | None = None


def provenance_of(audit: Audit) -> Provenance:
    run, source, found = audit.report.run, audit.report.source, audit.under_terms
    return Provenance(
        signer=run.signer if run else None,
        name=found.signer if found else None,
        commit=source.commit if source else None,
        uncommitted=len(source.uncommitted) if source else None,
        started=run.started if run else None,
        timestamp=next(iter(found.attestations.timestamps), None) if found else None,
        system=audit.evidence.started.options.platform if audit.evidence else None,
    )


def heading(audit: Audit, parts: Sequence[Provenance]) -> list[str]:
    """`parts` has one for each ledger: shards may differ in their signer and date."""

    def lines(label: str, text: Callable[[Provenance], str | None]) -> list[str]:
        return [f"{label}: {each}" for each in dict.fromkeys(map(text, parts)) if each] or [f"{label}: unknown"]

    least_vouched = max(parts, key=lambda part: (bool(part.started), not part.timestamp, _time(part)))
    return [
        *lines("Signer", signer_text),
        *lines("Commit", _commit),
        *lines("Date", lambda _: _date(least_vouched)),
        *lines("System", lambda part: part.system and shorten(part.system, 40)),
        f"Result: {result_text(audit)}",
    ]


def signer_text(part: Provenance) -> str | None:
    return part.signer and f"{part.name or 'NOT TRUSTED'} ({part.signer})"


def has_passed(audit: Audit) -> bool:
    return audit.report.ok and audit.gate_met


def result_text(audit: Audit) -> str:
    return f"{'passed' if has_passed(audit) else 'FAILED'} ({outcome_text(audit)})"


def outcome_text(audit: Audit) -> str:
    report = audit.report
    if not report.ok:
        return report.status
    if failed := [shorten(check.name, 40) for check in report.checks if check.outcome != "PASSED"]:
        return f"not passed: {some(failed, 3)}"
    if not wording.has_campaign(report):
        return f"{plural(len(report.checks), 'check')} passed" if audit.gate_met else "gate missed"
    gate = "gate missed" if not audit.gate_met else "gate met" if wording.gate_text(report) else "no gate"
    return f"score {wording.score_text(report)}, {gate}"


def _commit(part: Provenance) -> str | None:
    if part.commit is None:
        return None if part.uncommitted is None else "none"
    edits = f"uncommitted edits in {plural(part.uncommitted, 'file')}" if part.uncommitted else None
    return f"{shorten(part.commit, 64)}, with {edits or 'no uncommitted edits'}"


def _time(part: Provenance) -> str:
    return part.timestamp.time if part.timestamp else part.started or ""


def _date(part: Provenance) -> str | None:
    claimed = part.started and f"{part.started[:19]}Z, on the signer's own word"
    if part.timestamp:
        return f"by {part.timestamp.time}, timestamped by {part.timestamp.authority}" + (
            f"; begun {claimed}" if claimed else ""
        )
    return claimed
