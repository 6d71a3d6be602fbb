"""SARIF 2.1.0: a result for each mutant that was not killed, each check that did not pass, and a failed audit."""

from collections.abc import Iterator
from urllib.parse import quote

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.marks import Marks, mark_lines
from auditor.render.sources import ShownFile, source_files
from auditor.render.text import harmless, json_file
from auditor.report import MutantResult
from ledger.chain import digest
from profiles.model.settings.profile import DEFAULT_NAME
from profiles.release import RELEASE

Json = dict[str, object]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_RESULTS = 25_000  # GitHub refuses a run with more
_SETTINGS = (DEFAULT_NAME, "moon.mod", "moon.mod.json")
_ACCEPT = "If no test should, record why with `proofmark accept ID --reason TEXT`."
_SHOW = "`proofmark show ID` gives the commands and their output."
_DETECTED = f"It counts for the detection score. {_SHOW}"
# The level, what it means, and what to do.
_RULES = {
    "evidence": ("error", "The run does not qualify.", "Fix the cause that the message names, and run again."),
    "gate": ("error", "The run missed its gate.", "Add tests that kill the survivors, or accept them one by one."),
    "check": ("error", "A check did not pass.", "`proofmark show NAME` gives its command and output."),
    "killable": (
        "warning",
        "A mutant survived, and a generated test kills it.",
        f"Read the test, and add it with `proofmark adopt ID`. {_ACCEPT}",
    ),
    "unknown": (
        "warning",
        "A mutant survived, and neither a test nor a proof was found.",
        f"Write a test that fails with this edit. {_ACCEPT}",
    ),
    "survived": ("warning", "A mutant survived.", f"Write a test that fails with this edit. {_ACCEPT}"),
    "timeout": ("note", "A mutant hit a limit, so it is not counted as killed.", _DETECTED),
    "crashed": ("note", "A mutant crashed the test program, so it is not counted as killed.", _DETECTED),
    "inconclusive": ("warning", "A mutant got no verdict.", f"Look for a test that fails only at times. {_SHOW}"),
    "unevaluated": ("warning", "A mutant was not run.", "Resume the run, or audit all of its shards together."),
    "marked": (
        "warning",
        "A good result is in doubt: its source was rewritten, or the release that made it has a known fault.",
        "The message says how to settle it.",
    ),
}


def sarif_json(audit: Audit) -> bytes:
    report, marks = audit.report, Marks(audit.report)
    rules = [
        {"id": name, "defaultConfiguration": {"level": level}, "help": {"text": advice, "markdown": advice}}
        | {"shortDescription": {"text": text}, "fullDescription": {"text": text}}
        for name, (level, text, advice) in _RULES.items()
    ]
    notes = [{"level": "note" if report.ok else "error", "message": _message(wording.verdict(report))}]
    notes += [{"level": "error", "message": _message(f"{found.code}: {found.message}")} for found in report.findings]
    notes += [{"level": "note", "message": _message(line)} for line in filter(None, [wording.level_explained(report)])]
    notes += [{"level": "warning", "message": _message(line)} for line in mark_lines(report)]
    properties: Json = {"ok": report.ok, "status": report.status, "run": report.run}
    if wording.has_campaign(report):
        notes.append({"level": "note", "message": _message(wording.score_with_scope(report))})
        properties |= {"summary": report.summary, "scope": report.scope}
    results = [*_run_results(audit, marks), *_mutant_results(audit, marks)]
    if len(results) > _MOST_RESULTS:
        notes.append({"level": "warning", "message": _message(f"Only {_MOST_RESULTS} of {len(results)} results fit.")})
    run = {
        "tool": {"driver": {"name": "Proofmark", "version": RELEASE, "rules": rules}},
        "invocations": [{"executionSuccessful": report.ok, "toolExecutionNotifications": notes}],
        "properties": properties,
        "columnKind": "unicodeCodePoints",
        "results": results[:_MOST_RESULTS],
    }
    document = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return json_file(document)


def _run_results(audit: Audit, marks: Marks) -> Iterator[Json]:
    """GitHub refuses a whole upload for one result without a file, so these stand at the top of the settings."""
    report, source = audit.report, audit.evidence and audit.evidence.source
    path = next((name for name in _SETTINGS if source and name in source.files), DEFAULT_NAME)
    where = _location(audit, path, {"startLine": 1})
    if not report.ok:  # a list with no results would read as a clean bill
        yield _result("evidence", wording.verdict(report), where, "evidence")
    elif wording.gate_text(report) and not wording.is_gate_met(report):
        yield _result("gate", f"Gate {wording.gate_text(report)}. {wording.score_with_scope(report)}", where, "gate")
    for check in () if report.status == "rejected" else report.checks:
        if check.outcome != "PASSED" or marks.on(check):
            rule = "marked" if check.outcome == "PASSED" else "check"
            named = where | {"logicalLocations": [{"name": check.name}]}
            fingerprint = f"check-{digest(check.name.encode())[:16]}"
            yield _result(rule, f"{check.name}: {wording.check_explanation(check, marks)}", named, fingerprint)


def _mutant_results(audit: Audit, marks: Marks) -> Iterator[Json]:
    grouped = (mutant for group in wording.by_category(audit.report).values() for mutant in group)
    mutants = [mutant for mutant in grouped if wording.category(mutant) in _RULES or marks.on(mutant)]
    files = source_files(audit, mutants)
    for mutant in mutants:
        where = _location(audit, mutant.path, _region(files[mutant.path], mutant))
        rule = wording.category(mutant) if wording.category(mutant) in _RULES else "marked"
        text = f"{wording.change(mutant)}. {wording.explanation(mutant, marks)}"
        properties = {"id": mutant.id, "function": mutant.function, "test": mutant.test}
        yield _result(rule, text, where, mutant.fingerprint) | {"properties": properties}


def _location(audit: Audit, path: str, region: Json) -> Json:
    origin = audit.evidence.source.origin if audit.evidence and audit.evidence.source else None
    uri = quote((origin.prefix if origin else "") + path)  # code scanning starts at the repository's top
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _region(file: ShownFile, mutant: MutantResult) -> Json:
    region: Json = {}
    for edge, offset in (("start", mutant.offset), ("end", mutant.end)):
        line, before = file.locate(offset)
        region |= {f"{edge}Line": line, f"{edge}Column": len(before.removeprefix("\ufeff")) + 1}
    return region


def _result(rule: str, text: str, location: Json, fingerprint: str) -> Json:
    names = ("primaryLocationLineHash", "proofmark/v1")  # GitHub follows an alert by the first alone
    return {
        "ruleId": rule,
        "level": _RULES[rule][0],
        "message": _message(text),
        "locations": [location],
        "partialFingerprints": dict.fromkeys(names, fingerprint),
    }


def _message(text: str) -> Json:
    """Text as a SARIF message, in which braces would make a placeholder and brackets before a parenthesis a link."""
    text = harmless(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
