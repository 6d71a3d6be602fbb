"""Writing a ledger. What `append` has returned survives a crash, a power cut and a full disk."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import URL, NullPool, column, create_engine, func, insert, select, table
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from ledger.chain import FORMAT_VERSION, MAX_BLOB_BYTES, NO_PREVIOUS, Entry, Head, digest, require_name, sign_entries
from ledger.database import TABLES
from ledger.errors import CannotSign, ProofmarkError
from ledger.files import sync_folder
from ledger.keys import fingerprint, public_bytes
from ledger.seal import SEAL_KIND, seal_entry
from ledger.standards.merkle import Tree
from ledger.verify import open_ledger

_EVENTS = table("events", column("seq"), column("header"), column("body"), column("signature"))
_BLOBS = table("blobs", column("digest"), column("data"))
# Compiled once and given plain tuples: binding by name would cost a fifth as much as signing.
_INSERT_EVENT = str(insert(_EVENTS).compile(dialect=sqlite.dialect()))
_INSERT_BLOB = str(insert(_BLOBS).prefix_with("OR IGNORE").compile(dialect=sqlite.dialect()))
_COUNT_EVENTS = select(func.coalesce(func.max(_EVENTS.c.seq) + 1, 0))
_COMPRESSION_LEVEL = 3


class CannotWrite(ProofmarkError):
    """The ledger's file or its signer has failed. What is to be done next depends on the run."""


class _State(NamedTuple):
    head: Head
    tree: Tree
    sealed: bool = False


