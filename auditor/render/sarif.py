"""SARIF 2.1.0: a result for each mutant that was not killed, each check that did not pass, and a failed audit."""

from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.marks import Marks, mark_lines
from auditor.render.sources import ShownFile, source_files
from auditor.render.text import harmless
from auditor.report import MutantResult, Report
from profiles.release import RELEASE

Json = dict[str, object]

_RULES = {
    "evidence": ("error", "The run does not qualify."),
    "gate": ("error", "The mutation score is below the gate."),
    "check": ("error", "A check did not pass."),
    "killable": ("warning", "A mutant survived, and a generated test kills it."),
    "unknown": ("warning", "A mutant survived, and triage could not settle it."),
    "survived": ("warning", "A mutant survived."),
    "timeout": ("note", "A mutant hit a limit, which is no kill."),
    "crashed": ("note", "A mutant crashed the test program, which is no kill."),
    "inconclusive": ("warning", "A mutant got no verdict."),
    "unevaluated": ("warning", "A mutant was not run."),
    "marked": (
        "warning",
        "Rewritten source, or a known fault of the release that made the run, puts a good result in doubt.",
    ),
}


def sarif_json(audit: Audit) -> bytes:
    report, marks = audit.report, Marks(audit.report)
    rules = [
        {"id": name, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for name, (level, text) in _RULES.items()
    ]
    notes = [{"level": "note" if report.ok else "error", "message": _message(wording.verdict(report))}]
    notes += [{"level": "error", "message": _message(f"{found.code}: {found.message}")} for found in report.findings]
    notes += [{"level": "note", "message": _message(line)} for line in filter(None, [wording.level_explained(report)])]
    notes += [{"level": "warning", "message": _message(line)} for line in mark_lines(report)]
    properties: Json = {"ok": report.ok, "status": report.status, "run": report.run}
    if wording.has_campaign(report):
        notes.append({"level": "note", "message": _message(wording.score_with_scope(report))})
        properties |= {"summary": report.summary, "scope": report.scope}
    run = {
        "tool": {"driver": {"name": "Proofmark", "version": RELEASE, "rules": rules}},
        "invocations": [{"executionSuccessful": report.ok, "toolExecutionNotifications": notes}],
        "properties": properties,
        "columnKind": "unicodeCodePoints",
        "results": [*_run_results(report, marks), *_mutant_results(audit, marks)],
    }
    return msgspec.json.format(msgspec.json.encode({"version": "2.1.0", "runs": [run]}), indent=2) + b"\n"


def _run_results(report: Report, marks: Marks) -> Iterator[Json]:
    if not report.ok:  # a list with no results would read as a clean bill
        yield _result("evidence", wording.verdict(report))
    elif wording.gate_text(report) and not wording.is_gate_met(report):
        yield _result("gate", f"Gate {wording.gate_text(report)}. {wording.score_with_scope(report)}")
    for check in () if report.status == "rejected" else report.checks:
        if check.outcome != "PASSED" or marks.on(check):
            rule = "marked" if check.outcome == "PASSED" else "check"
            where = [{"logicalLocations": [{"name": check.name}]}]
            yield _result(rule, f"{check.name}: {wording.check_explanation(check, marks)}") | {"locations": where}


def _mutant_results(audit: Audit, marks: Marks) -> Iterator[Json]:
    shown = wording.shown_mutants(audit.report)
    mutants = [mutant for mutant in shown if wording.category(mutant) in _RULES or marks.on(mutant)]
    files = source_files(audit, mutants)
    origin = audit.evidence.source.origin if audit.evidence and audit.evidence.source else None
    for mutant in mutants:
        uri = quote((origin.prefix if origin else "") + mutant.path)  # code scanning starts at the repository's top
        where = {"artifactLocation": {"uri": uri}, "region": _region(files[mutant.path], mutant)}
        rule = wording.category(mutant) if wording.category(mutant) in _RULES else "marked"
        yield _result(rule, f"{wording.change(mutant)}. {wording.explanation(mutant, marks)}") | {
            "locations": [{"physicalLocation": where}],
            "properties": {"id": mutant.id, "function": mutant.function, "test": mutant.test},
        }


def _region(file: ShownFile, mutant: MutantResult) -> Json:
    region: Json = {}
    for edge, offset in (("start", mutant.offset), ("end", mutant.end)):
        line, before = file.locate(offset)
        region |= {f"{edge}Line": line, f"{edge}Column": len(before.removeprefix("\ufeff")) + 1}
    return region


def _result(rule: str, text: str) -> Json:
    return {"ruleId": rule, "level": _RULES[rule][0], "message": _message(text)}


def _message(text: str) -> Json:
    """Text as a SARIF message, in which braces would make a placeholder and brackets before a parenthesis a link."""
    text = harmless(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
