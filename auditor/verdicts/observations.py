"""Reads the raw output of the test driver, `moon`, the compiler and the solver. docs/format.md defines each."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from ledger.chain import digest
from profiles.model.citations import Legend
from profiles.model.requests import Command, Result
from profiles.model.source import Source
from profiles.model.tests import Test

RESULTS = "{tmp}/results.jsonl"
NO_SWITCH = -1

Halt = Literal["limit", "crash", "unclear"]
_Probes = Callable[["_Row"], Iterable[int]]

_MOON_FAILED = 255  # its exit status for a refused build or a dead test program; for failed tests it is 2
_SNAPSHOT = "@SNAPSHOT_TESTING "
_EXHAUSTED = re.compile(
    "RangeError: (Maximum call stack size exceeded|Invalid string length|Array buffer allocation failed"
    "|Maximum BigInt size exceeded)"
)
_MOON_EXHAUSTED = re.compile("RangeError: (Maximum|Invalid string length|Array buffer)|call stack exhausted")
_MOON_SUMMARY = re.compile(r"Total tests: (\d{1,9}), passed: (\d{1,9}), failed: (\d{1,9})\.$")


@dataclass(frozen=True, eq=False)
class Answered:
    command: Command
    result: Result
    seq: int  # of the answer

    @cached_property
    def legend(self) -> Legend:
        return msgspec.json.decode(self.command.legend.data, type=Legend) if self.command.legend else Legend()

    @property
    def rows(self) -> list[bytes]:
        """The whole lines that the driver wrote, after the request's hash."""
        return self.result.files[RESULTS].data.split(b"\n")[1:-1] if RESULTS in self.result.files else []

    @cached_property
    def compiled(self) -> "Compiled":
        return _compiled(self)

    def drives(self, script: str) -> bool:
        return f"{{driver}}/{script}" in self.command.argv and self.command.argv[0] == "{node}"


@dataclass(eq=False)
class ObservedRun:
    """Some tests, run once in order."""

    step: Answered
    trial: int | None
    tests: list[Test]
    switched_on: str | None = None  # a mutant's id
    failures: dict[Test, str] = field(default_factory=dict)  # with their messages; all before any halt
    halt: Halt | None = None
    halted_in: Test | None = None
    reach: dict[str, set[Test]] | None = None  # of a coverage run: by mutant, the tests that came to its switch
    differing: dict[str, set[Test]] | None = None  # those of them in which it may have given another value

    @property
    def passed(self) -> bool:
        return not self.failures and self.halt is None

    @property
    def stage(self) -> str:
        """Its step, without the `+n` of a process that took over after n trials."""
        return self.step.command.step.partition("+")[0]


class ObservedDiagnostic(Struct):
    level: str
    path: str
    loc: str
    message: str
    error_code: int = 0

    @property
    def line(self) -> int:
        found = re.match(r"(\d{1,9}):\d", self.loc)
        return int(found[1]) if found else 0

    def is_fatal(self, warn_list: str) -> bool:
        """Whether it stops a build.

        In the list, `@` makes a warning an error, and the last `+` or `-` turns it on or off.
        """
        signs = ""
        if warning := re.match(r"[^:]*?Warning \(((alert_)?\w+)\)", self.message):
            names = ("a", warning[1], "alert") if warning[2] else ("a", warning[1])
            for sign, low, high, name in re.findall(r"([-+@])(?:(\d+)(?:\.\.(\d+))?|(\w+))", warn_list):
                signs += sign if name in names or (low and int(low) <= self.error_code <= int(high or low)) else ""
        return (self.level == "error" or "@" in signs) and not signs.rstrip("@").endswith("-")


class Compiled(NamedTuple):
    is_built: bool
    diagnostics: list[ObservedDiagnostic]  # with paths from the source root


class JobTrial(Struct):
    mutant: int
    tests: list[int]


class Job(Struct):
    programs: list[str]
    trials: list[JobTrial]
    coverage: bool


class _Row(Struct):
    type: Literal["end", "finished", "coverage"]
    trial: int
    test: int = -1
    how: Literal["returned", "raised", "threw", "died", "steps"] = "returned"
    message: str = ""
    starting: bool = False  # it is about the start of the program, before this test
    ran: int = 0  # how many tests a finished trial started
    probes: list[int] = []
    alike: list[int] = []  # those of `probes` at which the mutant always had the original's value


class _Call(Struct):
    ok: bool
    diagnostics: list[ObservedDiagnostic] = []


class _MoonFailure(Struct):
    package: str
    filename: str
    index: str
    test_name: str
    message: str


