"""The few lines of raw output that a result cites, out of commands that may each be about hundreds of mutants."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from auditor.audit import Audit
from auditor.render import events
from auditor.report import ControlResult, MutantResult
from auditor.verdicts.observations import Answered, ObservedRun, runs_of
from profiles.model.citations import Citation, Role
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression
from profiles.model.facts.triage import Triage
from profiles.model.failures import SNAPSHOT_FOLDER, Mismatch, Snapshots, explain_failure, mismatch
from profiles.model.phrases import plural, some
from profiles.model.requests import Command, Result
from profiles.model.source import Source
from profiles.model.tests import Test
from profiles.release import RELEASE

_Citing = Verdict | Triage | HelperVerdict | Regression | ControlPassed

_MOST_LINES = 10
_LINE_BYTES = 1000
_MOST_COVERAGE_LINES = 3
_COVERAGE_LINE_BYTES = 240  # such a line lists every switch that its test reached
_ROLES: dict[Role, str] = {
    "build": "Build with the mutant",
    "refusal": "Refusal by the compiler",
    "coverage": "Coverage",
    "run": "Run with the mutant",
    "repeat": "Repeat with the mutant",
    "control": "Control without the mutant",
    "pristine": "Run on the unmutated source",
    "witness": "Search for a failing input",
}
_OF_A_MUTANT = {
    Verdict.kind: "",
    Triage.kind: " (generated test)",
    HelperVerdict.kind: " (extracted helper)",
    Regression.kind: " (regression test)",
}
_HALTS = {"limit": "It hit a limit", "crash": "It crashed", "unclear": "It gave no clear result"}


class Quoted(NamedTuple):
    about: str  # such as the test's name; may be empty
    text: str


@dataclass(frozen=True)
class Cited:
    role: str  # in words
    step: str
    trial: int | None
    gist: str
    lines: list[Quoted]
    mismatch: Mismatch | None = None  # of the first test that failed


class _Row(msgspec.Struct):
    """As much of a line of the driver's as says whose it is."""

    trial: int
    test: int = -1
    starting: bool = False
    probes: list[int] = []
    alike: list[int] = []


