"""MoonBit's operators on numbers as terms, after `typed.machine`. Constants are folded."""

import struct

from profiles.moonbit.triage.solve.formulas import BOOLEAN, INTEGER, OBJECT, SmtBuilder, SmtTerm, Sort
from profiles.moonbit.triage.solve.operators import meaning_of
from profiles.moonbit.typed.machine import SCALARS, Integer
from profiles.moonbit.typed.operators import COMPARISONS
from profiles.moonbit.typed.types import Type

_INT = SCALARS["Int"]
_SORTS: dict[str, Sort] = {name: integer.bits for name, integer in SCALARS.items()}
_SORTS |= {"Bool": BOOLEAN, "BigInt": INTEGER, "Double": 64}  # a `Double` is its bits, so -0.0 and each NaN stay apart
_INFINITY = 0x7FF << 52
_SIGN = 1 << 63

# The operator of SMT-LIB for signed, unsigned and unbounded operands.
_OPERATORS: dict[str, tuple[str, str, str]] = {
    "+": ("bvadd", "bvadd", "+"),
    "-": ("bvsub", "bvsub", "-"),
    "*": ("bvmul", "bvmul", "*"),
    "/": ("bvsdiv", "bvudiv", "div"),
    "%": ("bvsrem", "bvurem", "mod"),
    "&": ("bvand", "bvand", ""),
    "|": ("bvor", "bvor", ""),
    "^": ("bvxor", "bvxor", ""),
    "<<": ("bvshl", "bvshl", ""),
    ">>": ("bvashr", "bvlshr", ""),
    "<": ("bvslt", "bvult", "<"),
}


def sort_of(type: Type) -> Sort:
    return _SORTS.get(type.name, OBJECT)


def to_bits(value: float) -> int:
    return int.from_bytes(struct.pack(">d", value))


def from_bits(bits: int) -> float:
    value: float = struct.unpack(">d", bits.to_bytes(8))[0]
    return value


def double(smt: SmtBuilder, value: float) -> SmtTerm:
    return smt.constant(to_bits(value), 64)


def panics(smt: SmtBuilder, target: str, operator: str, type: Type, operands: list[SmtTerm]) -> SmtTerm:
    integer = SCALARS.get(type.name)
    if operator not in ("/", "%") or not (
        integer.division_by_zero_panics(target) if integer else type.name == "BigInt"
    ):
        return smt.false
    dividend, divisor = operands
    if operator == "/" and integer and integer.overflowing_division_panics(target):
        is_lowest = smt.equal(dividend, smt.constant(integer.low, integer.bits))
        return smt.either(
            _is_zero(smt, divisor), smt.both(is_lowest, smt.equal(divisor, smt.constant(-1, integer.bits)))
        )
    return _is_zero(smt, divisor)


def compute(smt: SmtBuilder, operator: str, type: Type, operands: list[SmtTerm], result: Type) -> SmtTerm:
    """The value of a `form.Primitive` on numbers or truth values, where it does not panic."""
    if operator == "!":
        return smt.negated(operands[0])
    if type.name == "Double":
        return _on_doubles(smt, operator, operands)
    integer, left, right = SCALARS.get(type.name), operands[0], operands[-1]
    match operator:
        case "==":
            return smt.equal(left, right)
        case "!=":
            return smt.negated(smt.equal(left, right))
        case "<" | ">":
            return less(smt, integer, *((left, right) if operator == "<" else (right, left)))
        case "<=" | ">=":
            return smt.negated(less(smt, integer, *((right, left) if operator == "<=" else (left, right))))
        case "compare":
            above = smt.choice(less(smt, integer, right, left), smt.constant(1, 32), smt.constant(0, 32))
            return smt.choice(less(smt, integer, left, right), smt.constant(-1, 32), above)
        case "min" | "max":
            return smt.choice(less(smt, integer, left, right), *((left, right) if operator == "min" else (right, left)))
        case "neg":
            return _binary(smt, "-", integer, smt.constant(0, left.sort), left)
        case "abs":
            is_negative = less(smt, integer, left, smt.constant(0, left.sort))
            return smt.choice(is_negative, compute(smt, "neg", type, operands, result), left)
        case "lnot":
            return _binary(smt, "^", integer, left, smt.constant(-1, left.sort))
        case "convert":
            return resized(smt, left, SCALARS[type.name], SCALARS[result.name].bits)
        case "<<" | ">>":
            return _shifted(smt, operator, SCALARS[type.name], left, right)
        case "/" | "%":
            return _divided(smt, operator, integer, left, right)
    return _binary(smt, operator, integer, left, right)


