"""A job's types and operations, and the terms that are made of them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

# In place of an operation's number. The last three are only for the evaluator.
LITERAL, LIST, _BIG, _BYTES, _REAL = -1, -2, -3, -4, -5

Json = dict[str, Any]


@dataclass(eq=False)
class ValueType:
    name: str  # empty unless its values are literals
    bits: int | None
    signed: bool | None
    changes: bool  # a call may change an argument of this type
    item: ValueType | None = None  # of an `Array`
    makers: list[Callee] = field(default_factory=list)
    changers: list[Callee] = field(default_factory=list)  # which may change their first argument
    users: list[Callee] = field(default_factory=list)
    texts: list[Callee] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.is_real = self.name in ("Double", "Float")
        self.is_text = self.name in ("String", "Bytes")

    @property
    def is_written(self) -> bool:
        """As a literal or a list, and never made by a call."""
        return bool(self.name or self.item)


@dataclass(eq=False)
class Callee:
    number: int
    role: str
    parameters: list[ValueType]
    result: ValueType
    is_public: bool
    is_raw: bool
    is_usable: bool
    shorter: tuple[Callee, list[int]] | None  # the same call, with only these arguments
    examples: list[list[Expression | None]] = field(default_factory=list)

    @property
    def is_text(self) -> bool:
        return self.role in ("show", "debug")


@dataclass(slots=True, eq=False)
class Expression:
    """A call, a list, or a literal: see `profiles.moonbit.triage.search.operations.Expression`."""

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
        value = value if 0 <= value < 0xD800 or 0xE000 <= value <= 0x10FFFF else ord("a")
        wire = str(value)
    else:
        wire = f'[{_BIG},"{value}"]'
    return Expression(type, wire, value)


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


def number_of(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


def written(term: Expression) -> Json:
    if term.value is not None:
        return {"operation": LITERAL, "value": str(term.value)}
    found = {"operation": term.operation.number if term.operation else LIST, "arguments": [*map(written, term.items)]}
    return found | ({"keep": term.keep} if term.keep >= 0 else {})


def _wrapped(value: int, bits: int, signed: bool) -> int:
    low = -(1 << bits - 1) if signed else 0
    return (value - low) % (1 << bits) + low


class Tables:
    def __init__(self, job: Json) -> None:
        self.types = [ValueType(each["name"], each["bits"], each["signed"], each["changes"]) for each in job["types"]]
        for type, row in zip(self.types, job["types"], strict=True):
            type.item = None if row["item"] is None else self.types[row["item"]]
        self.operations: list[Callee] = []
        for number, row in enumerate(job["operations"]):
            parameters, result = [self.types[each] for each in row["parameters"]], self.types[row["result"]]
            shorter = None if row["required"] is None else (self.operations[-1], row["required"])
            flags = row["is_public"], row["is_raw"], row["is_usable"]
            self.operations.append(Callee(number, row["role"], parameters, result, *flags, shorter))
        for operation, row in zip(self.operations, job["operations"], strict=True):
            if operation.is_usable:
                self._link(operation, row["examples"])

    def read(self, row: Json, type: ValueType | None = None) -> Expression:
        """`type` is needed for a literal or a list."""
        items, value = row.get("arguments", []), row.get("value", "")
        if row["operation"] >= 0:
            operation = self.operations[row["operation"]]
            return call(operation, [*map(self.read, items, operation.parameters)], -1, row.get("is_witness", False))
        assert type
        if row["operation"] == LIST:
            return listed(type, [self.read(item, type.item) for item in items])
        return literal(type, value if type.is_text else float(value) if type.is_real else int(value))

    def _link(self, operation: Callee, examples: list[list[Json | None]]) -> None:
        parameters = operation.parameters
        for row in examples:
            pairs = zip(row, parameters, strict=True)
            operation.examples.append([self.read(item, type) if item else None for item, type in pairs])
        (parameters[0].texts if operation.is_text else operation.result.makers).append(operation)
        if operation.role == "call" and parameters and parameters[0].changes:
            parameters[0].changers.append(operation)
        for type in dict.fromkeys(parameters) if operation.role in ("call", "part") else ():
            type.users.append(operation)
