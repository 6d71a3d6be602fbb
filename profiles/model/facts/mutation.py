"""What a mutation campaign concludes."""

from typing import ClassVar, Literal

from profiles.model.body import Fact, Record
from profiles.model.citations import Citation
from profiles.model.tests import Test

Outcome = Literal["KILLED", "SURVIVED", "UNVIABLE", "TIMEOUT", "CRASHED", "INCONCLUSIVE", "UNEVALUATED"]
OmittedKind = Literal["mutants", "files", "tests", "packages", "steps", "declarations"]


class Mutant(Record, frozen=True):
    id: str
    path: str
    offset: int  # in UTF-8 bytes
    end: int  # excluded
    line: int  # from 1
    column: int  # from 1, in Unicode scalars
    group: str
    original: str
    replacement: str
    function: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column} {shorten(self.original, 60)} -> {self.replacement}"

    def applied_to(self, source: bytes, start: int = 0) -> bytes:
        """`source` with this edit. It may be a part of the file, which then begins at byte `start`."""
        return source[: self.offset - start] + self.replacement.encode() + source[self.end - start :]


class Omission(Record, frozen=True):
    """Something that the campaign left out."""

    what: OmittedKind
    count: int
    reason: str
    names: tuple[str, ...] = ()


class ChangedLines(Record, frozen=True):
    """With `--since`: the mutants of the lines that changed, which must reach the gate by themselves."""

    mutants: tuple[str, ...]
    newly_left_out: int  # how many more there would be, but for settings and skip markers that the change brings
    newly_left_out_elsewhere: int  # likewise, in the rest of what is selected


class Inventory(Fact, frozen=True):
    """The whole denominator, signed before any mutant runs."""

    kind: ClassVar[str] = "inventory.fixed"
    if_false: ClassVar[str] = "inventory-mismatch"
    if_missing: ClassVar[str] = "inventory-missing"

    module: str
    target: str
    packages: tuple[str, ...]
    operators: tuple[str, ...]
    mutants: tuple[Mutant, ...]
    left_out: tuple[Omission, ...]
    unmatched: tuple[str, ...]  # the profile's exclusions that match nothing
    changed_lines: ChangedLines | None = None
    preferred_target: str | None = None  # the module's, where the run took another without being told to


class Baseline(Fact, frozen=True):
    """Every test passed twice on pristine source."""

    kind: ClassVar[str] = "baseline.passed"
    if_false: ClassVar[str] = "baseline-unsupported"

    tests: tuple[Test, ...]
    limit_seconds: float
    cites: tuple[Citation, ...] = ()


class Verdict(Fact, frozen=True):
    kind: ClassVar[str] = "mutant.judged"
    if_false: ClassVar[str] = "verdict-unsupported"
    if_missing: ClassVar[str] = "verdict-missing"

    mutant: str
    outcome: Outcome
    reason: str
    steps: tuple[str, ...]  # the commands whose output decided
    killed_by: int | None = None  # an index into the baseline's tests
    covered_by: tuple[int, ...] | None = None  # likewise; None where coverage was not recorded
    cites: tuple[Citation, ...] = ()
    built_alone: str | None = None  # why it could not be judged behind a switch, in a run that tried

    @property
    def subject(self) -> str:
        return self.mutant


def shorten(text: str, length: int) -> str:
    flat = " ".join(text[: 20 * length].split())
    return flat if len(flat) <= length else f"{flat[: length - 3]}..."
