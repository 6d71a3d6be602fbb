"""turtles as the helpers' oracle. Its inventory must be ours, and its report is read strictly."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal

import msgspec

from profiles.model.blob import blobs_of
from profiles.model.facts.reviewed import HelperVerdict, TurtlesOutput
from profiles.model.phrases import plural
from profiles.model.plan import Blocked, Plan, execute, state
from profiles.model.requests import Command, Limits, Result
from profiles.model.results import ending
from profiles.moonbit.mutants.discovery import fnv1a
from profiles.moonbit.reviewed.helper_module import MODELS, property_test
from profiles.moonbit.reviewed.preparation import Edit, Preparation
from profiles.moonbit.toolchains.native.commands import ENVIRONMENT, SEARCH_FIRST

SCHEMA = 3

_STEP = "helpers/turtles"
_REPORT, _TEMPLATES = "{tmp}/report.json", "{tmp}/output/regressions"
_SAME_EDIT = ("id", "path", "offset", "end", "line", "column", "group", "original", "replacement")
_OTHER_INVENTORY = "turtles' inventory of the extraction differs from Proofmark's"


class _TurtlesKill(msgspec.Struct):
    package: str
    filename: str
    index: int
    test_name: str
    kind: str
    counterexample: str | None = None


class _TurtlesMutant(msgspec.Struct):
    id: str
    path: str
    offset: int
    end: int
    line: int
    column: int
    group: str
    original: str
    replacement: str
    outcome: Literal["KILLED", "SURVIVED", "TIMEOUT", "UNVIABLE"]
    reused: bool
    killed_by: list[_TurtlesKill] | None = None


class _Summary(msgspec.Struct):
    killed: int
    survived: int
    timeout: int
    unviable: int


class _Versioned(msgspec.Struct):
    schema: int


class _TurtlesReport(msgspec.Struct):
    module: str
    test_scope: str
    inactive_mutants: int
    skipped_files: list[object]
    files: dict[str, str]
    mutants: list[_TurtlesMutant]
    summary: _Summary
    target: str | None = None


def require_same_listing(prepared: Preparation) -> Plan[None]:
    result = yield from _turtles(prepared, "helpers/list", prepared.profile.timeout_seconds, "--list")
    mutants = prepared.helpers.mutants
    entries = (f"{each.path}:{each.line}:{each.column}: {each.original} -> {each.replacement}" for each in mutants)
    expected = [re.escape(f"Found {len(mutants)} mutation(s)."), *(re.escape(entry) + r" \[\w+\]" for entry in entries)]
    if (
        not re.search("(?m)^" + "\n".join(expected) + "$", result.stdout.text)
        or "target-inactive:" in result.stdout.text
    ):
        said = result.stdout.text.partition("\n")[0][:80]
        raise Blocked(f"{_OTHER_INVENTORY}, which has {plural(len(mutants), 'mutant')}. Its listing begins: {said}")


def judge_with_turtles(prepared: Preparation) -> Plan[dict[str, HelperVerdict]]:
    """Runs turtles on the extraction, and gives its verdicts by the mutants' ids in production."""
    seconds = math.ceil(prepared.profile.timeout_seconds)
    result = yield from _turtles(
        prepared,
        _STEP,
        seconds * (2 * len(prepared.helpers.mutants) + 20),
        *("--jobs", "1", "--timeout", str(seconds), "--fail-under", "0", "--emit-regressions"),
        *("--json", _REPORT, "--output-dir", "{tmp}/output"),
    )
    if _REPORT not in result.files:
        raise Blocked("turtles wrote no report.")
    paths = {edit.production.id: f"{_TEMPLATES}/{edit.extracted.id}.mbt" for edit in prepared.edits}
    templates = {mutant: result.files[path] for mutant, path in paths.items() if path in result.files}
    yield from state(TurtlesOutput(result.files[_REPORT], templates))
    report = _decoded(result.files[_REPORT].data)
    for fault in _faults(prepared, report):
        raise Blocked(f"{fault}.")
    rows = {row.id: row for row in report.mutants}
    return {edit.production.id: _verdict(prepared, edit, rows[edit.extracted.id]) for edit in prepared.edits}


def _turtles(prepared: Preparation, step: str, seconds: float, *options: str) -> Plan[Result]:
    module = prepared.helpers.module
    result = yield from execute(
        Command(
            step=step,
            argv=("{turtles}", "--dir", "{root}", "--target", module.target, *options),
            limits=Limits(seconds, memory_mib=8192),
            overlay=blobs_of(module.files),
            environment=ENVIRONMENT,
            search_first=SEARCH_FIRST,
            collect=(_REPORT, f"{_TEMPLATES}/*.mbt"),
        )
    )
    if not result.succeeded:
        raise Blocked(f"turtles failed on the extraction: {ending(result)}. It must be a build with schema {SCHEMA}.")
    if changed := sorted(result.changes.keys() & module.files.keys()):
        raise Blocked(f"turtles changed the extraction's {', '.join(changed)}.")
    return result


def _decoded(data: bytes) -> _TurtlesReport:
    try:
        if (schema := msgspec.json.decode(data, type=_Versioned).schema) != SCHEMA:
            raise Blocked(f"This turtles writes reports of schema {schema}. Pin a build that writes schema {SCHEMA}.")
        return msgspec.json.decode(data, type=_TurtlesReport)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Blocked(f"turtles' report is malformed: {error}.") from error


def _faults(prepared: Preparation, report: _TurtlesReport) -> Iterator[str]:
    module = prepared.helpers.module
    if (report.module, report.target, report.test_scope) != ("{root}", module.target, "module"):
        yield "turtles' report is about another module, target or test scope"
    if report.files != {path: fnv1a(data) for path, data in module.files.items()}:
        yield "turtles' report is about other files than the extraction's"
    if report.skipped_files or report.inactive_mutants or any(row.reused for row in report.mutants):
        yield "turtles skipped a file, set a mutant aside or reused a verdict"
    theirs = [[getattr(row, key) for key in _SAME_EDIT] for row in report.mutants]
    if theirs != [[getattr(mutant, key) for key in _SAME_EDIT] for mutant in prepared.helpers.mutants]:
        yield _OTHER_INVENTORY
    if Counter(row.outcome.lower() for row in report.mutants) != Counter(msgspec.structs.asdict(report.summary)):
        yield "turtles' summary does not match its rows"


def _verdict(prepared: Preparation, edit: Edit, row: _TurtlesMutant) -> HelperVerdict:
    mutant, steps, kills = edit.production.id, (_STEP,), row.killed_by or []
    if row.outcome == "SURVIVED" and kills:
        return HelperVerdict(
            mutant, "INCONCLUSIVE", "turtles calls it a survivor, and names a test that failed.", steps
        )
    if row.outcome != "KILLED":
        return HelperVerdict(mutant, row.outcome, "As turtles reports.", steps)
    known = {(test.package, test.path, test.index, test.name): test for test in prepared.helpers.tests}
    failed = [known.get((kill.package, kill.filename, kill.index, kill.test_name)) for kill in kills]
    if not failed or None in failed:  # turtles counts any failure of `moon test` as a kill
        return HelperVerdict(mutant, "INCONCLUSIVE", "turtles names no known test for its kill.", steps)
    witnesses = {
        each.name: kill.counterexample
        for each in prepared.profile.properties
        for kill in kills
        if (kill.filename, kill.test_name, kill.kind) == (MODELS, property_test(each), "Property")
        and kill.counterexample
    }
    return HelperVerdict(mutant, "KILLED", f"{failed[0]} failed.", steps, witnesses)
