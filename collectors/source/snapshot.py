"""The identity of the user's source tree, before and after a run."""

import hmac
import os
import stat
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import msgspec

from collectors.scan import FolderEntries, Seen, look, measure, printable, walk
from collectors.source.commit import edited_files, ignored_by_user, read_commits
from collectors.source.git import GitView, add_ignore_rules, ask_git
from collectors.source.outside import FETCHED_FOLDER, edited_outside, gathered, is_fetched
from collectors.source.secret_names import is_named_as_secret
from ledger.chain import digest
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.model.blob import Blob
from profiles.model.source import (
    MAX_LISTING_BYTES,
    MAX_SOURCE_BYTES,
    SALTED,
    File,
    Gathering,
    Narrowing,
    Origin,
    Source,
    SourceRechecked,
)

NEVER_LISTED = (".git", ".proofmark")
BUILD_FOLDER = "_build"
KEPT_FILE_BYTES = 64 << 20
_FILE_TYPES = (stat.S_IFREG, stat.S_IFLNK)


@dataclass(frozen=True)
class Snapshot:
    """The source root as it was measured, from which every checkout is copied."""

    root: Path  # with no link in it
    given_root: Path
    source: Source
    keep: Callable[[str], bool]
    salt: bytes
    skipped: frozenset[str]
    git: GitView
    seen: dict[str, Seen]  # the listed files and the private ones
    folders: frozenset[str]
    installed: tuple[str, ...]  # ignored folders of installed packages: known by their files' status, never read
    narrow: Narrowing | None = None
    in_place: bool = False
    gather: Gathering | None = None
    outside: Mapping[str, Path] = field(default_factory=dict)  # the listed files that are not below the root


def take_snapshot(
    root: Path,
    keep: Callable[[str], bool],
    salt: bytes,
    skip: Collection[Path] = (),
    narrow: Narrowing | None = None,
    like: Source | None = None,
    in_place: bool = False,
    gather: Gathering | None = None,
) -> Snapshot:
    """Measures a source root. It stores the files that `keep` accepts by name, less those that `narrow` finds unread.

    `like` is a recorded source to compare with: what that lists or stores is not left out, whatever rules made it.
    A tree that is used `in_place` is never copied, so no name and no closed file in it is a reason to refuse it.
    """
    if not root.is_dir():
        raise ProofmarkError(f"The source root {root} is not a folder.")
    real = root.resolve()
    inside = (path.relative_to(real) for path in map(Path.resolve, skip) if path.is_relative_to(real))
    skipped = frozenset(path.as_posix() for path in inside)
    taken = _take(root.absolute(), keep, narrow, salt, skipped, like, in_place, gathered(real, gather))
    return replace(taken, gather=gather)


def recheck_snapshot(snapshot: Snapshot) -> SourceRechecked:
    before, salt, root, outside = snapshot.source, snapshot.salt, snapshot.root, {}
    with suppress(ProofmarkError):  # a dependency is gone, so its files are among the changes
        outside = gathered(root, snapshot.gather)
    after = _take(
        root, snapshot.keep, snapshot.narrow, salt, snapshot.skipped, before, snapshot.in_place, outside, snapshot.seen
    ).source
    # What a recorded command made is in its result, where the names are masked.
    paths = before.files if snapshot.in_place else before.files | after.files
    changes = {path: after.files.get(path) for path in paths if before.files.get(path) != after.files.get(path)}
    for path, file in changes.items():
        if file and (snapshot.in_place or is_named_as_secret(path)) and path not in after.contents:
            changes[path] = salted_file(salt, file)
    for path in before.contents | after.contents:  # a link's target can change while the link does not
        blob = after.contents.get(path)
        if path not in changes and blob != before.contents.get(path):
            changes[path] = File(blob.digest, len(blob.data), 0o644) if blob else None
    return SourceRechecked(dict(sorted(changes.items())), after.ignored, after.probes)


def stored_part(snapshot: Snapshot) -> Snapshot:
    """The snapshot with only the files whose bytes the ledger holds.

    It stays whole if one of them is a link, which may lead to any other.
    """
    seen = {path: seen for path, seen in snapshot.seen.items() if snapshot.keep(path)}
    if len(seen) == len(snapshot.seen) or any(each.file.link for each in seen.values()):
        return snapshot
    folders = frozenset(str(folder) for path in seen for folder in PurePosixPath(path).parents[:-1])
    return replace(snapshot, seen=seen, folders=folders, installed=())


def salted(salt: bytes, data: bytes) -> str:
    return hmac.digest(salt, data, "sha256").hex()


def salted_file(salt: bytes, file: File) -> File:
    """The identity of a file that may hold a secret, from which its bytes cannot be guessed."""
    return File(SALTED + salted(salt, file.digest.encode()), file.size, file.mode, file.link)


