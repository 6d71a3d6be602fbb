"""Evaluates the typed form, as `profiles/moonbit/contract_tests/definitions.py` writes it.

It gives a contract its truth value. It also follows a function's code, but only to tell why a real call went wrong:
whether an integer overflowed, and whether a loop came back to a state that it had been in.

A value is a number, a truth value, or a list: the items of an array or a text, or a variant's number and its members.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from collectors.moonbit.searcher.contracts.operators import OPERATORS, Panicked
from collectors.moonbit.searcher.contracts.spans import End, Span, Undecided, holds_for_some
from profiles.moonbit.triage.search.job import Json

_UNBOUNDED = ("Int", "Int64")
_UNIT = 0


class OutOfFuel(Exception):
    pass


class Overflowed(Exception):
    pass


class Repeats(Exception):
    """A loop or a recursion is back where it was, so it never ends."""


class _Jump(Exception):
    def __init__(self, kind: str, label: int | None, value: Any) -> None:
        self.kind, self.label, self.value = kind, label, value


@dataclass
class Scope:
    """The variables of one call, by their numbers."""

    values: dict[int, Any] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)  # what the type parameters stand for; `Int` if absent
    has_span: bool = False  # a quantifier around is trying a whole range

    def given(self, values: Mapping[int, Any]) -> "Scope":
        has_span = self.has_span or any(isinstance(value, Span) for value in values.values())
        return Scope({**self.values, **values}, self.types, has_span)

    def type(self, name: str) -> str:
        return self.types.get(name, "Int") if name[0] == "'" else name


@dataclass
class Interpreter:
    definitions: Mapping[str, Json]
    ranges: Mapping[str, Sequence[int]]  # of each integer type: its ends, and the mask for a shift's count
    fuel: int  # how many more nodes it may evaluate
    is_logic: bool = True  # `Int` and `Int64` are unbounded, and nothing has an effect
    seeks_repeats: bool = False
    _calls: list[str] = field(default_factory=list)  # the states in which the unfinished ones began

    def all_hold(self, formulas: Sequence[Json], scope: Scope) -> bool:
        """One false formula decides it, even if others are undecided."""
        return not self._any([(formula, False) for formula in formulas], scope)

    def call(self, name: str, scope: Scope) -> Any:
        self._calls.append(self._state(name, scope, self._calls))
        try:
            return self.value(self.definitions[name]["body"], scope)
        except _Jump as jump:
            return jump.value
        finally:
            self._calls.pop()

    def value(self, node: Json, scope: Scope) -> Any:
        self.fuel -= 1
        if self.fuel < 0:
            raise OutOfFuel
        try:
            return _EXPRESSIONS[node["kind"]](self, node, scope)
        except (TypeError, LookupError, OverflowError):  # an unknown construct, or a value that is not known
            raise Undecided from None

    def matches(self, pattern: Json, subject: Any, scope: Scope) -> bool:
        match pattern["kind"]:
            case "Wildcard":
                return True
            case "Bind":
                scope.values[pattern["variable"]] = subject
                return pattern["inner"] is None or self.matches(pattern["inner"], subject, scope)
            case "Between" if pattern["low"] == pattern["high"] and pattern["inclusive"]:
                return bool(subject == self.value(pattern["low"], scope))
            case "Between":
                low, high, below = pattern["low"], pattern["high"], OPERATORS["<=" if pattern["inclusive"] else "<"]
                is_above = not low or OPERATORS["<="](self.value(low, scope), subject)
                return bool(is_above and (not high or below(subject, self.value(high, scope))))
            case "Destructure" if isinstance(subject, list):
                members = zip(pattern["members"], subject[1:], strict=True)
                is_variant = bool(subject[0] == pattern["variant"])
                return is_variant and all(self.matches(*member, scope) for member in members)
            case "Items" if isinstance(subject, list):
                parts, rest = pattern["parts"], pattern["rest"]
                if rest is not None and (end := rest + len(subject) - len(parts) + 1) >= rest:
                    subject = [*subject[:rest], subject[rest:end], *subject[end:]]
                pairs = zip(parts, subject, strict=False)
                return len(subject) == len(parts) and all(self.matches(*pair, scope) for pair in pairs)
            case "Either":
                return any(self.matches(each, subject, scope) for each in pattern["alternatives"])
        raise Undecided

    def _values(self, nodes: Sequence[Json], scope: Scope) -> list[Any]:
        return [self.value(node, scope) for node in nodes]

    def _any(self, wanted: Sequence[tuple[Json, bool]], scope: Scope) -> bool:
        """Whether some formula has the truth value that stands beside it."""
        is_open = False
        for formula, truth in wanted:
            try:
                if bool(self.value(formula, scope)) == truth:
                    return True
            except Undecided:
                if not self.is_logic:
                    raise
                is_open = True
        if is_open:
            raise Undecided
        return False

    def _logical(self, node: Json, scope: Scope) -> bool:
        is_and: bool = node["operator"] == "&&"
        return self._any([(node["left"], node["operator"] == "||"), (node["right"], not is_and)], scope) != is_and

    def _quantifier(self, node: Json, scope: Scope) -> bool:
        sought, type = bool(node["quantifier"] == "exists"), scope.type(node["over"])

        def is_sought(value: int | Span) -> bool:
            inner = scope.given({node["variable"]: value})
            return bool(self.value(node["body"], inner)) == sought

        ends: Sequence[End] = (-math.inf, math.inf) if type in (*_UNBOUNDED, "BigInt") else self.ranges[type]
        return holds_for_some(is_sought, ends[0], ends[1], is_thorough=not scope.has_span) == sought

    def _primitive(self, node: Json, scope: Scope) -> Any:
        operator, operands = node["operator"], self._values(node["operands"], scope)
        if operator in ("get", "length") or node["type"] not in self.ranges or node["type"] == "Bool":
            return OPERATORS[operator](*operands)
        low, high, shift_mask = self.ranges[node["type"]]
        if operator in ("<<", ">>"):
            operands[1] &= shift_mask
        exact = OPERATORS[operator](*operands)
        if operator == "convert":
            wraps = not low <= (given := self.ranges[node["operands"][0]["type"]])[0] <= given[1] <= high
        else:
            wraps = node["type"] not in _UNBOUNDED
        if (self.is_logic and not wraps) or low <= exact <= high:
            return exact
        if not wraps:
            raise Overflowed
        return (exact - low) % (high - low + 1) + low

    def _call(self, node: Json, scope: Scope) -> Any:
        callee = self.definitions[node["function"]]
        types = dict(zip(callee["type_parameters"], map(scope.type, node["type_arguments"]), strict=False))
        inner = Scope({}, types, scope.has_span)
        for parameter, default, given in zip(callee["parameters"], callee["defaults"], node["arguments"], strict=True):
            inner.values[parameter] = self.value(given, scope) if given else self.value(default, inner)
        return self.call(node["function"], inner)

    def _lambda(self, node: Json, scope: Scope) -> Any:
        def applied(*arguments: Any) -> Any:
            return self.value(node["body"], scope.given(dict(zip(node["parameters"], arguments, strict=True))))

        return applied

    def _block(self, node: Json, scope: Scope) -> Any:
        self._values(node["statements"], scope)
        return self.value(node["result"], scope)

    def _let(self, node: Json, scope: Scope) -> int:
        if not self.matches(node["pattern"], self.value(node["value"], scope), scope):
            raise Panicked
        return _UNIT

    def _assign(self, node: Json, scope: Scope) -> int:
        scope.values[node["variable"]] = self.value(node["value"], scope)
        return _UNIT

    def _set_field(self, node: Json, scope: Scope) -> int:
        subject, value = self._values([node["subject"], node["value"]], scope)
        subject[1 + node["index"]] = value
        return _UNIT

    def _match(self, node: Json, scope: Scope) -> Any:
        subject = self.value(node["subject"], scope)
        for case in node["cases"]:
            if self.matches(case["pattern"], subject, scope) and (
                not case["guard"] or self.value(case["guard"], scope)
            ):
                return self.value(case["body"], scope)
        raise Panicked

    def _loop(self, node: Json, scope: Scope) -> Any:
        values = self._values(node["initial"], scope)
        states: set[str] = set()
        while True:
            scope.values.update(zip(node["variables"], values, strict=True))
            states.add(self._state("", scope, states))
            if node["condition"] and not self.value(node["condition"], scope):
                return self.value(node["otherwise"], scope)
            try:
                self.value(node["body"], scope)
                values = self._values(node["updates"], scope)
            except _Jump as jump:
                if jump.label != node["label"]:
                    raise
                if jump.kind == "Break":
                    return jump.value
                values = self._values(node["updates"], scope) if jump.value is None else jump.value

    def _jump(self, node: Json, scope: Scope) -> None:
        if node["kind"] == "Continue":
            value = None if node["values"] is None else self._values(node["values"], scope)
        else:
            value = self.value(node["value"], scope)
        raise _Jump(node["kind"], node.get("label"), value)

    def _panic(self, node: Json, scope: Scope) -> None:
        raise Panicked

    def _state(self, place: str, scope: Scope, earlier: Collection[str]) -> str:
        """The state as text, unless it is one of the earlier ones."""
        if not self.seeks_repeats:
            return ""
        state = f"{place} {scope.values}"
        self.fuel -= len(state) // 50
        if state in earlier:
            raise Repeats
        return state


_EXPRESSIONS: dict[str, Any] = {
    "Literal": lambda _, node, scope: node["value"],
    "Local": lambda _, node, scope: scope.values[node["variable"]],
    "Construct": lambda self, node, scope: [node["variant"], *self._values(node["members"], scope)],
    "ArrayLiteral": lambda self, node, scope: self._values(node["items"], scope),
    "Field": lambda self, node, scope: self.value(node["subject"], scope)[1 + node["index"]],
    "If": lambda self, node, scope: self.value(
        node["then" if self.value(node["condition"], scope) else "otherwise"], scope
    ),
    "Is": lambda self, node, scope: self.matches(node["pattern"], self.value(node["subject"], scope), scope),
    "Primitive": Interpreter._primitive,
    "Logical": Interpreter._logical,
    "Quantifier": Interpreter._quantifier,
    "Call": Interpreter._call,
    "Lambda": Interpreter._lambda,
    "Block": Interpreter._block,
    "Let": Interpreter._let,
    "Assign": Interpreter._assign,
    "SetField": Interpreter._set_field,
    "Match": Interpreter._match,
    "Loop": Interpreter._loop,
    "Break": Interpreter._jump,
    "Continue": Interpreter._jump,
    "Return": Interpreter._jump,
    "Panic": Interpreter._panic,
}
