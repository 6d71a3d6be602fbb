"""Checkouts: the folders in which commands run, and the measurement of what they hold."""

import os
import stat
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from collectors.checkout.contents import FolderContents
from collectors.checkout.copying import Copier, write_file
from collectors.checkout.mirror import Mirror, outward_links
from collectors.checkout.repository import copy_repository
from collectors.process.masking import Mask
from collectors.scan import Prune, printable
from collectors.source.git import has_repository, ignored_among
from collectors.source.secret_names import is_named_as_secret
from collectors.source.snapshot import BUILD_FOLDER, NEVER_LISTED, Snapshot, salted_file
from ledger.scratch import remove
from profiles.model.blob import Blob
from profiles.model.source import File, Probe, tree_identity

GUESSABLE_BYTES = 1 << 16  # a new file up to this size is searched for secrets before its plain hash is recorded
_FOLDER_MODE = 0o777 if os.name == "nt" else 0o755
_FIRST_DATE = 1_000_000_000
_DATE_STEP = 2  # seconds: the coarsest that a file system keeps
_LOST = File("", 0, 0)


class Workspace:
    """One folder, used by one command at a time. One that lasts for several commands must be closed."""

    def __init__(
        self, root: Path, snapshot: Snapshot, *, empty: bool = False, lasts: bool = False, prune: Prune | None = None
    ) -> None:
        self.root = root
        self._snapshot = snapshot
        self._source = None if empty else snapshot.source
        self._listed = {} if empty else snapshot.source.files
        self._in_place = root == snapshot.root
        self._contents = FolderContents(root, prune, snapshot.seen if self._in_place else {}, may_watch=lasts)
        self._pristine: dict[str, File] = {}  # as on disk, where a link may have had to change
        self._current: dict[str, File] = {}
        self._differences: dict[str, File | None] = {}  # from the source, as the evidence tells them
        self._dates: dict[Blob, int] = {}

    @classmethod
    def in_place(cls, snapshot: Snapshot) -> "Workspace":
        unseen = {*snapshot.skipped, *snapshot.installed}

        def prune(path: str, name: str) -> bool:
            if name == BUILD_FOLDER:
                return path not in snapshot.folders and path not in snapshot.seen
            return name in NEVER_LISTED or path in unseen

        workspace = cls(snapshot.root, snapshot, prune=prune)
        workspace._pristine = {path: seen.file for path, seen in snapshot.seen.items()}
        workspace._current = workspace._pristine
        return workspace

    @classmethod
    def copy(cls, root: Path, snapshot: Snapshot, copier: Copier, *, lasts: bool = False) -> "Workspace":
        workspace = cls(root, snapshot, lasts=lasts)
        workspace._fill(copier)
        for folder in snapshot.installed:
            workspace._pristine[folder] = copier.lend(folder, root)
        return workspace

    @classmethod
    def with_repository(
        cls, folder: Path, snapshot: Snapshot, copier: Copier, probes: list[Probe], *, lasts: bool = False
    ) -> "Workspace":
        """A copy, somewhere in `folder`, that any program can take for the user's checkout."""
        top, links, mirror = snapshot.git.top or snapshot.root, outward_links(snapshot), Mirror(snapshot, folder)
        copy = mirror.place_of(top) if links else folder / top.name  # some tools name a project after its folder
        root = copy / snapshot.root.relative_to(top)
        workspace = cls(
            root, snapshot, lasts=lasts, prune=lambda path, name: name == ".git" or path in snapshot.installed
        )
        workspace._fill(copier, but=set(links))
        workspace._pristine |= {path: mirror.place(path) for path in links}
        for path in snapshot.installed:
            copier.copy_folder(snapshot.root / path, root / path)
        edits = snapshot.source.origin.uncommitted if snapshot.source.origin else ()
        changed = {path for path in links if workspace._pristine[path] != snapshot.seen[path].file}.difference(edits)
        for nested in snapshot.git.nested:
            if nested in snapshot.folders and has_repository(snapshot.root / nested):
                inner = {path.removeprefix(f"{nested}/") for path in changed if path.startswith(f"{nested}/")}
                copy_repository(snapshot.root / nested, root / nested, "", inner, probes)
        if snapshot.git.origin:
            prefix = snapshot.git.origin.prefix
            changed |= {f"{path}/" for path in snapshot.skipped if not path.startswith(NEVER_LISTED[1])}  # a history
            copy_repository(top, copy, prefix, {prefix + path for path in changed}, probes)
        return workspace

    def close(self) -> None:
        self._contents.close()

    def _fill(self, copier: Copier, but: Container[str] = ()) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(_FOLDER_MODE)
        self._make_folders()
        paths = (path for path, seen in self._snapshot.seen.items() if seen.file.digest and path not in but)
        self._current = self._pristine = {path: copier.place(path, self.root) for path in paths}

    def _make_folders(self) -> None:
        for folder in sorted(self._snapshot.folders.difference(self._contents.folders)):
            (self.root / folder).mkdir(exist_ok=True)
            (self.root / folder).chmod(_FOLDER_MODE)

    def restore(self, copier: Copier) -> None:
        """Undo what the last measurement found, or raise OSError. The next one shows whether it worked."""
        folders = self._contents.folders
        modes = {mode for path, mode in folders.items() if path in self._snapshot.folders}
        if self.root.is_symlink() or not modes | {stat.S_IMODE(self.root.stat().st_mode)} <= {_FOLDER_MODE}:
            raise OSError("a folder was replaced or its mode changed, which may hide what it holds")
        stale = _differing(self._pristine, self._current)
        for path in (*stale, *sorted(folders.keys() - self._snapshot.folders)):
            if path in self._current or path in folders:
                remove(self.root / path)
        self._make_folders()
        for path in stale:
            if path in self._pristine:
                place = copier.lend if path in self._snapshot.installed else copier.place
                self._pristine[path] = place(path, self.root)
        self._current, self._differences = self._pristine, {}

    def prepare(self, overlay: Mapping[str, Blob], dated: bool = False) -> str:
        """Write the overlay, and measure the identity of the whole."""
        self._write(overlay, dated)
        found = self._scan()
        for path in found.keys() | overlay.keys():
            file = self._current.get(path)
            if path in overlay:
                self._differences[path] = file
            else:  # a private file that is gone would otherwise leave no trace
                self._differences[printable(path)] = self._told(path, file or _LOST, path not in self._listed)
        return tree_identity(self._source, self._differences)

    def scaffold(self, files: Mapping[str, Blob]) -> None:
        """Write files that count neither for the checkout's identity nor as the command's changes."""
        if files:
            self._write(files, dated=True)
            self._scan()

    def _write(self, files: Mapping[str, Blob], dated: bool) -> None:
        """Write files over the checkout.

        moon builds again when a file's time differs from the last build's. With `dated`, equal bytes get equal times
        and other bytes never do, however quickly they follow.
        """
        for path, blob in files.items():
            write_file(self.root, path, blob.data)
            if dated:
                date = self._dates.setdefault(blob, _FIRST_DATE + _DATE_STEP * len(self._dates))
                os.utime(self.root / path, (date, date))

    def changes(self, mask: Mask, probes: list[Probe]) -> dict[str, File | None]:
        """What has happened since `prepare`. A file that may hold a secret gets a salted digest."""
        found = self._scan()
        unlisted = {path: file for path, file in found.items() if file and path not in self._listed}
        private = self._private_among(unlisted, probes) if unlisted else set()
        private.update(path for path, file in found.items() if file and self._holds_secret(path, file, mask))
        changes = {printable(path): file and self._told(path, file, path in private) for path, file in found.items()}
        self._differences |= changes
        return changes

    def _scan(self) -> dict[str, File | None]:
        self._contents.refresh()
        before, self._current = self._current, self._contents.files.copy()
        return {path: self._current.get(path) for path in _differing(before, self._current)}

    def _told(self, path: str, file: File, private: bool) -> File:
        is_new_secret = is_named_as_secret(path) and file != self._pristine.get(path) and not self._snapshot.keep(path)
        if private or is_new_secret:
            return salted_file(self._snapshot.salt, file)
        return self._listed.get(path, file) if file == self._pristine.get(path) else file

    def _holds_secret(self, path: str, file: File, mask: Mask) -> bool:
        is_guessable = mask.has_secrets and file.digest and not file.link and file.size <= GUESSABLE_BYTES
        if is_guessable and file != self._pristine.get(path) and not self._snapshot.keep(path):
            with suppress(OSError):
                return mask.holds_secret((self.root / path).read_bytes())
        return False

    def _private_among(self, files: Mapping[str, File], probes: list[Probe]) -> set[str]:
        """Ignored files that were there before, and copies of them."""
        snapshot = self._snapshot
        hidden = self._pristine.keys() - self._listed.keys()
        digests = {self._pristine[path].digest for path in hidden if self._pristine[path].size}
        private = {path for path, file in files.items() if path in hidden or file.digest in digests}
        if self._in_place:  # here a command may fetch secrets that Proofmark has never seen
            private |= ignored_among(snapshot.git, self.root, files.keys() - private, probes)
        return {path for path in private if not snapshot.keep(path)}


def _differing(before: Mapping[str, File], after: Mapping[str, File]) -> list[str]:
    if before == after:  # the usual case, and quicker to see
        return []
    return sorted({path for path, _ in before.items() ^ after.items()})
