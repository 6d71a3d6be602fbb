"""Walks trees and graphs without recursion, since a chain of operators may be thousands of nodes deep."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node")


def depth_first(root: Node, children: Callable[[Node], list[Node]]) -> Iterator[Node]:
    """`root` and everything inside it: outer nodes first, then in order."""
    pending = [root]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(children(current))


def reachable(roots: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The roots and all that they lead to, each once, nearest first. Generated text depends on that order."""
    reached = list(dict.fromkeys(roots))
    seen = set(reached)
    for node in reached:
        for successor in following(node):
            if successor not in seen:
                seen.add(successor)
                reached.append(successor)
    return reached
