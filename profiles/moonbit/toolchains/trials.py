"""Requests to run linked test programs, and what the raw rows mean."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from profiles.model.blob import Blob
from profiles.model.citations import Legend
from profiles.model.failures import SNAPSHOT_FOLDER
from profiles.model.plan import Plan, execute
from profiles.model.requests import Command, Limits, Result
from profiles.model.results import Built, Failure, Halt, TestRun, ending
from profiles.model.tests import Test
from profiles.moonbit.effects.host import HostUse, host_use
from profiles.moonbit.effects.linked import read_program
from profiles.moonbit.effects.other_targets import may_keep_state, may_reach_the_host
from profiles.moonbit.effects.state import watched_functions, watched_values
from profiles.moonbit.module import Module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.compiling import RESULTS

NO_MUTANT = -1
UNLIMITED = 2**52

MACHINE_CODE = ("native", "llvm")
_SNAPSHOT = "@SNAPSHOT_TESTING "
_OUT_OF_MEMORY = (
    "RangeError: Maximum call stack size exceeded",
    "RangeError: Invalid string length",
    "RangeError: Array buffer allocation failed",
    "RangeError: Maximum BigInt size exceeded",
)


class Trial(msgspec.Struct, frozen=True):
    """Some tests, run in order on newly started programs with one switch on."""

    mutant: int
    tests: tuple[int, ...]  # positions in the session's tests


class Steps(NamedTuple):
    """Loop iterations, taken or allowed."""

    own: int = UNLIMITED  # of a test
    start: int = UNLIMITED  # of its program's start
    turns: int = UNLIMITED  # of any one loop in the test, from where it is entered: they show a hang early


class Comparison(msgspec.Struct, frozen=True, array_like=True):
    """A switch, and the characters of a program at which its mutated and its original expression start."""

    switch: int
    mutated: int
    original: int
    end: int


class CoverageRow(msgspec.Struct, frozen=True, tag="coverage"):
    """The probes that one test reached, and what it cost."""

    trial: int
    test: int
    starting: bool  # about the start of the program, before this first test of its suite
    probes: tuple[int, ...]
    steps: int
    ms: float
    turns: int = 0
    entered: tuple[int, ...] = ()  # positions among the program's `watched_functions`
    parts: dict[str, tuple[str, ...]] = {}  # of each of its `watched_values`, once it has started
    changed: tuple[str, ...] = ()  # those of them that this test was the first to leave changed
    alike: tuple[int, ...] = ()  # those of `probes` at which the mutant had the original's value every time


class _End(msgspec.Struct, frozen=True, tag="end"):
    trial: int
    test: int
    how: Literal["returned", "raised", "threw", "died", "steps"]
    message: str = ""
    starting: bool = False


class _Finished(msgspec.Struct, frozen=True, tag="finished"):
    trial: int
    ran: int
    disturbed: bool = False


class _Snapshot(msgspec.Struct):
    expect: str
    actual: str


@dataclass(frozen=True)
class Session:
    """All that the trials of one build have in common."""

    bench: Bench
    node_version: str
    built: Built
    tests: Sequence[Test]
    seconds: float
    probes: int = 0
    switches: Mapping[int, str] = field(default_factory=dict)  # the id of the mutant behind each
    budgets: Mapping[int, Steps] | None = None  # by test
    shares_a_process: bool = False  # among trials, each with new top-level values; not if tests act on the host
    expects_runaways: bool = False
    # By suite, top-level values that must stay as they started. A trial that changes one is disturbed, and void.
    still: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)

    def host_use(self, suite: tuple[str, str]) -> HostUse:
        bench, program = self.bench, self.built.programs[suite]
        if bench.runs_apart:
            return "any" if bench.links_unread_code(suite[0]) or may_reach_the_host(bench.module, suite[0]) else "none"
        return "any" if bench.is_native and not read_program(program).is_understood else host_use(program)


@dataclass
class Answers:
    """What one process found for the trials that it was given."""

    runs: list[TestRun]  # of the leading trials; the rest were never started
    died: bool  # the last of them ended the process
    failed_to_start: set[int] = field(default_factory=set)
    disturbed: set[int] = field(default_factory=set)
    coverage: list[CoverageRow] = field(default_factory=list)
    # For each run, the tests that halted and the first that failed. A failed start halts its whole suite.
    past_halts: list[tuple[frozenset[int], int | None]] = field(default_factory=list)


def run_trials(
    session: Session,
    step: str,
    trials: Sequence[Trial],
    *,
    thorough: bool = False,
    past_halts: bool = False,
    coverage: bool = False,
    comparing: Callable[[Blob], Sequence[Comparison]] | None = None,
) -> Plan[Answers]:
    """Runs the trials in one process.

    With `thorough`, a trial goes on after a test has failed. With `past_halts`, it does after one has hung or died, on
    a newly started program. `comparing` gives the switches of a program at which coverage also compares values.
    """
    bench = session.bench
    numbers = sorted({number for trial in trials for number in trial.tests})
    suites = list(dict.fromkeys((session.tests[number].package, session.tests[number].suite) for number in numbers))
    programs = list(dict.fromkeys(session.built.programs[suite] for suite in suites))
    uses = {session.built.programs[suite]: session.host_use(suite) for suite in suites}

    def place(number: int) -> dict[str, object]:
        test = session.tests[number]
        steps, start_steps, turns = (session.budgets or {}).get(number, Steps())
        suite = (test.package, test.suite)
        where = {"suite": suites.index(suite), "program": programs.index(session.built.programs[suite])}
        how = {"panics": test.expects_panic, "isAsync": _declarations(bench.module, test.package)[test][1]}
        if bench.runs_apart:
            is_on_host = uses[session.built.programs[suite]] != "none"  # a process has state too, in its environment
            how["isStateless"] = not (is_on_host or may_keep_state(bench.module, test.package))
        allowed = {"steps": steps, "startSteps": start_steps, "turns": turns}
        return where | how | allowed | {"index": index_in_program(bench, test)}

    def watched(program: Blob) -> dict[str, list[str]] | None:
        if coverage and bench.module.target == "js":
            return _watched(program)
        own = (suite for suite in suites if session.built.programs[suite] == program)
        values = sorted({name for suite in own for name in session.still.get(suite, ())})
        return {"functions": [], "values": values} if values else None

    extension = "exe" if bench.module.target in MACHINE_CODE else bench.module.target.removesuffix("-gc")
    files = {f"{program.digest}.{extension}": program for program in programs}
    job = {
        "programs": list(files),
        "ownClock": [use == "clock" for use in uses.values()],
        "apart": bench.runs_apart,
        "locations": {} if bench.is_native else _locations(bench.module),
        "tests": {number: place(number) for number in numbers},
        "trials": trials,
        "probes": session.probes,
        "switches": None if coverage or not session.probes else sorted({trial.mutant for trial in trials}),
        "metered": coverage or session.budgets is not None,
        "coverage": coverage,
        "watched": list(map(watched, programs)),
        "still": [session.still.get(suite, ()) for suite in suites],
        "compared": list(map(comparing, programs)) if comparing else None,
        "keepsFunctions": session.shares_a_process,
        "keepGoing": thorough,
        "pastHalts": past_halts,
        "quiet": len(trials) > 1,
    }
    used = session.switches if coverage else sorted({trial.mutant for trial in trials} - {NO_MUTANT})
    legend = Legend({n: session.tests[n] for n in numbers}, {n: session.switches[n] for n in used})
    result = yield from execute(
        Command(
            step=step,
            argv=confined_node(session.node_version, bench, "test.cjs", expects_runaways=session.expects_runaways),
            limits=Limits(session.seconds, bench.memory_mib, output_bytes=1 << 16),
            checkout=bench.checkout,
            overlay=bench.overlay(session.built.overlay),
            inputs={"job.json": Blob.of(msgspec.json.encode(job))} | files,
            environment=_environment(bench),
            passed=bench.passed,
            collect=(RESULTS,),
            echo=RESULTS,
            stored_only=not (bench.exact or "any" in uses.values()),
            legend=legend.blob,
        )
    )
    return _read_answers(session, trials, result)


def run_all(session: Session, step: str, trials: Sequence[Trial], *, thorough: bool = False) -> Plan[list[TestRun]]:
    """Runs every trial. One that ends its process does not take the later ones with it."""
    runs: list[TestRun] = []
    while len(runs) < len(trials):
        runs += (yield from run_trials(session, f"{step}/{len(runs)}", trials[len(runs) :], thorough=thorough)).runs
    return runs


def index_in_program(bench: Bench, test: Test) -> int | tuple[str, int]:
    """How the program's entry point knows the test."""
    if bench.is_native:
        return posixpath.basename(test.path), test.index
    return _declarations(bench.module, test.package)[test][0]


