"""What git knows of a source tree, asked in a way that changes nothing in the user's repository."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from collectors.process.programs import probe
from ledger.errors import ProofmarkError
from profiles.model.source import Origin, Probe

_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
# A partial clone would fetch what it lacks, and a replacement would give a commit the files of another.
_AS_STORED = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_NO_REPLACE_OBJECTS": "1"}


@dataclass
class GitView:
    """What git says of the source root: its repository, and which files it ignores."""

    top: Path | None = None  # of the repository that the source belongs to
    origin: Origin | None = None  # without its uncommitted files
    nested: list[str] = field(default_factory=list)  # folders with a `.git` of their own, such as submodules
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
    call, output = probe((*_GIT, *words), folder, _AS_STORED | (environment or {}), stdin)
    probes.append(call)
    return output if call.exit_code == 0 else None


def names_in(output: bytes | None) -> list[str]:
    return os.fsdecode(output or b"").split("\0")[:-1]


def joined(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


@contextmanager
def as_new_repository(root: Path, object_format: str = "sha1") -> Iterator[dict[str, str]]:
    """An environment in which git reads a folder with no index and none of a repository's own settings."""
    with tempfile.TemporaryDirectory(prefix="proofmark-") as folder:
        Path(folder, "objects").mkdir()
        Path(folder, "refs").mkdir()
        Path(folder, "HEAD").write_text("ref: refs/heads/main\n")
        if object_format != "sha1":
            settings = f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n"
            Path(folder, "config").write_text(settings)
        yield {"GIT_DIR": folder, "GIT_WORK_TREE": str(root)}


def git_folders(top: Path) -> list[Path]:
    """Where a repository keeps what its worktrees share, and then, if that is elsewhere, what is this one's own."""
    own = top / ".git"
    if own.is_file():  # a linked worktree or a submodule
        own = top / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
    pointer = own / "commondir"
    return [own / os.fsdecode(pointer.read_bytes()).strip(), own] if pointer.exists() else [own]


def has_repository(folder: Path) -> bool:
    try:
        return (git_folders(folder)[-1] / "HEAD").exists()
    except (OSError, ValueError):
        return False


def ask_git(root: Path) -> GitView:
    """Never through `git status`, which starts the user's filters."""
    view = GitView()
    top = next(filter(has_repository, (root, *root.parents)), None)
    if top is None:
        return view
    prefix = "".join(f"{part}/" for part in root.relative_to(top).parts)
    if prefix and run_git(view.probes, top, "check-ignore", "-z", "--stdin", stdin=joined([f"./{prefix[:-1]}"])):
        return view  # a folder that a repository ignores as a whole does not come from it
    # From the top: git fails in a folder that lies below an ignored one, even if it holds tracked files.
    ignored = run_git(view.probes, top, *_IGNORED, *(["--", f":(literal){prefix}"] if prefix else []))
    if ignored is None:
        remedy = "Run `git status` there to see why it fails." if view.probes[-1].executable else "Install git."
        raise ProofmarkError(
            f"{root} is in a git repository, but git did not say which of its files are ignored, "
            f"and those must stay out of the evidence. {remedy}"
        )
    head = run_git(view.probes, root, "rev-parse", "HEAD", "HEAD^{tree}", "--")
    commit, tree = head.decode().split()[:2] if head else (None, None)
    view.top, view.origin = top, Origin(commit, tree, prefix, ())
    view.ignored = {path.removeprefix(prefix) for path in _matched(ignored) if path.startswith(prefix)}
    return view


def _matched(output: bytes | None) -> set[str]:
    """The paths that a rule ignores. git also lists a folder that merely holds nothing else."""
    paths = {name.rstrip("/") for name in names_in(output)}
    return paths - {path.rpartition("/")[0] or "." for path in paths}


def add_ignore_rules(view: GitView, root: Path, folder: str) -> None:
    """Learn what is ignored in a folder that the repository does not cover: a nested one, or a tree with none."""
    place = root / folder
    output = run_git(view.probes, place, *_IGNORED) if folder and has_repository(place) else None
    if output is None:
        with as_new_repository(place) as environment:
            output = run_git(view.probes, place, *_IGNORED, environment=environment)
    view.ignored.update(f"{folder}/{path}".strip("/") for path in _matched(output))


def ignored_among(view: GitView, root: Path, paths: Collection[str], probes: list[Probe]) -> set[str]:
    """Which of these new files git ignores."""
    words = ("check-ignore", "-z", "--stdin", "--no-index")
    stdin = joined(f"./{path}" for path in paths)  # a leading colon would be read as a pathspec's magic
    output = None
    if paths and view.top:
        output = run_git(probes, root, *words, stdin=stdin)
    elif paths and (root / ".gitignore").exists():
        with as_new_repository(root) as environment:
            output = run_git(probes, root, *words, environment=environment, stdin=stdin)
    return {name.removeprefix("./") for name in names_in(output)} | set(filter(view.ignores, paths))
