"""What the operators of SMT-LIB compute on numbers, for folding constants and for trying guessed inputs.

Bit-vectors are held unsigned. Here a division by zero gives 0, and `div` and `mod` truncate. SMT-LIB differs in both,
but `arithmetic` builds no term whose value depends on either.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from profiles.moonbit.triage.solve.formulas import Sort
from profiles.moonbit.typed.machine import quotient

Meaning = Callable[..., Any]

_AT_ANY_WIDTH: dict[str, Meaning] = {
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "=": operator.eq,
    "ite": lambda condition, then, otherwise: then if condition else otherwise,
    "bvand": operator.and_,
    "bvor": operator.or_,
    "bvxor": operator.xor,
    "bvult": operator.lt,
    "bvlshr": operator.rshift,
    "bvudiv": lambda left, right: right and left // right,
    "bvurem": lambda left, right: right and left % right,
    "<": operator.lt,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "div": lambda left, right: right and quotient(left, right),
    "mod": lambda left, right: right and left - right * quotient(left, right),
}


@cache
def meaning_of(name: str, operand: Sort, result: Sort) -> Meaning:
    """The operator as a Python function, given the sorts of its first operand and of its result."""
    if name in _AT_ANY_WIDTH:
        return _AT_ANY_WIDTH[name]
    assert isinstance(operand, int)
    sign, mask = 1 << operand - 1, (1 << result) - 1 if isinstance(result, int) else 0

    def signed(bits: int) -> int:
        return (bits ^ sign) - sign

    def signed_quotient(left: int, right: int) -> int:
        return right and quotient(signed(left), signed(right))

    if "sign_extend" in name:
        return lambda value: signed(value) & mask
    if "zero_extend" in name or "extract" in name:  # only the low bits are ever extracted
        return lambda value: value & mask
    at_this_width: dict[str, Meaning] = {
        "bvadd": lambda left, right: (left + right) & mask,
        "bvsub": lambda left, right: (left - right) & mask,
        "bvmul": lambda left, right: left * right & mask,
        "bvsdiv": lambda left, right: signed_quotient(left, right) & mask,
        "bvsrem": lambda left, right: (left - right * signed_quotient(left, right)) & mask,
        "bvshl": lambda left, right: left << right & mask,
        "bvashr": lambda left, right: signed(left) >> right & mask,
        "bvslt": lambda left, right: left ^ sign < right ^ sign,
    }
    return at_this_width[name]
