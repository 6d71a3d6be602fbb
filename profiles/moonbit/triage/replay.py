"""Puts generated tests, exactly as they are written, to the real compiler: among the user's, and on their mutants."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from profiles.model.citations import Citation, cite
from profiles.model.plan import Plan, both, together
from profiles.model.results import Build, Built, Refused, TestRun
from profiles.model.tests import Test
from profiles.moonbit.module import Package
from profiles.moonbit.switched.instrument import build_switchboard
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.embedded.testing import NO_MUTANT, Session, Trial, run_trials
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.moonbit.triage.search.harness import START_STEPS, with_files
from profiles.moonbit.triage.search.spelling import parses
from profiles.moonbit.triage.testfile import TestFile
from profiles.mutation.verdicts import tested

_STEPS = 10_000_000  # far more than the search allows an input


@dataclass(frozen=True)
class Candidate:
    """A generated test that may kill a survivor."""

    site: Site
    file: TestFile
    uses_state: bool = False  # a top-level value that can change, so it is also run as the only generated test
    changes_the_start: bool = False  # to link it may compute a value that acts on those, so it is also built alone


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

    toolchain: Embedded
    tests: Sequence[Test]  # the user's and the generated ones, in moon's order
    generated: Mapping[Test, Candidate]

    def around(self, test: Test) -> list[int]:
        """The positions of one generated test and of the user's tests that share a program with it."""
        in_suite = ((number, each) for number, each in enumerate(self.tests) if each.suite == test.suite)
        return [number for number, each in in_suite if each == test or each not in self.generated]


@dataclass(frozen=True)
class Replayer:
    """Replays the generated tests of one package."""

    toolchain: Embedded
    package: Package
    own_tests: Collection[Test]  # the user's
    seconds: float

    def replay(self, step: str, candidates: Sequence[Candidate]) -> Plan[dict[str, Replayed]]:
        """By mutant id, whether its generated test kills it. A test that the compiler refuses is left out."""
        taken = self.toolchain.bench.module.files
        usable = [each for each in candidates if self._path(each) not in taken and parses(each.file.text.decode())]
        groups = {step: [each for each in usable if not each.changes_the_start]}
        groups |= {f"{step}/{each.site.mutant.id}": [each] for each in usable if each.changes_the_start}
        tried = [each for each in (yield from together(self._try(*group) for group in groups.items())) if each]
        replayed = {mutant: each for _, _, found in tried for mutant, each in found.items()}
        killing = [each for each in usable if (found := replayed.get(each.site.mutant.id)) and found.kills]
        if not killing:
            return replayed
        extended, build = tried[0][:2]
        passing: dict[str, TestRun] = {}
        if len(tried) > 1:
            extended = self._extend(killing)
            build = yield from extended.toolchain.build(f"{step}/all/build", {}, [self.package.name], extended.tests)
        if isinstance(build, Built):
            passing = yield from self._pass_together(f"{step}/pristine/test", extended, build, killing)
        for mutant in (each.site.mutant.id for each in killing):
            found = replayed[mutant]
            if run := passing.get(mutant):
                steps = tuple(dict.fromkeys((*build.steps, *found.steps, run.step)))
                replayed[mutant] = Replayed(True, steps, cite("pristine", run.rows) + found.cites)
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

    def _try(
        self, step: str, candidates: Sequence[Candidate]
    ) -> Plan[tuple[_Extended, Build, dict[str, Replayed]] | None]:
        """Builds these tests together, and tries each by itself."""
        while candidates:
            attempt, extended = f"{step}/{len(candidates)}", self._extend(candidates)
            pristine, replayed = yield from both(
                extended.toolchain.build(f"{attempt}/pristine/build", {}, [self.package.name], extended.tests),
                self._on_mutants(f"{attempt}/mutants", extended),
            )
            if isinstance(pristine, Built):
                replayed |= yield from self._each_in_its_suite(f"{attempt}/pristine/each", extended, pristine, replayed)
                return extended, pristine, replayed
            blamed = {found.path for found in pristine.diagnostics} if isinstance(pristine, Refused) else set()
            left = [each for each in candidates if self._path(each) not in blamed]
            candidates = left if len(left) < len(candidates) else []
        return None

    def _on_mutants(self, step: str, extended: _Extended) -> Plan[dict[str, Replayed]]:
        """Runs each test on its mutant. A kill, as in a campaign, fails twice with it and passes without."""
        toolchain, tests, generated = extended.toolchain, extended.tests, extended.generated
        sites = [each.site for each in generated.values()]
        switchboard = yield from build_switchboard(toolchain.bench, f"{step}/build", sites, list(generated), merge=True)
        if switchboard is None:
            return {}
        switched = [test for test, each in generated.items() if each.site.mutant.id in switchboard.numbers]
        trials = []
        for test in switched:
            position, switch = tests.index(test), switchboard.numbers[generated[test].site.mutant.id]
            before = [n for n in extended.around(test) if n < position] if generated[test].uses_state else []
            trials += [Trial(each, (*before, position)) for each in (switch, switch, NO_MUTANT)]
        budgets = {tests.index(test): (_STEPS, START_STEPS) for test in switched}
        session = self._session(extended, switchboard.built, trials)
        session = replace(session, probes=switchboard.probes, switches=switchboard.switches, budgets=budgets)
        runs = yield from _run_all(session, f"{step}/test", trials)
        replayed = {}
        for position, test in enumerate(switched):
            run, repeat, control = runs[3 * position : 3 * position + 3]
            verdict = tested(generated[test].site.mutant.id, run, repeat, control, None)
            kills = verdict.outcome == "KILLED" and run.failures[0].test == test
            clashes = bool(control.failures) and generated[test].uses_state
            replayed[verdict.mutant] = Replayed(kills, switchboard.built.steps + verdict.steps, verdict.cites, clashes)
        return replayed

    def _each_in_its_suite(
        self, step: str, extended: _Extended, pristine: Built, replayed: Mapping[str, Replayed]
    ) -> Plan[dict[str, Replayed]]:
        """Runs each test that uses state with the user's alone: another generated one could undo what it does."""
        trials = {
            mutant: Trial(NO_MUTANT, tuple(extended.around(test)))
            for test, each in extended.generated.items()
            if each.uses_state and (mutant := each.site.mutant.id) in replayed and replayed[mutant].kills
        }
        listed = list(trials.values())
        runs = yield from _run_all(self._session(extended, pristine, listed), step, listed)
        return {
            mutant: Replayed(
                True,
                (*pristine.steps, *replayed[mutant].steps, run.step),
                cite("pristine", run.rows) + replayed[mutant].cites,
                clashes=not run.passed,
            )
            for mutant, run in zip(trials, runs, strict=True)
        }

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
            failed = [each.test for each in run.failures if each.test in kept]
            dropped = failed or [test for test in kept if generated[test].uses_state] or kept
            kept = [test for test in kept if test not in dropped]
        return {}

    def _session(self, extended: _Extended, built: Built, trials: Sequence[Trial]) -> Session:
        """It has the time of one run of tests more for each trial that holds some of the user's."""
        toolchain, runs = extended.toolchain, 1 + sum(len(trial.tests) > 1 for trial in trials)
        return Session(toolchain.bench, toolchain.node_version, built, extended.tests, self.seconds * runs)


def _run_all(session: Session, step: str, trials: Sequence[Trial]) -> Plan[list[TestRun]]:
    runs: list[TestRun] = []
    while len(runs) < len(trials):  # a trial that ends its process does not take the later ones with it
        runs += (yield from run_trials(session, f"{step}/{len(runs)}", trials[len(runs) :])).runs
    return runs
