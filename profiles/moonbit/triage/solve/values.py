"""Values that have parts: structs, enums, tuples and sequences. Parts are taken out as a term is built."""

from collections.abc import Callable, Hashable

from profiles.moonbit.triage.solve import arithmetic
from profiles.moonbit.triage.solve.terms import OBJECT, Sort, Term, Terms
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import DataType

MAX_DEPTH = 120  # of choices that are looked through; below that, a term is taken as it is


def through(
    terms: Terms, question: Hashable, term: Term, answer: Callable[[Term], Term | None], depth: int = 0
) -> Term | None:
    """Puts a question to each alternative of a choice. None means that the answer does not matter."""
    if term.kind != "ite" or depth > MAX_DEPTH:
        return answer(term)
    if (question, term) not in terms.memo:
        condition, first, second = term.arguments
        then = through(terms, question, first, answer, depth + 1)
        otherwise = through(terms, question, second, answer, depth + 1)
        terms.memo[question, term] = (
            terms.choice(condition, then, otherwise) if then and otherwise else then or otherwise
        )
    found: Term | None = terms.memo[question, term]
    return found


def coerced(terms: Terms, term: Term, sort: Sort) -> Term:
    """A number is an object where its type is generic or unknown."""
    if term.sort == sort:
        return term
    if term.sort != OBJECT:
        boxed = term.arguments[0] if term.role == "unboxed" else terms.symbol(("boxed",), OBJECT, term)
        return coerced(terms, boxed, sort) if sort == OBJECT else terms.symbol(("unboxed",), sort, boxed)

    def unboxed(leaf: Term) -> Term:
        is_box = leaf.role == "boxed" and leaf.arguments[0].sort == sort
        return leaf.arguments[0] if is_box else terms.symbol(("unboxed",), sort, leaf)

    return through(terms, ("unboxed", sort), term, unboxed) or term


def made(terms: Terms, data: DataType, variant: int, members: list[Term], identity: Term | None = None) -> Term:
    """A value whose identity can be observed has that as its last argument."""
    if data.kind == "suberror":  # errors of different types meet, so the variant's number alone says nothing
        return terms.symbol(("error", data.name, variant), OBJECT, *members, *filter(None, [identity]))
    if identity:
        return terms.symbol(("object", data, variant), OBJECT, *members, identity)
    return terms.symbol(("record", data, variant), OBJECT, *members)


def is_variant(terms: Terms, term: Term, data: DataType, variant: int) -> Term:
    def answer(leaf: Term) -> Term:
        if leaf.role in ("record", "object"):
            return terms.truth(leaf.value[2] == variant)
        return has_tag(terms, terms.symbol(("variant", data.name), 16, leaf), variant, len(data.variants))

    if len(data.variants) == 1:
        return terms.true
    return through(terms, ("variant", data.name, variant), term, answer) or term


def has_tag(terms: Terms, tag: Term, variant: int, count: int) -> Term:
    """Every number past the last variant means the last variant, so that no tag needs a constraint."""
    number = terms.constant(variant, 16)
    if variant < count - 1:
        return terms.equal(tag, number)
    return terms.negated(arithmetic.less(terms, SCALARS["UInt16"], tag, number)) if variant else terms.true


def member(terms: Terms, term: Term, data: DataType, variant: int, index: int, sort: Sort) -> Term:
    """An immutable member. It means something only where `term` is of this variant."""
    name = ("member", data.name, variant, index)

    def answer(leaf: Term) -> Term | None:
        if leaf.role not in ("record", "object"):
            return terms.symbol(name, sort, leaf)
        # A value of another type shows up here when two arrays might be one, which their types rule out.
        return coerced(terms, leaf.arguments[index], sort) if leaf.value[1:] == (data, variant) else None

    return through(terms, (name, sort), term, answer) or terms.anything(sort)


def listed(terms: Terms, length: Term, items: list[Term]) -> Term:
    """A sequence that never changes. Items past its length do not count."""
    return terms.symbol(("listed",), OBJECT, length, *items)


