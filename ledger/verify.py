"""The one way to read a ledger: verify all of it, then hand it over.

1. The container is a ledger's and holds nothing else (`database`, `bag`).
2. Every event is well formed, signed by the first event's signer and follows the one before it (`chain`).
3. Every blob that an event refers to is there and has its hash; no other blob is.
4. A seal has the Merkle root of all earlier events, and nothing follows it (`seal`).

Whether the signer deserves trust is the caller's question.
"""

import os
import stat
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path

from ledger import bag, database
from ledger.chain import MAX_BLOB_BYTES, NO_PREVIOUS, Event, Head, Record, check_records, event_hash, parse_event
from ledger.container import Container
from ledger.errors import IntegrityError, ProofmarkError
from ledger.pipes import save_pipe
from ledger.scratch import scratch_folder
from ledger.seal import SEAL_KIND, check_seal
from ledger.standards.merkle import Tree

NEARBY = 3  # how many events are shown on each side of a fault

_NEARBY_BYTES = 2048
_BATCH_EVENTS = 256
_BATCH_BYTES = 2**20
# Signatures are checked outside the GIL and the rest inside it, so more threads than this would only queue.
_MAX_THREADS = 6
_SEAL_KIND = SEAL_KIND.encode()

_Checked = list[tuple[bytes, bytes, bytes]]


@dataclass(frozen=True)
class Ledger:
    """A ledger that verified. It reads from a private copy, so it stays as verified until `open_ledger` ends."""

    path: Path
    run_id: str
    signer: bytes
    """The public key that signed every event, as the ledger itself claims it."""
    head: Head
    tree: Tree
    """The Merkle tree of every event but the seal."""
    checkpoint: bytes | None
    """The C2SP signed checkpoint; None without a seal."""
    container: Container

    @property
    def sealed(self) -> bool:
        return self.checkpoint is not None

    @property
    def root(self) -> str:
        return self.tree.root().hex()

    def events(self) -> Iterator[Event]:
        """Every event in order, the seal included."""
        return map(parse_event, self.container.records())

    def blob(self, digest: str) -> bytes:
        try:
            return b"".join(self.container.blob_chunks(digest))
        except KeyError:
            raise _missing_blob(digest, None) from None


@contextmanager
def open_ledger(path: Path) -> Iterator[Ledger]:
    """Verify a ledger or an archive, from a file or a pipe, changing nothing in or beside it.

    Raises `IntegrityError` for evidence that fails, and `ProofmarkError` for a file that cannot be read at all.
    """
    with ExitStack() as stack:
        is_piped = _is_pipe(path)
        try:
            file = path
            if is_piped:
                scratch, _ = stack.enter_context(scratch_folder())
                file = save_pipe(path, scratch / "piped", (database.MAGIC, bag.MAGIC))
            start = _first_bytes(file)
            if start == database.MAGIC:
                ledger = _verify(path, stack.enter_context(database.open_database(file)))
            elif start.startswith(bag.MAGIC):
                archive = stack.enter_context(bag.open_bag(file))
                ledger = _verify(path, archive)
                archive.check_contents(ledger.run_id, ledger.checkpoint)
            elif not start and path.suffix == ".sqlite":  # as its writer first makes it
                raise IntegrityError("empty-ledger", None, f"{path} is empty.")
            else:
                raise IntegrityError("not-a-ledger", None, f"{path} is neither a ledger nor an archive of one.")
        except OSError as error:
            raise ProofmarkError(
                f"Cannot make a private copy of {path}: {error}. Set TMPDIR to a folder with room for it."
            ) from error
        yield ledger


def _is_pipe(path: Path) -> bool:
    """Whether the path is a pipe. Raises if it is no file either: it then holds no evidence, good or bad."""
    with _reading(path):
        mode = path.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        what = "a folder" if stat.S_ISDIR(mode) else "a terminal, a device or a socket"
        raise ProofmarkError(f"Cannot read the ledger {path}: it is {what}. Name a file, or a pipe that gives one.")
    return stat.S_ISFIFO(mode)


def _first_bytes(path: Path) -> bytes:
    with _reading(path), path.open("rb") as file:
        return file.read(len(database.MAGIC))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProofmarkError(f"Cannot read the ledger {path}: {error.strerror}.") from error