@lru_cache(maxsize=256)
def _declarations(module: Module, package: str) -> dict[Test, tuple[int, bool]]:
    """Each test's number in its package, and whether it is async."""
    return {each.test: (index, each.node.is_async) for index, each in enumerate(declared_tests(module, package))}


def _environment(bench: Bench) -> dict[str, str]:
    return {"MOONRUN": "{moonrun}"} if bench.runs_apart and bench.module.target not in MACHINE_CODE else {}


def _watched(program: Blob) -> dict[str, list[str]]:
    linked = read_program(program)
    return {
        "functions": [each.name for each in watched_functions(linked)],
        "values": [each.name for each in watched_values(linked) if each.is_value],
    }


def confined_node(node_version: str, bench: Bench, script: str, *, expects_runaways: bool = False) -> tuple[str, ...]:
    """Runs one of the driver's scripts, held to the checkout and the scratch folder. moon's tests are not so held."""
    memory, program = _heap_options(bench.memory_mib, expects_runaways), (f"{{driver}}/{script}", "{tmp}")
    if bench.is_native and script == "test.cjs":
        return ("{node}", *memory, *program)
    version = tuple(int(part) for part in node_version.split(".")[:2])
    renamed = version >= (23, 5) or (22, 13) <= version < (23, 0)
    return (
        "{node}",
        "--permission" if renamed else "--experimental-permission",
        *(f"--allow-fs-{access}={folder}" for access in ("read", "write") for folder in ("{root}", "{tmp}")),
        "--allow-fs-read={driver}",
        "--no-warnings",
        "--stack-size=7000",  # V8 needs it to parse a long chain of operators
        *memory,
        *program,
    )


