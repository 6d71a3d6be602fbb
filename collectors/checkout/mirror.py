"""A copy whose links stay links, and read as the user's do.

It lies in a folder that stands for the root of the file system, with copies of what its links lead to around it.
"""

# pathlib would tidy a link's text, and raises for a path in a closed folder.
# ruff: noqa: PTH110, PTH112, PTH114, PTH115

import os
import stat
from pathlib import Path

from collectors.checkout.copying import NOWHERE, READ_ONLY, copy_file, fits, inner_text, is_program, make_link
from collectors.scan import link_identity, walk
from collectors.source.snapshot import Snapshot
from profiles.model.source import File


def outward_links(snapshot: Snapshot) -> list[str]:
    """The links that are absolute or pass outside the source root, and are still as the snapshot found them."""
    links = {path: snapshot.root / path for path, seen in snapshot.seen.items() if seen.file.link}
    return [
        path
        for path, link in links.items()
        if link.is_symlink()
        and link_identity(os.readlink(link)) == snapshot.seen[path].file
        and inner_text(link, snapshot.root) != os.readlink(link)
    ]


class Mirror:
    """Places the outward links of one copy."""

    def __init__(self, snapshot: Snapshot, folder: Path) -> None:
        self._snapshot, self._folder = snapshot, folder
        self._brought: set[Path] = set()

    def place_of(self, path: Path) -> Path:
        return self._folder / path.relative_to(path.anchor)

    def place(self, path: str) -> File:
        """Copy one link of the source, with what it leads to.

        If that cannot be had, an ignored link dangles. Any other raises OSError: a command over it might pass unrun.
        """
        link = self._snapshot.root / path
        try:
            if not _may_stay(link):
                self._bring(Path(os.path.realpath(link)))
            text = self._text(link)
        except OSError as error:
            if path in self._snapshot.source.files:
                raise OSError(
                    f"a copy cannot hold what the link {path} leads to: {error.strerror or error}. "
                    "Choose a source root that holds it, or have git ignore the link."
                ) from error
            text = NOWHERE
        return make_link(self.place_of(link), text)

    def _text(self, link: Path) -> str:
        """The link's text in the copy. The folders and links on its way are made, so that it leads to its like."""
        if _may_stay(link):
            return os.readlink(link)
        text = link.readlink()
        step, passes_the_top = Path(text.anchor) if text.is_absolute() else link.parent, False
        for part in text.relative_to(text.anchor).parts:
            passes_the_top |= part == ".." and step == step.parent
            step = step.parent if part == ".." else step / part
            if not step.is_relative_to(self._snapshot.root):
                self._make_step(step)
            step = Path(os.path.realpath(step))
        if passes_the_top:  # the real root is its own parent, and the folder that stands for it is not
            return str(self.place_of(step))
        return str(self.place_of(text)) if text.is_absolute() else os.readlink(link)

    def _make_step(self, path: Path) -> None:
        if not os.path.islink(path):
            if os.path.isdir(path):
                self.place_of(path).mkdir(parents=True, exist_ok=True)
        elif path not in self._brought:
            self._brought.add(path)
            make_link(self.place_of(path), self._text(path))

    def _bring(self, target: Path) -> None:
        """Copy a file or folder from outside. Its files are read-only, since no measurement would see them change."""
        root = self._snapshot.root
        if target.is_relative_to(root) or target in self._brought or not os.access(target, os.R_OK):
            return
        if root.is_relative_to(target):
            raise OSError("it holds the source root itself")
        if not fits(target):
            raise OSError("it is too large, part of a .git, or neither a file nor a folder")
        if not target.is_dir():
            self._bring_file(target)
            return
        listing = walk(target, lambda _, name: name == ".git")
        for path in ("", *listing.folders):
            self.place_of(target / path).mkdir(parents=True, exist_ok=True)
        for path, status in listing.files.items():
            if stat.S_ISREG(status.st_mode) and os.access(target / path, os.R_OK):
                self._bring_file(target / path)
            elif stat.S_ISLNK(status.st_mode):
                self._bring_link(target / path, target)
        self._brought.add(target)

    def _bring_file(self, file: Path) -> None:
        if file not in self._brought:
            self._brought.add(file)
            self.place_of(file).parent.mkdir(parents=True, exist_ok=True)
            copy_file(str(file), str(self.place_of(file)), READ_ONLY)

    def _bring_link(self, link: Path, folder: Path) -> None:
        """A link out of a folder that was brought is not followed: nothing has checked that it leads to no key."""
        target = Path(os.path.realpath(link))
        if not (target.is_relative_to(folder) or target.is_relative_to(self._snapshot.root) or _may_stay(link)):
            if is_program(target):  # as a Python environment's interpreter
                self._bring_file(target)
            elif os.access(target, os.R_OK):
                raise OSError(f"its link {link.name} leads on to yet another place")
        self._make_step(link)


def _may_stay(link: Path) -> bool:
    """Whether a link may lead to the real thing, because this user can change none of it."""
    if not link.readlink().is_absolute() or not os.path.exists(link):
        return False
    if os.path.realpath(link) == os.devnull:
        return True
    below = (Path(folder, name) for folder, folders, files in os.walk(link) for name in folders + files)
    return not (_can_change(link) or any(map(_can_change, below)))


def _can_change(path: Path) -> bool:
    return os.name == "nt" or os.access(path, os.W_OK) or (os.path.exists(path) and path.stat().st_uid == os.getuid())
