"""The linker drops a top-level value that a program does not use, and with it all that computing the value does.

So where a value acts on shared state, a program starts in a state that depends on which code is linked into it.
"""

from functools import lru_cache

from profiles.moonbit.effects.callgraph import OUTSIDE, call_graph
from profiles.moonbit.effects.shared_state import changeable_values
from profiles.moonbit.module import Module
from profiles.moonbit.syntax import tree

_ACTS = tree.Call | tree.MethodCall | tree.Pipe | tree.Assign | tree.TemplateWrite


def acts(value: tree.Value) -> bool:
    return any(isinstance(node, _ACTS) for node in tree.walk(value))


@lru_cache(maxsize=1024)
def acting_values(module: Module, package_name: str) -> tuple[tree.Value, ...]:
    """The top-level values in a package's test programs whose computation may act on shared state."""
    touching = call_graph(module, package_name).leading_to([OUTSIDE, *changeable_values(module, package_name)])
    return tuple(node for node in touching if isinstance(node, tree.Value) and acts(node))


def deciding_the_start(module: Module, package_name: str) -> set[tree.Declaration]:
    """The values that act on shared state, and all declarations that lead to one."""
    values = acting_values(module, package_name)
    return {*values, *(call_graph(module, package_name).leading_to(each.name for each in values) if values else ())}
