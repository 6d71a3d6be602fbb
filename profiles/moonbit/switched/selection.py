"""From one test run with no mutant on: which tests each mutant needs, and what each of them costs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from profiles.model.citations import Citation
from profiles.model.plan import Plan
from profiles.moonbit.effects.linked import read_program
from profiles.moonbit.effects.other_targets import may_keep_state
from profiles.moonbit.effects.state import changeable_values, is_seen_whole, watched_functions
from profiles.moonbit.switched.comparisons import comparisons_in
from profiles.moonbit.toolchains.halts import steps_of
from profiles.moonbit.toolchains.trials import NO_MUTANT, CoverageRow, Session, Steps, Trial, run_trials


@dataclass(frozen=True)
class Sharing:
    """The tests that may pass something on to each other through top-level values."""

    stateful: set[int] = field(default_factory=set)  # the tests that touched such a value, or may have
    bound: set[int] = field(default_factory=set)  # those, and the tests that some mutant could lead to one
    # By suite, the values that could change, but that no test did. They are left out here, so trials must watch them.
    still: dict[tuple[str, str], list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reach:
    """Which tests pass through which switches, and what each test costs."""

    step: str
    suites: dict[int, int]  # for each test, the position of its suite's first test
    reached_by: dict[int, set[int]]  # probe -> tests; what start-up reaches, every test of that suite does
    differs_in: dict[int, set[int]]  # those of them in which the mutant may give another value than the original
    differs_at_start: set[int]  # probes
    sharing: Sharing
    widest_sharing: Sharing  # with no value taken to be still
    changeable: dict[tuple[str, str], set[str]]  # the values that could change, by package and suite; only on js
    steps: dict[int, Steps]
    milliseconds: dict[int, float]

    @property
    def cites(self) -> tuple[Citation, ...]:
        return (Citation("coverage", self.step, 0),)

    @property
    def unwatched(self) -> "Reach":
        """The same, for trials that may change any value."""
        return replace(self, sharing=self.widest_sharing)

    def covering(self, probe: int, candidates: Sequence[int]) -> tuple[int, ...]:
        """The candidates that reach a probe."""
        return tuple(filter(self.reached_by.get(probe, set()).__contains__, candidates))

    def affected(self, probe: int, candidates: Sequence[int]) -> tuple[int, ...]:
        """The candidates in which the mutant behind a probe may give another value."""
        return tuple(filter(self.differs_in.get(probe, set()).__contains__, candidates))

    def needed(self, affected: Sequence[int], candidates: Sequence[int], always: set[int]) -> tuple[int, ...]:
        """The tests to run for a mutant: those that it affects, and those that may share state with them.

        Any other test runs as it did with no mutant.
        """
        suites = {self.suites[test] for test in self.sharing.bound.intersection(affected)}
        chosen = always.union(affected, (test for test in self.sharing.stateful if self.suites[test] in suites))
        return tuple(filter(chosen.__contains__, candidates))


def record_reach(session: Session, step: str, order: Sequence[int]) -> Plan[Reach | None]:
    """Runs the tests with every switch off, and records what each reaches. None if they do not pass."""
    comparing = comparisons_in if session.bench.module.target == "js" else None
    recorded = yield from run_trials(
        session, step, [Trial(NO_MUTANT, tuple(order))], coverage=True, comparing=comparing
    )
    return read_reach(step, session, order, recorded.coverage) if recorded.runs[0].passed else None


def read_reach(step: str, session: Session, order: Sequence[int], rows: Sequence[CoverageRow]) -> Reach | None:
    """The reach that coverage rows show. None unless there is one row for each test and for each suite's start."""
    tests = session.tests
    firsts: dict[tuple[str, str], int] = {}
    suites = {number: firsts.setdefault((tests[number].package, tests[number].suite), number) for number in order}
    ran, starts = [row for row in rows if not row.starting], {row.test: row for row in rows if row.starting}
    if [row.test for row in ran] != list(order) or list(starts) != list(firsts.values()):
        return None
    members: dict[int, list[CoverageRow]] = defaultdict(list)
    for row in ran:
        members[suites[row.test]].append(row)
    reach = Reach(step, suites, defaultdict(set), defaultdict(set), set(), Sharing(), Sharing(), {}, steps_of(rows), {})
    for row in rows:
        concerned = [each.test for each in members[row.test]] if row.starting else [row.test]
        differing = set(row.probes).difference(row.alike)
        for probe in row.probes:
            reach.reached_by[probe].update(concerned)
        for probe in differing:
            reach.differs_in[probe].update(concerned)
        reach.differs_at_start.update(differing if row.starting else ())
    for suite, first in firsts.items():
        _add_sharing(reach, session, suite, starts[first], members[first])
        share = starts[first].ms / len(members[first])
        reach.milliseconds.update((row.test, row.ms + share) for row in members[first])
    return reach


def _add_sharing(
    reach: Reach, session: Session, suite: tuple[str, str], start: CoverageRow, rows: Sequence[CoverageRow]
) -> None:
    module, use = session.bench.module, session.host_use(suite)
    program = read_program(session.built.programs[suite]) if module.target == "js" else None
    if program and program.is_understood:
        values = reach.changeable[suite] = changeable_values(program, start.parts)
        unchanged = values.difference(*(row.changed for row in rows)) if use == "none" else set()
        if still := sorted(name for name in unchanged if is_seen_whole(program.declared[name], start.parts)):
            reach.sharing.still[suite] = still
        for sharing, shared in ((reach.sharing, values.difference(still)), (reach.widest_sharing, values)):
            touching = {n for n, function in enumerate(watched_functions(program)) if function.names & shared}
            sharing.stateful.update(row.test for row in rows if touching.intersection(row.entered))
            leading = program.leading_to(program.declared[name] for name in shared) if shared else set()
            for row in rows if shared else ():
                functions = program.functions_of(session.tests[row.test])
                if row.test in sharing.stateful or not functions or leading.intersection(functions):
                    sharing.bound.add(row.test)
    # A test that reads the clock may reach other code another time.
    if use == "clock" or (suite not in reach.changeable and may_keep_state(module, suite[0])):
        for sharing in (reach.sharing, reach.widest_sharing):
            sharing.stateful.update(row.test for row in rows)
            sharing.bound.update(row.test for row in rows)