def text(terms: Terms, value: str | bytes) -> Term:
    if isinstance(value, bytes):
        return listed(terms, terms.constant(len(value), 32), [terms.constant(byte, 8) for byte in value])
    encoded = value.encode("utf-16-le", "surrogatepass")
    units = [terms.constant(unit, 16) for unit in memoryview(encoded).cast("H")]
    return listed(terms, terms.constant(len(units), 32), units)


def fixed_length(terms: Terms, sequence: Term) -> Term:
    def answer(leaf: Term) -> Term:
        if leaf.role in ("listed", "array"):
            return leaf.arguments[0]
        return natural(terms, terms.symbol(("length",), 31, leaf))

    return through(terms, "length", sequence, answer) or sequence


def natural(terms: Terms, bits: Term) -> Term:
    """A length: an `Int` made of 31 bits, so it is never negative."""
    return terms.constant(bits.value, 32) if bits.is_constant else terms.operation("(_ zero_extend 1)", 32, bits)


def item(terms: Terms, sequence: Term, index: Term, sort: Sort, stored: Callable[[Term], Term]) -> Term:
    """The item at an index that is in range. `stored` reads it from a sequence that is not `listed`."""

    def answer(leaf: Term) -> Term | None:
        if leaf.role != "listed":
            return stored(leaf)
        items = [coerced(terms, each, sort) for each in leaf.arguments[1:]]
        return _search(terms, items, index, 0, len(items)) if items else None

    return through(terms, object(), sequence, answer) or terms.anything(sort)


def _search(terms: Terms, items: list[Term], index: Term, low: int, high: int) -> Term:
    if high - low == 1:
        return items[low]
    middle = (low + high) // 2
    below = arithmetic.less(terms, SCALARS["UInt"], index, terms.constant(middle, 32))
    if below.is_constant:
        return _search(terms, items, index, *((low, middle) if below.value else (middle, high)))
    return terms.choice(below, _search(terms, items, index, low, middle), _search(terms, items, index, middle, high))


def same(terms: Terms, left: Term, right: Term, lenient: bool = False, depth: int = 0) -> Term:
    """Holds only if no program can tell two values of one type apart. `lenient` takes any two opaque ones as alike."""
    if left is right:
        return terms.true
    if left.sort != right.sort:
        left, right = coerced(terms, left, OBJECT), coerced(terms, right, OBJECT)
    if left.sort != OBJECT or depth > MAX_DEPTH // 2:
        return terms.equal(left, right)
    key = "same", left, right, lenient
    if key not in terms.memo:
        terms.memo[key] = _same_object(terms, left, right, lenient, depth + 1)
    found: Term = terms.memo[key]
    return found


def _same_object(terms: Terms, left: Term, right: Term, lenient: bool, depth: int) -> Term:
    for known, other in ((left, right), (right, left)):
        if known.role == "boxed":
            return terms.equal(known.arguments[0], coerced(terms, other, known.arguments[0].sort))
        if known.role == "record":
            _, data, variant = known.value
            members = [
                same(terms, part, member(terms, other, data, variant, index, part.sort), lenient, depth)
                for index, part in enumerate(known.arguments)
            ]
            return terms.all([is_variant(terms, other, data, variant), *members])
    for chosen, other in ((left, right), (right, left)):
        if chosen.kind == "ite":
            condition, then, otherwise = chosen.arguments
            return terms.choice(
                condition, same(terms, then, other, lenient, depth), same(terms, otherwise, other, lenient, depth)
            )
    if left.role == right.role == "listed":
        length = left.arguments[0]
        items = [
            terms.either(
                terms.negated(arithmetic.less(terms, SCALARS["Int"], terms.constant(index, 32), length)),
                same(terms, *pair, lenient, depth),
            )
            for index, pair in enumerate(zip(left.arguments[1:], right.arguments[1:], strict=False))
        ]
        return terms.all([terms.equal(length, right.arguments[0]), *items])
    if lenient and left.role == right.role == "object" and left.value == right.value:
        pairs = zip(left.arguments[:-1], right.arguments[:-1], strict=True)
        return terms.all([same(terms, *pair, lenient, depth) for pair in pairs])
    return terms.true if lenient else terms.equal(left, right)