def _heap_options(limit_mib: int, expects_runaways: bool) -> tuple[str, ...]:
    """Node's options for its heap.

    Collecting a heap that only grows is most of what a runaway costs. So where one is expected, V8 waits.
    """
    late = ("--no-incremental-marking", "--no-compact", "--single-threaded-gc", "--min-semi-space-size=16")
    return (f"--max-old-space-size={limit_mib * 3 // 4}", *(late if expects_runaways else ()))


def _locations(module: Module) -> dict[str, tuple[str, str]]:
    """What moon writes around a position that a program can show, where this compiler writes only the package."""
    return {
        name: (posixpath.join(package.directory, ""), f"@{module.name}")
        for package in module.own_packages
        for name in (package.name, f"{package.name}_blackbox_test")
    }


def _read_answers(session: Session, trials: Sequence[Trial], result: Result) -> Answers:
    text = result.files[RESULTS].data if RESULTS in result.files else b""
    try:
        whole_lines = text.partition(b"\n")[2].rpartition(b"\n")[0]
        rows = msgspec.json.Decoder(_End | _Finished | CoverageRow).decode_lines(whole_lines)
    except msgspec.DecodeError:
        halt = Halt("unclear", "The results are malformed.")
        return Answers(
            [TestRun(result.step, halt=halt, rows=((result.step, 0),))], died=True, past_halts=[(frozenset(), None)]
        )
    ends: dict[int, list[_End]] = defaultdict(list)
    for row in rows:
        if isinstance(row, _End):
            ends[row.trial].append(row)
    finished = {row.trial: row.ran for row in rows if isinstance(row, _Finished)}
    answers = Answers([], died=False, coverage=[row for row in rows if isinstance(row, CoverageRow)])
    answers.disturbed = {row.trial for row in rows if isinstance(row, _Finished) and row.disturbed}
    for number, trial in enumerate(trials):
        run = _test_run(session, trial, ends[number], finished.get(number), result)
        rows_read = ((result.step, number),)
        answers.runs.append(replace(run, seconds=result.seconds, changed=tuple(result.changes), rows=rows_read))
        answers.past_halts.append(_past_halts(session, trial, ends[number]))
        if any(end.starting for end in ends[number]):
            answers.failed_to_start.add(number)
        if number not in finished:
            answers.died = True
            break
    return answers


