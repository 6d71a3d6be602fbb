"""Keeping evidence from a command that clears the tree in which it lies, as `git clean -fdx` does."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from collectors.scan import walk
from ledger.scratch import scratch_folder


@contextmanager
def sheltered(folders: Iterable[Path], tree: Path) -> Iterator[None]:
    """Gives each file in `folders` a second name outside `tree`, and puts back those that are gone afterwards.

    A hard link costs no space, and is the very file that an open ledger is writing to.
    """
    by_device: dict[int, list[Path]] = defaultdict(list)
    for folder in folders:
        for path, status in walk(folder).files.items():
            by_device[status.st_dev].append(folder / path)
    with ExitStack() as stack:
        for device, files in by_device.items():
            for place in _places(tree, device):
                with suppress(OSError):
                    if links := _link(files, stack.enter_context(scratch_folder(place))[0]):
                        stack.callback(_put_back, links)
                        break
        yield


def _places(tree: Path, device: int) -> Iterator[Path]:
    """The folders on this device that clearing the tree would leave."""
    outside = (Path(tempfile.gettempdir()).resolve(), platformdirs.user_cache_path(), tree.parent)
    for place in (tree / ".git", *(each for each in outside if not each.is_relative_to(tree))):
        if os.access(place, os.W_OK) and place.is_dir() and place.stat().st_dev == device:
            yield place


def _link(files: Iterable[Path], shelter: Path) -> dict[Path, Path]:
    links = {}
    for number, file in enumerate(files):
        with suppress(OSError):  # it is another user's, or another run has just removed it
            os.link(file, shelter / str(number))
            links[file] = shelter / str(number)
    return links


def _put_back(links: dict[Path, Path]) -> None:
    lost = {file for file, link in links.items() if not (file.exists() and file.samefile(link))}
    for file in lost:
        ledger = file.with_name(file.name.removesuffix("-wal").removesuffix("-shm"))
        # SQLite removes these two itself when another run ends. An open ledger is lost even if a copy has its name.
        is_needed = ledger in lost if ledger.suffix == ".sqlite" else not file.exists()
        if is_needed:
            file.parent.mkdir(parents=True, exist_ok=True)
            links[file].replace(file)
