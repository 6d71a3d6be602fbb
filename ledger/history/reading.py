"""Reading a history: a folder with one log for each signer. It takes no lock and writes nothing."""

import re
import stat
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ledger.errors import IntegrityError, ProofmarkError
from ledger.files import read_bounded
from ledger.history.entries import Seal, Start, parse_entry
from ledger.standards.merkle import Tree, leaf_hash
from ledger.standards.note import Checkpoint, open_note, parse_checkpoint

ENTRIES, CHECKPOINT, LOCK = "entries", "checkpoint", "lock"
MAX_LOG_BYTES = 256 << 20
MAX_ENTRIES = 1_000_000

_MAX_CHECKPOINT_BYTES = 1 << 20
_KEY = "[0-9a-f]{64}"
_ORIGIN = re.compile(f"proofmark/history/({_KEY})/[0-9a-f]{{16}}(?=\n)".encode())
_LOG_FILE = re.compile(rf"(?:.*/)?{_KEY}/(?:{ENTRIES}|{CHECKPOINT}|\.gitattributes|\.gitignore)")


class Signed(NamedTuple):
    """A checkpoint whose signature verified."""

    signer: bytes
    checkpoint: Checkpoint
    note: str


@dataclass(frozen=True)
class Log:
    """One signer's entries, as far as a checkpoint vouches for them."""

    signer: bytes
    lines: Sequence[bytes]
    tree: Tree
    signed: Signed | None  # None while the log is empty
    has_unsigned_line: bool  # an append is under way, or was cut short
    is_as_written: bool  # the file holds just these lines, each with LF

    def entries_of(self, run: str) -> list[Start | Seal | None]:
        beginnings = (f"start {run} ".encode(), f"seal {run} ".encode())
        return [parse_entry(line) for line in self.lines if line.startswith(beginnings)]


@dataclass(frozen=True)
class History:
    folder: Path
    seen: Sequence[Signed] = ()  # the checkpoints that the auditor kept

    @cached_property
    def logs(self) -> dict[bytes, Log]:
        """By signer. Raises `IntegrityError` if any is spoiled."""
        signers = (bytes.fromhex(path.name) for path in sorted(self.folder.iterdir()) if is_log_name(path.name))
        return {signer: read_log(self.folder, signer) for signer in signers}


def open_history(folder: Path | None, seen: Sequence[Path]) -> History | None:
    if folder is None:
        if seen:
            raise ProofmarkError("--seen takes an earlier checkpoint of a history. Name that history with --history.")
        return None
    if not folder.is_dir():
        raise ProofmarkError(f"The history {folder} is not a folder.")
    if is_log_name(folder.resolve().name) and (folder / ENTRIES).exists():
        raise ProofmarkError(f"{folder} is one signer's log. Give --history the folder that holds it.")
    return History(folder, [_read_checkpoint(path) for path in seen])


def is_log_name(name: str) -> bool:
    return re.fullmatch(_KEY, name) is not None


def is_log_file(path: str) -> bool:
    """Whether a path in a source tree is that of a committed log's file."""
    return _LOG_FILE.fullmatch(path) is not None


def origin(signer: bytes, first_line: bytes) -> str:
    """Names a log. One key may keep several, and must never sign two trees of one size under one name."""
    return f"proofmark/history/{signer.hex()}/{leaf_hash(first_line)[:8].hex()}"


def read_log(history: Path, signer: bytes) -> Log:
    """An absent log is an empty one. The checkpoint is read first, since a writer replaces it last."""
    folder = history / signer.hex()
    require_plain_files(folder)
    signed = _checkpoint_in(folder)
    size = signed.checkpoint.size if signed else 0
    stored = read_bounded(folder / ENTRIES, MAX_LOG_BYTES, "log") if (folder / ENTRIES).exists() else b""
    text = _as_written(stored)
    if text.count(b"\n") > MAX_ENTRIES:
        raise ProofmarkError(f"{folder / ENTRIES} has more than {MAX_ENTRIES:,} lines, which no log has.")
    lines = text.split(b"\n")[:-1]
    covered, unsigned = lines[:size], lines[size:]
    if len(covered) < size:
        raise _spoiled(folder, f"its checkpoint ends at entry {size}, and the log has only {len(covered)}")
    tree = Tree().extended(covered)
    if signed and not (covered and signed.checkpoint == (origin(signer, covered[0]), size, tree.root())):
        raise _spoiled(folder, "its entries are not those that its checkpoint covers")
    if len(unsigned) > 1 and any(unsigned[1:]):
        latest = _checkpoint_in(folder)  # other runs may have gone on meanwhile
        if len(lines) > (latest.checkpoint.size if latest else 0) + 1:
            raise _spoiled(folder, f"no checkpoint covers its last {len(unsigned)} lines")
    return Log(signer, covered, tree, signed, any(unsigned), text == stored and not unsigned)


def require_plain_files(folder: Path) -> None:
    """Whoever can commit to a history could make a writer follow a link, or a reader wait on a pipe."""
    for path in (folder, folder / ENTRIES, folder / CHECKPOINT, folder / LOCK):
        what, file_type = ("folder", stat.S_IFDIR) if path == folder else ("file", stat.S_IFREG)
        with suppress(FileNotFoundError):
            if stat.S_IFMT(path.lstat().st_mode) != file_type:
                raise _spoiled(folder, f"{path.name} is not a plain {what}")


def _checkpoint_in(folder: Path) -> Signed | None:
    if not (folder / CHECKPOINT).exists():
        return None
    try:
        return _read_checkpoint(folder / CHECKPOINT)
    except IntegrityError as error:
        raise _spoiled(folder, error.message.removesuffix(".")) from error


def _read_checkpoint(path: Path) -> Signed:
    note = _as_written(read_bounded(path, _MAX_CHECKPOINT_BYTES, "checkpoint"))
    named = _ORIGIN.match(note)
    if named is None:
        raise IntegrityError("bad-checkpoint", None, f"{path} does not begin as a history's checkpoint does.")
    signer = bytes.fromhex(named[1].decode())
    try:
        return Signed(signer, parse_checkpoint(open_note(note, [(named[0].decode(), signer)])[0]), note.decode())
    except IntegrityError as error:
        raise IntegrityError(error.code, None, f"{path}: {error}") from error


def _as_written(data: bytes) -> bytes:
    """Undoes what git and editors do to text."""
    text = data.removeprefix(BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    return text if text.endswith(b"\n") or not text else text + b"\n"


def _spoiled(folder: Path, why: str) -> IntegrityError:
    return IntegrityError("history-spoiled", None, f"The log in {folder} is spoiled: {why}.")