def less(smt: SmtBuilder, integer: Integer | None, left: SmtTerm, right: SmtTerm) -> SmtTerm:
    if left.sort == BOOLEAN:
        return smt.both(smt.negated(left), right)
    return smt.false if left is right else _binary(smt, "<", integer, left, right)


def resized(smt: SmtBuilder, value: SmtTerm, source: Integer, bits: int) -> SmtTerm:
    if value.is_constant:
        return smt.constant(source.wrap(value.value), bits)
    if bits <= source.bits:
        return value if bits == source.bits else smt.operation(f"(_ extract {bits - 1} 0)", bits, value)
    return smt.operation(f"(_ {'sign' if source.signed else 'zero'}_extend {bits - source.bits})", bits, value)


def overflows(smt: SmtBuilder, operator: str, integer: Integer, operands: list[SmtTerm]) -> SmtTerm:
    """Whether `+`, `-` or `*` gives another result than on unbounded integers."""
    wide = Integer(2 * integer.bits, integer.signed)
    exact = _binary(smt, operator, wide, *(resized(smt, operand, integer, wide.bits) for operand in operands))
    return smt.negated(smt.equal(exact, resized(smt, resized(smt, exact, wide, integer.bits), integer, wide.bits)))


def _is_zero(smt: SmtBuilder, value: SmtTerm) -> SmtTerm:
    return smt.equal(value, smt.constant(0, value.sort))


def _binary(smt: SmtBuilder, operator: str, integer: Integer | None, left: SmtTerm, right: SmtTerm) -> SmtTerm:
    signed, unsigned, unbounded = _OPERATORS[operator]
    name = unbounded if integer is None else signed if integer.signed else unsigned
    sort = BOOLEAN if operator == "<" else left.sort
    if left.is_constant and right.is_constant:
        return smt.constant(meaning_of(name, left.sort, sort)(left.value, right.value), sort)
    if operator in ("+", "*", "&", "|", "^") and left.number > right.number:
        left, right = right, left
    return smt.operation(name, sort, left, right)


def _shifted(smt: SmtBuilder, operator: str, integer: Integer, value: SmtTerm, count: SmtTerm) -> SmtTerm:
    wide = Integer(integer.shift_mask + 1, integer.signed)
    count = resized(smt, _binary(smt, "&", _INT, count, smt.constant(integer.shift_mask, 32)), _INT, wide.bits)
    shifted = _binary(smt, operator, wide, resized(smt, value, integer, wide.bits), count)
    return resized(smt, shifted, wide, integer.bits)


def _divided(smt: SmtBuilder, operator: str, integer: Integer | None, left: SmtTerm, right: SmtTerm) -> SmtTerm:
    zero = smt.constant(0, left.sort)
    if right is zero:
        return zero
    result = _binary(smt, operator, integer, left, right)
    if integer is None and not result.is_constant:  # SMT-LIB's own division truncates only a dividend that is positive
        mirrored = _binary(smt, operator, None, _binary(smt, "-", None, zero, left), right)
        result = smt.choice(less(smt, None, left, zero), _binary(smt, "-", None, zero, mirrored), result)
    return smt.choice(_is_zero(smt, right), zero, result)


def magnitude(smt: SmtBuilder, bits: SmtTerm) -> SmtTerm:
    return _binary(smt, "&", SCALARS["UInt64"], bits, smt.constant(_SIGN - 1, 64))


def is_nan(smt: SmtBuilder, bits: SmtTerm) -> SmtTerm:
    return less(smt, SCALARS["UInt64"], smt.constant(_INFINITY, 64), magnitude(smt, bits))


def _on_doubles(smt: SmtBuilder, operator: str, operands: list[SmtTerm]) -> SmtTerm:
    """An operation on doubles. Comparisons are exact; arithmetic is too costly, and stays uninterpreted."""
    if operator not in COMPARISONS:
        return smt.symbol(("call", f"Double::{operator}"), 64, *operands)
    if operator == "!=":
        return smt.negated(_on_doubles(smt, "==", operands))
    whole = Type("Int64")
    zero = smt.constant(0, 64)
    ranks = [
        smt.choice(
            less(smt, SCALARS["Int64"], bits, zero),
            compute(smt, "neg", whole, [magnitude(smt, bits)], whole),
            bits,
        )
        for bits in operands
    ]
    ordered = smt.negated(smt.any([is_nan(smt, bits) for bits in operands]))
    return smt.both(ordered, compute(smt, operator, whole, ranks, whole))
