"""Values that have parts: structs, enums, tuples and sequences. Parts are taken out as a term is built."""

from collections.abc import Callable, Hashable

from profiles.moonbit.triage.solve import arithmetic
from profiles.moonbit.triage.solve.formulas import OBJECT, SmtBuilder, SmtTerm, Sort
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import DataType

MAX_DEPTH = 120  # of choices that are looked through; below that, a term is taken as it is


def through(
    smt: SmtBuilder, question: Hashable, term: SmtTerm, answer: Callable[[SmtTerm], SmtTerm | None], depth: int = 0
) -> SmtTerm | None:
    """Puts a question to each alternative of a choice. None means that the answer does not matter."""
    if term.kind != "ite" or depth > MAX_DEPTH:
        return answer(term)
    if (question, term) not in smt.memo:
        condition, first, second = term.arguments
        then = through(smt, question, first, answer, depth + 1)
        otherwise = through(smt, question, second, answer, depth + 1)
        smt.memo[question, term] = smt.choice(condition, then, otherwise) if then and otherwise else then or otherwise
    found: SmtTerm | None = smt.memo[question, term]
    return found


def coerced(smt: SmtBuilder, term: SmtTerm, sort: Sort) -> SmtTerm:
    """The term in another sort. A number is boxed as an object where its type is generic or unknown."""
    if term.sort == sort:
        return term
    if term.sort != OBJECT:
        boxed = term.arguments[0] if term.role == "unboxed" else smt.symbol(("boxed",), OBJECT, term)
        return coerced(smt, boxed, sort) if sort == OBJECT else smt.symbol(("unboxed",), sort, boxed)

    def unboxed(leaf: SmtTerm) -> SmtTerm:
        is_box = leaf.role == "boxed" and leaf.arguments[0].sort == sort
        return leaf.arguments[0] if is_box else smt.symbol(("unboxed",), sort, leaf)

    return through(smt, ("unboxed", sort), term, unboxed) or term


def made(
    smt: SmtBuilder, data: DataType, variant: int, members: list[SmtTerm], identity: SmtTerm | None = None
) -> SmtTerm:
    """A struct, tuple or variant. Where its identity can be observed, that is its last argument."""
    if data.kind == "suberror":  # errors of different types meet, so the variant's number alone says nothing
        return smt.symbol(("error", data.name, variant), OBJECT, *members, *filter(None, [identity]))
    if identity:
        return smt.symbol(("object", data, variant), OBJECT, *members, identity)
    return smt.symbol(("record", data, variant), OBJECT, *members)


def is_variant(smt: SmtBuilder, term: SmtTerm, data: DataType, variant: int) -> SmtTerm:
    def answer(leaf: SmtTerm) -> SmtTerm:
        if leaf.role in ("record", "object"):
            return smt.truth(leaf.value[2] == variant)
        return has_tag(smt, smt.symbol(("variant", data.name), 16, leaf), variant, len(data.variants))

    if len(data.variants) == 1:
        return smt.true
    return through(smt, ("variant", data.name, variant), term, answer) or term


def has_tag(smt: SmtBuilder, tag: SmtTerm, variant: int, count: int) -> SmtTerm:
    """Whether the tag names this variant. Any number past the last names the last, so tags need no bounds."""
    number = smt.constant(variant, 16)
    if variant < count - 1:
        return smt.equal(tag, number)
    return smt.negated(arithmetic.less(smt, SCALARS["UInt16"], tag, number)) if variant else smt.true


def member(smt: SmtBuilder, term: SmtTerm, data: DataType, variant: int, index: int, sort: Sort) -> SmtTerm:
    """An immutable member. It means something only where `term` is of this variant."""
    name = ("member", data.name, variant, index)

    def answer(leaf: SmtTerm) -> SmtTerm | None:
        if leaf.role not in ("record", "object"):
            return smt.symbol(name, sort, leaf)
        # A value of another type shows up here when two arrays might be one, which their types rule out.
        return coerced(smt, leaf.arguments[index], sort) if leaf.value[1:] == (data, variant) else None

    return through(smt, (name, sort), term, answer) or smt.anything(sort)


def listed(smt: SmtBuilder, length: SmtTerm, items: list[SmtTerm]) -> SmtTerm:
    """A sequence that never changes. Items past its length do not count."""
    return smt.symbol(("listed",), OBJECT, length, *items)


