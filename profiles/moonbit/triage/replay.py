"""Puts generated tests, exactly as they are written, to the real compiler: among the user's, and on their mutants."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from profiles.model.citations import Citation, cite
from profiles.model.plan import Plan, both, together
from profiles.model.results import Build, Built, Refused, TestRun
from profiles.model.tests import Test
from profiles.moonbit.effects.other_targets import has_a_twin_on_js
from profiles.moonbit.module import Package
from profiles.moonbit.switched.instrument import Switchboard, build_switchboard
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.trials import NO_MUTANT, Session, Steps, Trial, run_all
from profiles.moonbit.triage.search.harness import START_STEPS, with_files
from profiles.moonbit.triage.search.spelling import parses
from profiles.moonbit.triage.testfile import TestFile
from profiles.moonbit.triage.traces import Traces, find_traces
from profiles.mutation.verdicts import tested

TEST_STEPS = 10_000_000  # far more than the search allows an input


@dataclass(frozen=True)
class Candidate:
    """A generated test that may kill a survivor."""

    site: Site
    file: TestFile


@dataclass(frozen=True)
class Replayed:
    """What came of one generated test."""

    tells_apart: bool  # it fails twice with its mutant, and passes without
    steps: tuple[str, ...]
    cites: tuple[Citation, ...] = ()
    clashes: bool = False  # the package's tests do not all pass with it among them

    @property
    def kills(self) -> bool:
        return self.tells_apart and not self.clashes


@dataclass(frozen=True)
class _Extended:
    """The package with some generated tests in it."""

    toolchain: Driven
    tests: Sequence[Test]  # the user's and the generated ones, in moon's order
    generated: Mapping[Test, Candidate]

    def around(self, test: Test) -> list[int]:
        """The positions of one generated test and of the user's tests that share a program with it."""
        in_suite = ((number, each) for number, each in enumerate(self.tests) if each.suite == test.suite)
        return [number for number, each in in_suite if each == test or each not in self.generated]


@dataclass(frozen=True)
class _Tried:
    """Generated tests that shared their builds."""

    extended: _Extended
    pristine: Built
    replayed: Mapping[str, Replayed]  # by mutant id


