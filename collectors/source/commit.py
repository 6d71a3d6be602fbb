"""Which files of the source root differ from the commit. Their bytes decide: git's index and settings have no say."""

import hashlib
import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from collectors.scan import Seen
from collectors.source.git import GitView, as_new_repository, git_folders, has_repository, joined, names_in, run_git
from ledger.errors import ProofmarkError
from profiles.model.source import File, Probe

_LINK, _SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"
_ATTRIBUTES = ("text", "crlf", "eol", "ident", "working-tree-encoding", "filter")
_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{0.digest}\nsize {0.size}\n"
_CONVERTED_BYTES = 256 << 20  # a larger file is not read into memory, and so counts as edited
_CACHE_TAG = "CACHEDIR.TAG"


@dataclass
class Commit:
    """The part of one repository's commit that lies in the source root. Paths start at the source root."""

    name: str
    folder: str  # a submodule's, with a slash at its end; "" for the source's own repository
    files: dict[str, tuple[str, str]] = field(default_factory=dict)  # git's mode and object name
    submodules: list[str] = field(default_factory=list)  # those that are not checked out, or lack their commit

    @property
    def object_format(self) -> str:
        return "sha1" if len(self.name) == 40 else "sha256"

    def holds(self, path: str, data: bytes) -> bool:
        return hashlib.new(self.object_format, b"blob %d\0%b" % (len(data), data)).hexdigest() == self.files[path][1]

    def is_link(self, path: str) -> bool:
        return self.files[path][0] == _LINK


def read_commits(view: GitView, root: Path) -> list[Commit]:
    """The commit that the source is at, and those that it names for its submodules."""
    if view.origin is None or view.origin.commit is None:
        return []
    commits = list(with_submodules(view.probes, root, Commit(view.origin.commit, "")))
    if not commits:
        raise ProofmarkError(f"git cannot list the files of the commit that {root} is at. Run `git fsck` there.")
    return commits


def with_submodules(probes: list[Probe], root: Path, commit: Commit) -> Iterator[Commit]:
    """The commit with its files, after those of its submodules. One that git cannot list is left out."""
    listing = run_git(probes, root / commit.folder, "ls-tree", "-r", "-z", commit.name)
    if listing is None:
        return
    for entry in names_in(listing):
        details, _, name = entry.partition("\t")
        (mode, _, object_name), path = details.split(), commit.folder + name
        if mode != _SUBMODULE:
            commit.files[path] = mode, object_name
        elif has_repository(root / path) and (
            inner := list(with_submodules(probes, root, Commit(object_name, f"{path}/")))
        ):
            yield from inner
        else:
            commit.submodules.append(path)
    yield commit


def edited_files(
    view: GitView, root: Path, commit: Commit, seen: Mapping[str, Seen], *, as_git_says: bool = False
) -> set[str]:
    """The commit's files that are missing or not the same.

    `as_git_says` passes over what `git status` can be told to: modes, filtered files and those marked in the index.
    """
    place = root / commit.folder
    keeps_modes = os.name != "nt" and not as_git_says and not _shows_all_as_executable(place)
    edited = {path for path in commit.submodules if not (root / path).is_dir()}
    other_bytes = []
    for path, (mode, object_name) in commit.files.items():
        found = seen.get(path)
        if found is None or not found.file.digest or not _has_mode(found.file, mode, keeps_modes):
            edited.add(path)
        elif found.file.link:
            if not commit.holds(path, os.fsencode(os.readlink(root / path))):  # noqa: PTH115  pathlib would tidy it
                edited.add(path)
        elif found.object_name != object_name:
            other_bytes.append(path)
    for path, attributes in _attributes(view, root, commit, other_bytes).items():
        is_excused = as_git_says and attributes["filter"] != "unspecified"
        if not (
            is_excused
            or any(commit.holds(path, data) for data in _as_committed(root / path, seen[path].file, attributes))
        ):
            edited.add(path)
    if as_git_says:
        marked = names_in(run_git(view.probes, place, "ls-files", "-v", "-z"))
        edited -= {commit.folder + entry[2:] for entry in marked if entry[0] in "hsS"}
    return edited


def _shows_all_as_executable(place: Path) -> bool:
    """Whether the file system has no modes of its own, as a Windows drive under Linux."""
    top = next(filter(has_repository, (place, *place.parents)))
    return bool((git_folders(top)[-1] / "HEAD").stat().st_mode & stat.S_IXUSR)


