"""A job's types, operations and terms in the form that the search works on: linked, and ready for the evaluator."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from profiles.moonbit.triage.search.job import LIST, LITERAL, Json, OperationRow, Term, TypeRow, is_scalar_value

_BIG, _BYTES, _REAL = -3, -4, -5  # for the evaluator, in place of an operation's number


class ValueType:
    """A type of the job, with the operations that make, change, use and show its values."""

    def __init__(self, row: TypeRow) -> None:
        self.name, self.bits, self.signed, self.changes = row["name"], row["bits"], row["signed"], row["changes"]
        self.form = row["form"]
        self.item: ValueType | None = None
        self.makers: list[Callee] = []
        self.changers: list[Callee] = []  # which may change their first argument
        self.users: list[Callee] = []
        self.texts: list[Callee] = []
        self.is_real = self.name in ("Double", "Float")
        self.is_text = self.name in ("String", "Bytes")

    @property
    def is_written(self) -> bool:
        """Whether its values are written as literals or lists, and never made by a call."""
        return bool(self.name or self.item)


class Callee:
    """An operation of the job, linked to its types. `earlier` are the operations before it."""

    def __init__(self, row: OperationRow, types: Sequence[ValueType], earlier: Sequence[Callee]) -> None:
        self.number = len(earlier)
        self.role, self.is_text = row["role"], row["role"] in ("show", "debug")
        self.is_public, self.is_raw, self.is_usable = row["is_public"], row["is_raw"], row["is_usable"]
        self.parameters, self.result = [types[each] for each in row["parameters"]], types[row["result"]]
        self.raises, self.passed = row["raises"], row["passed"]
        self.variant, self.member = row["variant"], row["member"]
        self.shorter: tuple[Callee, list[int]] | None = None  # the same call, with only these arguments
        self.longer: Callee | None = None
        if row["required"] is not None:
            self.shorter, earlier[-1].longer = (earlier[-1], row["required"]), self
        self.examples: list[list[Expression | None]] = []


@dataclass(slots=True, eq=False)
class Expression:
    """A `Term` with its type, its size and its text for the evaluator worked out once."""

    type: ValueType
    wire: str  # the JSON that the evaluator reads
    value: Any = None  # of a literal; truth values and characters are integers, and bytes are text
    operation: Callee | None = None
    items: Sequence[Expression] = ()
    keep: int = -1
    size: float = 1
    uses: int = 0  # a bit for each operation, but for a call that the solver vouches for
    is_witness: bool = False

    def with_items(self, items: Sequence[Expression]) -> Expression:
        return call(self.operation, items, self.keep) if self.operation else listed(self.type, items)

    def with_item(self, position: int, item: Expression) -> Expression:
        return self.with_items([*self.items[:position], item, *self.items[position + 1 :]])

    def parts(self) -> Iterator[Expression]:
        """The terms inside, in the order in which their evaluation ends."""
        for item in self.items:
            yield from item.parts()
            yield item


def literal(type: ValueType, value: Any) -> Expression:
    if type.bits:
        value = _wrapped(value, type.bits, bool(type.signed))
        wire = f'[{_BIG},"{value % (1 << 64)}"]' if type.bits == 64 else str(_wrapped(value, 32, signed=True))
    elif type.name == "String":
        wire = json.dumps(value)
    elif type.name == "Bytes":
        value = bytes(ord(letter) & 255 for letter in value).decode("latin-1")
        wire = f"[{_BYTES},{json.dumps(value)}]"
    elif type.is_real:
        value = float(value)
        wire = f'[{_REAL},"{json.dumps(value)}",{json.dumps(type.name == "Float")}]'
    elif type.name == "Bool":
        value &= 1
        wire = "true" if value else "false"
    elif type.name == "Char":
        return character(type, value if is_scalar_value(value) else ord("a"))
    else:
        wire = f'[{_BIG},"{value}"]'
    return Expression(type, wire, value)


def character(type: ValueType, code: int) -> Expression:
    """A `Char` with any code, as `unsafe_to_char` makes one."""
    return Expression(type, str(code), code)


def listed(type: ValueType, items: Sequence[Expression]) -> Expression:
    size, uses, wire = 1.0, 0, f"[{LIST},-1"
    for item in items:
        size += item.size if item.items else 0.1
        uses |= item.uses
        wire += "," + item.wire
    return Expression(type, wire + "]", None, None, items, -1, size, uses)


def call(operation: Callee, items: Sequence[Expression], keep: int = -1, is_witness: bool = False) -> Expression:
    size, uses, wire = 1.0, 0 if is_witness else 1 << operation.number, f"[{operation.number},{keep}"
    for item in items:
        size += item.size
        uses |= item.uses
        wire += "," + item.wire
    type = operation.result if keep < 0 else operation.parameters[keep]
    return Expression(type, wire + "]", None, operation, items, keep, size, uses, is_witness)


def replaced(term: Expression, by: Mapping[Expression, Expression]) -> Expression:
    if term in by:
        return by[term]
    return term.with_items([replaced(item, by) for item in term.items]) if term.items else term


def number_of(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


def as_term(expression: Expression) -> Term:
    if expression.value is not None:
        return Term(LITERAL, value=str(expression.value))
    number = expression.operation.number if expression.operation else LIST
    return Term(number, tuple(map(as_term, expression.items)), keep=expression.keep)


def _wrapped(value: int, bits: int, signed: bool) -> int:
    low = -(1 << bits - 1) if signed else 0
    return (value - low) % (1 << bits) + low


class Tables:
    """All the types and operations of a job."""

    def __init__(self, job: Json) -> None:
        self.types = [ValueType(row) for row in job["types"]]
        for type, row in zip(self.types, job["types"], strict=True):
            type.item = None if row["item"] is None else self.types[row["item"]]
        self.operations: list[Callee] = []
        for row in job["operations"]:
            self.operations.append(Callee(row, self.types, self.operations))
        for operation, row in zip(self.operations, job["operations"], strict=True):
            if operation.is_usable:
                self._link(operation, row["examples"])

    def read(self, term: Term, type: ValueType | None = None) -> Expression:
        """The term as an expression. `type` is needed for a literal or a list."""
        if term.operation >= 0:
            operation = self.operations[term.operation]
            return call(operation, [*map(self.read, term.arguments, operation.parameters)], term.keep, term.is_witness)
        assert type
        if term.operation == LIST:
            return listed(type, [self.read(item, type.item) for item in term.arguments])
        if type.name == "Char":
            return character(type, _wrapped(int(term.value), 32, signed=True))
        return literal(type, term.value if type.is_text else float(term.value) if type.is_real else int(term.value))

    def _link(self, operation: Callee, examples: list[list[Json | None]]) -> None:
        parameters = operation.parameters
        for row in examples:
            pairs = zip(row, parameters, strict=True)
            operation.examples.append([self.read(Term.from_json(item), type) if item else None for item, type in pairs])
        (parameters[0].texts if operation.is_text else operation.result.makers).append(operation)
        if operation.role == "call" and parameters and parameters[0].changes:
            parameters[0].changers.append(operation)
        for type in dict.fromkeys(parameters) if operation.role in ("call", "part") else ():
            type.users.append(operation)
