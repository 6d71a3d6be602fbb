"""The files that differ from the merge base. Only git's plumbing is asked, which no diff setting can sway."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec.structs import replace as amend

from collectors.scan import printable
from collectors.source.commit import Commit, with_submodules
from collectors.source.git import GitView, ignored_among, run_git
from collectors.source.outside import in_repository
from collectors.source.snapshot import Snapshot
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.model.blob import Blob
from profiles.model.reading import MAX_BYTES
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, read_profile
from profiles.model.source import Base, Probe

FETCH_HISTORY = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"


@dataclass
class _Repository:
    folder: Path
    probes: list[Probe] = field(default_factory=list)

    def ask(self, *words: str, stdin: bytes = b"") -> bytes | None:
        return run_git(self.probes, self.folder, *words, stdin=stdin)

    def object_name(self, *words: str) -> str | None:
        answer = os.fsdecode(self.ask(*words) or b"").strip()
        return answer if re.fullmatch("[0-9a-f]{40,64}", answer) else None


def with_base(snapshot: Snapshot, revision: str, profile: MutationProfile, file: Path | None = None) -> Snapshot:
    """The snapshot, its source also holding what differs from the merge base of `revision` and HEAD.

    `file` is where the profile was read from, if the user named it.
    """
    if snapshot.git.top is None:
        raise ProofmarkError(f"--since needs a git repository, and {snapshot.given_root} is not part of one.")
    repository = _Repository(snapshot.root)
    now = {path: blob for path, blob in snapshot.source.contents.items() if path not in snapshot.outside}
    commit = _merge_base(repository, revision)
    parts = list(with_submodules(repository.probes, snapshot.root, Commit(commit, "")))
    if not parts:
        raise _incomplete(commit)
    # Without a submodule's commit, all of its files count as new.
    before = {path: blob for part in parts for path, blob in _files_at(repository, part, now, snapshot.keep).items()}
    files = {
        path: before.get(path)
        for path in sorted(before.keys() | now.keys())
        # A file that git ignores, such as a fetched dependency, is in no commit and is nobody's change.
        if before.get(path) != now.get(path) and (path in before or not snapshot.git.ignores(path))
    }
    if snapshot.outside:
        files |= _changes_outside(_Repository(snapshot.git.top, repository.probes), commit, snapshot)
    earlier = _profile_at(repository, commit, snapshot, profile, file)
    base = Base(commit, files, tuple(repository.probes), earlier)
    return replace(snapshot, source=amend(snapshot.source, base=base))


def _changes_outside(top: _Repository, commit: str, snapshot: Snapshot) -> dict[str, Blob | None]:
    """The same for the files from outside the source root. One that the repository does not hold is nobody's change."""
    parts = list(with_submodules(top.probes, top.folder, Commit(commit, "")))
    committed, stored = {path for part in parts for path in part.files}, snapshot.source.contents
    found = in_repository(top.folder, snapshot.outside, committed, snapshot.keep)
    places = {path: there for path, there in sorted(found.items()) if snapshot.keep(path)}
    now, wanted = {there: stored[path] for path, there in places.items() if path in stored}, set(places.values())
    before = {there: blob for part in parts for there, blob in _files_at(top, part, now, wanted.__contains__).items()}
    ignored = ignored_among(GitView(top.folder), top.folder, wanted - before.keys(), top.probes)
    return {
        path: before.get(there)
        for path, there in places.items()
        if before.get(there) != now.get(there) and there not in ignored
    }


def _profile_at(
    repository: _Repository, commit: str, snapshot: Snapshot, profile: MutationProfile, named: Path | None
) -> MutationProfile:
    """The profile as it was at the commit. One that the repository does not hold is nobody's change."""
    assert snapshot.git.top
    usual = snapshot.root / DEFAULT_NAME
    is_usual = _settings(read_bounded(usual, MAX_BYTES, "profile") if usual.is_file() else b"") == profile
    file = (usual if is_usual or named is None else named).resolve()
    if not (is_usual or named) or not file.is_relative_to(snapshot.git.top):
        return profile
    data = repository.ask("cat-file", "blob", f"{commit}:{file.relative_to(snapshot.git.top).as_posix()}")
    if data is None and snapshot.git.ignores(Path(os.path.relpath(file, snapshot.root)).as_posix()):
        return profile
    return _settings(data or b"") or MutationProfile()


def _settings(data: bytes) -> MutationProfile | None:
    with suppress(ProofmarkError):
        if isinstance(profile := read_profile(data, DEFAULT_NAME), MutationProfile):
            return profile
    return None


def _merge_base(repository: _Repository, revision: str) -> str:
    is_text = printable(revision) == revision and "\0" not in revision
    named = is_text and repository.object_name("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
    if named and (commit := repository.object_name("merge-base", named, "HEAD")):
        return commit
    problem = f"{revision!r} and HEAD have no commit in common" if named else f"git knows no revision {revision!r}"
    if (repository.ask("rev-parse", "--is-shallow-repository") or b"").strip() == b"true":
        raise ProofmarkError(f"--since: {problem} in this shallow clone. Fetch its history with:\n  {FETCH_HISTORY}")
    raise ProofmarkError(f"--since: {problem}. Name a branch or a commit that is here, such as origin/main.")


def _files_at(
    repository: _Repository, commit: Commit, now: Mapping[str, Blob], keep: Callable[[str], bool]
) -> dict[str, Blob]:
    """A commit's files that a campaign would read. Bytes that are still the same are not asked for."""
    paths = [path for path in commit.files if printable(path) == path and keep(path)]
    files = {path: now[path] for path in paths if path in now and commit.holds(path, now[path].data)}
    inner = _Repository(repository.folder / commit.folder, repository.probes)
    files |= _read(inner, commit.name, {path: commit.files[path][1] for path in paths if path not in files})
    for path in filter(commit.is_link, paths):  # the ledger holds what a link leads to
        if target := files.get(posixpath.normpath(posixpath.join(posixpath.dirname(path), files[path].text))):
            files[path] = target
    return files


def _read(repository: _Repository, commit: str, wanted: Mapping[str, str]) -> dict[str, Blob]:
    names = "".join(f"{name}\n" for name in wanted.values()).encode()
    stream = io.BytesIO((wanted and repository.ask("cat-file", "--batch", stdin=names)) or b"")
    files = {}
    for path in wanted:
        match stream.readline().split():
            case [_, b"blob", size]:
                files[path] = Blob.of(stream.read(int(size) + 1)[:-1])
            case _:
                raise _incomplete(commit)
    return files


def _incomplete(commit: str) -> ProofmarkError:
    return ProofmarkError(
        f"--since: this clone lacks files of the merge base {commit[:12]}, and a run downloads nothing. "
        f"In a partial clone, this fetches them:\n  git diff --stat {commit}"
    )
