"""Appending to a log. An entry counts from the moment at which the new checkpoint takes the old one's place."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.errors import IntegrityError, ProofmarkError
from ledger.files import DRAFTS, make_lasting_folder, write_whole
from ledger.history.entries import Seal, Start, line_of, parse_entry
from ledger.history.reading import (
    CHECKPOINT,
    ENTRIES,
    LOCK,
    MAX_ENTRIES,
    MAX_LOG_BYTES,
    Log,
    origin,
    read_log,
    require_plain_files,
)
from ledger.keys import public_bytes
from ledger.standards.note import Checkpoint, signed_note

_PATIENCE_SECONDS = 120
# Other verifiers need the checkpoint's very bytes, and a merge of two logs is no log.
_FOR_GIT = {".gitattributes": "* -text -merge\n", ".gitignore": f"{LOCK}\n{DRAFTS}\n"}


def append(history: Path, key: Ed25519PrivateKey, entry: Start | Seal) -> None:
    """Adds an entry to the key's log, durably. A log that does not verify is never signed again."""
    signer, line = public_bytes(key), line_of(entry)
    assert parse_entry(line) == entry
    folder = history.resolve() / signer.hex()
    try:
        require_plain_files(folder)
        with suppress(FileExistsError):
            make_lasting_folder(folder)
        with _locked(folder / LOCK):
            log = read_log(folder.parent, signer)
            _require_place(log, entry, folder)
            name, tree = origin(signer, log.lines[0] if log.lines else line), log.tree.extended([line])
            text = Checkpoint(name, tree.size, tree.root()).text()
            note = signed_note(text, name, signer, key.sign(text))
            _tidy(folder, log)
            with (folder / ENTRIES).open("ab") as file:
                file.write(line + b"\n")
                file.flush()
                os.fsync(file.fileno())
            write_whole(folder / CHECKPOINT, note, lasting=True)
    except IntegrityError as error:
        raise ProofmarkError(f"{error} Restore it from a good copy, or name another folder.") from error
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ProofmarkError(f"Cannot write to the history {history}: {cause}.") from error


def _require_place(log: Log, entry: Start | Seal, folder: Path) -> None:
    earlier = log.entries_of(entry.run)
    if isinstance(entry, Seal) and not earlier:
        raise ProofmarkError(f"The log in {folder} has lost the start of this run: an older copy has taken its place.")
    if any(isinstance(each, type(entry)) for each in earlier):
        raise ProofmarkError(f"The log in {folder} has this entry of the run {entry.run} already.")
    # A log is full somewhat early, so that the runs under way can still be sealed.
    fullness = max(len(log.lines) / MAX_ENTRIES, sum(map(len, log.lines)) / MAX_LOG_BYTES)
    if fullness > (0.9 if isinstance(entry, Start) else 0.99):
        raise ProofmarkError(f"The log in {folder} is full. Keep it, and name a new folder.")


def _tidy(folder: Path, log: Log) -> None:
    """Clears away what a killed writer left, and line ends that git converted."""
    for draft in folder.glob(DRAFTS):
        draft.unlink()
    for name, text in _FOR_GIT.items():
        if not os.path.lexists(folder / name):
            write_whole(folder / name, text.encode())
    if not (log.is_as_written and log.lines):
        write_whole(folder / ENTRIES, b"\n".join([*log.lines, b""]), lasting=True)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """SQLite's lock on an empty file: it works on every system, between threads too, and ends with its process."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with closing(sqlite3.connect(path, timeout=0.2, isolation_level=None)) as lock:  # short, for the sake of Ctrl-C
        while not lock.in_transaction:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
        yield
