"""The report in an archive. Nobody signs it, and people will read it."""

import msgspec
from msgspec import Struct

from auditor.evidence import Evidence
from auditor.report import Gate, Report, Summary, to_json
from auditor.terms import Examination
from ledger.archive import extra_names, read_extra
from profiles.release import RELEASE

ARCHIVED_REPORT = "verification-report.json"


class _Result(Struct):
    """Of a mutant, a function or a check."""

    outcome: str | None = None
    proof: str | None = None
    triage: str | None = None


class _Results(Struct):
    """What all releases with the same generators derive alike."""

    ok: bool
    status: str
    summary: Summary
    gate: Gate
    mutants: list[_Result]
    proofs: list[_Result]
    checks: list[_Result]


def report_to_archive(evidence: Evidence | None, report: Report) -> bytes | None:
    """None for another release's run: that release would hold the report to its own wording."""
    if evidence is None or evidence.started.release != RELEASE:
        return None
    return to_json(msgspec.structs.replace(report, audit=msgspec.UNSET))


def check_archived_report(evidence: Evidence, report: Report, found: Examination) -> None:
    if ARCHIVED_REPORT not in extra_names(evidence.ledger):
        return
    archived, derived = read_extra(evidence.ledger, ARCHIVED_REPORT), to_json(report)
    if evidence.started.release == RELEASE:
        is_same, checked = archived == derived, "The archive's report is the derived one."
    else:
        is_same, checked = _results(archived) == _results(derived), "The archive's report has the derived results."
        found.not_checked.append(f"The rest of the archive's {ARCHIVED_REPORT}, which another release worded.")
    message = f"The archive's {ARCHIVED_REPORT} is not the one that follows from its events."
    found.require(is_same, checked, "report-mismatch", None, message)


def _results(report: bytes) -> _Results | None:
    try:
        return msgspec.json.decode(report, type=_Results)
    except (ValueError, RecursionError):
        return None
