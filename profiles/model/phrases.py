"""Wording that messages and reports share."""

from collections.abc import Collection
from itertools import islice


def some(names: Collection[str], most: int = 5) -> str:
    named = [name[:200] for name in islice(names, most)]
    return ", ".join(named) + (f" and {len(names) - most} more" if len(names) > most else "")


def plural(count: float, noun: str) -> str:
    return f"{count:.15g} {noun}" if count == 1 else f"{count:.15g} {noun}s"


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
