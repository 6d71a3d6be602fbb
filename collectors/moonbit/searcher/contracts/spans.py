"""Decides quantifiers over the integers, by evaluating their bodies on whole ranges at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import NoReturn

_MOST_PIECES = 1200  # enough to try each of the 256 bytes

End = int | float  # infinite where a range is open


class Undecided(Exception):
    """The value is not known: it depends on a span, on what a contract leaves undefined, or on unknown code."""


class Span:
    """Some integer between two ends. A comparison holds for all of them, for none, or raises `Undecided`.

    `cuts` gathers the numbers that left a comparison undecided, which are the places at which to split the span.
    """

    def __init__(self, low: End = -math.inf, high: End = math.inf, cuts: list[End] | None = None) -> None:
        self.low, self.high, self.cuts = low, high, [] if cuts is None else cuts

    def __lt__(self, other: object) -> bool:
        return _is_less(self, _as_span(other))

    def __gt__(self, other: object) -> bool:
        return _is_less(_as_span(other), self)

    def __le__(self, other: object) -> bool:
        return not self > other

    def __ge__(self, other: object) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        return not (self < other or self > other)

    def __add__(self, other: object) -> Span:
        added = _as_span(other)
        return Span(self.low + added.low, self.high + added.high, self.cuts)

    def __neg__(self) -> Span:
        return Span(-self.high, -self.low, self.cuts)

    def __sub__(self, other: object) -> Span:
        return self + -_as_span(other)

    def __rsub__(self, other: object) -> Span:
        return -self + other

    def __mul__(self, other: object) -> Span | int:
        if not isinstance(other, int):
            raise Undecided
        low, high = sorted((self.low * other, self.high * other))
        return Span(low, high, self.cuts) if other else 0

    def __bool__(self) -> NoReturn:
        raise Undecided

    __radd__, __rmul__ = __add__, __mul__
    __hash__ = None  # type: ignore[assignment]


def _as_span(value: object) -> Span:
    if isinstance(value, int):
        return Span(value, value)
    if isinstance(value, Span):
        return value
    raise Undecided


def _is_less(left: Span, right: Span) -> bool:
    if left.high < right.low or left.low >= right.high:
        return left.high < right.low
    left.cuts += (right.low, right.high)
    right.cuts += (left.low, left.high)
    raise Undecided


def holds_for_some(test: Callable[[int | Span], bool], low: End, high: End, *, is_thorough: bool) -> bool:
    """Whether some integer between the ends passes the test. A range on which it is undecided is split.

    Unless `is_thorough`, one integer on which the test is undecided ends the search.
    """
    pending, is_open = deque([(low, high)]), False
    for _ in range(_MOST_PIECES):
        low, high = pending.popleft()
        span = Span(low, high)
        try:
            if test(int(low) if low == high else span):
                return True
        except Undecided:
            if low < high:
                cut = _cut(span)
                pending += (piece for piece in ((cut, cut), (low, cut - 1), (cut + 1, high)) if piece[0] <= piece[1])
            elif is_thorough:
                is_open = True
            else:
                raise
        if not pending:
            break
    if pending or is_open:
        raise Undecided
    return False


def _cut(span: Span) -> End:
    """A number that the span was compared with, or else the one in it that is nearest to zero."""
    inside = (cut for cut in span.cuts if isinstance(cut, int) and span.low <= cut <= span.high)
    return next(inside, min(max(0, span.low), span.high))