def text(smt: SmtBuilder, value: str | bytes) -> SmtTerm:
    if isinstance(value, bytes):
        return listed(smt, smt.constant(len(value), 32), [smt.constant(byte, 8) for byte in value])
    encoded = value.encode("utf-16-le", "surrogatepass")
    units = [smt.constant(unit, 16) for unit in memoryview(encoded).cast("H")]
    return listed(smt, smt.constant(len(units), 32), units)


def fixed_length(smt: SmtBuilder, sequence: SmtTerm) -> SmtTerm:
    def answer(leaf: SmtTerm) -> SmtTerm:
        if leaf.role in ("listed", "array"):
            return leaf.arguments[0]
        return natural(smt, smt.symbol(("length",), 31, leaf))

    return through(smt, "length", sequence, answer) or sequence


def natural(smt: SmtBuilder, bits: SmtTerm) -> SmtTerm:
    """A length: an `Int` made of 31 bits, so it is never negative."""
    return smt.constant(bits.value, 32) if bits.is_constant else smt.operation("(_ zero_extend 1)", 32, bits)


def item(
    smt: SmtBuilder, sequence: SmtTerm, index: SmtTerm, sort: Sort, stored: Callable[[SmtTerm], SmtTerm]
) -> SmtTerm:
    """The item at an index that is in range. `stored` reads it from a sequence that is not `listed`."""

    def answer(leaf: SmtTerm) -> SmtTerm | None:
        if leaf.role != "listed":
            return stored(leaf)
        items = [coerced(smt, each, sort) for each in leaf.arguments[1:]]
        return _search(smt, items, index, 0, len(items)) if items else None

    return through(smt, object(), sequence, answer) or smt.anything(sort)


def _search(smt: SmtBuilder, items: list[SmtTerm], index: SmtTerm, low: int, high: int) -> SmtTerm:
    if high - low == 1:
        return items[low]
    middle = (low + high) // 2
    below = arithmetic.less(smt, SCALARS["UInt"], index, smt.constant(middle, 32))
    if below.is_constant:
        return _search(smt, items, index, *((low, middle) if below.value else (middle, high)))
    return smt.choice(below, _search(smt, items, index, low, middle), _search(smt, items, index, middle, high))


def same(smt: SmtBuilder, left: SmtTerm, right: SmtTerm, lenient: bool = False, depth: int = 0) -> SmtTerm:
    """Holds only if no program can tell two values of one type apart. `lenient` takes any two opaque ones as alike."""
    if left is right:
        return smt.true
    if left.sort != right.sort:
        left, right = coerced(smt, left, OBJECT), coerced(smt, right, OBJECT)
    if left.sort != OBJECT or depth > MAX_DEPTH // 2:
        return smt.equal(left, right)
    key = "same", left, right, lenient
    if key not in smt.memo:
        smt.memo[key] = _same_object(smt, left, right, lenient, depth + 1)
    found: SmtTerm = smt.memo[key]
    return found


def _same_object(smt: SmtBuilder, left: SmtTerm, right: SmtTerm, lenient: bool, depth: int) -> SmtTerm:
    for known, other in ((left, right), (right, left)):
        if known.role == "boxed":
            return smt.equal(known.arguments[0], coerced(smt, other, known.arguments[0].sort))
        if known.role == "record":
            _, data, variant = known.value
            members = [
                same(smt, part, member(smt, other, data, variant, index, part.sort), lenient, depth)
                for index, part in enumerate(known.arguments)
            ]
            return smt.all([is_variant(smt, other, data, variant), *members])
    for chosen, other in ((left, right), (right, left)):
        if chosen.kind == "ite":
            condition, then, otherwise = chosen.arguments
            return smt.choice(
                condition, same(smt, then, other, lenient, depth), same(smt, otherwise, other, lenient, depth)
            )
    if left.role == right.role == "listed":
        length = left.arguments[0]
        items = [
            smt.either(
                smt.negated(arithmetic.less(smt, SCALARS["Int"], smt.constant(index, 32), length)),
                same(smt, *pair, lenient, depth),
            )
            for index, pair in enumerate(zip(left.arguments[1:], right.arguments[1:], strict=False))
        ]
        return smt.all([smt.equal(length, right.arguments[0]), *items])
    if lenient and left.role == right.role == "object" and left.value == right.value:
        pairs = zip(left.arguments[:-1], right.arguments[:-1], strict=True)
        return smt.all([same(smt, *pair, lenient, depth) for pair in pairs])
    return smt.true if lenient else smt.equal(left, right)
