"""Selects files by the patterns of a checks profile. Paths have forward slashes.

Stored ledgers are judged by these rules, so they must not change. `fnmatch` matches each name. Libraries for whole
paths differ on names such as `[id]` and `..`, and some take exponential time on a hostile pattern.
"""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

PathOrNone = TypeVar("PathOrNone", bound=str | None)


def selects(patterns: Sequence[str], path: str) -> bool:
    """Whether a pattern matches the path or a folder above it, and none that starts with `!` does.

    `*`, `?` and `[...]` stay within one name. `**` stands for any number of folders.
    """
    matching = [pattern for pattern in patterns if _matches(pattern.removeprefix("!"), path)]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def unmatched(patterns: Sequence[str], paths: Collection[str]) -> str | None:
    """The first pattern that selects nothing, and so is probably misspelt."""
    removed = [pattern for pattern in patterns if pattern.startswith("!")]
    wanted = (pattern for pattern in patterns if pattern not in removed)
    return next((one for one in wanted if not any(selects([one, *removed], path) for path in paths)), None)


def is_pattern(path: str) -> bool:
    """Whether a rule's path stands for several files. Brackets alone do not make it so."""
    return "*" in path or "?" in path


def named_by(path: PathOrNone, files: Collection[str]) -> Sequence[str | PathOrNone]:
    """The files that a rule's path stands for. A pattern that matches none stands for itself, and so is missing."""
    if isinstance(path, str) and is_pattern(path):
        return sorted(file for file in files if _matches(path, file)) or [path]
    return [path]


def _matches(pattern: str, path: str) -> bool:
    names = path.split("/")
    reached = {0}  # how many names the pattern so far can have used up
    for part in pattern.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif part not in ("", "."):
            reached = {used + 1 for used in reached if used < len(names) and _fits(names[used], part)}
        if not reached:
            return False
    return True


def _fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)  # a name may itself hold brackets
