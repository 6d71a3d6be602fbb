"""The operators of the typed form on plain values, before any wrapping or overflow."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from collectors.moonbit.searcher.contracts.spans import Span, Undecided

_LONGEST_ARRAY = 10_000
_MOST_BITS = 4096
_SOME, _OK = 1, 0  # the numbers of these variants


class Panicked(Undecided):
    """The code panics here. In a contract, the value is undefined."""


def _product(left: Any, right: Any) -> Any:
    """A product of bounded size: repeated squaring would fill the memory long before the fuel ran out."""
    _at_most(sum(each.bit_length() for each in (left, right) if isinstance(each, int)), _MOST_BITS)
    return left * right


def _quotient(dividend: int, divisor: int) -> int:
    if divisor == 0:
        raise Panicked
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


def _checked(items: list[Any], index: int) -> int:
    if not 0 <= index < len(items):
        raise Panicked
    return index


def _set(items: list[Any], index: int, value: Any) -> int:
    items[_checked(items, index)] = value
    return 0


def _push(items: list[Any], value: Any) -> int:
    items.append(value)
    return 0


def _clamped(value: int, low: int, high: int) -> int:
    if low > high:
        raise Panicked
    return min(max(value, low), high)


def _unwrapped(variant: int, value: list[Any], *otherwise: Any) -> Any:
    if value[0] != variant and not otherwise:
        raise Panicked
    return value[1] if value[0] == variant else otherwise[0]


def _at_most(count: int, most: int) -> int:
    if not 0 <= count <= most:
        raise Undecided
    return count


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """The comparison on numbers only, since a type parameter may stand for a type with an order of its own."""

    def on_numbers(left: Any, right: Any) -> bool:
        if not isinstance(left, int | Span):
            raise Undecided
        return compare(left, right)

    return on_numbers


OPERATORS: dict[str, Callable[..., Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": _ordered(operator.lt),
    "<=": _ordered(operator.le),
    ">": _ordered(operator.gt),
    ">=": _ordered(operator.ge),
    "!": operator.not_,
    "+": operator.add,
    "-": operator.sub,
    "*": _product,
    "/": _quotient,
    "%": lambda dividend, divisor: dividend - _quotient(dividend, divisor) * divisor,
    "neg": operator.neg,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda value, count: value << _at_most(count, _MOST_BITS),
    ">>": lambda value, count: value >> _at_most(count, _MOST_BITS),
    "lnot": operator.invert,
    "abs": lambda value: -value if value < 0 else value,
    "min": min,
    "max": max,
    "compare": lambda left, right: (left > right) - (left < right),
    "convert": lambda value: value,
    "length": len,
    "get": lambda items, index: items[_checked(items, index)],
    "set": _set,
    "push": _push,
    "make": lambda length, value: [value for _ in range(_at_most(length, _LONGEST_ARRAY))],
    "clamp": _clamped,
    "is_empty": lambda items: len(items) == 0,
    "unwrap_option": partial(_unwrapped, _SOME),
    "unwrap_result": partial(_unwrapped, _OK),
    "count": lambda test, low, high: sum(bool(test(number)) for number in range(low, high)),
}
