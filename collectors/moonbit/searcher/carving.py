"""Turns the calls that the project's tests made into terms, each with the calls that set up its arguments.

It reads values as the compiler lays them out in JavaScript. A wrong reading only gives another input.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from collectors.moonbit.searcher.expressions import Callee, Expression, Tables, ValueType, call, listed, literal
from profiles.moonbit.triage.search.job import Json

LARGEST_TERM = 120
_DEEPEST_PART = 2
_ITEMS_TRACED = 4
_MAP_HEAD = 4  # among its fields; an entry has the next one second, and its key and value last
_NONE_IS_NEGATIVE = ("Char", "Bool", "Byte", "UInt16")


class _Unreadable(Exception):
    """The value holds something that no operation makes."""


_MISREAD = (_Unreadable, LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


def carve(tables: Tables, rows: Sequence[Json]) -> list[Expression]:
    """The calls that can be written, smallest first."""
    carver, terms = _Carver(), {}
    for row in rows:
        if (term := carver.call(tables.operations[row["operation"]], row)) and term.size <= LARGEST_TERM:
            terms[term.wire] = term
    return sorted(terms.values(), key=lambda term: (term.size, len(term.wire)))


class _Carver:
    def __init__(self) -> None:
        self._origins: dict[int, Expression] = {}  # by an object's id, the calls that made it what it is

    def call(self, operation: Callee, row: Json) -> Expression | None:
        try:
            given = [row["given"][position] for position in operation.passed]
            items = [self._read(value, type) for value, type in zip(given, operation.parameters, strict=True)]
        except _MISREAD:
            return self.call(operation.shorter[0], row) if operation.shorter else None
        term = call(operation, items)
        if "result" in row:
            for keep, (position, value) in enumerate(zip(operation.passed, given, strict=True)):
                if row["changed"][position] and "id" in value and not operation.parameters[keep].is_written:
                    self._origins[value["id"]] = call(operation, items, keep)
            with suppress(*_MISREAD):
                self._trace(_fields(row["result"])[0] if operation.raises else row["result"], term, _DEEPEST_PART)
        return term

    def _trace(self, value: Any, term: Expression, depth: int) -> None:
        """Notes that the term gives this value, and which part of it gives each of the objects inside."""
        type = term.type
        if not isinstance(value, dict) or "id" not in value or type.name:
            return
        if type.form == "Option":
            value = _variant(value, type)[1][0]
        elif type.form != "Array":
            self._origins[value["id"]] = term
        for part in (each for each in type.users if each.role == "part" and not each.result.name) if depth else ():
            if type.form == "Option":
                self._trace(value, call(part, [term]), depth)
            elif type.form == "Array":
                for index, item in enumerate(value.get("fields", ())[:_ITEMS_TRACED]):
                    self._trace(item, call(part, [term, literal(part.parameters[1], index)]), depth - 1)
            elif part.member is not None and "fields" in value and value["name"].endswith(part.variant):
                self._trace(value["fields"][part.member], call(part, [term]), depth - 1)

    def _read(self, value: Any, type: ValueType) -> Expression:
        if type.name:
            return literal(type, _plain(value, type))
        origin = self._origins.get(value.get("id", 0)) if isinstance(value, dict) else None
        if origin and origin.type is type:
            return origin
        if type.item:
            return listed(type, [self._read(item, type.item) for item in _items(value)])
        variant, members = _variant(value, type)
        for maker in type.makers:
            if maker.role in ("make", "convert") and maker.variant == variant:
                return call(maker, [self._read(*each) for each in zip(members, maker.parameters, strict=True)])
        raise _Unreadable


def _plain(value: Any, type: ValueType) -> str | int | float:
    if type.name == "Bytes":
        return str(value["bytes"])
    if type.name == "String":
        value.encode()  # which refuses what is no text, and half a surrogate pair
        return str(value)
    number = value["number"] if isinstance(value, dict) else value
    return float(number) if type.is_real else int(number)


def _fields(value: Any) -> list[Any]:
    if not isinstance(value, dict) or "fields" not in value:
        raise _Unreadable
    return list(value["fields"])


def _items(value: Any) -> list[Any]:
    return [*map(ord, value["bytes"])] if "bytes" in value else _fields(value)


def _variant(value: Any, type: ValueType) -> tuple[str, list[Any]]:
    """The name of the constructor that makes a value, which is empty unless there are several, and its arguments."""
    name = value.get("name", "") if isinstance(value, dict) else ""
    makers = [each for each in type.makers if each.role == "make"]
    match type.form:
        case "Option" if not name.endswith(("4Some", "4None")):  # most are the bare value, or none
            is_negative = value == -1 and makers[-1].parameters[0].name in _NONE_IS_NEGATIVE
            return ("None", []) if value is None or is_negative else ("Some", [value])
        case "Json" if name.endswith(("True", "False")):
            return "Bool", [name.endswith("True")]
        case "Json" if name.endswith(("Number", "Object")):
            return name[-6:], [_pairs(_fields(value)[0]) if name.endswith("Object") else _fields(value)[0]]
        case "enum" if isinstance(value, int):
            return makers[value].variant, []
        case "Option" | "Result" | "Json" | "enum":
            named = (each.variant for each in makers if name.endswith(_mangled(each.variant)))
            return next(named, "?"), _fields(value)
        case "Map":
            return "", [_pairs(value)]
        case "StringView" | "BytesView" | "ArrayView" | "MutArrayView":
            return "", [_viewed(*_fields(value))]
        case "FixedArray" | "ReadOnlyArray":
            return "", [value]
        case "tuple_struct" if len(makers[0].parameters) == 1:
            return "", [value]
        case "Unit":
            return "", []
    return "", _fields(value)


def _mangled(name: str) -> str:
    escaped = name.replace("_", "__")
    return f"{len(escaped)}{escaped}"


def _viewed(whole: Any, start: int, end: int) -> Any:
    if isinstance(whole, str):
        return whole.encode("utf-16-le", "surrogatepass")[2 * start : 2 * end].decode("utf-16-le")
    return {key: whole[key][start:end] for key in ("bytes", "fields") if key in whole}


def _pairs(map: Any) -> Json:
    def entries(entry: Any) -> Iterator[Json]:
        while entry is not None:
            fields = _fields(entry)
            yield {"fields": fields[-2:]}
            entry = fields[1]

    return {"fields": list(entries(_fields(map)[_MAP_HEAD]))}
