"""The typed form as JSON, for the interpreter in the searcher. That has only Python's standard library."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from profiles.moonbit.triage.search.job import Json
from profiles.moonbit.triage.search.shapes import may_change
from profiles.moonbit.typed import form
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.operators import COMPARISONS
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import ARRAYS, TEXTS, Type

RESULT = -1  # the number of the variable that holds what a function returned
RANGES = {name: (each.low, each.high, each.shift_mask) for name, each in SCALARS.items()} | {"Bool": (0, 1, 0)}

_DEEPEST = 100
_UNKNOWN: Json = {"kind": "Opaque"}
_LEFT_OUT = ("start", "end", "invariants", "yields", "decreases", "message")
_LIBRARY = {
    **{f"{owner}::clamp": "clamp" for owner in SCALARS},
    **{f"{owner}::is_empty": "is_empty" for owner in (*ARRAYS, *TEXTS)},
    **{f"{owner}::unsafe_get": "get" for owner in (*ARRAYS, "Bytes")},
    **dict.fromkeys(("Option::unwrap", "Option::unwrap_or"), "unwrap_option"),
    **dict.fromkeys(("Result::unwrap", "Result::unwrap_or"), "unwrap_result"),
}
_THEORIES = ("int.Int", "int.ComputerDivision", "int.NumOf", "seq.Seq", "prelude.Int", "prelude.Bytes")
_IMPORTED = {"=": "==", "div": "/", "mod": "%", "numof": "count", "model": "convert", "of_int": "convert"}
_CONSTANTS = {"zero": 0, "one": 1}


class Definitions:
    """Writes functions and contracts, and gathers all that they call. A variable becomes a number."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._numbers: dict[form.Variable, int] = {}
        self._called: list[str] = []

    def called(self) -> dict[str, Json]:
        """The pristine functions and values that were named so far, and those that they name."""
        return {name: self.function(self._program.function(name)) for name in self._called}  # which grows meanwhile

    def function(self, function: form.Function) -> Json:
        parameters = self.write(function.parameters)
        is_imported = "proof_import" in function.signature.attributes
        return {
            "type_parameters": list(function.signature.type_parameters),
            "parameters": parameters,
            "defaults": self.write(function.defaults),
            "body": _imported(function.signature, parameters) if is_imported else self.write(function.body) or _UNKNOWN,
        }

    def postconditions(self, function: form.Function) -> list[Json]:
        result = {"kind": "Local", "variable": RESULT}
        cases = ({"pattern": self.write(each.result), "body": self.write(each.formula)} for each in function.ensures)
        return [{"kind": "Match", "subject": result, "cases": [{**case, "guard": None}]} for case in cases]

    def write(self, value: object, depth: int = 0) -> Any:
        match value:
            case form.Variable():
                return self._numbers.setdefault(value, len(self._numbers))
            case form.Node():
                return self._node(value, depth + 1) if depth < _DEEPEST else _UNKNOWN
            case list():
                return [self.write(item, depth) for item in value]
            case Type():
                return value.name
        return value

    def _node(self, node: form.Node, depth: int) -> Json:
        if node.type.name in ("Double", "Float") and isinstance(node, form.Literal | form.Primitive):
            return _UNKNOWN
        fields = {name: self.write(value, depth) for name, value in asdict(node).items() if name not in _LEFT_OUT}
        match node:
            case form.Literal(value):
                fields["value"] = _constant(value)
            case form.Assert():
                return {"kind": "Literal", "value": 0}
            case form.Quantifier(kind, variable):
                fields |= {"quantifier": kind, "over": variable.type.name}
            case form.External(name, _, labels, effect) if name in COMPARISONS or effect != "unknown":
                operands = fields["arguments"]
                if labels == [None, "max", "min"]:
                    operands[1:] = operands[:0:-1]
                operator = _LIBRARY.get(name, name if name in COMPARISONS else "")
                return {"kind": "Primitive", "type": node.type.name, "operator": operator, "operands": operands}
            case form.Global(name) if not may_change(self._program, node.type):
                return self._call(name, {"type": node.type.name, "arguments": [], "type_arguments": []})
            case form.Call(name):
                return self._call(name, fields)
        return fields | {"kind": type(node).__name__}

    def _call(self, name: str, fields: Json) -> Json:
        if name not in self._called:
            self._called.append(name)
        return fields | {"kind": "Call", "function": name}


def _constant(value: float | str | bytes | None) -> float | list[int]:
    if isinstance(value, str):
        data = value.encode("utf-16-le", "surrogatepass")
        return [low + 256 * high for low, high in zip(data[::2], data[1::2], strict=True)]
    return list(value) if isinstance(value, bytes) else 0 if value is None else value


def _imported(signature: form.Signature, parameters: Sequence[int]) -> Json:
    """The body of a function that stands for a symbol of Why3's library."""
    theory, symbol = signature.attributes["proof_import"].strip('()" '), "".join(signature.stub).strip("()")
    if not theory.endswith(_THEORIES):
        return _UNKNOWN
    if symbol in _CONSTANTS:
        return {"kind": "Literal", "value": _CONSTANTS[symbol]}
    operands = [{"kind": "Local", "variable": parameter} for parameter in parameters]
    return {"kind": "Primitive", "type": "BigInt", "operator": _IMPORTED.get(symbol, symbol), "operands": operands}
