"""A binary search whose every question is a plan."""

from collections.abc import Callable

from profiles.model.plan import Plan


def shortest(is_enough: Callable[[int], Plan[bool]], too_few: int, enough: int) -> Plan[int]:
    """The least count that is enough, between one that is known not to be and one that is."""
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if (yield from is_enough(middle)):
            enough = middle
        else:
            too_few = middle
    return enough
