"""Listing and hashing a folder, reading again only the files whose status has changed. Links are never followed."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ledger.chain import digest
from profiles.model.source import File

# A file system's clock moves in ticks, so a file that changed within the last tick may change again unseen.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_MODE_BITS = 0o755 if os.name == "nt" else 0o7777  # Windows shows 0o666 for a file that was given 0o644

Stamp = tuple[int, int, int, int, int]
# Gets a path and its last name, and says whether to leave it out, with all that it holds.
Prune = Callable[[str, str], bool]


class Seen(NamedTuple):
    """A file's identity, with the status that it had when it was read."""

    file: File  # its digest is empty if it cannot be read, or is a socket, pipe or device
    stamp: Stamp | None  # None when the status cannot vouch for the bytes
    object_name: str = ""  # git's name for a regular file's bytes, if it was asked for


@dataclass
class FolderEntries:
    """What a walk found below a folder, by path with forward slashes."""

    files: dict[str, os.stat_result] = field(default_factory=dict)  # all but folders
    folders: dict[str, int] = field(default_factory=dict)  # permission bits; a parent comes before its children
    unreadable: list[str] = field(default_factory=list)  # folders


@contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """A folder's entries.

    Through a descriptor where that is possible, so that the system need not resolve each entry's whole path.
    """
    with ExitStack() as stack:
        place: str | int = folder
        if os.scandir in os.supports_fd:
            place = os.open(folder, _OPEN_FLAGS)
            stack.callback(os.close, place)
        yield stack.enter_context(os.scandir(place))


def walk(root: Path, prune: Prune | None = None, below: str = "") -> FolderEntries:
    listing = FolderEntries()
    pending = [below]
    while pending:
        folder = pending.pop()
        prefix = f"{folder}/" if folder else ""
        try:
            with _entries(f"{root}/{folder}") as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if prune and prune(path, entry.name):
                        continue
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    if stat.S_ISDIR(status.st_mode):
                        listing.folders[path] = stat.S_IMODE(status.st_mode)
                        pending.append(path)
                    else:
                        listing.files[path] = status
        except OSError:
            listing.unreadable.append(folder)
    return listing


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode


def look(path: str, status: os.stat_result, earlier: Seen | None, object_format: str | None = None) -> Seen:
    """A file's identity: the earlier one if its status is unchanged, or else from its bytes."""
    stamp = stamp_of(status)
    if earlier and earlier.stamp == stamp:
        return earlier
    changed = max(status.st_ctime_ns, status.st_mtime_ns) if os.name == "nt" else status.st_ctime_ns
    settled = time.time_ns() - changed > (_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS)
    if object_format is None:
        return Seen(_identify(path, status), stamp if settled else None)
    as_object = hashlib.new(object_format, b"blob %d\0" % status.st_size)
    return Seen(_identify(path, status, as_object.update), stamp if settled else None, as_object.hexdigest())


def measure(
    root: Path,
    files: Mapping[str, os.stat_result],
    earlier: Mapping[str, Seen],
    object_formats: Mapping[str, str] | None = None,
) -> dict[str, Seen]:
    """Each file's identity. Those in `object_formats` also get git's name, from the same reading."""
    prefix, formats = f"{root}/", object_formats or {}
    return {path: look(prefix + path, status, earlier.get(path), formats.get(path)) for path, status in files.items()}


def link_identity(target: str) -> File:
    text = os.fsencode(target)
    return File(digest(text), len(text), 0o777, link=True)  # only some systems give a link a mode of its own


def printable(path: str) -> str:
    """A name that JSON can hold: each byte that is not UTF-8 becomes U+FFFD and two hexadecimal digits."""
    if path.isascii():
        return path
    return "".join(f"\ufffd{ord(char) & 0xFF:02x}" if "\ud800" <= char <= "\udfff" else char for char in path)


def _identify(path: str, status: os.stat_result, also_hash: Callable[[bytes], None] | None = None) -> File:
    mode = status.st_mode & _MODE_BITS
    try:
        if stat.S_ISLNK(status.st_mode):
            return link_identity(os.readlink(path))  # noqa: PTH115  pathlib would tidy the text
        if stat.S_ISREG(status.st_mode):
            hasher, size = hashlib.sha256(), 0
            descriptor = os.open(path, _OPEN_FLAGS)
            try:
                while chunk := os.read(descriptor, 1 << 16):
                    hasher.update(chunk)
                    if also_hash:
                        also_hash(chunk)
                    size += len(chunk)
            finally:
                os.close(descriptor)
            return File(hasher.hexdigest(), size, mode)
    except OSError:
        pass
    return File("", 0, mode)
