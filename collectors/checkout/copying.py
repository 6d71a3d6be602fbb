"""Copying the user's files so that no link in the copy leads back to them."""

# pathlib would tidy a link's text.
# ruff: noqa: PTH115

import os
import shutil
import stat
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from collectors.scan import link_identity, look, walk
from collectors.source.snapshot import Snapshot
from ledger.scratch import remove
from profiles.model.source import File

# What a link may bring in from outside the source root. Past this, it is not copied.
LINKED_FILES = 10_000
LINKED_BYTES = 256 << 20
NOWHERE = "left-out-by-proofmark/target"
READ_ONLY = 0o555


def write_file(root: Path, path: str, data: bytes) -> None:
    """Put a new regular file at `path`, in place of whatever is there."""
    target = root / path
    if ".." in target.parts or target == root or not target.is_relative_to(root):
        raise OSError(f"{path} is not a path inside its folder")
    if os.path.realpath(target.parent) != str(target.parent):
        raise OSError(f"{path} lies behind a link")
    target.parent.mkdir(parents=True, exist_ok=True)
    remove(target)
    target.write_bytes(data)
    target.chmod(0o644)


def copy_file(source: str, target: str, mode_mask: int = 0o7777) -> None:
    """Copy one file with its mode, and with the time that build tools go by."""
    status = os.stat(source)  # noqa: PTH116
    shutil.copyfile(source, target)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.chmod(target, stat.S_IMODE(status.st_mode) & mode_mask)  # noqa: PTH101


def inner_text(link: Path, root: Path) -> str | None:
    """The text that leads a copy of `link` to the same place in a copy of `root`; None if that lies outside."""
    target = Path(os.path.realpath(link))
    if not target.is_relative_to(root):
        return None
    text, step = os.readlink(link), link.parent
    for part in Path(text).parts:
        step = Path(os.path.realpath(step / part))
        if not step.is_relative_to(root) or Path(text).is_absolute():
            return os.path.relpath(target, link.parent)
    return text


class Copier:
    """Makes copies of one snapshot's files, from any thread."""

    def __init__(self, snapshot: Snapshot, new_folder: Callable[[], Path]) -> None:
        self._snapshot = snapshot
        self._new_folder = new_folder
        self._lock = threading.Lock()
        self._lent: dict[Path, Path] = {}

    def place(self, path: str, root: Path) -> File:
        """Copy one entry, and say what should now be there. If the source has changed, something else will be."""
        file = self._snapshot.seen[path].file
        with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
            if not file.link:
                copy_file(str(self._snapshot.outside.get(path) or f"{self._snapshot.root}/{path}"), f"{root}/{path}")
            elif link_identity(os.readlink(self._snapshot.root / path)) == file:
                return self._place_link(path, root / path)
        return file

    def lend(self, folder: str, root: Path) -> File:
        """Link an installed folder to the one read-only copy that all such checkouts use."""
        return make_link(root / folder, str(self._lent_copy(self._snapshot.root / folder)))

    def copy_folder(self, folder: Path, copy: Path, mode_mask: int = 0o7777) -> None:
        listing = walk(folder, lambda _, name: name == ".git")  # it has credentials, or leads to the user's
        for path in ("", *listing.folders):
            (copy / path).mkdir(exist_ok=True)
        for path, status in listing.files.items():
            with suppress(FileNotFoundError, PermissionError):
                if stat.S_ISREG(status.st_mode):
                    copy_file(f"{folder}/{path}", f"{copy}/{path}", mode_mask)
                elif stat.S_ISLNK(status.st_mode):
                    # A link to a program outside stays, as an environment's to its interpreter must.
                    target = Path(os.path.realpath(folder / path))
                    outer = str(target) if is_program(target) and not self._is_source(target) else NOWHERE
                    (copy / path).symlink_to(inner_text(folder / path, folder) or outer)

    def _is_source(self, target: Path) -> bool:
        return target.is_relative_to(self._snapshot.root) or self._snapshot.root.is_relative_to(target)

    def _place_link(self, path: str, copy: Path) -> File:
        link = self._snapshot.root / path
        text = inner_text(link, self._snapshot.root)
        if text is not None:
            return make_link(copy, text)
        target = Path(os.path.realpath(link))
        if self._is_source(target) or not (target in self._lent or fits(target)):
            return make_link(copy, NOWHERE)
        if target.is_dir():
            return make_link(copy, str(self._lent_copy(target)))
        copy_file(str(target), str(copy))
        file = look(str(copy), copy.lstat(), None).file
        kept = self._snapshot.source.contents.get(path)
        return File(kept.digest, len(kept.data), file.mode) if kept else file

    def _lent_copy(self, folder: Path) -> Path:
        with self._lock:
            if folder not in self._lent:
                copy = self._new_folder() / folder.name
                self.copy_folder(folder, copy, READ_ONLY)
                for path in ("", *walk(copy).folders):
                    (copy / path).chmod(READ_ONLY)
                self._lent[folder] = copy
            return self._lent[folder]


def fits(target: Path) -> bool:
    """Whether a file or folder outside the source root can be copied for a link to it."""
    if not os.access(target, os.R_OK) or ".git" in target.parts:
        return False
    if not target.is_dir():
        return target.is_file() and target.stat().st_size <= LINKED_BYTES
    entries = iter(range(LINKED_FILES + 1))
    listing = walk(target, lambda _, name: name == ".git" or next(entries, None) is None)
    size = sum(status.st_size for status in listing.files.values())
    return next(entries, None) is not None and size <= LINKED_BYTES


def is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def make_link(link: Path, text: str) -> File:
    link.symlink_to(text)
    return link_identity(text)
