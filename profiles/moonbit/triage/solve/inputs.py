"""Symbolic arguments for the search for a witness, and the values that a model gives them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from profiles.moonbit.triage.solve import arithmetic, execute, primitives, values
from profiles.moonbit.triage.solve.guessing import Leaf
from profiles.moonbit.triage.solve.run import Run
from profiles.moonbit.triage.solve.script import Model, name_of
from profiles.moonbit.triage.solve.terms import OBJECT, OutOfReach, Term
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import BOOL, INT, TEXTS, DataType, Type, element_type

_MAX_TEXT = 6
_PRINTABLE = range(32, 127)
_MAX_NESTING = 2  # of a type inside itself
_MAX_LEAVES = 400
_READABLE_DOUBLES = (0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 100.0)


@dataclass(frozen=True)
class Value:
    type: Type
    value: bool | int | float | str | bytes | None = None  # a `Char` is its code point
    variant: int = 0  # see `Program.data`
    members: tuple[Value, ...] = ()  # of a struct, a variant, a tuple or an array


Reader = Callable[[Model], Value]


class Inputs:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.valid: list[Term] = []  # what every input must satisfy
        self.small: list[Term] = []  # what a readable one does
        self.leaves: list[Leaf] = []

    def build(self, type: Type, around: tuple[Type, ...] = ()) -> tuple[Term, Reader]:
        if type.name == "Unit":
            return self.run.terms.unit, lambda _: Value(type)
        if arithmetic.sort_of(type) != OBJECT:
            return self._number(type)
        if element := element_type(type):
            return self._sequence(type, element, around)
        data = self.run.program.data(type)
        if data is None or data.kind == "suberror" or around.count(type) >= _MAX_NESTING or len(around) > 8:
            raise OutOfReach(f"the solver cannot make a value of the type {type}")
        return self._data(type, data, (*around, type))

    def _leaf(self, type: Type, likely: range | None = None) -> tuple[Term, Callable[[Model], int]]:
        if len(self.leaves) > _MAX_LEAVES:
            raise OutOfReach("the arguments are too large")
        leaf = self.run.terms.symbol(("input", len(self.leaves)), arithmetic.sort_of(type))
        self.leaves.append(Leaf(leaf, type.name, likely))
        return leaf, lambda model: model.get(name_of(leaf), 0)

    def _within(self, term: Term, type: Type, low: int, high: int) -> Term:
        terms = self.run.terms
        ends = ((">=", low), ("<=", high))
        return terms.all(
            [arithmetic.compute(terms, test, type, [term, terms.constant(end, term.sort)], BOOL) for test, end in ends]
        )

    def _number(self, type: Type, is_text: bool = False) -> tuple[Term, Reader]:
        terms = self.run.terms
        leaf, bits = self._leaf(type, _PRINTABLE if is_text or type.name == "Char" else None)
        match type.name:
            case "Bool":
                return leaf, lambda model: Value(type, bool(bits(model)))
            case "Double":
                self.small.append(
                    terms.any([terms.equal(leaf, arithmetic.double(terms, each)) for each in _READABLE_DOUBLES])
                )
                return leaf, lambda model: Value(type, arithmetic.from_bits(bits(model)))
            case "BigInt":
                self.small.append(self._within(leaf, type, -128, 127))
                return leaf, lambda model: Value(type, bits(model))
            case "Char":
                self.valid.append(
                    terms.either(self._within(leaf, type, 0, 0xD7FF), self._within(leaf, type, 0xE000, 0x10FFFF))
                )
                self.small.append(self._within(leaf, type, _PRINTABLE[0], _PRINTABLE[-1]))
            case _:
                self.small.append(self._within(leaf, type, max(SCALARS[type.name].low, -128), 127))
        return leaf, lambda model: Value(type, SCALARS[type.name].wrap(bits(model)))

    def _sequence(self, type: Type, element: Type, around: tuple[Type, ...]) -> tuple[Term, Reader]:
        limit = _MAX_TEXT if type.name in TEXTS else execute.MAX_LENGTH
        is_string = type.name.startswith("String")
        try:
            items = [
                self._number(element, is_text=True) if is_string else self.build(element, (*around, type))
                for _ in range(limit)
            ]
        except OutOfReach:
            items = []
        size, length = self._leaf(INT, range(len(items) + 1))
        self.valid.append(self._within(size, INT, 0, len(items)))
        if is_string:
            self.valid += [self._within(unit, element, _PRINTABLE[0], _PRINTABLE[-1]) for unit, _ in items]

        def read(model: Model) -> Value:
            members = tuple(reader(model) for _, reader in items[: length(model)])
            if type.name not in TEXTS:
                return Value(type, members=members)
            units = [member.value for member in members if isinstance(member.value, int)]
            return Value(
                type, bytes(units) if type.name.startswith("Bytes") else "".join(chr(unit or 32) for unit in units)
            )

        return primitives.new_array(self.run, type, size, [term for term, _ in items]), read

    def _data(self, type: Type, data: DataType, around: tuple[Type, ...]) -> tuple[Term, Reader]:
        """Variants that cannot be made are left out, which is also where a recursive type ends."""
        terms, failure = self.run.terms, OutOfReach(f"the type {type} has no values")
        made: list[tuple[int, Term, list[Reader]]] = []
        for variant in range(len(data.variants)):
            try:
                members = [self.build(inner, around) for inner in data.member_types(type, variant)]
            except OutOfReach as error:
                failure = error
                continue
            term = execute.construct(self.run, data, variant, [term for term, _ in members])
            made.append((variant, term, [reader for _, reader in members]))
        if not made:
            raise failure
        tag, chosen = self._leaf(Type("UInt16"), range(len(made)))
        result = made[-1][1]
        for index in reversed(range(len(made) - 1)):
            result = terms.choice(values.has_tag(terms, tag, index, len(made)), made[index][1], result)

        def read(model: Model) -> Value:
            variant, _, readers = made[min(chosen(model), len(made) - 1)]
            return Value(type, variant=variant, members=tuple(reader(model) for reader in readers))

        return result, read
