"""The claim that ends a run which could not reach its results."""

from typing import ClassVar, Literal

from profiles.model.body import Fact


class Stopped(Fact, frozen=True):
    """The plan raised `Blocked` or `Inconclusive`."""

    kind: ClassVar[str] = "run.stopped"
    if_false: ClassVar[str] = "stop-unsupported"
    if_missing: ClassVar[str] = "stop-hidden"

    status: Literal["blocked", "inconclusive"]
    reason: str
