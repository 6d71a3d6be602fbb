"""Which mutants could change what a program does as it starts, as the linked JavaScript tells.

The linker drops a top-level value that a program does not use, and with it all that computing the value does. The
compiler folds constants within a function and inlines nothing. So a value stays linked, whatever happens to one
function, if the entry point reaches it without that function.
"""

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from profiles.moonbit.effects.linked import LinkedProgram, Statement, is_local
from profiles.moonbit.effects.state import acting_at_start

_COMPUTED = re.compile(r"(?<!new )\b_M0\w+\(")


class StartDoubts(NamedTuple):
    switches: set[int]  # whose mutants could change the state that the program starts with
    has_changed: bool  # merely because they are there, so that it must be built without them


def doubts_about_the_start(
    pristine: LinkedProgram, switched: LinkedProgram, changeable: Collection[str] | None, numbers: Collection[int]
) -> StartDoubts:
    """Sorts out the switches `numbers`, whose mutants may leave code unused."""
    acting_with_switches = acting_at_start(switched, changeable)
    if not acting_with_switches:
        return StartDoubts(set(), has_changed=False)
    acting = acting_at_start(pristine, changeable)
    has_changed = list(map(_lasting_name, acting)) != list(map(_lasting_name, acting_with_switches))
    at_start = pristine.reached(acting)  # an edit there may change the order of the values
    is_explained = switched.reached(switched.roots).issuperset(acting_with_switches)
    holders = switched.holders

    @cache
    def is_harmless(holding: tuple[Statement, ...]) -> bool:
        functions = [pristine.declared[name] for name in map(_lasting_name, holding) if name in pristine.declared]
        if not is_explained or len(functions) < len(holding) or at_start.intersection(functions):
            return False
        if has_changed:
            return switched.reached(holding).isdisjoint(acting_with_switches)
        return pristine.reached(pristine.roots, without=functions).issuperset(acting)

    return StartDoubts({n for n in numbers if n in holders and not is_harmless(tuple(holders[n]))}, has_changed)


def computes_more(pristine: LinkedProgram, switched: LinkedProgram) -> bool:
    """Whether code that is dead without the switches has brought a computed value into the program."""
    before, after = (sum(not each.kind for each in program.statements) for program in (pristine, switched))
    added = (each for each in switched.statements if each.is_value and each.name not in pristine.declared)
    return after > before or any(_COMPUTED.search(each.code) for each in added if "proofmark__" not in each.name)


def _lasting_name(statement: Statement) -> str:
    """The name that a statement has in every build, if it has one."""
    return "" if is_local(statement.name) else statement.name
