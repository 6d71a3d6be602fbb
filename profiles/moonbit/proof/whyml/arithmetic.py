"""Operations on integers, spelled the same in WhyML's code and in its logic."""

from profiles.moonbit.proof.whyml.shapes import UNBOUNDED, Refusal, is_integer
from profiles.moonbit.proof.whyml.sorts import number
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import BIGINT, Type

COMPARISONS = {
    "==": "({0} = {1})",
    "!=": "({0} <> {1})",
    "<": "({0} < {1})",
    "<=": "({0} <= {1})",
    ">": "({0} > {1})",
    ">=": "({0} >= {1})",
}
MAY_OVERFLOW = ("+", "-", "*", "/", "neg", "abs", "<<")
_OPERATIONS = COMPARISONS | {
    "+": "({0} + {1})",
    "-": "({0} - {1})",
    "*": "({0} * {1})",
    "/": "(P.quotient {0} {1})",
    "%": "(P.remainder {0} {1})",
    "neg": "(- {0})",
    "lnot": "(- {0} - 1)",
    "abs": "(if {0} < 0 then - {0} else {0})",
    "min": "(if {0} < {1} then {0} else {1})",
    "max": "(if {0} < {1} then {1} else {0})",
    "compare": "(if {0} < {1} then -1 else if {0} = {1} then 0 else 1)",
}


def calculate(operator: str, operands: list[str], given: Type, result: Type) -> str:
    """An operation on integers as WhyML. `given` is the first operand's type."""
    if not is_integer(given):
        raise Refusal(f"`{operator}` on {given}")
    if operator == "convert":
        return _converted(operands[0], given, result)
    exact = _OPERATIONS[operator].format(*operands) if operator in _OPERATIONS else _bitwise(operator, operands, given)
    wraps = operator in (*MAY_OVERFLOW, "lnot") and result.name in SCALARS and result.name not in UNBOUNDED
    return _wrapped(exact, result) if wraps else exact


def _bitwise(operator: str, operands: list[str], type: Type) -> str:
    """A shift by a constant, or a mask of the low bits, as arithmetic. Other bit operations are refused."""
    if operator in ("<<", ">>") and operands[1].isdigit() and type != BIGINT:
        value, factor = operands[0], 1 << (int(operands[1]) & SCALARS[type.name].shift_mask)
        if operator == "<<":
            return f"({value} * {factor})"
        return f"(P.quotient ({value} - P.modulo {value} {factor}) {factor})"
    if operator == "&":
        for value, mask in (operands, operands[::-1]):
            if mask.isdigit() and (int(mask) + 1).bit_count() == 1:
                return f"(P.modulo {value} {int(mask) + 1})"
    raise Refusal(f"the operation `{operator}`")


def _converted(value: str, given: Type, result: Type) -> str:
    if not is_integer(result) or (given == BIGINT and result != BIGINT):
        raise Refusal(f"a conversion from {given} to {result}")
    if result == BIGINT:
        return value
    source, target = SCALARS[given.name], SCALARS[result.name]
    return value if target.low <= source.low and source.high <= target.high else _wrapped(value, result)


def _wrapped(value: str, type: Type) -> str:
    low, size = SCALARS[type.name].low, 1 << SCALARS[type.name].bits
    return f"(P.modulo ({value} - {number(low)}) {size} + {number(low)})" if low else f"(P.modulo {value} {size})"
