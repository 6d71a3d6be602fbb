"""Which functions a function leads to."""

from profiles.moonbit.traversal import reachable
from profiles.moonbit.typed import form
from profiles.moonbit.typed.program import Program


def called_by(function: form.Function) -> list[str]:
    """The functions and top-level values that its body and its default arguments name."""
    return [
        node.function if isinstance(node, form.Call) else node.name
        for node in form.walk_code(function)
        if isinstance(node, form.Call | form.Global)
    ]


def leads_to(program: Program, function: str) -> list[str]:
    """All that the pristine function calls, directly or not. It is among them only if it is recursive."""
    return reachable(called_by(program.function(function)), lambda name: called_by(program.function(name)))