def runs_of(steps: Iterable[Answered], source: Source, *, must_stay_clean: bool) -> Iterator[ObservedRun]:
    """Every run of tests in these commands. One that cannot be relied on has no failures, and the halt "unclear"."""
    built: set[tuple[str, str]] = set()  # each linked program, with the checkout that it was made from
    for step in steps:
        command, result = step.command, step.result
        if result.succeeded and (step.drives("compile.cjs") or (command.argv[0] == "{moon}" and not step.legend.tests)):
            built.update((result.input_tree, program.digest) for program in result.files.values())
        elif step.legend.tests or step.legend.switches:  # where no test links them, coverage is that of none
            is_moon = command.argv[:2] == ("{moon}", "test")
            written = [path for path in result.changes if not path.startswith((".mooncakes/", "_build/"))]
            is_overwritten = is_moon and result.changes.keys() & command.overlay.keys()
            has_halted = is_moon and (result.limit or result.exit_code == _MOON_FAILED)  # whatever else went wrong
            is_void = (must_stay_clean and written) or is_overwritten or (result.error and not has_halted)
            for run in [_moon_run(step)] if is_moon else _driver_runs(step, source, built):
                if is_void:
                    run.failures, run.halt = {}, "unclear"
                yield run


def _driver_runs(step: Answered, source: Source, built: set[tuple[str, str]]) -> Iterator[ObservedRun]:
    """The trials of one job. They count only if the compiler made their programs from this very checkout."""
    inputs, legend = step.command.inputs, step.legend
    job = msgspec.json.decode(inputs["job.json"].data, type=Job)
    programs = {(step.result.input_tree, inputs[name].digest) for name in job.programs}
    is_sound = step.drives("test.cjs") and programs <= built
    by_trial: dict[int, list[_Row]] = defaultdict(list)
    try:
        for row in msgspec.json.Decoder(_Row).decode_lines(b"\n".join(step.rows)):
            by_trial[row.trial].append(row)
    except msgspec.DecodeError:
        is_sound = False
    for number, trial in enumerate(job.trials):
        switched_on = None if trial.mutant == NO_SWITCH else legend.switches.get(trial.mutant, "an unknown mutant")
        run, rows = ObservedRun(step, number, [legend.tests[n] for n in trial.tests], switched_on), by_trial[number]
        ran = next((row.ran for row in rows if row.type == "finished"), None)
        run.halt = _read_trial(run, trial, [row for row in rows if row.type == "end"], ran, source)
        if not is_sound:
            run.failures, run.halt = {}, "unclear"
        if job.coverage and run.passed:
            rows = [row for row in rows if row.type == "coverage"]
            run.reach = _reach(trial, rows, legend, lambda row: row.probes)
            run.differing = _reach(trial, rows, legend, lambda row: set(row.probes).difference(row.alike))
        yield run
        if ran is None:  # it ended the process, so the later ones never started
            return


def _read_trial(run: ObservedRun, trial: JobTrial, rows: list[_Row], ran: int | None, source: Source) -> Halt | None:
    """Notes the failures in `run`, and gives its halt. A test that returns has no row, unless it should panic."""
    ends = {row.test: row for row in rows}
    started = trial.tests if ran is None else trial.tests[: ran + any(row.starting for row in rows)]
    if len(ends) < len(rows) or not ends.keys() <= set(started):
        return "unclear"
    for number, test in zip(started, run.tests, strict=False):
        if (end := ends.get(number)) is None:
            if test.expects_panic and ran is not None:
                run.failures = {}
                return "unclear"
            continue
        thrown = end.message if end.how in ("threw", "died") else ""
        is_limit = end.how == "steps" or _EXHAUSTED.match(thrown)
        if is_limit or end.starting or end.how == "died" or thrown.startswith("ERR_ACCESS_DENIED"):
            run.halted_in = test
            return "limit" if is_limit else "crash"
        if (end.how == "returned") == test.expects_panic and not _is_kept_snapshot(test, end, source):
            run.failures[test] = end.message
    if ran is not None:
        return None if run.failures or ran == len(trial.tests) else "unclear"
    result = run.step.result
    if run.trial:  # the trials before it took some of the process's time and memory
        return "unclear"
    if result.limit in ("time", "memory") or (result.exit_code != 0 and "heap out of memory" in result.stderr.text):
        return "limit"
    return "crash" if RESULTS in result.files else "unclear"


def _is_kept_snapshot(test: Test, end: _Row, source: Source) -> bool:
    """Whether a snapshot test passed: it always raises what it saw, and the source must hold the same."""
    if end.how == "raised" and end.message.startswith(_SNAPSHOT):
        with suppress(msgspec.DecodeError):
            seen = msgspec.json.decode(end.message.removeprefix(_SNAPSHOT), type=dict[str, object])
            name, actual = seen.get("expect"), seen.get("actual")
            if isinstance(name, str) and isinstance(actual, str):
                kept = source.contents.get(posixpath.join(posixpath.dirname(test.path), "__snapshot__", name))
                return (kept.data if kept else b"").replace(b"\r", b"") == actual.encode().replace(b"\r", b"")
    return False


