"""The values at the edges of each type, among them those that a program can hold and no literal can write."""

from collections.abc import Iterator

from collectors.moonbit.searcher.expressions import Expression, ValueType, character, listed, literal, replaced
from collectors.moonbit.searcher.literals import REALS, Dice

_CHARACTERS = (0, 1, -1, 0x7F, 0x80, 0xFF, 0xD7FF, 0xD800, 0xDFFF, 0xFFFF, 0x10000, 0x10FFFF, 0x110000, -(1 << 31))
_TEXTS = ("", "\0", "a", "\xff", "\uffff", "\U0010ffff", "\ud800", "a\udc00")
_MOST_PLACES = 8
_COMBINATIONS = 40


def at_the_edges(term: Expression, dice: Dice) -> Iterator[Expression]:
    """The call with each edge in each place, and then with edges in all places at once."""
    places = [part for part in term.parts() if part.type.is_written][-_MOST_PLACES:]
    edges = {place: _edges(place.type) for place in places}
    yield from (replaced(term, {place: edge}) for place in places for edge in edges[place])
    literals = [place for place in places if place.value is not None]
    for _ in range(_COMBINATIONS if len(literals) > 1 else 0):
        yield replaced(term, {place: dice.pick(edges[place]) for place in literals})


def _edges(type: ValueType) -> list[Expression]:
    if type.item:
        items = _edges(type.item) if type.item.is_written else []
        return [listed(type, []), *(listed(type, [item]) for item in items)]
    if type.name == "Char":
        return [character(type, code) for code in _CHARACTERS]
    half = 1 << (type.bits or 65) - 1
    values = _TEXTS if type.is_text else REALS if type.is_real else (0, 1, -1, 2, half - 1, half - 2, -half, 1 - half)
    return [literal(type, value) for value in values]
