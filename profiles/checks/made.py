"""Which files a command wrote for a check's `builds` and `artifacts`."""

from profiles.checks.globs import is_pattern, selects
from profiles.model.requests import Command, Result
from profiles.model.source import File


def asks_for(command: Command, path: str) -> bool:
    return selects(command.artifacts, path) or selects(command.builds, path)


def built_as(path: str, result: Result) -> dict[str, File]:
    """The files that one entry of `builds` stands for. A check passes only if there is just one."""
    if is_pattern(path):
        return {name: file for name, file in result.made.items() if selects([path], name)}
    return {path: result.measured[path]} if path in result.measured else {}
