"""What the readers make of a report."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Unreadable(Exception):
    """A report cannot be read. The message completes a sentence that begins with the file's name."""


@dataclass(frozen=True)
class TestCounts:
    passed: int
    failed: int
    skipped: int = 0
    flaky: int = 0  # those of the passed ones that failed at first

    def __add__(self, other: "TestCounts") -> "TestCounts":
        return TestCounts(
            self.passed + other.passed,
            self.failed + other.failed,
            self.skipped + other.skipped,
            self.flaky + other.flaky,
        )


@dataclass(frozen=True)
class Tally:
    """The lines or points of one file: how many are covered, of how many."""

    covered: int
    total: int


@dataclass
class Coverage:
    files: dict[str, Tally] = field(default_factory=dict)
    unlisted: int = 0  # covered points that a summary's total counts, of files that it does not name


class Part(NamedTuple):
    """What one class or record of a report says of a file."""

    name: str
    label: str  # of the class or the test. Parts with one name and different labels are of one file.
    hit: frozenset[int]
    missed: frozenset[int]


def add_file(files: dict[str, Tally], name: str, tally: Tally) -> None:
    name = relative(name)
    if name in files:
        raise Unreadable("lists a file twice")
    if tally.covered > tally.total:
        raise Unreadable("counts more as covered than there is")
    files[name] = tally


def relative(name: str) -> str:
    """A report's file name, from the source root. An absolute path in the copy is stored as `{root}/...`."""
    return name.replace("\\", "/").removeprefix("{root}/")
