"""The note of a question to the solver on which no claim rests."""

from typing import ClassVar

from profiles.model.blob import Blob
from profiles.model.body import Fact


class Lead(Fact, frozen=True):
    """A note of a script that proved nothing, so that an audit need not make it. It is the signer's word."""

    kind: ClassVar[str] = "lead.noted"

    step: str
    script: Blob | None = None  # None if the solver was not asked
    reason: str = ""  # why no script for an equivalence could be made
    calls: Blob | None = None  # the solver's witnesses, as a JSON list of the search's terms

    @property
    def subject(self) -> str:
        return self.step
