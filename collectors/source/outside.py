"""The part of a source that lies outside its root, and where a repository has those files."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from collectors.scan import Seen, measure, walk
from collectors.source.commit import Commit, edited_files, with_submodules
from collectors.source.git import GitView
from collectors.source.secret_names import is_named_as_secret
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.model.source import BESIDE, Disk, Gathering

FETCHED_FOLDER = ".mooncakes"  # dependencies, which a commit names and does not hold
_MANIFEST_BYTES = 64 << 20


@dataclass(frozen=True)
class _RealDisk:
    root: Path  # with no link in it

    def ancestors(self) -> list[str]:
        return ["/".join([".."] * count) for count in range(1, len(self.root.parts))]

    def is_root(self, path: str) -> bool:
        return "\0" not in path and Path(os.path.realpath(self.root / path)) == self.root

    def located(self, path: str) -> str:
        if "\0" in path:
            raise ProofmarkError(f"{path!r} is no path. Correct it.")
        place = os.path.normpath(self.root / path)
        if os.path.realpath(place) != place:
            raise ProofmarkError(
                f"{path} is a link or lies behind one, and a dependency is never read through a link. "
                "Put the real thing there, or name its real path."
            )
        return Path(os.path.relpath(place, self.root)).as_posix()

    def read(self, path: str) -> bytes | None:
        place = self.root / path
        return read_bounded(place, _MANIFEST_BYTES, "manifest") if os.path.isfile(place) else None  # noqa: PTH113

    def names(self, folder: str) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(self.root / folder))  # noqa: PTH208  only the names
        return []

    def files(self, folder: str, is_entered: Callable[[str], bool]) -> Iterator[str]:
        top = self.root / folder
        listing = walk(top, lambda path, _: os.path.isdir(top / path) and not is_entered(path))  # noqa: PTH112
        return iter(listing.files)


def gathered(root: Path, gather: Gathering | None) -> dict[str, Path]:
    """The files to add to the source, by their paths in it."""
    disk = _RealDisk(root)
    places = gather(disk) if gather else {}
    return {path: root / disk.located(place) for path, place in places.items() if not is_named_as_secret(place)}


def as_restored(disk: Disk) -> dict[str, str]:
    """For a source that was written out from a ledger. Its manifests must not lead to the auditor's own files."""
    return {f"{BESIDE}/{path}": f"{BESIDE}/{path}" for path in disk.files(BESIDE, lambda _: True)}


def in_repository(
    top: Path, outside: Mapping[str, Path], committed: Collection[str], keep: Callable[[str], bool]
) -> dict[str, str]:
    """For the files that lie in the repository, their paths there. The inputs that their folders have lost too."""
    places = {path: Path(os.path.normpath(place)) for path, place in outside.items()}
    found = {path: place.relative_to(top).as_posix() for path, place in places.items() if place.is_relative_to(top)}
    folders = {posixpath.dirname(there): posixpath.dirname(path) for path, there in found.items()}
    for there in committed:
        folder, name = posixpath.split(there)
        is_in_module = folders.get(folder, BESIDE) != BESIDE
        if is_in_module and keep(path := f"{folders[folder]}/{name}") and not os.path.lexists(top / there):
            found[path] = there
    return found


def edited_outside(
    git: GitView, outside: Mapping[str, Path], seen: Mapping[str, Seen], keep: Callable[[str], bool]
) -> set[str]:
    """The files that the source's commit does not hold as they are. One outside its repository is always such."""
    assert git.top
    assert git.origin
    top, name = git.top, git.origin.commit
    commits = list(with_submodules(git.probes, top, Commit(name, ""))) if name else []
    committed = {path for commit in commits for path in commit.files}
    places = in_repository(top, outside, committed, keep)
    edited = {path for path in outside if places.get(path) not in committed and not is_fetched(path)}
    for commit in commits:
        paths = {path: there for path, there in places.items() if there in commit.files}
        statuses = {there: outside[path].lstat() for path, there in paths.items() if path in outside}
        now = measure(top, statuses, {}, dict.fromkeys(statuses, commit.object_format))
        part = replace(commit, files={there: commit.files[there] for there in paths.values()}, submodules=[])
        differing = edited_files(git, top, part, now)
        edited.update(path for path, there in paths.items() if there in differing or now[there].file != seen[path].file)
    return edited


def is_fetched(path: str) -> bool:
    return path.startswith(f"{FETCHED_FOLDER}/")