def _verify(path: Path, container: Container) -> Ledger:
    try:
        return _verified(path, container)
    except IntegrityError as error:
        if error.seq is not None:
            with suppress(IntegrityError):  # the container may be damaged there too
                near = islice(enumerate(container.records()), max(error.seq - NEARBY, 0), error.seq + NEARBY + 1)
                for position, (header, body, _) in near:
                    error.nearby[position] = header[:_NEARBY_BYTES] + b"\n" + body[:_NEARBY_BYTES]
        raise


def _verified(path: Path, container: Container) -> Ledger:
    first_record = next(container.records(), None)
    if first_record is None:
        raise IntegrityError("empty-ledger", None, "The ledger holds no events. If it has a -wal file, bring it too.")
    first = parse_event(first_record, 0)
    tree, checkpoint, head = Tree(), None, Head(0, NO_PREVIOUS)
    blobs: set[bytes] = set()
    for records, checked in _checked_batches(container, first):
        for seq, (_, kind, references) in enumerate(checked, head.size):
            if checkpoint is not None:
                raise IntegrityError("after-seal", seq, f"Event {seq} comes after the seal.")
            if kind == _SEAL_KIND:
                tree = tree.extended(hashed for hashed, _, _ in checked[: seq - head.size])
                checkpoint = check_seal(parse_event(records[seq - head.size]), tree)
            elif references:
                _check_new_blobs(container, seq, references, blobs)
        if checkpoint is None:
            tree = tree.extended([hashed for hashed, _, _ in checked])
        head = Head(head.size + len(checked), checked[-1][0].hex())
    _check_no_other_blobs(container, blobs)
    return Ledger(path, first.run, first.signer, head, tree, checkpoint, container)


def _checked_batches(container: Container, first: Event) -> Iterator[tuple[list[Record], _Checked]]:
    """Check batches on every core but give them in order, so the fault reported never depends on timing."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    head = Head(0, NO_PREVIOUS)
    waiting: deque[tuple[list[Record], Future[_Checked], int]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for records, length in _batches(container.records()):
            waiting.append((records, pool.submit(check_records, first.signer, first.run, head, records), length))
            head = Head(head.size + len(records), event_hash(*records[-1][:2]).hex())
            while sum(max(length, _BATCH_BYTES) for _, _, length in waiting) > 3 * threads * _BATCH_BYTES:
                done, future, _ = waiting.popleft()
                yield done, future.result()
        for done, future, _ in waiting:
            yield done, future.result()


def _batches(records: Iterator[Record]) -> Iterator[tuple[list[Record], int]]:
    batch, length = [], 0
    for record in records:
        batch.append(record)
        length += len(record[0]) + len(record[1]) + len(record[2])
        if len(batch) == _BATCH_EVENTS or length >= _BATCH_BYTES:
            yield batch, length
            batch, length = [], 0
    if batch:
        yield batch, length


def _check_new_blobs(container: Container, seq: int, references: bytes, known: set[bytes]) -> None:
    for digest in references.decode().split():
        address = bytes.fromhex(digest)
        if address in known:
            continue
        hasher, length = sha256(), 0
        try:
            for chunk in container.blob_chunks(digest):
                hasher.update(chunk)
                length += len(chunk)
                if length > MAX_BLOB_BYTES:
                    raise IntegrityError("blob-too-large", seq, f"Blob {digest} is over {MAX_BLOB_BYTES:,} bytes long.")
        except KeyError:
            raise _missing_blob(digest, seq) from None
        except IntegrityError as error:
            raise IntegrityError(error.code, seq, error.message) from error
        if hasher.digest() != address:
            raise IntegrityError("bad-blob", seq, f"Blob {digest}, which event {seq} refers to, has been changed.")
        known.add(address)


def _check_no_other_blobs(container: Container, unlisted: set[bytes]) -> None:
    for digest in container.blob_digests():
        try:
            address = bytes.fromhex(digest)
            unlisted.remove(address if address.hex() == digest else b"")
        except (ValueError, KeyError):
            raise IntegrityError("extra-blob", None, f"No event refers to the blob {digest[:64]!a}.") from None
    if unlisted:
        raise _missing_blob(min(unlisted).hex(), None)


def _missing_blob(digest: str, seq: int | None) -> IntegrityError:
    return IntegrityError("missing-blob", seq, f"The ledger lacks the blob {digest[:64]!a}.")
