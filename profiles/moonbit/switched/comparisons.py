"""The switches of a linked program at which the coverage run can work out the mutant's value beside the original's.

A test in which the two never differ runs under the mutant as it does without it. That holds only if neither has an
effect, so the two expressions are read as the compiler wrote them: `on(N) ? MUTATED : ORIGINAL`. Any other switch
counts as differing whenever it is reached.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from profiles.model.blob import Blob
from profiles.moonbit.effects.host import host_use
from profiles.moonbit.effects.linked import SWITCH, read_program
from profiles.moonbit.effects.purity import computing_functions, needs_of
from profiles.moonbit.toolchains.trials import Comparison

# Only where the call is the whole condition, and not the last operand of one.
_CHOICE = re.compile(rf"(?:[(\[]|[,?:] | = |return )(?=(_M0\w+{SWITCH}\((\d+)\) \? ))")
_PUNCTUATION = re.compile(r"[(\[{}\])?:,;]")


class _Choice(NamedTuple):
    place: Comparison  # within its statement
    mutated_needs: frozenset[str]
    original_needs: frozenset[str]


@lru_cache(maxsize=128)
def comparisons_in(blob: Blob) -> tuple[Comparison, ...]:
    program = read_program(blob)
    if not program.is_understood or host_use(blob) != "none":  # through the host, values differ from run to run
        return ()
    effectless, quiet = computing_functions(program)
    return tuple(
        Comparison(place.switch, each.start + place.mutated, each.start + place.original, each.start + place.end)
        for each in program.statements
        if SWITCH in each.code
        for place, mutated_needs, original_needs in _choices(each.code)
        if mutated_needs <= quiet and original_needs <= effectless
    )


@lru_cache(maxsize=1 << 14)  # a module's programs have most of their statements in common
def _choices(code: str) -> tuple[_Choice, ...]:
    return tuple(
        _Choice(place, needs_of(code[place.mutated : place.original - 1]), needs_of(code[place.original : place.end]))
        for _, place in choices_in(code)
    )


def choices_in(code: str) -> Iterator[tuple[int, Comparison]]:
    """Each switch of this form in code without literals, with the place at which it starts."""
    for head in _CHOICE.finditer(code):
        colon = _end_of_expression(code, head.end(1))
        end = _end_of_expression(code, colon + 1)
        if code[colon : colon + 1] == ":" and end < len(code) and SWITCH not in code[head.end(1) : colon]:
            yield head.start(1), Comparison(int(head[2]), head.end(1), colon + 1, end)


def _end_of_expression(code: str, start: int) -> int:
    depth = open_choices = 0
    for found in _PUNCTUATION.finditer(code, start):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth == 0:
            open_choices += (found[0] == "?") - (found[0] == ":")
        if depth < 0 or open_choices < 0 or (depth == 0 and found[0] in ",;"):
            return found.start()
    return len(code)