def _test_run(session: Session, trial: Trial, ends: list[_End], ran: int | None, result: Result) -> TestRun:
    by_test = {end.test: end for end in ends}
    unclear = TestRun(result.step, halt=Halt("unclear", "The results do not match the tests that were asked for."))
    started = trial.tests if ran is None else trial.tests[: ran + any(end.starting for end in ends)]
    if len(by_test) != len(ends) or not by_test.keys() <= set(started):
        return unclear
    if result.error:
        return TestRun(result.step, halt=Halt("unclear", result.error))
    failures: list[Failure] = []
    for position, number in enumerate(trial.tests):
        test, end = session.tests[number], by_test.get(number)
        if end is None:
            if ran is not None and position < ran and test.expects_panic:
                return unclear
        elif halt := _halt(test, end):
            return TestRun(result.step, tuple(failures), halt)
        elif (message := _failure(session.bench.module, test, end)) is not None:
            failures.append(Failure(test, message))
    if ran is None:
        return TestRun(result.step, tuple(failures), _death(result))
    return TestRun(result.step, tuple(failures)) if failures or ran == len(trial.tests) else unclear


def _past_halts(session: Session, trial: Trial, ends: list[_End]) -> tuple[frozenset[int], int | None]:
    tests, asked = session.tests, [end for end in ends if end.test in trial.tests] if ends else []
    halted = {end.test for end in asked if _halt(tests[end.test], end)}
    if unstarted := {(tests[end.test].package, tests[end.test].suite) for end in asked if end.starting}:
        halted.update(number for number in trial.tests if (tests[number].package, tests[number].suite) in unstarted)
    others = (end for end in asked if end.test not in halted)
    failed = (end.test for end in others if _failure(session.bench.module, tests[end.test], end) is not None)
    return frozenset(halted), next(failed, None)


def _halt(test: Test, end: _End) -> Halt | None:
    where = f"while the {test.suite} tests of {test.package} started" if end.starting else f"in {test}"
    within = None if end.starting else test
    if end.how == "steps":
        return Halt("steps", where, test)
    if end.how in ("threw", "died") and end.message.startswith(_OUT_OF_MEMORY):
        return Halt("memory", f"{where} ({end.message})", within, end.starting)
    if end.starting or end.how == "died" or (end.how == "threw" and end.message.startswith("ERR_ACCESS_DENIED")):
        return Halt("crash", f"{where} ({end.message})", within, end.starting)
    return None


def _failure(module: Module, test: Test, end: _End) -> str | None:
    if test.expects_panic:
        return "panic is expected" if end.how == "returned" else None
    if end.how == "raised" and end.message.startswith(_SNAPSHOT) and _snapshot_matches(module, test, end.message):
        return None
    return None if end.how == "returned" else end.message


def _snapshot_matches(module: Module, test: Test, message: str) -> bool:
    try:
        snapshot = msgspec.json.decode(message.removeprefix(_SNAPSHOT), type=_Snapshot)
    except msgspec.DecodeError:
        return False
    path = posixpath.join(posixpath.dirname(test.path), SNAPSHOT_FOLDER, snapshot.expect)
    return module.files.get(path, b"").replace(b"\r", b"") == snapshot.actual.encode().replace(b"\r", b"")


def _death(result: Result) -> Halt:
    if result.limit == "time":
        return Halt("time", "in the tests")
    if result.limit == "memory" or (result.exit_code != 0 and "heap out of memory" in result.stderr.text):
        return Halt("memory", "in the tests")
    return Halt("crash" if RESULTS in result.files else "unclear", ending(result))
