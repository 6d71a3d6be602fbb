"""The SQLite file as hostile input.

Reading goes through `sqlite3` directly: it needs SQLite's limits and incremental blob access, and an audit should not
pay for importing SQLAlchemy.
"""

import io
import os
import shutil
import sqlite3
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ledger.chain import MAX_EVENT_BYTES, Record, out_of_sequence, require_known_version
from ledger.container import CHUNK_BYTES
from ledger.errors import IntegrityError, ProofmarkError
from ledger.scratch import scratch_folder

MAGIC = b"SQLite format 3\0"

# These statements are part of the format, to the byte, so no library may word them for us.
TABLES = {
    "events": "CREATE TABLE events "
    "(seq INTEGER PRIMARY KEY, header BLOB NOT NULL, body BLOB NOT NULL, signature BLOB NOT NULL)",
    "blobs": "CREATE TABLE blobs (digest TEXT PRIMARY KEY NOT NULL, data BLOB NOT NULL)",
}
_SCHEMA = {("table", name, sql) for name, sql in TABLES.items()} | {("index", "sqlite_autoindex_blobs_1", None)}
_FIND_BLOB = (
    f"SELECT rowid, typeof(data), CASE WHEN typeof(data) = 'blob' AND length(data) <= {CHUNK_BYTES} THEN data END "
    "FROM blobs WHERE digest = ?"
)
_FILE_HEADER_BYTES = 100
_LOG_HEADER_BYTES = 32
_COPY_ATTEMPTS = 20
# A damaged schema is quoted in SQLite's message, which then may not be UTF-8.
_SQLITE_FAULTS = (sqlite3.Error, UnicodeDecodeError)


