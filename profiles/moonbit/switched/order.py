"""The order in which a mutant's tests run. A failure of any of them is a kill, so the cheap ones go first.

It follows loop steps and not time, so every run has the same order.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from profiles.moonbit.switched.selection import Reach

_FEW_STEPS = 1 << 15  # tests with fewer are all alike
_BITS_IN_A_TIER = 2  # within a tier the declared order stands, since each change of suite starts a program


def cheapest_first(reach: Reach, tests: Sequence[int]) -> tuple[int, ...]:
    """The tests of a suite that may share state stay together and in order, and go by their mean cost."""
    bound: dict[int, list[int]] = defaultdict(list)
    for test in reach.sharing.bound.intersection(tests):
        bound[reach.suites[test]].append(reach.steps[test].own)
    mean = {suite: sum(steps) // len(steps) for suite, steps in bound.items()}

    def tier(test: int) -> int:
        steps = mean[reach.suites[test]] if test in reach.sharing.bound else reach.steps[test].own
        return -(-(steps // _FEW_STEPS).bit_length() // _BITS_IN_A_TIER)

    return tuple(sorted(tests, key=tier))


def halted_first(reach: Reach, tests: Sequence[int], halted: Collection[int]) -> tuple[int, ...]:
    """The declared order, but for the tests that are known to end and share no state with these: they go last."""
    suites = {reach.suites[test] for test in reach.sharing.bound.intersection(halted)}
    early = {*halted, *(test for test in reach.sharing.bound if reach.suites[test] in suites)}
    return tuple(sorted(tests, key=lambda test: test not in early))
