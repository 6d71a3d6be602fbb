"""What a build or a run of tests gave, whichever toolchain made it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from profiles.model.blob import Blob
from profiles.model.citations import Row
from profiles.model.confinement import possible_cause
from profiles.model.requests import Result
from profiles.model.tests import Test

Overlay = Mapping[str, bytes]  # whole files, by path from the source root


class Diagnostic(Struct, frozen=True):
    level: str
    error_code: int
    path: str
    loc: str  # line:column-line:column
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.loc.partition('-')[0]}: {' '.join(self.message.split())}"

    @property
    def start(self) -> tuple[int, int]:
        """The line and column; (0, 0) for a diagnostic with no place."""
        found = re.match(r"(\d+):(\d+)", self.loc)
        return (int(found[1]), int(found[2])) if found else (0, 0)


@dataclass(frozen=True)
class Built:
    steps: tuple[str, ...]
    overlay: Overlay
    programs: Mapping[tuple[str, str], Blob] = field(default_factory=dict)  # by package and suite, if kept


@dataclass(frozen=True)
class Refused:
    """The compiler gave these reasons, each with a place in the source."""

    steps: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Broken:
    """The build ended in any other way."""

    steps: tuple[str, ...]
    reason: str


Build = Built | Refused | Broken


@dataclass(frozen=True)
class Failure:
    test: Test
    message: str


@dataclass(frozen=True)
class Halt:
    """Why the tests ended early, with no failure to show for it."""

    cause: Literal["time", "steps", "memory", "crash", "unclear"]
    detail: str
    test: Test | None = None  # in which it happened, if that is known
    at_start: bool = False  # it happened as a program started, before any test of its suite


@dataclass(frozen=True)
class TestRun:
    """One run of some tests. With no failure and no halt, every test that was asked for passed."""

    __test__ = False

    step: str
    failures: tuple[Failure, ...] = ()  # in declared order, all before the halt
    halt: Halt | None = None
    seconds: float = 0
    changed: tuple[str, ...] = ()  # the checkout's files that the tests wrote or removed
    rows: tuple[Row, ...] = ()  # where all this was read; `moon` may need several commands for one run

    @property
    def passed(self) -> bool:
        return not self.failures and self.halt is None


def ending(result: Result) -> str:
    """How a command that did not succeed ended, in words."""
    if result.limit:
        return f"it ran out of {result.limit}"
    if result.error:
        return result.error
    how = f"signal {result.signal}" if result.exit_code is None else f"exit status {result.exit_code}"
    lines = result.stderr.text.strip().splitlines()
    telling = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "")
    words = f"it ended with {how}" + (f": {telling.strip()[:300]}" if telling else "")
    cause = possible_cause(result.confinement, result.stderr.text)
    return f"{words.removesuffix('.')}.{cause.removesuffix('.')}" if cause else words