class Database:
    """A `Container` over a connection whose schema has been checked."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def records(self) -> Iterator[Record]:
        with _refusing_damage():
            rows = self._connection.execute("SELECT seq, header, body, signature FROM events ORDER BY seq")
            for seq, (number, header, body, signature) in enumerate(rows):
                if number != seq:
                    raise out_of_sequence(seq, number)
                if not type(header) is type(body) is type(signature) is bytes:
                    raise IntegrityError("malformed-event", seq, f"Event {seq} has a column that is not a BLOB.")
                yield header, body, signature

    def blob_digests(self) -> Iterator[str]:
        with _refusing_damage():
            # Asking for `data` too makes SQLite walk the table rather than the index, which could hide a row.
            for digest, _ in self._connection.execute("SELECT digest, typeof(data) FROM blobs NOT INDEXED"):
                yield digest if isinstance(digest, str) else ""

    def blob_chunks(self, digest: str) -> Iterator[bytes]:
        with _refusing_damage():
            row = self._connection.execute(_FIND_BLOB, (digest,)).fetchone()
            if row is None:
                raise KeyError(digest)
            rowid, column_type, short = row
            if column_type != "blob":
                raise _bad_stream(digest)
            if short is not None:
                yield from _inflate(io.BytesIO(short), digest)
                return
            with self._connection.blobopen("blobs", "data", rowid, readonly=True) as stored:
                yield from _inflate(stored, digest)


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """Open a private copy: SQLite writes beside a file that has a log, even when asked only to read."""
    path = path.resolve()
    needs_a_name = _has_log(_start_of(path, _FILE_HEADER_BYTES)) or os.name == "nt"
    with (_named_copy if needs_a_name else _nameless_copy)(path) as connection:
        with _refusing_damage():
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_EVENT_BYTES)
            connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, 1000)
            for pragma in ("trusted_schema = OFF", "cell_size_check = ON", "query_only = ON", "synchronous = OFF"):
                connection.execute(f"PRAGMA {pragma}")
            # One read transaction for good, which spares each query its own locking.
            connection.execute("BEGIN")
            _check_schema(connection)
        yield Database(connection)


@contextmanager
def _named_copy(path: Path) -> Iterator[sqlite3.Connection]:
    with scratch_folder() as (scratch, _):
        _copy_with_log(path, scratch / "ledger.sqlite")
        with closing(sqlite3.connect(scratch / "ledger.sqlite", check_same_thread=False)) as connection:
            yield connection


@contextmanager
def _nameless_copy(path: Path) -> Iterator[sqlite3.Connection]:
    """The file loses its name while it is still empty. So nothing is left behind, and no janitor need be started."""
    _check_length(_start_of(path, _FILE_HEADER_BYTES), path.stat().st_size)
    descriptor, name = tempfile.mkstemp(prefix="proofmark-")
    with os.fdopen(descriptor, "wb") as copy, closing(sqlite3.connect(name, check_same_thread=False)) as connection:
        Path(name).unlink()
        with path.open("rb") as original:
            shutil.copyfileobj(original, copy, CHUNK_BYTES)
        copy.flush()
        yield connection


def _has_log(header: bytes) -> bool:
    return header[18:20] == b"\2\2"


def _check_schema(connection: sqlite3.Connection) -> None:
    require_known_version(connection.execute("PRAGMA user_version").fetchone()[0])
    found = connection.execute("SELECT type, name, sql FROM sqlite_master").fetchmany(len(_SCHEMA) + 1)
    if not found:
        raise IntegrityError("empty-ledger", None, "The database holds no tables. If it has a -wal file, bring it too.")
    if Counter(found) != Counter(_SCHEMA):
        raise IntegrityError(
            "bad-schema", None, "The database must hold a ledger's two tables, events and blobs, and nothing else."
        )


def _copy_with_log(path: Path, copy: Path) -> None:
    """Copy a database that may be in use. Its log only grows until it restarts, and a restart changes its header."""
    log, log_copy = _log_of(path), _log_of(copy)
    for _ in range(_COPY_ATTEMPTS):
        before = _start_of(path, _FILE_HEADER_BYTES), _start_of(log, _LOG_HEADER_BYTES)
        has_log = _has_log(before[0])
        if not has_log:
            _check_length(before[0], path.stat().st_size)
        shutil.copyfile(path, copy)
        log_copy.unlink(missing_ok=True)
        if has_log and before[1]:
            try:
                shutil.copyfile(log, log_copy)
            except FileNotFoundError:
                continue
        if before == (_start_of(path, _FILE_HEADER_BYTES), _start_of(log, _LOG_HEADER_BYTES)):
            return
    raise ProofmarkError(f"{path} is being written too fast to read. Try again when its run has ended.")


def _check_length(header: bytes, length: int) -> None:
    page_size = int.from_bytes(header[16:18])
    stated = (65536 if page_size == 1 else page_size) * int.from_bytes(header[28:32])
    if length != stated:
        raise IntegrityError(
            "damaged-file",
            None,
            f"The database is cut short or padded: it has {length:,} bytes, and its header says {stated:,}. "
            "Get another copy.",
        )


def _log_of(path: Path) -> Path:
    return path.with_name(path.name + "-wal")


def _start_of(path: Path, length: int) -> bytes:
    try:
        if path.is_file():
            with path.open("rb") as file:
                return file.read(length)
    except FileNotFoundError:
        pass  # Its writer has just folded the log in.
    return b""


def _inflate(stored: sqlite3.Blob | io.BytesIO, digest: str) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    while not inflater.eof:
        compressed = inflater.unconsumed_tail or stored.read(CHUNK_BYTES)
        try:
            chunk = inflater.decompress(compressed, CHUNK_BYTES)
        except zlib.error:
            raise _bad_stream(digest) from None
        if not compressed and not chunk:
            raise _bad_stream(digest)
        yield chunk
    if inflater.unused_data or stored.read(1):
        raise _bad_stream(digest)


def _bad_stream(digest: str) -> IntegrityError:
    return IntegrityError("bad-blob", None, f"Blob {digest} is not stored as one whole zlib stream.")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _SQLITE_FAULTS as error:
        raise IntegrityError(
            "damaged-file", None, f"The database is damaged: SQLite says {str(error)[:100]!a}. Get another copy."
        ) from error