class Writer:
    """The only writer of one ledger file; threads may share it. Closing it without `seal` leaves an interrupted run."""

    def __init__(self, path: Path, key: Ed25519PrivateKey, run_id: str, state: _State) -> None:
        self.path = path
        self.run_id = run_id
        self._key = key
        self._state = state
        self._in_doubt: _State | None = None
        self._stored_blobs: set[str] = set()
        self._lock = threading.RLock()
        engine = create_engine(
            URL.create("sqlite", database=str(path.absolute())),
            poolclass=NullPool,
            connect_args={"check_same_thread": False, "isolation_level": None, "timeout": 0.2},
        )
        with self._explaining_failure():
            self._connection = engine.connect()

    @classmethod
    def create(cls, path: Path, key: Ed25519PrivateKey, run_id: str) -> Self:
        """Start a ledger in a file that does not exist yet."""
        require_name(run_id, "a run id")
        try:
            path.touch(exist_ok=False)
        except OSError as error:
            raise ProofmarkError(f"Cannot create the ledger {path}: {error.strerror}. Choose another place.") from error
        writer = cls(path, key, run_id, _State(Head(0, NO_PREVIOUS), Tree()))
        with writer._closing_on_failure():
            writer._begin()
            for statement in (*TABLES.values(), f"PRAGMA user_version = {FORMAT_VERSION}"):
                writer._connection.exec_driver_sql(statement)
            writer._commit()
        sync_folder(path.parent)
        return writer

    @classmethod
    def reopen(cls, path: Path, key: Ed25519PrivateKey) -> Self:
        """Go on with an unsealed ledger that `key` signed, after verifying it."""
        with open_ledger(path) as ledger:
            stored_blobs = set(ledger.container.blob_digests())
        if ledger.sealed:
            raise ProofmarkError(f"{path} is sealed: its run is finished, and nothing can be added. Start a new run.")
        if ledger.signer != public_bytes(key):
            raise ProofmarkError(
                f"{path} was signed by {fingerprint(ledger.signer)}, not by {fingerprint(public_bytes(key))}. "
                "Resume it with the key that began it."
            )
        writer = cls(path, key, ledger.run_id, _State(ledger.head, ledger.tree))
        writer._stored_blobs = stored_blobs
        with writer._closing_on_failure():
            writer._begin()
            if writer._connection.scalar(_COUNT_EVENTS) != ledger.head.size:
                raise writer._in_use()
        return writer

    @property
    def head(self) -> Head:
        return self._state.head

    def append(self, entries: Sequence[Entry]) -> Head:
        """Record the entries and their blobs in one durable commit: all of them, or none."""
        if any(entry.kind == SEAL_KIND for entry in entries):
            raise ProofmarkError(f"Cannot record a {SEAL_KIND} event: only sealing writes one.")
        with self._lock, self._explaining_failure():
            self._make_ready()
            return self._write(entries, sealing=False) if entries else self.head

    def seal(self) -> Head:
        """End the run, fold the log into the one file, and close it."""
        with self._lock, self._explaining_failure():
            self._make_ready()
            if self.head.size == 0:
                raise ProofmarkError(f"Cannot seal {self.path}: it holds no events.")
            self._write([seal_entry(self._key, self.run_id, self._state.tree)], sealing=True)
            with self._closing_on_failure():
                self._connection.rollback()
                if self._connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise ProofmarkError(
                        f"{self.path} is sealed, but another program is reading it, so it still needs its -wal file."
                    )
                # The file is whole by now. An idle database browser can prevent this step, and need not fail a run.
                with suppress(DBAPIError):
                    self._connection.exec_driver_sql("PRAGMA journal_mode = DELETE").all()
            self.close()
            return self.head

    def close(self) -> None:
        # Nothing acknowledged depends on closing, and a failure here would hide the one that led to it.
        with self._lock, suppress(DBAPIError):
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, entries: Sequence[Entry], *, sealing: bool) -> Head:
        head, tree, _ = self._state
        blobs = self._new_blobs(entries)
        time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        records, hashes = sign_entries(self._key, self.run_id, head, time, entries)
        state = _State(Head(head.size + len(records), hashes[-1].hex()), tree.extended(hashes), sealing)
        self._in_doubt = state
        if blobs:
            self._connection.exec_driver_sql(_INSERT_BLOB, list(blobs.items()))
        self._connection.exec_driver_sql(_INSERT_EVENT, [(seq, *row) for seq, row in enumerate(records, head.size)])
        self._commit()
        self._state = state
        self._in_doubt = None
        self._stored_blobs.update(blobs)
        return state.head

    def _new_blobs(self, entries: Sequence[Entry]) -> dict[str, bytes]:
        blobs = {}
        for entry in entries:
            for address, data in entry.blobs.items():
                if len(data) > MAX_BLOB_BYTES:
                    raise ProofmarkError(
                        f"Cannot record a {entry.kind} event: it holds a file or output of {len(data):,} bytes, "
                        f"and the limit is {MAX_BLOB_BYTES:,}."
                    )
                if digest(data) != address:
                    raise ProofmarkError(f"Cannot record a {entry.kind} event: {address!r} is not its blob's digest.")
                if address not in self._stored_blobs and address not in blobs:
                    blobs[address] = zlib.compress(data, _COMPRESSION_LEVEL)
        return blobs

    def _make_ready(self) -> None:
        """Bring the writer in line with its file.

        After a failure or Ctrl-C in mid-write, only the file knows whether that commit happened.
        """
        if self._in_doubt is not None and not self._connection.closed:
            self._connection.rollback()
            self._begin()
            if self._connection.scalar(_COUNT_EVENTS) == self._in_doubt.head.size:
                self._state = self._in_doubt
            self._in_doubt = None
        if self._state.sealed or self._connection.closed:
            raise ProofmarkError(
                f"{self.path} is {'sealed' if self._state.sealed else 'closed'}; nothing can be added."
            )

    def _begin(self) -> None:
        for statement in ("PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL", "BEGIN IMMEDIATE"):
            self._connection.exec_driver_sql(statement).close()

    def _commit(self) -> None:
        self._connection.commit()
        # The write lock is held between commits too, so that a run in progress cannot be resumed by another.
        self._connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            with self._explaining_failure():
                yield
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except CannotSign as error:
            raise CannotWrite(f"{error} The {self.head.size} events recorded so far are safe.") from error
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CONSTRAINT):
                raise self._in_use() from error
            cause = (
                "the disk is full or failing" if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) else "it failed"
            )
            raise CannotWrite(
                f"Cannot write the ledger {self.path}: {cause} ({error.orig}). The {self.head.size} events recorded "
                "so far are safe; keep any -wal file with it."
            ) from error

    def _in_use(self) -> ProofmarkError:
        return ProofmarkError(f"Another process is using the ledger {self.path}. Wait for it to end, or stop it.")