def _has_mode(file: File, mode: str, keeps_modes: bool) -> bool:
    if file.link or mode == _LINK:
        return mode == _LINK and (file.link or os.name == "nt")  # there git writes a link as a file
    return not keeps_modes or (mode == _EXECUTABLE) == bool(file.mode & stat.S_IXUSR)


def _attributes(view: GitView, root: Path, commit: Commit, paths: Collection[str]) -> dict[str, dict[str, str]]:
    """What the commit's own `.gitattributes` say of these files, with `core.autocrlf` where they say nothing."""
    found = {path: dict.fromkeys(_ATTRIBUTES, "unspecified") for path in paths}
    if not paths:
        return found
    place = root / commit.folder
    top = next(filter(has_repository, (place, *place.parents)))
    names = {(root / path).relative_to(top).as_posix(): path for path in paths}
    with as_new_repository(top, commit.object_format) as environment:
        environment |= {"GIT_OBJECT_DIRECTORY": str(git_folders(top)[0] / "objects"), "GIT_ATTR_NOSYSTEM": "1"}
        run_git(view.probes, top, "read-tree", commit.name, environment=environment)
        words = ("-c", f"core.attributesFile={os.devnull}", "check-attr", "--cached", "-z", "--stdin", *_ATTRIBUTES)
        fields = names_in(run_git(view.probes, top, *words, environment=environment, stdin=joined(names)))
    for name, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        found[names[name]][attribute] = value
    converts_all = run_git(view.probes, top, "config", "--bool", "core.autocrlf") == b"true\n"
    for attributes in found.values():
        if attributes["text"] == "unspecified":
            attributes["text"] = attributes["crlf"]
        if attributes["text"] == "unspecified" and attributes["eol"] in ("lf", "crlf"):
            attributes["text"] = "set"
        if attributes["text"] == "unspecified" and converts_all:
            attributes["text"] = "auto"
    return found


def _as_committed(path: Path, file: File, attributes: Mapping[str, str]) -> Iterator[bytes]:
    """What git would store for the file, if that is not its own bytes and takes no program to find."""
    if attributes["filter"] == "lfs":
        yield _LFS_POINTER.format(file).encode()
    if file.size > _CONVERTED_BYTES or {*attributes.values()} <= {"unspecified", "unset", "lfs"}:
        return
    with suppress(OSError, LookupError, UnicodeError):
        data = path.read_bytes()
        if (encoding := attributes["working-tree-encoding"]) not in ("unspecified", "unset"):
            data = data.decode(encoding.upper().replace("LE-BOM", "").replace("BE-BOM", "")).encode()
        if attributes["text"] in ("set", "input") or (attributes["text"] == "auto" and b"\0" not in data):
            data = data.replace(b"\r\n", b"\n")
        if attributes["ident"] == "set":
            data = re.sub(rb"\$Id: [0-9a-f]{40,64} \$", b"$Id$", data)
        yield data


def ignored_by_user(view: GitView, root: Path, paths: Collection[str], committed: Collection[str]) -> set[str]:
    """Which of these ignored files and folders no `.gitignore` of the commit covers. A tool's cache is not counted."""
    if not paths or view.origin is None:
        return set()
    words = ("check-ignore", "-z", "--stdin", "--no-index", "--verbose")
    fields = names_in(run_git(view.probes, root, *words, stdin=joined(f"./{path}" for path in paths)))
    prefix, outer_rules = view.origin.prefix, {}
    hidden = set(paths)
    for rules, pattern, path in zip(fields[::4], fields[2::4], fields[3::4], strict=True):
        if pattern.startswith("!") or posixpath.basename(rules) != ".gitignore" or Path(rules).is_absolute():
            continue
        if rules.startswith(prefix):
            inner = rules.removeprefix(prefix)
            is_covered = inner in committed or ("/" in inner and (root / inner).with_name(_CACHE_TAG).exists())
        else:
            if rules not in outer_rules:
                outer_rules[rules] = run_git(view.probes, root, "cat-file", "blob", f"{view.origin.commit}:{rules}")
            is_covered = pattern in map(str.rstrip, os.fsdecode(outer_rules[rules] or b"").splitlines())
        if is_covered:
            hidden.discard(path.removeprefix("./"))
    return hidden
