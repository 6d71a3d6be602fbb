"""Which functions a function leads to."""

from collections.abc import Callable

from profiles.moonbit.typed import form
from profiles.moonbit.typed.program import Program


def called_by(function: form.Function) -> list[str]:
    """The functions and top-level values that its body and its default arguments name."""
    nodes = (node for root in (function.body, *function.defaults) if root for node in form.walk(root))
    return [
        node.function if isinstance(node, form.Call) else node.name
        for node in nodes
        if isinstance(node, form.Call | form.Global)
    ]


def reachable(start: str, successors: Callable[[str], list[str]]) -> list[str]:
    """All that `start` leads to. It is among them only if it leads to itself."""
    found = list(dict.fromkeys(successors(start)))
    for name in found:
        found += [other for other in dict.fromkeys(successors(name)) if other not in found]
    return found


def leads_to(program: Program, function: str) -> list[str]:
    """All that the pristine function calls, directly or not."""
    return reachable(function, lambda name: called_by(program.function(name)))