def _take(
    given: Path,
    may_keep: Callable[[str], bool],
    narrow: Narrowing | None,
    salt: bytes,
    skipped: frozenset[str],
    like: Source | None,
    in_place: bool,
    outside: Mapping[str, Path],
    earlier: Mapping[str, Seen] | None = None,
) -> Snapshot:
    """`earlier` is given for a recheck, which need not compare with the commit again."""
    root = given.resolve()
    git = ask_git(root)
    # A workspace's fetched modules take the place of any that the module has from before.
    listing = _list(root, git, skipped | ({FETCHED_FOLDER} if any(map(is_fetched, outside)) else set()))
    _add(listing, outside)

    def place(path: str) -> Path:
        return outside.get(path) or root / path

    unread = _unread(place, listing, git, may_keep, narrow).difference(like.contents if like else ())

    def keep(path: str) -> bool:
        return path not in unread and may_keep(path)

    installed = _installed_folders(root, listing, git, keep)
    fingerprints = _set_aside(listing, installed)
    for folder in listing.unreadable:
        if not (in_place or git.ignores(folder)):
            raise _unreadable(root / folder)
    commits = read_commits(git, root) if earlier is None else []
    committed = {path: commit.object_format for commit in commits for path in commit.files}
    own_files = {path: status for path, status in listing.files.items() if path not in outside}
    seen = measure(root, own_files, earlier or {}, committed)
    seen |= {path: look(str(file), listing.files[path], (earlier or {}).get(path)) for path, file in outside.items()}
    as_git_says = bool(like and like.origin and not like.origin.compared)
    edited = {path for commit in commits for path in edited_files(git, root, commit, seen, as_git_says=as_git_says)}

    def is_private(path: str) -> bool:
        if path in outside or (like and path in like.files):
            return False
        if is_named_as_secret(path):
            return path in edited or path not in committed
        return path not in committed and git.ignores(path)

    files: dict[str, File] = {}
    contents: dict[str, Blob] = {}
    stored_bytes = 0
    for path in sorted(seen):
        file, mode = seen[path].file, listing.files[path].st_mode
        if stat.S_IFMT(mode) not in _FILE_TYPES:
            continue
        kept = keep(path)
        if not kept and (is_private(path) or (in_place and not file.digest)):
            fingerprints.append(f"{path}\0{file.digest} {file.mode} {file.link}")
            continue
        if not in_place:
            _require_recordable(place(path), path, file)
        files[printable(path)] = file
        if kept and (not file.link or os.path.isfile(root / path)):  # noqa: PTH113  pathlib raises for a closed folder
            if file.link:
                _require_harmless_target(root / path)
            contents[path] = _read(place(path), file)
            stored_bytes += len(contents[path].data)
            if stored_bytes > MAX_SOURCE_BYTES:
                raise _too_large(root, f"{MAX_SOURCE_BYTES >> 20} MiB of source to store")
    names = msgspec.json.encode(files)
    if len(names) > MAX_LISTING_BYTES:
        raise _too_large(root, f"{MAX_LISTING_BYTES >> 20} MiB of file names and hashes")
    origin = None
    if git.origin and earlier is None:
        edited.update(
            path for path in seen if path not in committed and not git.ignores(path) and seen[path].file.digest
        )
        if not as_git_says:
            edited |= _ignored_additions(root, listing, git, contents, committed)
        edited = {path for path in edited if path not in outside and not _left_out(path, skipped)}
        edited |= edited_outside(git, outside, seen, keep) if outside else set()
        edits = tuple(map(printable, sorted(edited)))
        origin = Origin(git.origin.commit, git.origin.tree, printable(git.origin.prefix), edits, compared=True)
    ignored = salted(salt, os.fsencode("\0".join(sorted(fingerprints)))) if fingerprints else None
    source = Source(Blob.of(names), contents, ignored, origin, tuple(git.probes))
    folders = frozenset(listing.folders)
    return Snapshot(
        root, given, source, keep, salt, skipped, git, seen, folders, installed, narrow, in_place, outside=outside
    )


def _add(listing: FolderEntries, outside: Mapping[str, Path]) -> None:
    for path, file in outside.items():
        listing.files[path] = file.lstat()
        listing.folders |= {str(folder): 0o755 for folder in reversed(PurePosixPath(path).parents[:-1])}


def _unread(
    place: Callable[[str], Path],
    listing: FolderEntries,
    git: GitView,
    may_keep: Callable[[str], bool],
    narrow: Narrowing | None,
) -> frozenset[str]:
    """The files that have the name of an input, and that nothing reads."""
    if narrow is None:
        return frozenset()

    def read(path: str) -> bytes:
        with suppress(OSError, ProofmarkError):
            if place(path).is_file():
                return read_bounded(place(path), KEPT_FILE_BYTES, "manifest")
        return b""

    files = (path for path, status in listing.files.items() if stat.S_IFMT(status.st_mode) in _FILE_TYPES)
    named = frozenset(filter(may_keep, files))
    needed = narrow(named, read)
    # Once more without the ignored ones that are not needed: an audit narrows the listing, which lacks them.
    return named - narrow({path for path in named if path in needed or not git.ignores(path)}, read)


