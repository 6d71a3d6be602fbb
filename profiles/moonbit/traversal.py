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


def reachable(roots: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> set[Node]:
    reached = set(roots)
    pending = list(reached)
    while pending:
        more = set(following(pending.pop())) - reached
        reached |= more
        pending += more
    return reached