class Citations:
    """Gives the lines that each result cites. It reads a step when that is first cited."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._claims = {(fact.kind, fact.subject): fact for fact in audit.facts if isinstance(fact, _Citing)}
        self._steps = dict(_answered(audit))
        self._builds: dict[str, list[Answered]] = defaultdict(list)  # by the checkout that they compiled
        for step in self._steps.values():
            if step.drives("compile.cjs"):
                self._builds[step.result.input_tree].append(step)
        self._outputs: dict[str, _TestOutput] = {}

    def of(self, result: MutantResult | ControlResult) -> list[Cited]:
        if isinstance(result, ControlResult):
            claim = self._claims.get((ControlPassed.kind, result.name))
            return [self._cited("Run of the broken helper", each, None) for each in (claim.cites if claim else ())]
        return [
            self._cited(_ROLES[each.role] + whose, each, result)
            for kind, whose in _OF_A_MUTANT.items()
            if (claim := self._claims.get((kind, result.id)))
            for each in claim.cites
        ]

    def reworded(self, mutant: MutantResult) -> MutantResult:
        """The same result, with a kill's reason taken from its cited row where that tells more.

        0.1.0 signed only the start of the raw message, and no release signs the text of a snapshot.
        """
        run = self._audit.report.run
        if (
            mutant.outcome != "KILLED"
            or run is None
            or (run.release == RELEASE and SNAPSHOT_FOLDER not in mutant.reason)
        ):
            return mutant
        claim = self._claims.get((Verdict.kind, mutant.id))
        for citation in claim.cites if claim else ():
            with suppress(LookupError, msgspec.DecodeError):
                if failure := self._first_failure(citation):
                    test, message = failure
                    return replace(mutant, reason=f"{test} failed: {explain_failure(message, self._snapshots(test))}")
        return mutant

    def _cited(self, role: str, citation: Citation, mutant: MutantResult | None) -> Cited:
        values = None
        try:
            gist, lines = self._read(citation, mutant)
            if failure := self._first_failure(citation):
                values = mismatch(failure[1], self._snapshots(failure[0]))
        except (LookupError, msgspec.DecodeError):  # the checker reads only the citations that a result needs
            gist, lines = "The ledger has no such lines.", []
        if len(lines) > _MOST_LINES:
            gist += f" Here are {_MOST_LINES} of {len(lines)} lines."
        return Cited(role, citation.step, citation.trial, gist, lines[:_MOST_LINES], values)

    def _read(self, citation: Citation, mutant: MutantResult | None) -> tuple[str, list[Quoted]]:
        step = self._steps[citation.step]
        if citation.role == "build":
            return "It compiled." if step.compiled.is_built else "It did not compile.", []
        if mutant and citation.role == "refusal":
            return _refusal(step, mutant, self._source)
        output = self._output(citation.step)
        return output.coverage(mutant) if mutant and citation.role == "coverage" else output.trial(citation.trial)

    def _first_failure(self, citation: Citation) -> tuple[Test, str] | None:
        failures = self._output(citation.step).runs[citation.trial].failures if citation.role == "run" else {}
        return next(iter(failures.items()), None)

    def _snapshots(self, test: Test) -> Snapshots:
        files, folder = self._source.contents, posixpath.join(posixpath.dirname(test.path), SNAPSHOT_FOLDER)
        return lambda name: kept.data if (kept := files.get(f"{folder}/{name}")) else None

    def _output(self, name: str) -> "_TestOutput":
        if name not in self._outputs:
            step = self._steps[name]
            needed = [*self._builds[step.result.input_tree], step]
            runs = runs_of(needed, self._source, must_stay_clean=self._audit.report.review is not None)
            self._outputs[name] = _TestOutput(step, {run.trial: run for run in runs})
        return self._outputs[name]

    @property
    def _source(self) -> Source:
        assert self._audit.evidence and self._audit.evidence.source, "a run has its source before any claim"
        return self._audit.evidence.source


def _answered(audit: Audit) -> Iterator[tuple[str, Answered]]:
    if evidence := audit.evidence:
        for name, answer in evidence.answers.items():
            if isinstance(command := evidence.requests[name].body, Command) and isinstance(answer.body, Result):
                yield name, Answered(command, answer.body, answer.seq)


def _refusal(step: Answered, mutant: MutantResult, source: Source) -> tuple[str, list[Quoted]]:
    found, where = step.compiled.diagnostics, ""
    if copy := step.legend.copies.get(mutant.id):
        found = [each for each in found if each.path == mutant.path and copy.first_line <= each.line <= copy.last_line]
        where = f" in its copy, lines {copy.first_line} to {copy.last_line} of the file as it was compiled"
    # A warning refuses a mutant only where warnings are denied, and never one in a file of ours.
    found = [each for each in found if each.level == "error"] or [e for e in found if e.path in source.contents]
    lines = [Quoted(f"{each.level} at {each.path}:{each.loc}", _cut(each.message.encode())) for each in found]
    return f"{plural(len(lines), 'diagnostic')}{where}.", lines


@dataclass(frozen=True)
class _TestOutput:
    """What one command that ran tests wrote."""

    step: Answered
    runs: Mapping[int | None, ObservedRun]  # by trial

    def trial(self, number: int | None) -> tuple[str, list[Quoted]]:
        run, result = self.runs[number], self.step.result
        if number is None:  # `moon test` ends with a line for each failure, and its summary
            last = result.stdout.data.rstrip().split(b"\n")[-len(run.failures) - 1 :]
            lines = [Quoted("", _cut(line)) for line in last if line]
        else:
            lines = [self._quoted(row, line, _LINE_BYTES) for row, line in self._by_trial.get(number, ())]
        if run.halt and not run.halted_in and result.stderr.data.strip():
            lines.append(Quoted("the command's stderr", _cut(result.stderr.data)))
        return _gist(run), lines

    def coverage(self, mutant: MutantResult) -> tuple[str, list[Quoted]]:
        switch = self._switches[mutant.id]
        rows = self._by_switch.get(switch, [])
        lines = [self._quoted(row, line, _COVERAGE_LINE_BYTES) for row, line in rows[:_MOST_COVERAGE_LINES]]
        if not rows:
            return f"No test reached its switch, number {switch}.", []
        parts = [f"The mutant is probe {switch}, and {plural(len(rows), 'line')} of coverage reached it."]
        if alike := sum(switch in row.alike for row, _ in rows):
            parts.append(f"In {plural(alike, 'line')} it gave the same value as the original code every time.")
        if len(lines) < len(rows):
            parts.append(f"Here are {len(lines)}.")
        return " ".join(parts), lines

    def _quoted(self, row: _Row, line: bytes, most: int) -> Quoted:
        test = self.step.legend.tests.get(row.test)
        about = f"the program's start, before {test}" if row.starting else str(test or "the trial's end")
        return Quoted(about, events.excerpt(line, most))

    @cached_property
    def _by_trial(self) -> dict[int, list[tuple[_Row, bytes]]]:
        rows, decode = defaultdict(list), msgspec.json.Decoder(_Row).decode
        for line in self.step.rows:
            row = decode(line)
            rows[row.trial].append((row, line))
        return rows

    @cached_property
    def _by_switch(self) -> dict[int, list[tuple[_Row, bytes]]]:
        rows = defaultdict(list)
        for pair in self._by_trial.get(0, ()):  # coverage has one trial
            for probe in pair[0].probes:
                rows[probe].append(pair)
        return rows

    @cached_property
    def _switches(self) -> dict[str, int]:
        return {mutant: number for number, mutant in self.step.legend.switches.items()}


def _gist(run: ObservedRun) -> str:
    """How a run of tests ended, in words, since a test that passes leaves no line of its own."""
    if run.passed:
        return f"{plural(len(run.tests), 'test')} passed."
    parts = [f"Failed: {some(list(map(str, run.failures)), 3)}."] if run.failures else []
    if run.halt:
        where = f"in {run.halted_in}" if run.halted_in else f"({events.ending(run.step.result)})"
        parts.append(f"{_HALTS[run.halt]} {where}.")
    return " ".join(parts)


def _cut(data: bytes) -> str:
    return events.excerpt(data, _LINE_BYTES)
