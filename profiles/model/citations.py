"""How a claim points at its own rows of raw output, and how a request says what those rows are about."""

from collections.abc import Iterable
from typing import Literal

from profiles.model.blob import Blob
from profiles.model.body import Record, encode
from profiles.model.tests import Test

Role = Literal[
    "build",  # the mutant compiled
    "refusal",  # the compiler refused it
    "coverage",  # which tests reach it
    "run",  # the tests under the mutant; for a baseline, their first run
    "repeat",  # the same once more
    "control",  # the same with the mutant off
    "pristine",  # a generated test on the unmutated source
    "witness",  # the property tests that print their failing input
]
Row = tuple[str, int | None]  # a step, and the trial's number where a step holds several


class Citation(Record, frozen=True, array_like=True):
    role: Role
    step: str
    trial: int | None = None


class Copy(Record, frozen=True, array_like=True):
    """Where a mutant stands in a file that holds several. The lines count from 1, and both are included."""

    first_line: int
    last_line: int


class Legend(Record, frozen=True):
    """What the numbers in a command and in its output stand for. The command never sees it."""

    tests: dict[int, Test] = {}  # by their numbers in the job
    switches: dict[int, str] = {}  # the id of the mutant behind each switch
    copies: dict[str, Copy | None] = {}  # by mutant id; None where any diagnostic of the command is that mutant's

    @property
    def blob(self) -> Blob:
        return Blob.of(encode(self))


def cite(role: Role, rows: Iterable[Row]) -> tuple[Citation, ...]:
    return tuple(Citation(role, step, trial) for step, trial in rows)


def cite_steps(role: Role, steps: Iterable[str]) -> tuple[Citation, ...]:
    return tuple(Citation(role, step) for step in steps)
