"""What triage concludes about a survivor."""

from typing import ClassVar, Literal

from profiles.model.blob import Blob
from profiles.model.body import Fact
from profiles.model.citations import Citation

Label = Literal["EQUIVALENT", "EQUIVALENT_UNDER_DECLARED_CONTRACT", "KILLABLE", "UNKNOWN"]

PUBLIC = "It uses the public interface."  # in the reason of a generated test, as every release words it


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
    inputs: int | None = None  # of an equivalence: on how many it behaved like the original. 0.1.0 did not count.
    withdrawn: bool = False  # it was proved equivalent, and a real run refuted that

    @property
    def subject(self) -> str:
        return self.mutant
