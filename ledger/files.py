"""Reading a small file that someone else chose, and writing files and folders that outlast a fault."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ledger.errors import ProofmarkError

DRAFTS = ".draft-*"  # what `write_whole` leaves if it is killed


def read_bounded(path: Path, limit: int, what: str) -> bytes:
    """The file's bytes, or a message that calls it `what` when it is unreadable or longer than `limit`."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ProofmarkError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise ProofmarkError(f"{path} is longer than {limit:,} bytes, which no {what} is. Check the file's name.")
    return content


def write_whole(path: Path, data: bytes, *, lasting: bool = False) -> None:
    """Writes all of a file or, as on a full disk, leaves it as it was. A `lasting` one outlasts a power cut too."""
    if path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(data)
        return
    target = path.resolve()
    draft = target.with_name(DRAFTS.replace("*", os.urandom(8).hex()))
    try:
        draft.write_bytes(data)
        if lasting:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
        if lasting:
            sync_folder(target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):  # where no draft could be made, this fails too, and would hide the first error
            draft.unlink()


def make_lasting_folder(folder: Path) -> None:
    """Makes a new folder, and any that it lies in, so that a power cut does not lose them."""
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True)
    for each in new:
        sync_folder(each.parent)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some file systems cannot, and SQLite does without it there too
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
