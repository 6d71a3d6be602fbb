"""Varies an input towards known values: the edge of a comparison beside the mutant, or a private call's arguments."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, Literal

from collectors.moonbit.searcher.expressions import Expression, literal, replaced
from collectors.moonbit.searcher.generation import Generator
from collectors.moonbit.searcher.literals import LONGEST_TEXT, Dice

_NUMBER = re.compile(r"-?[0-9]{1,18}")
_LONGEST_LIST = 300
_MOST_PLACES = 200
_MOST_LIFTED = 12
_ORDERS: tuple[Literal["little", "big"], ...] = ("little", "big")


def steered(term: Expression, compared: tuple[float, float], dice: Dice) -> Expression:
    """Puts the one number where the input holds the other, or else moves some part of it by their difference."""
    have, want = compared if dice.one_in(2) else compared[::-1]
    want += dice.pick((0, 0, -1, 1))
    places = [part for part in term.parts() if part.type.is_written and part.type.name != "Bool"]
    holding = [(part, value) for part in places for value in _substituted(part, have, want)]
    if holding and not dice.one_in(3):
        part, value = dice.pick(holding)
        return replaced(term, {part: literal(part.type, value)})
    if not places:
        return term
    part = dice.pick(places)
    return replaced(term, {part: _moved(part, (want - have) * dice.pick((1, 1, 1, -1)), dice)})


def lifted(private: Expression, public: Sequence[Expression], generator: Generator) -> list[Expression]:
    """Public calls that reach the mutant, each with one argument of a private call in the place of one of its own."""

    def with_options(term: Expression) -> Expression:
        inner = term.with_items(list(map(with_options, term.items))) if term.items else term
        return generator.with_options(inner)

    values = [part for part in private.parts() if part.type.is_written]
    for value in values:
        generator.dice.nearby.learn(value)
    plainest = sorted(public, key=lambda term: len(term.wire))[:_MOST_LIFTED]
    found = (
        replaced(term, {part: value})
        for term in (*plainest, *map(with_options, plainest))
        for part in islice(term.parts(), _MOST_PLACES)
        for value in values
        if part.type is value.type
    )
    return list(islice(found, 2 * _MOST_PLACES))


def _substituted(part: Expression, have: float, want: float) -> list[Any]:
    value, old, new = part.value, int(have), int(want)
    if not isinstance(value, str):
        return [want if part.type.is_real else new] if value == have else []
    spellings = [(str(old), str(new))]
    if part.type.name == "Bytes":
        spellings += [(_bytes(old, size, order), _bytes(new, size, order)) for size in (1, 2, 4) for order in _ORDERS]
    elif 0 <= min(old, new) <= max(old, new) < 0xD800:
        spellings.append((chr(old), chr(new)))
    found = (
        (place.start(), one, other)
        for one, other in dict.fromkeys(spellings)
        if one in value
        for place in re.finditer(f"(?={re.escape(one)})", value)
    )
    return [value[:at] + other + value[at + len(one) :] for at, one, other in islice(found, _MOST_PLACES)]


def _bytes(number: int, size: int, order: Literal["little", "big"]) -> str:
    return (number % (1 << 8 * size)).to_bytes(size, order).decode("latin-1")


def _moved(part: Expression, by: float, dice: Dice) -> Expression:
    type, value, step = part.type, part.value, int(by)
    if value is None:
        return part.with_items(_resized(list(part.items), step, _LONGEST_LIST, dice))
    if not isinstance(value, str):
        return literal(type, value + (by if type.is_real else step))
    at = dice.below(len(value))
    if type.name == "Bytes" and value and not dice.one_in(3):
        return literal(type, value[:at] + chr((ord(value[at]) + step) % 256) + value[at + 1 :])
    if (number := _NUMBER.search(value, at) or _NUMBER.search(value)) and dice.one_in(2):
        return literal(type, f"{value[: number.start()]}{int(number[0]) + step}{value[number.end() :]}")
    return literal(type, "".join(_resized(list(value or "a"), step, LONGEST_TEXT, dice)))


def _resized(items: list[Any], by: int, longest: int, dice: Dice) -> list[Any]:
    if not items or len(items) + by > longest:
        return items
    at = dice.below(len(items))
    if by < 0:
        at = min(at, max(len(items) + by, 0))
        return items[:at] + items[at - by :]
    return items[:at] + [items[at]] * by + items[at:]
