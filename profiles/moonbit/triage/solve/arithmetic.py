"""MoonBit's operators on numbers as terms, after `typed.machine`. Constants are folded."""

import struct

from profiles.moonbit.triage.solve.operators import meaning_of
from profiles.moonbit.triage.solve.terms import BOOLEAN, INTEGER, OBJECT, Sort, Term, Terms
from profiles.moonbit.typed.machine import SCALARS, Integer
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


def double(terms: Terms, value: float) -> Term:
    return terms.constant(to_bits(value), 64)


def panics(terms: Terms, operator: str, type: Type, operands: list[Term]) -> Term:
    integer = SCALARS.get(type.name)
    if operator in ("/", "%") and (integer.division_by_zero_panics if integer else type.name == "BigInt"):
        return _is_zero(terms, operands[1])
    return terms.false


def compute(terms: Terms, operator: str, type: Type, operands: list[Term], result: Type) -> Term:
    """The value of a `form.Primitive` on numbers or truth values, where it does not panic."""
    if operator == "!":
        return terms.negated(operands[0])
    if type.name == "Double":
        return _on_doubles(terms, operator, operands)
    integer, left, right = SCALARS.get(type.name), operands[0], operands[-1]
    match operator:
        case "==":
            return terms.equal(left, right)
        case "!=":
            return terms.negated(terms.equal(left, right))
        case "<" | ">":
            return less(terms, integer, *((left, right) if operator == "<" else (right, left)))
        case "<=" | ">=":
            return terms.negated(less(terms, integer, *((right, left) if operator == "<=" else (left, right))))
        case "compare":
            above = terms.choice(less(terms, integer, right, left), terms.constant(1, 32), terms.constant(0, 32))
            return terms.choice(less(terms, integer, left, right), terms.constant(-1, 32), above)
        case "min" | "max":
            return terms.choice(
                less(terms, integer, left, right), *((left, right) if operator == "min" else (right, left))
            )
        case "neg":
            return _binary(terms, "-", integer, terms.constant(0, left.sort), left)
        case "abs":
            is_negative = less(terms, integer, left, terms.constant(0, left.sort))
            return terms.choice(is_negative, compute(terms, "neg", type, operands, result), left)
        case "lnot":
            return _binary(terms, "^", integer, left, terms.constant(-1, left.sort))
        case "convert":
            return resized(terms, left, SCALARS[type.name], SCALARS[result.name].bits)
        case "<<" | ">>":
            return _shifted(terms, operator, SCALARS[type.name], left, right)
        case "/" | "%":
            return _divided(terms, operator, integer, left, right)
    return _binary(terms, operator, integer, left, right)


def less(terms: Terms, integer: Integer | None, left: Term, right: Term) -> Term:
    if left.sort == BOOLEAN:
        return terms.both(terms.negated(left), right)
    return terms.false if left is right else _binary(terms, "<", integer, left, right)


def resized(terms: Terms, value: Term, source: Integer, bits: int) -> Term:
    if value.is_constant:
        return terms.constant(source.wrap(value.value), bits)
    if bits <= source.bits:
        return value if bits == source.bits else terms.operation(f"(_ extract {bits - 1} 0)", bits, value)
    return terms.operation(f"(_ {'sign' if source.signed else 'zero'}_extend {bits - source.bits})", bits, value)


def overflows(terms: Terms, operator: str, integer: Integer, operands: list[Term]) -> Term:
    """Whether `+`, `-` or `*` gives another result than on unbounded integers."""
    wide = Integer(2 * integer.bits, integer.signed)
    exact = _binary(terms, operator, wide, *(resized(terms, operand, integer, wide.bits) for operand in operands))
    return terms.negated(
        terms.equal(exact, resized(terms, resized(terms, exact, wide, integer.bits), integer, wide.bits))
    )


def _is_zero(terms: Terms, value: Term) -> Term:
    return terms.equal(value, terms.constant(0, value.sort))


def _binary(terms: Terms, operator: str, integer: Integer | None, left: Term, right: Term) -> Term:
    signed, unsigned, unbounded = _OPERATORS[operator]
    name = unbounded if integer is None else signed if integer.signed else unsigned
    sort = BOOLEAN if operator == "<" else left.sort
    if left.is_constant and right.is_constant:
        return terms.constant(meaning_of(name, left.sort, sort)(left.value, right.value), sort)
    if operator in ("+", "*", "&", "|", "^") and left.number > right.number:
        left, right = right, left
    return terms.operation(name, sort, left, right)


def _shifted(terms: Terms, operator: str, integer: Integer, value: Term, count: Term) -> Term:
    wide = Integer(integer.shift_mask + 1, integer.signed)
    count = resized(terms, _binary(terms, "&", _INT, count, terms.constant(integer.shift_mask, 32)), _INT, wide.bits)
    shifted = _binary(terms, operator, wide, resized(terms, value, integer, wide.bits), count)
    return resized(terms, shifted, wide, integer.bits)


def _divided(terms: Terms, operator: str, integer: Integer | None, left: Term, right: Term) -> Term:
    zero = terms.constant(0, left.sort)
    if right is zero:
        return zero
    result = _binary(terms, operator, integer, left, right)
    if integer is None and not result.is_constant:  # SMT-LIB's own division truncates only a dividend that is positive
        mirrored = _binary(terms, operator, None, _binary(terms, "-", None, zero, left), right)
        result = terms.choice(less(terms, None, left, zero), _binary(terms, "-", None, zero, mirrored), result)
    return terms.choice(_is_zero(terms, right), zero, result)


def magnitude(terms: Terms, bits: Term) -> Term:
    return _binary(terms, "&", SCALARS["UInt64"], bits, terms.constant(_SIGN - 1, 64))


def is_nan(terms: Terms, bits: Term) -> Term:
    return less(terms, SCALARS["UInt64"], terms.constant(_INFINITY, 64), magnitude(terms, bits))


def _on_doubles(terms: Terms, operator: str, operands: list[Term]) -> Term:
    """Comparisons are exact. Arithmetic is left uninterpreted, as it would cost the solver more than it has."""
    if operator not in ("==", "!=", "<", "<=", ">", ">="):
        return terms.symbol(("call", f"Double::{operator}"), 64, *operands)
    if operator == "!=":
        return terms.negated(_on_doubles(terms, "==", operands))
    whole = Type("Int64")
    zero = terms.constant(0, 64)
    ranks = [
        terms.choice(
            less(terms, SCALARS["Int64"], bits, zero),
            compute(terms, "neg", whole, [magnitude(terms, bits)], whole),
            bits,
        )
        for bits in operands
    ]
    ordered = terms.negated(terms.any([is_nan(terms, bits) for bits in operands]))
    return terms.both(ordered, compute(terms, operator, whole, ranks, whole))
