"""What git knows of a source tree, asked in a way that changes nothing in the user's repository."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from collectors.process.programs import probe
from ledger.errors import ProofmarkError
from profiles.model.source import Origin, Probe

_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--", ".")


@dataclass
class GitView:
    """What git says of the source root: its repository, and which files it ignores."""

    top: Path | None = None  # of the repository that the source belongs to
    origin: Origin | None = None
    ignored: set[str] = field(default_factory=set)  # files and whole folders, relative to the source root
    probes: list[Probe] = field(default_factory=list)

    def ignores(self, path: str) -> bool:
        while path and self.ignored:
            if path in self.ignored:
                return True
            path = path.rpartition("/")[0]
        return False


def run_git(
    probes: list[Probe], folder: Path, *words: str, environment: dict[str, str] | None = None, stdin: bytes = b""
) -> bytes | None:
    offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # a partial clone would fetch what it lacks
    call, output = probe((*_GIT, *words), folder, offline | (environment or {}), stdin)
    probes.append(call)
    return output if call.exit_code == 0 else None


def names_in(output: bytes | None) -> list[str]:
    return os.fsdecode(output or b"").split("\0")[:-1]


def _joined(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


@contextmanager
def _as_new_repository(root: Path) -> Iterator[dict[str, str]]:
    """An environment in which git reads the ignore rules of a folder that has no repository."""
    with tempfile.TemporaryDirectory(prefix="proofmark-") as folder:
        Path(folder, "objects").mkdir()
        Path(folder, "refs").mkdir()
        Path(folder, "HEAD").write_text("ref: refs/heads/main\n")
        yield {"GIT_DIR": folder, "GIT_WORK_TREE": str(root)}


def _git_folder(top: Path) -> Path:
    git_folder = top / ".git"
    if git_folder.is_file():  # a linked worktree or a submodule
        return top / os.fsdecode(git_folder.read_bytes()).removeprefix("gitdir:").strip()
    return git_folder


def _has_repository(folder: Path) -> bool:
    try:
        return (_git_folder(folder) / "HEAD").exists()
    except (OSError, ValueError):
        return False


def ask_git(root: Path) -> GitView:
    view = GitView()
    top = next(filter(_has_repository, (root, *root.parents)), None)
    if top is None:
        return view
    status = run_git(view.probes, root, *_STATUS)
    if status is None:
        remedy = "Run `git status` there to see why it fails." if view.probes[-1].executable else "Install git."
        raise ProofmarkError(
            f"{root} is in a git repository, but git did not say which of its files are ignored, "
            f"and those must stay out of the evidence. {remedy}"
        )
    prefix = "".join(f"{part}/" for part in root.relative_to(top).parts)
    entries = [(entry[:2], entry[3:]) for entry in names_in(status)]
    if any(state == "!!" and path.endswith("/") and prefix.startswith(path) for state, path in entries):
        return view  # a folder that a repository ignores as a whole does not come from it
    head = run_git(view.probes, root, "rev-parse", "HEAD", "HEAD^{tree}", "--")
    commit, tree = head.decode().split()[:2] if head else (None, None)
    inside = [(state, path.removeprefix(prefix).rstrip("/") or ".") for state, path in entries]
    view.top = top
    view.ignored = {path for state, path in inside if state == "!!"}
    view.origin = Origin(commit, tree, prefix, tuple(sorted({path for state, path in inside if state != "!!"})))
    return view


def add_ignore_rules(view: GitView, root: Path, folder: str) -> None:
    """Learn what is ignored in a folder that the repository does not cover: a nested one, or a tree with none."""
    words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    place = root / folder
    output = run_git(view.probes, place, *words) if folder and _has_repository(place) else None
    if output is None:
        with _as_new_repository(place) as environment:
            output = run_git(view.probes, place, *words, environment=environment)
    view.ignored.update(f"{folder}/{name}".strip("/") for name in names_in(output))


def ignored_among(view: GitView, root: Path, paths: Collection[str], probes: list[Probe]) -> set[str]:
    """Which of these new files git ignores."""
    words = ("check-ignore", "-z", "--stdin", "--no-index")
    stdin = _joined(f"./{path}" for path in paths)  # a leading colon would be read as a pathspec's magic
    output = None
    if paths and view.top:
        output = run_git(probes, root, *words, stdin=stdin)
    elif paths and (root / ".gitignore").exists():
        with _as_new_repository(root) as environment:
            output = run_git(probes, root, *words, environment=environment, stdin=stdin)
    return {name.removeprefix("./") for name in names_in(output)} | set(filter(view.ignores, paths))


def copy_repository(top: Path, prefix: str, copy: Path, probes: list[Probe]) -> None:
    """Give the folder `copy` a repository of its own, which no longer points at the user's."""
    git_folder = _git_folder(top)
    pointer = git_folder / "commondir"
    common = git_folder / os.fsdecode(pointer.read_bytes()).strip() if pointer.exists() else git_folder
    left_out = {"worktrees", "modules", "commondir", "gitdir", "config.worktree", "index.lock", "fsmonitor--daemon.ipc"}
    for folder in dict.fromkeys((common, git_folder)):
        shutil.copytree(
            folder,
            copy / ".git",
            ignore=lambda parent, _: left_out if Path(parent) in (common, git_folder) else (),
            ignore_dangling_symlinks=True,
            dirs_exist_ok=True,
        )
    config = copy / ".git" / "config"
    settings = re.sub(rb"(?im)^[ \t]*(worktree|bare|fsmonitor)[ \t]*=.*$", b"", config.read_bytes())
    config.unlink()  # it may be read-only
    config.write_bytes(settings)
    if prefix:  # the rest of the repository is not copied, and must not look deleted
        outside = (name for name in names_in(run_git(probes, copy, "ls-files", "-z")) if not name.startswith(prefix))
        run_git(probes, copy, "update-index", "--skip-worktree", "-z", "--stdin", stdin=_joined(outside))
