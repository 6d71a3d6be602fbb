"""From one recorded run with no mutant on: which tests each mutant needs, and how many steps each test may take."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from profiles.moonbit.embedded.testing import Coverage
from profiles.moonbit.suites import Test
from profiles.mutation.switched.instrument import STATE_PROBE

# A test may pass through this many loop iterations, and this many times those of its own unmutated run.
SPARE_STEPS = 2_000_000
STEP_FACTOR = 100


@dataclass(frozen=True)
class Reach:
    suites: Sequence[int]  # for each test, the position of its suite's first test
    reached_by: dict[int, set[int]]  # probe -> tests; what start-up reaches, every test of that suite does
    stateful: set[int]
    budgets: dict[int, tuple[int, int]]
    milliseconds: Sequence[float]

    def covering(self, probe: int, candidates: Sequence[int]) -> tuple[int, ...]:
        reaching = self.reached_by.get(probe, set())
        return tuple(test for test in candidates if test in reaching)

    def needed(self, covering: Sequence[int], candidates: Sequence[int], always: set[int]) -> tuple[int, ...]:
        """A test that neither reaches the mutant nor touches shared state runs as it did with no mutant."""
        if not (self.stateful or always):
            return tuple(covering)
        suites, chosen = {self.suites[test] for test in covering}, self.stateful.union(covering)
        return tuple(test for test in candidates if test in always or (test in chosen and self.suites[test] in suites))


def read_reach(tests: Sequence[Test], rows: Sequence[Coverage], stateful: set[int]) -> Reach | None:
    """None unless there is exactly one row for each test, and one for the start of each suite."""
    firsts: dict[tuple[str, str], int] = {}
    suites = [firsts.setdefault((test.package, test.suite), number) for number, test in enumerate(tests)]
    ran, starts = [row for row in rows if not row.starting], {row.test: row for row in rows if row.starting}
    if [row.test for row in ran] != list(range(len(tests))) or list(starts) != list(firsts.values()):
        return None
    reached_by: dict[int, set[int]] = defaultdict(set)
    for row in ran:
        for probe in row.probes:
            reached_by[probe].add(row.test)
    stateful = stateful | reached_by[STATE_PROBE]
    for first, row in starts.items():
        members = [number for number, suite in enumerate(suites) if suite == first]
        for probe in row.probes:
            reached_by[probe].update(members)
    budgets = {row.test: (_budget(row), _budget(starts[suites[row.test]])) for row in ran}
    start_share = {first: row.ms / suites.count(first) for first, row in starts.items()}
    return Reach(suites, reached_by, stateful, budgets, [row.ms + start_share[suites[row.test]] for row in ran])


def _budget(row: Coverage) -> int:
    return SPARE_STEPS + STEP_FACTOR * row.steps
