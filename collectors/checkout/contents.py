"""What a folder holds, measured again and again. In a large one, only what was touched is looked at again."""

import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from collectors.checkout.watch import Watch
from collectors.scan import FolderEntries, Prune, Seen, measure, walk
from profiles.model.source import File

FEWEST_WATCHED = 1000  # files: fewer are walked in a few milliseconds
_MOST_FOLDERS_TOUCHED = 100  # past this, one walk of everything is quicker


class FolderContents:
    """The files and folders below a root, as of the last `refresh`."""

    def __init__(self, root: Path, prune: Prune | None, seen: Mapping[str, Seen], may_watch: bool) -> None:
        """`may_watch` lets the kernel report changes.

        Only a folder of Proofmark's own may be watched: the user's may be written to from another machine.
        """
        self.files: dict[str, File] = {}
        self.folders: dict[str, int] = {}  # permission bits
        self._root, self._prune, self._seen, self._may_watch = root, prune, seen, may_watch
        self._watch: Watch | None = None
        self._inode = 0

    def refresh(self) -> None:
        if self._watch:
            with suppress(OSError):
                self._look_at(self._watch.touched())
                return
            self.close()
        listing = walk(self._root, self._prune)
        if self._may_watch and len(listing.files) >= FEWEST_WATCHED:
            try:
                self._inode = self._root.lstat().st_ino
                self._watch = Watch(self._root)
                self._watch.add(["", *listing.folders, *listing.files])
            except OSError:
                self._may_watch = False
                self.close()
        self._seen = measure(self._root, listing.files, self._seen)
        self.files, self.folders = {path: seen.file for path, seen in self._seen.items()}, listing.folders

    def close(self) -> None:
        if self._watch:
            self._watch.close()
            self._watch = None

    def _look_at(self, touched: Collection[str]) -> None:
        """Measure the touched paths again. Raises OSError where everything must be walked instead."""
        assert self._watch
        below = tuple(f"{path}/" for path in touched if path in self.folders)
        if "" in touched or len(below) > _MOST_FOLDERS_TOUCHED or self._root.lstat().st_ino != self._inode:
            raise OSError("too much has changed")
        held = [path for path in (*self.files, *self.folders) if path.startswith(below)] if below else []
        for path in (*touched, *held):
            self.files.pop(path, None)
            self.folders.pop(path, None)
        # What lies in a folder that is new, or was touched itself, is found by the walk of that folder.
        listings = [self._list(path) for path in touched if self._is_in_known_folder(path)]
        for listing in listings:
            self._watch.add([*listing.folders, *listing.files])
            self.folders |= listing.folders
            self.files |= {path: seen.file for path, seen in measure(self._root, listing.files, {}).items()}

    def _is_in_known_folder(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return (not folder or folder in self.folders) and not (self._prune and self._prune(path, name))

    def _list(self, path: str) -> FolderEntries:
        try:
            status = os.lstat(self._root / path)
        except FileNotFoundError:
            return FolderEntries()
        if not stat.S_ISDIR(status.st_mode):
            return FolderEntries({path: status})
        listing = walk(self._root, self._prune, path)
        listing.folders[path] = stat.S_IMODE(status.st_mode)
        return listing
