"""What a run records of its resumptions, and of a cluster's workers. No plan sees these events."""

from typing import ClassVar

from profiles.model.body import Body

Digests = dict[str, str | None]  # by tool; None for one that is missing


class RunResumed(Body, frozen=True):
    """The source and the tools, as they were found when the run was taken up again."""

    kind: ClassVar[str] = "run.resumed"

    source: str  # the digest of the listing
    ignored: str | None
    tools: Digests
    unfinished: tuple[str, ...]  # the steps that had started and have no answer yet


class WorkerIdentified(Body, frozen=True):
    """A worker hashed these tools. It gets commands only while all its hashes are the run's."""

    kind: ClassVar[str] = "worker.identified"

    worker: str  # a random name, never an address
    digests: Digests


class WorkerRechecked(Body, frozen=True):
    kind: ClassVar[str] = "worker.rechecked"

    worker: str
    digests: Digests | None  # None for a worker that was lost
