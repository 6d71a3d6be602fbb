"""The mutation report schema that Stryker's viewers read, with statuses chosen so that they compute our score."""

from collections import defaultdict

import msgspec

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.marks import Marks, mark_lines
from auditor.render.sources import ShownFile, source_files
from auditor.report import MutantResult, Report
from ledger.errors import ProofmarkError
from profiles.release import RELEASE

Json = dict[str, object]

# That format counts Timeout as detected, and leaves RuntimeError, Ignored and Pending out of the denominator.
_STATUSES = {"KILLED": "Killed", "UNVIABLE": "CompileError"}
_THRESHOLDS = {"high": 80, "low": 60}  # required, and only the viewer's colours


def stryker_json(audit: Audit) -> bytes:
    report = audit.report
    _require_whole_campaign(report)
    files, marks = source_files(audit, report.mutants), Marks(report)
    mutants, tests = defaultdict(list), defaultdict(list)
    for mutant in report.mutants:
        mutants[mutant.path].append(_mutant(files[mutant.path], mutant, marks))
    for number, test in enumerate(report.tests):
        tests[test.path].append({"id": str(number), "name": str(test)})
    document = {
        "schemaVersion": "2",
        "framework": {"name": "Proofmark", "version": RELEASE},
        "config": {
            "verdict": wording.verdict(report),
            "level": wording.level_explained(report),
            "marks": mark_lines(report),
            "score": wording.score_with_scope(report),
            "scope": report.scope,
            "run": report.run,
        },
        "thresholds": _THRESHOLDS,
        "files": {
            path: {"language": "moonbit", "source": file.data.decode(), "mutants": mutants[path]}
            for path, file in files.items()
        },
        "testFiles": {path: {"tests": listed} for path, listed in tests.items()},
    }
    return msgspec.json.encode(document) + b"\n"


def _require_whole_campaign(report: Report) -> None:
    if not report.ok:
        raise ProofmarkError(
            f"The stryker format has no place for the audit's verdict, which is {wording.verdict(report)} "
            "Use --format html or json."
        )
    if not wording.has_campaign(report):
        raise ProofmarkError("The stryker format describes mutants, and this run has checks. Use --format junit.")


def _mutant(file: ShownFile, mutant: MutantResult, marks: Marks) -> Json:
    entry: Json = {
        "id": mutant.id,
        "mutatorName": mutant.group,
        "replacement": mutant.replacement,
        "location": {"start": _position(file, mutant.offset), "end": _position(file, mutant.end)},
        "status": "NoCoverage" if wording.is_uncovered(mutant) else _STATUSES.get(mutant.outcome, "Survived"),
        "statusReason": wording.explanation(mutant, marks),
    }
    if mutant.covered_by is not None:
        entry["coveredBy"] = list(map(str, mutant.covered_by))
    if mutant.killed_by is not None:
        entry["killedBy"] = [str(mutant.killed_by)]
    return entry


def _position(file: ShownFile, offset: int) -> Json:
    line, before = file.locate(offset)
    return {"line": line, "column": len(before.encode("utf-16-le")) // 2 + 1}
