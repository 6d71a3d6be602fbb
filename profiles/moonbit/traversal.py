"""Walks a tree without recursion, since a chain of operators may be thousands of nodes deep."""

from collections.abc import Callable, Iterator
from typing import TypeVar

Node = TypeVar("Node")


def depth_first(root: Node, children: Callable[[Node], list[Node]]) -> Iterator[Node]:
    """`root` and everything inside it: outer nodes first, then in order."""
    pending = [root]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(children(current))
