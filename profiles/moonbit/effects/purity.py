"""Which expressions of a linked program only compute, so that leaving one out or running one more shows nowhere.

In doubt an expression has an effect, which only costs time.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from profiles.moonbit.effects.javascript import ASSIGNED
from profiles.moonbit.effects.linked import SWITCH, LinkedProgram
from profiles.moonbit.traversal import reachable

_CALL = re.compile(r"(new )?(?<![\w$.])([\w$.]+|[)\]])\(")
_BUILT_IN = re.compile(r"Math\.(?!random)\w+|BigInt(?:\.asU?[iI]ntN)?|Number|[\w$.]*\.charCodeAt")
_MADE_BY_THE_COMPILER = ("_M0T", "_M0D", "$PanicError", "Error")  # constructors that only fill their own object
_MUTABLE_LOCAL = re.compile(r"const ([\w$]+) = new _M0TPB8MutLocal")
_STORE = re.compile(rf"(?<![\w$.])([\w$.]*\.[\w$]+|\]){ASSIGNED}")
_NO_PLAIN_EXPRESSION = re.compile(rf"[\w$\]]{ASSIGNED}|=>|\bfunction\b")
_UNKNOWN = "?"


class Computing(NamedTuple):
    """The functions of a program that only compute, by name."""

    effectless: set[str]
    quiet: set[str]  # of those, the ones with no loop and no switch: a further call is not even counted


@lru_cache(maxsize=1 << 16)
def callees(code: str) -> frozenset[str]:
    """What the code calls, other than switches and built-in functions that only compute."""
    found = _CALL.findall(code)
    called = (name for is_new, name in found if not (is_new and name.startswith(_MADE_BY_THE_COMPILER)))
    return frozenset(name for name in called if not (name.endswith(SWITCH) or _BUILT_IN.fullmatch(name)))


def needs_of(expression: str) -> frozenset[str]:
    """The functions that must have no effect for the expression to have none."""
    return frozenset([_UNKNOWN]) if _NO_PLAIN_EXPRESSION.search(expression) else callees(expression)


@lru_cache(maxsize=128)
def computing_functions(program: LinkedProgram) -> Computing:
    bodies = {each.name: each.code.partition("{")[2] for each in program.statements if each.kind == "function"}
    callers: dict[str, list[str]] = defaultdict(list)
    for name, body in bodies.items():
        for callee in callees(body):
            callers[callee].append(name)

    def without_callers_of(names: Iterable[str]) -> set[str]:
        return bodies.keys() - reachable(names, lambda name: callers.get(name, ()))

    acting = [*(callers.keys() - bodies.keys()), *(name for name, body in bodies.items() if _stores(body))]
    counted = [name for name, body in bodies.items() if SWITCH in body or "while (" in body or "for (" in body]
    return Computing(without_callers_of(acting), without_callers_of(acting + counted))


@lru_cache(maxsize=1 << 14)  # a module's programs have most of their functions in common
def _stores(body: str) -> bool:
    """Whether a function writes to anything but its own variables."""
    return not {f"{name}.val" for name in _MUTABLE_LOCAL.findall(body)}.issuperset(_STORE.findall(body))
