"""Chooses few tests that kill all of some mutants."""

from collections import Counter
from collections.abc import Hashable, Mapping, Set
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def fewest(kills: Mapping[T, Set[str]]) -> list[T]:
    """Of two tests that kill as many, the earlier is taken. None of those chosen can be left out."""
    killers = Counter(mutant for mutants in kills.values() for mutant in mutants)
    chosen = [test for test, mutants in kills.items() if any(killers[mutant] == 1 for mutant in mutants)]
    left = set(killers).difference(*(kills[test] for test in chosen))
    while left:
        chosen.append(max(kills, key=lambda test: len(kills[test] & left)))
        left -= kills[chosen[-1]]
    killers = Counter(mutant for test in chosen for mutant in kills[test])
    for test in chosen[::-1]:
        if all(killers[mutant] > 1 for mutant in kills[test]):
            killers.subtract(kills[test])
            chosen.remove(test)
    return chosen