def _reach(trial: JobTrial, rows: list[_Row], legend: Legend, probes: _Probes) -> dict[str, set[Test]] | None:
    """The tests that came to each mutant's switch. What a program reaches as it starts, its whole suite does."""
    suites: dict[tuple[str, str], list[Test]] = defaultdict(list)
    for test in map(legend.tests.__getitem__, trial.tests):
        suites[test.package, test.suite].append(test)
    is_whole = [row.test for row in rows if not row.starting] == trial.tests
    if not is_whole or {legend.tests.get(row.test) for row in rows if row.starting} != {s[0] for s in suites.values()}:
        return None
    reached: dict[int, set[Test]] = defaultdict(set)
    for row in rows:
        test = legend.tests[row.test]
        tests = set(suites[test.package, test.suite]) if row.starting else {test}
        for probe in probes(row):
            reached[probe] |= tests
    return {mutant: reached[number] for number, mutant in legend.switches.items()}


def _moon_run(step: Answered) -> ObservedRun:
    """Reads `moon test`, which ends with a row for each failure and its summary. Earlier lines may be a test's."""
    result, run = step.result, ObservedRun(step, None, list(step.legend.tests.values()), halt="unclear")
    *lines, last = result.stdout.text.rstrip().split("\n")
    summary = _MOON_SUMMARY.search(last)
    total, passed, failed = map(int, summary.groups()) if summary else (-1, 0, 0)
    if result.limit in ("time", "memory"):
        run.halt = "limit"
    elif result.exit_code == _MOON_FAILED and "Failed to run the test" in result.stderr.text:
        run.halt = "crash"
    elif total == len(run.tests) == passed + failed and (result.exit_code, result.limit) == (2 if failed else 0, None):
        messages = {}
        for line in lines[max(len(lines) - failed, 0) :]:
            with suppress(msgspec.DecodeError):
                row = msgspec.json.decode(line[max(line.rfind('{"package":'), 0) :], type=_MoonFailure)
                messages[row.package, row.filename, row.index, row.test_name] = row.message
        names = {(each.package, posixpath.basename(each.path), str(each.index), each.name): each for each in run.tests}
        if len(messages) == failed and messages.keys() <= names.keys():
            run.halt = None
            for name, test in ((name, test) for name, test in names.items() if name in messages):
                if _MOON_EXHAUSTED.search(messages[name]):
                    run.halt, run.halted_in = "limit", test
                    break
                run.failures[test] = messages[name]
    return run


def _compiled(step: Answered) -> Compiled:
    result, is_built, found = step.result, False, []
    if step.drives("compile.cjs") and result.succeeded:
        with suppress(msgspec.DecodeError):
            calls = [msgspec.json.decode(row, type=_Call) for row in step.rows]
            asked = msgspec.json.decode(step.command.inputs["job.json"].data, type=list[msgspec.Raw])
            is_built = len(calls) == len(asked) and all(call.ok for call in calls)
            found = [diagnostic for call in calls for diagnostic in call.diagnostics]
    elif step.command.argv[:2] == ("{moon}", "check"):
        is_built = result.succeeded
        is_refused = result.exit_code == _MOON_FAILED and not (result.limit or result.error)
        for line in result.stdout.text.split("\n") if is_refused else ():
            with suppress(msgspec.DecodeError):
                found.append(msgspec.json.decode(line, type=ObservedDiagnostic))
    for diagnostic in found:
        diagnostic.path = posixpath.normpath(diagnostic.path.replace("\\", "/").removeprefix("{root}/"))
    return Compiled(is_built, found)


def solver_said(step: Answered) -> list[str] | None:
    """Z3's lines, if it ran cleanly and ended with the receipt for this very step and script."""
    command, result = step.command, step.result
    if command.argv[0] != "{z3}" or "task.smt2" not in command.overlay or not result.succeeded or result.dropped_bytes:
        return None
    *lines, last = result.stdout.text.splitlines() or [""]
    receipt = f"{digest(command.step.encode())[:16]} {command.overlay['task.smt2'].digest}"
    return lines if last == receipt else None


def solver_answer(step: Answered) -> str:
    """The answer to a script with one question."""
    match solver_said(step):
        case ["sat" | "unsat" | "unknown" as answer]:
            return answer
    return "timeout" if step.result.limit == "time" else "error"
