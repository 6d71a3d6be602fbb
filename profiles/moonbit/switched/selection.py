"""From one test run with no mutant on: which tests each mutant needs, and how many loop iterations each may take."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from profiles.model.citations import Citation
from profiles.model.plan import Plan
from profiles.moonbit.effects.linked import read_program
from profiles.moonbit.effects.other_targets import may_keep_state
from profiles.moonbit.effects.state import changeable_values, watched_functions
from profiles.moonbit.toolchains.trials import NO_MUTANT, CoverageRow, Session, Trial, run_trials

# A test may pass through this many loop iterations, and this many times those of its own unmutated run.
SPARE_STEPS = 2_000_000
STEP_FACTOR = 100


@dataclass(frozen=True)
class Reach:
    """Which tests pass through which switches, and what each test costs."""

    step: str
    suites: dict[int, int]  # for each test, the position of its suite's first test
    reached_by: dict[int, set[int]]  # probe -> tests; what start-up reaches, every test of that suite does
    stateful: set[int]  # the tests that may touch a changeable top-level value
    changeable: Mapping[tuple[str, str], set[str]]  # those values, by package and suite; only on js
    budgets: dict[int, tuple[int, int]]
    milliseconds: dict[int, float]

    @property
    def cites(self) -> tuple[Citation, ...]:
        return (Citation("coverage", self.step, 0),)

    def covering(self, probe: int, candidates: Sequence[int]) -> tuple[int, ...]:
        """The candidates that reach a probe."""
        reaching = self.reached_by.get(probe, set())
        return tuple(test for test in candidates if test in reaching)

    def needed(self, covering: Sequence[int], candidates: Sequence[int], always: set[int]) -> tuple[int, ...]:
        """The tests to run for a mutant: those that cover it, and those that may share state with them.

        Any other test runs as it did with no mutant.
        """
        if not (self.stateful or always):
            return tuple(covering)
        suites, chosen = {self.suites[test] for test in covering}, self.stateful.union(covering)
        return tuple(test for test in candidates if test in always or (test in chosen and self.suites[test] in suites))


def record_reach(session: Session, step: str, order: Sequence[int]) -> Plan[Reach | None]:
    """Runs the tests with every switch off, and records what each reaches. None if they do not pass."""
    recorded = yield from run_trials(session, step, [Trial(NO_MUTANT, tuple(order))], coverage=True)
    return read_reach(step, session, order, recorded.coverage) if recorded.runs[0].passed else None


def read_reach(step: str, session: Session, order: Sequence[int], rows: Sequence[CoverageRow]) -> Reach | None:
    """The reach that coverage rows show. None unless there is one row for each test and for each suite's start."""
    tests, module = session.tests, session.bench.module
    firsts: dict[tuple[str, str], int] = {}
    suites = {number: firsts.setdefault((tests[number].package, tests[number].suite), number) for number in order}
    ran, starts = [row for row in rows if not row.starting], {row.test: row for row in rows if row.starting}
    if [row.test for row in ran] != list(order) or list(starts) != list(firsts.values()):
        return None
    members: dict[int, list[int]] = defaultdict(list)
    reached_by: dict[int, set[int]] = defaultdict(set)
    for row in ran:
        members[suites[row.test]].append(row.test)
        for probe in row.probes:
            reached_by[probe].add(row.test)
    stateful: set[int] = set()
    changeable = {}
    for suite, first in firsts.items():
        is_read = module.target == "js" and read_program(session.built.programs[suite]).is_understood
        if is_read:
            program = read_program(session.built.programs[suite])
            changeable[suite] = values = changeable_values(program, starts[first].parts)
            touching = {n for n, function in enumerate(watched_functions(program)) if function.names & values}
            stateful.update(row.test for row in ran if suites[row.test] == first and touching.intersection(row.entered))
        # A test that reads the clock may reach other code another time.
        if session.host_use(suite) == "clock" or (not is_read and may_keep_state(module, suite[0])):
            stateful.update(members[first])
    for first, row in starts.items():
        for probe in row.probes:
            reached_by[probe].update(members[first])
    budgets = {row.test: (_budget(row), _budget(starts[suites[row.test]])) for row in ran}
    start_share = {first: row.ms / len(members[first]) for first, row in starts.items()}
    milliseconds = {row.test: row.ms + start_share[suites[row.test]] for row in ran}
    return Reach(step, suites, reached_by, stateful, changeable, budgets, milliseconds)


def _budget(row: CoverageRow) -> int:
    return SPARE_STEPS + STEP_FACTOR * row.steps
