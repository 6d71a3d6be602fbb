"""How `--shard` divides an inventory."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from profiles.model.facts.mutation import Mutant
from profiles.mutation.campaign import Campaign

C = TypeVar("C", bound=Campaign)


def shard_numbers(mutants: Sequence[Mutant], shards: int) -> dict[str, int]:
    """Each mutant's shard.

    The shares differ by one mutant at most, and each is of few packages, so that it builds little.
    """
    by_package = sorted(mutants, key=lambda mutant: posixpath.dirname(mutant.path))
    return {mutant.id: 1 + place * shards // len(mutants) for place, mutant in enumerate(by_package)}


def share_of(whole: C) -> C:
    """The part of a campaign that its shard runs.

    The first shard also has the packages without mutants, whose tests must pass and whose contracts are proved.
    """
    shard = whole.options.shard
    if shard is None:
        return whole
    numbers = shard_numbers(whole.mutants, shard.of)
    mutants = tuple(mutant for mutant in whole.mutants if numbers[mutant.id] == shard.number)
    chosen = set(map(whole.package_of, mutants))
    if shard.number == 1:
        chosen |= set(whole.packages).difference(map(whole.package_of, whole.mutants))
    tested = {name for name in whole.tested_packages if not chosen.isdisjoint(whole.linked[name])}
    return replace(
        whole,
        packages=tuple(name for name in whole.packages if name in chosen),
        mutants=mutants,
        tests=tuple(test for test in whole.tests if test.package in tested),
        passed_over=whole.passed_over if shard.number == 1 else (),
        other_tests=whole.other_tests if shard.number == 1 else (),
    )
