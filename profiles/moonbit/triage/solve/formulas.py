"""Terms of the solver's logic. Equal terms are one object, so what the two versions of a function share costs nothing.

Whatever is not a truth value, a bit-vector or an unbounded integer has the sort `OBJECT`, the state of the world
included. Uninterpreted functions stand for what is out of reach. The real program is one of their interpretations,
and every rewrite here holds in that one, so a formula that is unsatisfiable is false of the real program.
"""

from collections.abc import Hashable
from typing import Any

from profiles.moonbit.traversal import reachable

Sort = int | str  # an int is the width of a bit-vector
BOOLEAN, INTEGER, OBJECT = "Bool", "Int", "Object"
CONSTANT, SYMBOL = "constant", "symbol"
MAX_BITS = 12_000  # of an unbounded integer; squaring one in a loop would soon fill the memory
_FIRST_LIMIT = 20_000


class CannotAsk(Exception):
    """No question can be put to the solver; the message says why."""


class SmtTerm:
    """A node of a formula. Its `kind` is `CONSTANT`, `SYMBOL` or an operator; a symbol's `value` names it."""

    __slots__ = ("arguments", "kind", "number", "sort", "value")

    def __init__(self, number: int, kind: str, sort: Sort, value: Any, arguments: tuple["SmtTerm", ...]) -> None:
        self.number = number
        self.kind = kind
        self.sort = sort
        self.value = value
        self.arguments = arguments

    @property
    def is_constant(self) -> bool:
        return self.kind == CONSTANT

    @property
    def role(self) -> Hashable:
        """The first part of a symbol's name."""
        return self.value[0] if self.kind == SYMBOL else None


def subterms(formula: SmtTerm) -> list[SmtTerm]:
    """The formula and every term inside it, each after its arguments."""
    return sorted(reachable([formula], lambda term: term.arguments), key=lambda term: term.number)


class SmtBuilder:
    """Makes terms, simplified as they are built, and keeps one object for each."""

    def __init__(self) -> None:
        self._known: dict[Hashable, SmtTerm] = {}
        self._limit = _FIRST_LIMIT
        self.memo: dict[Hashable, Any] = {}  # for the functions that look through terms
        self.true = self.constant(True, BOOLEAN)
        self.false = self.constant(False, BOOLEAN)
        self.unit = self.symbol(("unit",), OBJECT)

    def __len__(self) -> int:
        return len(self._known)

    def allow(self, count: int) -> None:
        """Limits how many new terms may be made from now on."""
        self._limit = len(self._known) + count

    def _term(self, kind: str, sort: Sort, value: Hashable, arguments: tuple[SmtTerm, ...]) -> SmtTerm:
        key = kind, sort, value, arguments
        found = self._known.get(key)
        if found is None:
            if len(self._known) > self._limit:
                raise CannotAsk("the function is too large")
            found = self._known[key] = SmtTerm(len(self._known), kind, sort, value, arguments)
        return found

    def constant(self, value: int, sort: Sort) -> SmtTerm:
        if sort == INTEGER and value.bit_length() > MAX_BITS:
            raise CannotAsk("a number is too large")
        return self._term(CONSTANT, sort, value % (1 << sort) if isinstance(sort, int) else value, ())

    def truth(self, value: bool) -> SmtTerm:
        return self.true if value else self.false

    def symbol(self, name: tuple[Hashable, ...], sort: Sort, *arguments: SmtTerm) -> SmtTerm:
        return self._term(SYMBOL, sort, name, arguments)

    def operation(self, operator: str, sort: Sort, *arguments: SmtTerm) -> SmtTerm:
        return self._term(operator, sort, None, arguments)

    def anything(self, sort: Sort) -> SmtTerm:
        """A placeholder for a value that nothing will look at."""
        return self.unit if sort == OBJECT else self.false if sort == BOOLEAN else self.constant(0, sort)

    def negated(self, term: SmtTerm) -> SmtTerm:
        if term.is_constant:
            return self.truth(not term.value)
        return term.arguments[0] if term.kind == "not" else self.operation("not", BOOLEAN, term)

    def both(self, left: SmtTerm, right: SmtTerm) -> SmtTerm:
        if left is self.true or right is self.false or left is right:
            return right
        if right is self.true or left is self.false:
            return left
        return self.false if _opposed(left, right) else self.operation("and", BOOLEAN, left, right)

    def either(self, left: SmtTerm, right: SmtTerm) -> SmtTerm:
        if left is self.false or right is self.true or left is right:
            return right
        if right is self.false or left is self.true:
            return left
        if _opposed(left, right):
            return self.true
        if left.kind == right.kind == "and":
            (before, first), (also_before, second) = left.arguments, right.arguments
            if before is also_before and _opposed(first, second):
                return before  # the two branches of one `if` meet again
        return self.operation("or", BOOLEAN, left, right)

    def all(self, parts: list[SmtTerm]) -> SmtTerm:
        result = self.true
        for term in parts:
            result = self.both(result, term)
        return result

    def any(self, parts: list[SmtTerm]) -> SmtTerm:
        result = self.false
        for term in parts:
            result = self.either(result, term)
        return result

    def choice(self, condition: SmtTerm, then: SmtTerm, otherwise: SmtTerm) -> SmtTerm:
        if condition is self.true or then is otherwise:
            return then
        if condition is self.false:
            return otherwise
        if condition.kind == "not":
            return self.choice(condition.arguments[0], otherwise, then)
        if then.sort != otherwise.sort:
            raise CannotAsk("the types of two branches disagree")
        if then.sort == BOOLEAN and then.is_constant:
            return self.either(condition, otherwise) if then.value else self.both(self.negated(condition), otherwise)
        if then.sort == BOOLEAN and otherwise.is_constant:
            return self.either(self.negated(condition), then) if otherwise.value else self.both(condition, then)
        return self.operation("ite", then.sort, condition, then, otherwise)

    def equal(self, left: SmtTerm, right: SmtTerm) -> SmtTerm:
        if left is right or (left.is_constant and right.is_constant):
            return self.truth(left is right)
        if left.sort == BOOLEAN and (left.is_constant or right.is_constant):
            constant, other = (left, right) if left.is_constant else (right, left)
            return other if constant.value else self.negated(other)
        if left.sort == BOOLEAN and (left.kind == "not" or right.kind == "not"):
            negation, other = (left, right) if left.kind == "not" else (right, left)
            return self.negated(self.equal(negation.arguments[0], other))
        if left.kind == right.kind in ("bvslt", "bvult", "<") and left.arguments == right.arguments[::-1]:
            return self.equal(*left.arguments)  # where `<` and `<=` part; the solver can substitute an equation
        return self.operation("=", BOOLEAN, *sorted((left, right), key=lambda term: term.number))


def _opposed(left: SmtTerm, right: SmtTerm) -> bool:
    return (left.kind == "not" and left.arguments[0] is right) or (right.kind == "not" and right.arguments[0] is left)
