"""What a run of checks concludes."""

from typing import ClassVar, Literal

from profiles.model.body import Fact, Record

CheckOutcome = Literal["PASSED", "FAILED", "TIMEOUT", "UNEVALUATED"]
REWRITTEN = "source files that earlier checks changed"  # the label of a figure


class ListedCheck(Record, frozen=True):
    name: str
    argv: tuple[str, ...]
    proves: str = ""
    does_not_prove: str = ""
    requires: tuple[str, ...] = ()  # its rules, in words


class LeftOut(Record, frozen=True):
    name: str
    reason: str


class CheckList(Fact, frozen=True):
    """The whole denominator, signed before any check runs."""

    kind: ClassVar[str] = "checks.listed"
    if_false: ClassVar[str] = "check-list-mismatch"
    if_missing: ClassVar[str] = "check-list-missing"

    title: str
    checks: tuple[ListedCheck, ...]
    left_out: tuple[LeftOut, ...] = ()  # the combinations that a matrix excludes


class CheckVerdict(Fact, frozen=True):
    kind: ClassVar[str] = "check.judged"
    if_false: ClassVar[str] = "check-verdict-unsupported"
    if_missing: ClassVar[str] = "check-verdict-missing"

    name: str
    outcome: CheckOutcome
    reason: str
    steps: tuple[str, ...]  # the commands whose output decided
    figures: dict[str, int | float | str] = {}  # what was observed, by a label such as "tests passed"
    unmet_need: str | None = None  # the check that did not pass, for one that was therefore not run

    @property
    def subject(self) -> str:
        return self.name
