"""From one test run with no mutant on: which tests each mutant needs, and what each of them costs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from profiles.model.citations import Citation
from profiles.model.plan import Plan
from profiles.moonbit.effects.linked import read_program
from profiles.moonbit.effects.other_targets import may_keep_state
from profiles.moonbit.effects.state import changeable_values, watched_functions
from profiles.moonbit.switched.comparisons import comparisons_in
from profiles.moonbit.toolchains.halts import steps_of
from profiles.moonbit.toolchains.trials import NO_MUTANT, CoverageRow, Session, Steps, Trial, run_trials


@dataclass(frozen=True)
class Reach:
    """Which tests pass through which switches, and what each test costs."""

    step: str
    suites: dict[int, int]  # for each test, the position of its suite's first test
    reached_by: dict[int, set[int]]  # probe -> tests; what start-up reaches, every test of that suite does
    differs_in: dict[int, set[int]]  # those of them in which the mutant may give another value than the original
    differs_at_start: set[int]  # probes
    stateful: set[int]  # the tests that touched a changeable top-level value, or may have
    bound: set[int]  # those, and the tests that some mutant could lead to one
    changeable: Mapping[tuple[str, str], set[str]]  # those values, by package and suite; only on js
    steps: dict[int, Steps]
    milliseconds: dict[int, float]

    @property
    def cites(self) -> tuple[Citation, ...]:
        return (Citation("coverage", self.step, 0),)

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
        suites = {self.suites[test] for test in self.bound.intersection(affected)}
        chosen = always.union(affected, (test for test in self.stateful if self.suites[test] in suites))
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
    tests, module = session.tests, session.bench.module
    firsts: dict[tuple[str, str], int] = {}
    suites = {number: firsts.setdefault((tests[number].package, tests[number].suite), number) for number in order}
    ran, starts = [row for row in rows if not row.starting], {row.test: row for row in rows if row.starting}
    if [row.test for row in ran] != list(order) or list(starts) != list(firsts.values()):
        return None
    members: dict[int, list[CoverageRow]] = defaultdict(list)
    for row in ran:
        members[suites[row.test]].append(row)
    reach = Reach(step, suites, defaultdict(set), defaultdict(set), set(), set(), set(), {}, steps_of(rows), {})
    for row in rows:
        concerned = [each.test for each in members[row.test]] if row.starting else [row.test]
        differing = set(row.probes).difference(row.alike)
        for probe in row.probes:
            reach.reached_by[probe].update(concerned)
        for probe in differing:
            reach.differs_in[probe].update(concerned)
        reach.differs_at_start.update(differing if row.starting else ())
    changeable = {}
    for suite, first in firsts.items():
        is_read = module.target == "js" and read_program(session.built.programs[suite]).is_understood
        if is_read:
            program = read_program(session.built.programs[suite])
            changeable[suite] = values = changeable_values(program, starts[first].parts)
            touching = {n for n, function in enumerate(watched_functions(program)) if function.names & values}
            reach.stateful.update(row.test for row in members[first] if touching.intersection(row.entered))
            leading = program.leading_to(program.declared[name] for name in values) if values else set()
            for row in members[first] if values else ():
                functions = program.functions_of(tests[row.test])
                reach.bound.update([row.test] if not functions or leading.intersection(functions) else [])
        # A test that reads the clock may reach other code another time.
        if session.host_use(suite) == "clock" or (not is_read and may_keep_state(module, suite[0])):
            reach.stateful.update(row.test for row in members[first])
        share = starts[first].ms / len(members[first])
        reach.milliseconds.update((row.test, row.ms + share) for row in members[first])
    return replace(reach, bound=reach.bound | reach.stateful, changeable=changeable)
