"""An archive's layout, and reading one as hostile input. Nothing in it is ever extracted."""

import io
import re
import shutil
import stat
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from ledger.chain import FORMAT_VERSION, MAX_BLOB_BYTES, MAX_EVENT_BYTES, Record, require_known_version
from ledger.container import CHUNK_BYTES
from ledger.errors import IntegrityError
from ledger.standards import bagit

MAGIC = b"PK\3\4"
TOP = "evidence/"
EVENTS = "data/events.txt"
CHECKPOINT = "data/checkpoint.txt"
BLOBS = "data/blobs/"
ATTESTATIONS = "data/attestations/"
EXTRAS = "data/extras/"
MAX_FILES = 400_000

_MAX_DIRECTORY_BYTES = 64 * 2**20
_MAX_INFLATION = 100
_SEGMENT = r"[A-Za-z0-9_@][A-Za-z0-9._@+-]{0,99}(?<!\.)"
is_portable_path = re.compile(rf"{_SEGMENT}(?:/{_SEGMENT}){{0,7}}").fullmatch
_FORMAT_LABEL = "Proofmark-Format"
_FORMAT_LINE = re.compile(rf"^{_FORMAT_LABEL}: ([0-9]{{1,9}})$".encode(), re.MULTILINE)
_SIGNATURE_LINE = re.compile(rb"[0-9a-f]{128}\n")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OSError, OverflowError)


def info(run: str) -> dict[str, str]:
    return {_FORMAT_LABEL: str(FORMAT_VERSION), "External-Identifier": run}


def event_lines(record: Record) -> bytes:
    header, body, signature = record
    return b"%s\n%s\n%s\n" % (header, body, signature.hex().encode())


class Bag:
    """A `Container` over a zip file. Paths are relative to the bag."""

    def __init__(self, archive: zipfile.ZipFile, length: int) -> None:
        self._archive = archive
        self._members = _safe_members(archive, length)
        if bagit.INFO in self._members and (version := _FORMAT_LINE.search(self.read(bagit.INFO))):
            require_known_version(int(version[1]))
        for path in (EVENTS, *bagit.TAG_FILES):
            if path not in self._members:
                raise _bad(f"it lacks {TOP}{path}")
        for path in self._members.keys() - {EVENTS, CHECKPOINT, *bagit.TAG_FILES}:
            if not path.startswith((BLOBS, ATTESTATIONS, EXTRAS)):
                raise _bad(f"{path} has no place in it")

    def records(self) -> Iterator[Record]:
        with _refusing_damage(), self._archive.open(self._members[EVENTS]) as member:
            lines = io.BufferedReader(member, 2**16)  # type: ignore[type-var]
            seq = 0
            while header := lines.readline(MAX_EVENT_BYTES + 1):
                body, signature = lines.readline(MAX_EVENT_BYTES + 2 - len(header)), lines.readline(129)
                if not (header.endswith(b"\n") and body.endswith(b"\n") and _SIGNATURE_LINE.fullmatch(signature)):
                    raise IntegrityError("malformed-event", seq, f"Event {seq} is cut short, too long or malformed.")
                yield header[:-1], body[:-1], bytes.fromhex(signature.decode())
                seq += 1

    def blob_digests(self) -> Iterator[str]:
        return iter(self.names_in(BLOBS))

    def blob_chunks(self, digest: str) -> Iterator[bytes]:
        return self._chunks(BLOBS + digest)

    def names_in(self, folder: str) -> list[str]:
        return sorted(path.removeprefix(folder) for path in self._members if path.startswith(folder))

    def size(self, path: str) -> int:
        return self._members[path].file_size

    def read(self, path: str) -> bytes:
        return b"".join(self._chunks(path))

    def check_contents(self, run: str, checkpoint: bytes | None) -> None:
        """Check all that is neither an event nor a blob, once those have verified."""
        if (self.read(CHECKPOINT) if CHECKPOINT in self._members else None) != checkpoint:
            raise _bad("its checkpoint is not the one that its events were sealed with")
        payload = {path: self._fixity(path) for path in self._members if path not in bagit.TAG_FILES}
        tags = bagit.tag_files(payload, info(run))
        manifest = self.read(bagit.MANIFEST)
        if manifest != tags[bagit.MANIFEST]:
            for path, fixity in payload.items():
                if not path.startswith(BLOBS) and f"{fixity.sha256}  {path}\n".encode() not in manifest:
                    raise _bad(f"{path} has been added or changed")
            raise _bad("its manifest has been changed, or lists a file that is gone")
        for path, content in tags.items():
            if self.read(path) != content:
                raise _bad(f"{path} has been changed")

    def _fixity(self, path: str) -> bagit.Fixity:
        if path.startswith(BLOBS):
            return bagit.Fixity(path.removeprefix(BLOBS), self.size(path))
        hasher = sha256()
        for chunk in self._chunks(path):
            hasher.update(chunk)
        return bagit.Fixity(hasher.hexdigest(), self.size(path))

    def _chunks(self, path: str) -> Iterator[bytes]:
        with _refusing_damage(), self._archive.open(self._members[path]) as member:
            while chunk := member.read(CHUNK_BYTES):
                yield chunk


class _BoundedReader(io.BufferedReader):
    """A file that refuses an overlong read.

    `zipfile` reads the whole central directory at once, however long the file says that it is.
    """

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_DIRECTORY_BYTES:
            raise _bad("its list of files is too long")
        return super().read(size)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a nameless copy, so that what was verified cannot change under its reader."""
    with tempfile.TemporaryFile() as copy:
        with path.open("rb") as original:
            shutil.copyfileobj(original, copy, CHUNK_BYTES)
        copy.flush()
        length = copy.tell()
        with _BoundedReader(io.FileIO(copy.fileno(), closefd=False)) as file:
            with _refusing_damage():
                archive = zipfile.ZipFile(file)
            with archive:
                yield Bag(archive, length)


def _safe_members(archive: zipfile.ZipFile, length: int) -> dict[str, zipfile.ZipInfo]:
    if sum(member.file_size for member in archive.infolist()) > _MAX_INFLATION * length + CHUNK_BYTES:
        raise _bad(f"it inflates to more than {_MAX_INFLATION} times its size")
    members = {}
    for member in archive.infolist():
        name = member.orig_filename
        if not name.startswith(TOP) or name != member.filename or not _is_safe(name.removeprefix(TOP)):
            raise IntegrityError("unsafe-path", None, f"The archive holds {name[:200]!a}, not a plain path in {TOP}.")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise IntegrityError("unsafe-path", None, f"The archive holds {name} as a link or a device.")
        if member.is_dir():
            continue
        path = name.removeprefix(TOP)
        if path in members:
            raise _bad(f"it holds {path} twice")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _bad(f"{path} is neither stored nor deflated")
        if member.file_size > MAX_BLOB_BYTES and path != EVENTS:
            raise _bad(f"{path} is over {MAX_BLOB_BYTES:,} bytes long")
        members[path] = member
    return members


def _is_safe(path: str) -> bool:
    # An extra's own name may be as deep as any portable path.
    name = path.removeprefix(EXTRAS)
    return not name or bool(is_portable_path(name.removesuffix("/")))


def _bad(why: str) -> IntegrityError:
    return IntegrityError("bad-archive", None, f"The archive is refused: {why}.")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _ZIP_FAULTS as error:
        raise IntegrityError(
            "damaged-file", None, f"The archive is damaged or cut short: {str(error)[:200]!a}. Get another copy."
        ) from error
