"""Symbolic arguments for the search for a witness, and the values that a model gives them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from profiles.moonbit.triage.solve import arithmetic, primitives, rules, values
from profiles.moonbit.triage.solve.execution import Execution
from profiles.moonbit.triage.solve.formulas import OBJECT, CannotAsk, SmtTerm
from profiles.moonbit.triage.solve.guessing import Leaf
from profiles.moonbit.triage.solve.script import Model, name_of
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import BOOL, INT, TEXTS, DataType, Type, element_type

_MAX_TEXT = 6
_PRINTABLE = range(32, 127)
_MAX_NESTING = 2  # of a type inside itself
_MAX_LEAVES = 400
_READABLE_DOUBLES = (0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 100.0)


@dataclass(frozen=True)
class InputValue:
    """An argument that the solver proposes, or a part of one."""

    type: Type
    value: bool | int | float | str | bytes | None = None  # a `Char` is its code point
    variant: int = 0  # see `Program.data`
    members: tuple[InputValue, ...] = ()  # of a struct, a variant, a tuple or an array


Reader = Callable[[Model], InputValue]


class Inputs:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.valid: list[SmtTerm] = []  # what every input must satisfy
        self.small: list[SmtTerm] = []  # what a readable one does
        self.leaves: list[Leaf] = []

    def build(self, type: Type, around: tuple[Type, ...] = ()) -> tuple[SmtTerm, Reader]:
        if type.name == "Unit":
            return self.execution.smt.unit, lambda _: InputValue(type)
        if arithmetic.sort_of(type) != OBJECT:
            return self._number(type)
        if element := element_type(type):
            return self._sequence(type, element, around)
        data = self.execution.program.data(type)
        if data is None or data.kind == "suberror" or around.count(type) >= _MAX_NESTING or len(around) > 8:
            raise CannotAsk(f"the solver cannot make a value of the type {type}")
        return self._data(type, data, (*around, type))

    def _leaf(self, type: Type, likely: range | None = None) -> tuple[SmtTerm, Callable[[Model], int]]:
        if len(self.leaves) > _MAX_LEAVES:
            raise CannotAsk("the arguments are too large")
        leaf = self.execution.smt.symbol(("input", len(self.leaves)), arithmetic.sort_of(type))
        self.leaves.append(Leaf(leaf, type.name, likely))
        return leaf, lambda model: model.get(name_of(leaf), 0)

    def _within(self, term: SmtTerm, type: Type, low: int, high: int) -> SmtTerm:
        smt = self.execution.smt
        ends = ((">=", low), ("<=", high))
        return smt.all(
            [arithmetic.compute(smt, test, type, [term, smt.constant(end, term.sort)], BOOL) for test, end in ends]
        )

    def _number(self, type: Type, is_text: bool = False) -> tuple[SmtTerm, Reader]:
        smt = self.execution.smt
        leaf, bits = self._leaf(type, _PRINTABLE if is_text or type.name == "Char" else None)
        match type.name:
            case "Bool":
                return leaf, lambda model: InputValue(type, bool(bits(model)))
            case "Double":
                self.small.append(
                    smt.any([smt.equal(leaf, arithmetic.double(smt, each)) for each in _READABLE_DOUBLES])
                )
                return leaf, lambda model: InputValue(type, arithmetic.from_bits(bits(model)))
            case "BigInt":
                self.small.append(self._within(leaf, type, -128, 127))
                return leaf, lambda model: InputValue(type, bits(model))
            case "Char":
                self.valid.append(
                    smt.either(self._within(leaf, type, 0, 0xD7FF), self._within(leaf, type, 0xE000, 0x10FFFF))
                )
                self.small.append(self._within(leaf, type, _PRINTABLE[0], _PRINTABLE[-1]))
            case _:
                self.small.append(self._within(leaf, type, max(SCALARS[type.name].low, -128), 127))
        return leaf, lambda model: InputValue(type, SCALARS[type.name].wrap(bits(model)))

    def _sequence(self, type: Type, element: Type, around: tuple[Type, ...]) -> tuple[SmtTerm, Reader]:
        limit = _MAX_TEXT if type.name in TEXTS else rules.MAX_LENGTH
        is_string = type.name.startswith("String")
        try:
            items = [
                self._number(element, is_text=True) if is_string else self.build(element, (*around, type))
                for _ in range(limit)
            ]
        except CannotAsk:
            items = []
        size, length = self._leaf(INT, range(len(items) + 1))
        self.valid.append(self._within(size, INT, 0, len(items)))
        if is_string:
            self.valid += [self._within(unit, element, _PRINTABLE[0], _PRINTABLE[-1]) for unit, _ in items]

        def read(model: Model) -> InputValue:
            members = tuple(reader(model) for _, reader in items[: length(model)])
            if type.name not in TEXTS:
                return InputValue(type, members=members)
            units = [member.value for member in members if isinstance(member.value, int)]
            return InputValue(
                type, bytes(units) if type.name.startswith("Bytes") else "".join(chr(unit or 32) for unit in units)
            )

        return primitives.new_array(self.execution, type, size, [term for term, _ in items]), read

    def _data(self, type: Type, data: DataType, around: tuple[Type, ...]) -> tuple[SmtTerm, Reader]:
        """A symbolic struct or enum. Variants that cannot be made are left out, so a recursive type ends."""
        smt, failure = self.execution.smt, CannotAsk(f"the type {type} has no values")
        made: list[tuple[int, SmtTerm, list[Reader]]] = []
        for variant in range(len(data.variants)):
            try:
                members = [self.build(inner, around) for inner in data.member_types(type, variant)]
            except CannotAsk as error:
                failure = error
                continue
            term = rules.construct(self.execution, data, variant, [term for term, _ in members])
            made.append((variant, term, [reader for _, reader in members]))
        if not made:
            raise failure
        tag, chosen = self._leaf(Type("UInt16"), range(len(made)))
        result = made[-1][1]
        for index in reversed(range(len(made) - 1)):
            result = smt.choice(values.has_tag(smt, tag, index, len(made)), made[index][1], result)

        def read(model: Model) -> InputValue:
            variant, _, readers = made[min(chosen(model), len(made) - 1)]
            return InputValue(type, variant=variant, members=tuple(reader(model) for reader in readers))

        return result, read
