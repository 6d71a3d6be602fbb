"""What triage concludes about a survivor."""

from typing import ClassVar, Literal

from profiles.model.blob import Blob
from profiles.model.body import Fact
from profiles.model.citations import Citation

Label = Literal["EQUIVALENT", "EQUIVALENT_UNDER_DECLARED_CONTRACT", "KILLABLE", "UNKNOWN"]


class Triage(Fact, frozen=True):
    kind: ClassVar[str] = "survivor.triaged"
    if_false: ClassVar[str] = "triage-unsupported"
    if_missing: ClassVar[str] = "triage-missing"

    mutant: str
    triage: Label
    reason: str
    steps: tuple[str, ...] = ()
    test: Blob | None = None  # a file that can be copied into the mutant's package as it is
    test_name: str | None = None  # that file's name
    cites: tuple[Citation, ...] = ()

    @property
    def subject(self) -> str:
        return self.mutant
