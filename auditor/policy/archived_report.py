"""The report in an archive. Nobody signs it, and people will read it."""

import msgspec
from msgspec import Struct

from auditor.evidence import Evidence
from auditor.policy.terms import Examination
from auditor.report import Gate, Report, to_json
from ledger.archive import extra_names, read_extra
from ledger.strict_json import require_strict_json
from profiles.release import RELEASE

ARCHIVED_REPORT = "verification-report.json"


class _Result(Struct):
    """The result of a mutant, a function or a check."""

    outcome: str | None = None
    proof: str | None = None
    triage: str | None = None


class _Results(Struct):
    """What every release says alike of a run. A later one may have more figures in its summary."""

    ok: bool
    status: str
    gate: Gate
    summary: dict[str, float | None]
    mutants: list[_Result]
    proofs: list[_Result]
    checks: list[_Result]


def report_to_archive(evidence: Evidence | None, report: Report) -> bytes | None:
    """The report to put in an archive. None where a later audit might derive another.

    Another release would word its run otherwise, and the archiver's own terms may be why a run is not complete.
    """
    if evidence is None or evidence.started.release != RELEASE or (report.audit and not report.ok):
        return None
    return to_json(msgspec.structs.replace(report, audit=msgspec.UNSET))


def check_archived_report(evidence: Evidence, report: Report, found: Examination) -> None:
    if ARCHIVED_REPORT not in extra_names(evidence.ledger):
        return
    archived, derived = read_extra(evidence.ledger, ARCHIVED_REPORT), to_json(report)
    if evidence.started.release == RELEASE:
        is_same, checked = archived == derived, "The archive's report is the derived one."
    elif report.status == "inconclusive" and report.findings:
        found.not_checked.append(f"The archive's {ARCHIVED_REPORT}: this release has withdrawn one of its results.")
        return
    else:
        # For an interrupted run, its own release also derived the results that the signer had not signed yet.
        is_sealed = evidence.ledger.sealed
        is_same = _agree(archived, derived, in_results=is_sealed)
        checked = f"The archive's report has the derived {'results' if is_sealed else 'status'}."
        found.not_checked.append(f"The rest of the archive's {ARCHIVED_REPORT}, which another release worded.")
    message = f"The archive's {ARCHIVED_REPORT} is not the one that follows from its events."
    found.require(is_same, checked, "report-mismatch", None, message)


def _agree(archived: bytes, derived: bytes, *, in_results: bool) -> bool:
    try:
        require_strict_json(archived)
        theirs, ours = (msgspec.json.decode(report, type=_Results) for report in (archived, derived))
    except (ValueError, RecursionError):
        return False
    statuses = [(each.ok, each.status, each.gate, each.summary.get("runtime_score")) for each in (theirs, ours)]
    has_the_figures = theirs.summary.items() <= ours.summary.items()
    has_the_results = has_the_figures and msgspec.structs.replace(theirs, summary=ours.summary) == ours
    return statuses[0] == statuses[1] and (has_the_results or not in_results)
