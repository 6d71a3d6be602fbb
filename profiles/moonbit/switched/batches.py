"""Divides work among commands."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(items: Iterable[T], cost: Callable[[T], float], most_items: int, most_cost: float) -> Iterator[list[T]]:
    """The items in order. A batch ends with the item that fills it, or that takes it over `most_cost`."""
    batch: list[T] = []
    spent = 0.0
    for item in items:
        batch.append(item)
        spent += cost(item)
        if len(batch) == most_items or spent > most_cost:
            yield batch
            batch, spent = [], 0.0
    if batch:
        yield batch