def _ignored_additions(
    root: Path, listing: FolderEntries, git: GitView, stored: Collection[str], committed: Collection[str]
) -> set[str]:
    """The ignored files that count as uncommitted: the stored ones, and those that only the user's own rules hide."""
    present = [path for path in git.ignored if path in listing.files or path in listing.folders]
    own_source = (path for path in stored if not is_fetched(path))
    return {path for path in (*own_source, *ignored_by_user(git, root, present, committed)) if path not in committed}


def _left_out(path: str, skipped: Collection[str]) -> bool:
    parts = path.split("/")
    return any(
        name in NEVER_LISTED or "/".join(parts[:length]) in skipped for length, name in enumerate(parts, start=1)
    )


def _list(root: Path, git: GitView, skipped: Collection[str]) -> FolderEntries:
    """Walk the tree, and teach `git` the rules of the folders that it does not cover."""
    uncovered: list[str] = []

    def prune(path: str, name: str) -> bool:
        if name == BUILD_FOLDER and (not git.top or git.ignores(path)):
            return True
        if (name == ".git" and path != name) or (name == ".gitignore" and not git.top):
            uncovered.append(path.rpartition("/")[0] if name == ".git" else "")
        return name in NEVER_LISTED or path in skipped

    listing = walk(root, prune)
    git.nested = sorted(set(uncovered) - {""})
    for folder in sorted(set(uncovered)):
        if not git.ignores(folder):
            add_ignore_rules(git, root, folder)
    return listing


def _installed_folders(
    root: Path, listing: FolderEntries, git: GitView, keep: Callable[[str], bool]
) -> tuple[str, ...]:
    """The outermost Python environments and `node_modules` that hold nothing of the project's own."""
    found: list[str] = []
    paths = sorted(listing.files)
    for folder in listing.folders:
        if not (folder.rpartition("/")[2] == "node_modules" or f"{folder}/pyvenv.cfg" in listing.files):
            continue
        if any(folder.startswith(f"{outer}/") for outer in found):
            continue
        members = paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]  # "0" follows "/"
        if not git.top:
            git.ignored.add(folder)
        if not (git.ignores(folder) or all(map(git.ignores, members))) or any(map(keep, members)):
            continue
        targets = (Path(os.path.realpath(root / path)) for path in members if stat.S_ISLNK(listing.files[path].st_mode))
        if not any(target.is_relative_to(root) and not target.is_relative_to(root / folder) for target in targets):
            found.append(folder)
    return tuple(found)


def _set_aside(listing: FolderEntries, installed: Collection[str]) -> list[str]:
    """Take these folders out of the listing, and describe their files by status."""
    prefixes = tuple(f"{folder}/" for folder in installed)
    fingerprints = []
    for path in [path for path in listing.files if path.startswith(prefixes)]:
        status = listing.files.pop(path)
        if "/__pycache__/" not in path:  # merely using an environment writes these
            fingerprints.append(f"{path}\0{status.st_size} {status.st_mtime_ns} {status.st_mode}")
    listing.folders = {path: mode for path, mode in listing.folders.items() if not f"{path}/".startswith(prefixes)}
    return fingerprints


def _require_recordable(place: Path, path: str, file: File) -> None:
    if printable(path) != path:
        raise ProofmarkError(
            f"The name of {os.fsencode(path)!r} in the source root is not UTF-8. Rename it, or have git ignore it."
        )
    if not file.digest:
        raise _unreadable(place)


def _require_harmless_target(link: Path) -> None:
    """A link is stored as the bytes that it leads to, and whoever wrote a commit may have chosen where that is."""
    target = link.resolve()
    if ".git" in target.parts or target.is_relative_to("/proc") or is_named_as_secret(target.name):
        raise ProofmarkError(f"The ledger would store {link}, which leads to {target} and may hold secrets. Remove it.")


def _unreadable(path: Path) -> ProofmarkError:
    return ProofmarkError(f"{path} cannot be read. Make it readable, or have git ignore it.")


def _too_large(root: Path, limit: str) -> ProofmarkError:
    return ProofmarkError(f"{root} has over {limit}, which no audit reads. Choose a narrower source root.")


def _read(path: Path, file: File) -> Blob:
    try:
        if path.stat().st_size > KEPT_FILE_BYTES:
            raise ProofmarkError(
                f"{path} is larger than {KEPT_FILE_BYTES >> 20} MiB, too large to store in a ledger. Split or move it."
            )
        data = path.read_bytes()
    except OSError as error:
        raise _unreadable(path) from error
    if not file.link and digest(data) != file.digest:
        raise ProofmarkError(f"{path} changed while it was being read. Run again once nothing writes to the source.")
    return Blob.of(data)