@dataclass(frozen=True)
class Replayer:
    """Replays the generated tests of one package."""

    toolchain: Driven
    package: Package
    own_tests: Collection[Test]  # the user's
    seconds: float

    def replay(self, step: str, candidates: Sequence[Candidate]) -> Plan[dict[str, Replayed]]:
        """By mutant id, whether its generated test kills it. A test that the compiler refuses is left out."""
        taken = self.toolchain.bench.module.files
        usable = [each for each in candidates if self._path(each) not in taken and parses(each.file.text.decode())]
        tried = yield from self._try(step, usable)
        replayed = {mutant: each for group in tried for mutant, each in group.replayed.items()}
        killing = [each for each in usable if (found := replayed.get(each.site.mutant.id)) and found.kills]
        if not killing:
            return replayed
        extended = tried[0].extended
        build: Build = tried[0].pristine
        if len(tried) > 1:
            extended = self._extend(killing)
            build = yield from extended.toolchain.build(f"{step}/all/build", {}, [self.package.name], extended.tests)
        passing: dict[str, TestRun] = {}
        if isinstance(build, Built):
            passing = yield from self._pass_together(f"{step}/pristine/test", extended, build, killing)
        for mutant in (each.site.mutant.id for each in killing):
            found = replayed[mutant]
            if run := passing.get(mutant):
                steps = tuple(dict.fromkeys((*build.steps, *found.steps, run.step)))
                replayed[mutant] = replace(found, steps=steps, cites=cite("pristine", run.rows) + found.cites)
            else:
                replayed[mutant] = replace(found, clashes=True)
        return replayed

    def _path(self, candidate: Candidate) -> str:
        return posixpath.join(self.package.directory, candidate.file.name)

    def _extend(self, candidates: Sequence[Candidate]) -> _Extended:
        by_path = {self._path(each): each for each in candidates}
        bench = with_files(self.toolchain.bench, {path: each.file.text for path, each in by_path.items()})
        declared = (each.test for each in declared_tests(bench.module, self.package.name))
        tests = [test for test in declared if test.path in by_path or test in self.own_tests]
        generated = {test: by_path[test.path] for test in tests if test.path in by_path}
        return _Extended(replace(self.toolchain, bench=bench, merge=True), tests, generated)

    def _try(self, step: str, candidates: Sequence[Candidate]) -> Plan[list[_Tried]]:
        """Tries each test by itself. They share their builds, but for one that changes how the program starts."""
        if not candidates:
            return []
        attempt, extended = f"{step}/{len(candidates)}", self._extend(candidates)
        toolchain, generated, sites = extended.toolchain, extended.generated, [each.site for each in candidates]
        pristine, switchboard = yield from both(
            toolchain.build(f"{attempt}/pristine/build", {}, [self.package.name], extended.tests),
            build_switchboard(toolchain.bench, f"{attempt}/mutants/build", sites, list(generated), merge=True),
        )
        if not isinstance(pristine, Built):
            blamed = {found.path for found in pristine.diagnostics} if isinstance(pristine, Refused) else set()
            left = [each for each in candidates if self._path(each) not in blamed]
            return (yield from self._try(step, left)) if len(left) < len(candidates) else []
        traces = yield from self._traces(f"{attempt}/pristine/js", extended, pristine, generated)
        if traces.leaving:
            return (
                yield from self._try(step, [each for test, each in generated.items() if test not in traces.leaving])
            )
        if len(candidates) > 1 and traces.changing_the_start:
            groups = {step: [each for test, each in generated.items() if test not in traces.changing_the_start]}
            alone = (each for test, each in generated.items() if test in traces.changing_the_start)
            groups |= {f"{step}/{each.site.mutant.id}": [each] for each in alone}
            tried = yield from together(self._try(*group) for group in groups.items())
            return [group for each in tried for group in each]
        if switchboard is None:
            return []
        stateful = traces.using_state | traces.changing_the_start
        replayed = yield from self._on_mutants(f"{attempt}/mutants/test", extended, switchboard, stateful)
        killing = [test for test, each in replayed.items() if each.kills and test in stateful]
        # Another generated test could undo what this one does, or what the user's do to it.
        trials = [Trial(NO_MUTANT, tuple(extended.around(test))) for test in killing]
        runs = yield from run_all(self._session(extended, pristine, trials), f"{attempt}/pristine/each", trials)
        for test, run in zip(killing, runs, strict=True):
            steps, cites = (*pristine.steps, *replayed[test].steps, run.step), replayed[test].cites
            replayed[test] = Replayed(True, steps, cite("pristine", run.rows) + cites, clashes=not run.passed)
        return [_Tried(extended, pristine, {generated[test].site.mutant.id: each for test, each in replayed.items()})]

    def _on_mutants(
        self, step: str, extended: _Extended, switchboard: Switchboard, stateful: Collection[Test]
    ) -> Plan[dict[Test, Replayed]]:
        """Runs each test on its mutant, and a `stateful` one after the user's earlier tests.

        A kill, as in a campaign, fails twice with it and passes without.
        """
        tests, generated = extended.tests, extended.generated
        switched = [test for test, each in generated.items() if each.site.mutant.id in switchboard.numbers]
        trials = []
        for test in switched:
            position, switch = tests.index(test), switchboard.numbers[generated[test].site.mutant.id]
            before = [n for n in extended.around(test) if n < position] if test in stateful else []
            trials += [Trial(each, (*before, position)) for each in (switch, switch, NO_MUTANT)]
        budgets = {tests.index(test): Steps(TEST_STEPS, START_STEPS) for test in switched}
        session = self._session(extended, switchboard.built, trials)
        session = replace(session, probes=switchboard.probes, switches=switchboard.switches, budgets=budgets)
        runs = yield from run_all(session, step, trials)
        replayed = {}
        for position, test in enumerate(switched):
            run, repeat, control = runs[3 * position : 3 * position + 3]
            verdict = tested(generated[test].site.mutant.id, run, repeat, control, None)
            kills = verdict.outcome == "KILLED" and run.failures[0].test == test
            clashes = bool(control.failures) and test in stateful
            replayed[test] = Replayed(kills, switchboard.built.steps + verdict.steps, verdict.cites, clashes)
        return replayed

    def _pass_together(
        self, step: str, extended: _Extended, built: Built, candidates: Sequence[Candidate]
    ) -> Plan[dict[str, TestRun]]:
        """Drops generated tests until the rest pass with all of the user's. Gives that run, by their mutants."""
        generated = extended.generated
        kept = [test for test, each in generated.items() if each in candidates]
        while kept:
            tests = [test for test in extended.tests if test in kept or test not in generated]
            run = yield from extended.toolchain.test(f"{step}/{len(kept)}", built, tests, self.seconds, thorough=True)
            if run.passed:
                return {generated[test].site.mutant.id: run for test in kept}
            dropped: Collection[Test] = [each.test for each in run.failures if each.test in kept]
            dropped = dropped or (yield from self._traces(f"{step}/{len(kept)}/js", extended, built, kept)).using_state
            kept = [test for test in kept if dropped and test not in dropped]
        return {}

    def _traces(self, step: str, extended: _Extended, built: Build, tests: Collection[Test]) -> Plan[Traces]:
        """The traces of these generated tests.

        On wasm they are read from the same tests linked for JS, and what that cannot tell is assumed.
        """
        bench, everything = extended.toolchain.bench, frozenset(tests)
        if bench.module.target != "js":
            twin = bench.on_js()
            active = {each.test for each in declared_tests(twin.module, self.package.name)}
            shared = [test for test in extended.tests if test in active]
            built = yield from building.build(twin, step, {}, [self.package.name], shared, merge=True)
        if not isinstance(built, Built):
            return Traces(everything, everything)
        traces = find_traces(built, tests)
        return traces if has_a_twin_on_js(bench.module, self.package.name) else replace(traces, using_state=everything)

    def _session(self, extended: _Extended, built: Built, trials: Sequence[Trial]) -> Session:
        """A session with the time of one run of tests, and one more for each trial that holds some of the user's."""
        toolchain, runs = extended.toolchain, 1 + sum(len(trial.tests) > 1 for trial in trials)
        return Session(toolchain.bench, toolchain.node_version, built, extended.tests, self.seconds * runs)
