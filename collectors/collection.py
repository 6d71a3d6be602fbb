"""One run's ledger, from its first event to its seal."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from collectors.executor import Executor
from collectors.head_note import HeadNote
from collectors.process.safeguards import Safeguards
from collectors.runner import NOTHING_YET, Commit, Earlier, Workers, carry_out
from collectors.source.snapshot import Snapshot, recheck_snapshot
from collectors.tools import Toolbox
from ledger.store import Writer
from profiles.kinds import plan_of
from profiles.model.body import Body, to_entry
from profiles.model.events import RunStarted

Observer = Callable[[Body], None]
OpenWorkers = Callable[[Snapshot, Toolbox, Commit], AbstractContextManager[Workers]]


def local_workers(safeguards: Safeguards, snapshot: Snapshot, toolbox: Toolbox, _: Commit) -> Executor:
    return Executor(snapshot, toolbox.paths, safeguards)


@dataclass(frozen=True)
class Collection:
    """All that is needed to carry out one run and sign its ledger."""

    run_id: str
    key: Ed25519PrivateKey
    started: RunStarted
    snapshot: Snapshot
    toolbox: Toolbox
    jobs: int
    open_workers: OpenWorkers
    note: HeadNote | None = None  # only for a run that can be resumed


def new_run_id() -> str:
    """A unique name for a run, which sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{token_hex(4)}"


def secret_salt(key: Ed25519PrivateKey, run_id: str) -> bytes:
    """Salts the digests of ignored files. It is not stored, or a short secret could be guessed from its digest.

    Ed25519 signs a message always alike, so resuming finds the same salt, from the key's file or through an agent.
    """
    return hashlib.sha256(key.sign(f"proofmark secret salt\0{run_id}".encode())).digest()


def collect(collection: Collection, ledger: Path, observe: Observer) -> None:
    """Carry out a new run and write its ledger. Whatever interrupts this leaves the ledger without a seal."""
    writer = Writer.create(ledger, collection.key, collection.run_id)
    with writer, recording(writer, collection.note, observe) as commit:
        commit([collection.started, collection.snapshot.source])
        finish(collection, commit)


def finish(collection: Collection, commit: Commit, earlier: Earlier = NOTHING_YET) -> None:
    """Carry out what is left of the plan, then check that the source and the tools are unchanged."""
    snapshot, toolbox = collection.snapshot, collection.toolbox
    with collection.open_workers(snapshot, toolbox, commit) as workers:
        carry_out(plan_of(collection.started, snapshot.source), workers, toolbox, collection.jobs, commit, earlier)
    commit([recheck_snapshot(snapshot), toolbox.recheck()])


@contextmanager
def recording(writer: Writer, note: HeadNote | None, observe: Observer) -> Iterator[Commit]:
    """Gives the function that appends events to the ledger and then shows them.

    Seals the ledger if the block ends well. Nothing is shown before the note would tell of its removal.
    """
    turn = threading.Lock()

    def commit(bodies: Sequence[Body]) -> None:
        if not bodies:
            return
        with turn:
            head = writer.append([to_entry(body) for body in bodies])
            if note:
                note.write(head)
            for body in bodies:
                observe(body)

    yield commit
    writer.seal()
    if note:
        note.remove()
