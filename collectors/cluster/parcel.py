"""The source, packed for a worker that shares no disk with the coordinator."""

import io
import itertools
import os
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from secrets import token_bytes

from collectors.checkout.copying import Copier
from collectors.scan import Seen, link_identity
from collectors.source.git import GitView
from collectors.source.snapshot import Snapshot
from ledger.errors import ProofmarkError
from ledger.scratch import scratch_folder
from profiles.model.blob import Blob
from profiles.model.source import File, Source

MAX_BYTES = 512 << 20


@dataclass(frozen=True)
class Parcel:
    archive: bytes  # `root`, and beside it the folders that links bring in
    listing: Blob
    files: dict[str, File]  # what each entry should be; a checkout that holds anything else shows in the evidence
    folders: frozenset[str]
    installed: tuple[str, ...]
    keep: Callable[[str], bool]  # the snapshot's: which files' bytes the ledger holds


def pack(snapshot: Snapshot) -> Parcel:
    """Pack what a local checkout would hold. Python environments stay behind: they work only where they were made."""
    if sum(seen.file.size for seen in snapshot.seen.values()) > MAX_BYTES:
        raise _too_large()
    installed = tuple(folder for folder in snapshot.installed if Path(folder).name == "node_modules")
    with scratch_folder() as (stage, _):
        root, numbers = stage / "root", itertools.count()

        def new_folder() -> Path:
            (folder := stage / str(next(numbers))).mkdir()
            return folder

        copier = Copier(snapshot, new_folder)
        for folder in ("", *sorted(snapshot.folders)):
            (root / folder).mkdir()
        files = {path: copier.place(path, root) for path, seen in snapshot.seen.items() if seen.file.digest}
        for path, file in files.items():
            if file.link and (root / path).is_symlink() and (root / path).readlink().is_absolute():
                files[path] = _made_relative(root / path)
        for folder in installed:
            copier.copy_folder(snapshot.root / folder, root / folder)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
            for entry in stage.iterdir():
                archive.add(entry, entry.name)
    if packed.tell() > MAX_BYTES:
        raise _too_large()
    return Parcel(packed.getvalue(), snapshot.source.listing, files, snapshot.folders, installed, snapshot.keep)


def unpack(parcel: Parcel, folder: Path) -> Snapshot:
    """Unpack the source on a worker.

    The salt is the worker's own: the run's is derived from the key, and stays with it.
    """
    with tarfile.open(fileobj=io.BytesIO(parcel.archive)) as archive:
        archive.extractall(folder, filter="fully_trusted")  # any other filter changes modes, which are in the listing
    return Snapshot(
        root=folder / "root",
        given_root=folder / "root",
        source=Source(parcel.listing, {}, None, None),
        keep=parcel.keep,
        salt=token_bytes(),
        skipped=frozenset(),
        git=GitView(),
        seen={path: Seen(file, None) for path, file in parcel.files.items()},
        folders=parcel.folders,
        installed=parcel.installed,
    )


def _made_relative(link: Path) -> File:
    text = os.path.relpath(link.readlink(), link.parent)
    link.unlink()
    link.symlink_to(text)
    return link_identity(text)


def _too_large() -> ProofmarkError:
    return ProofmarkError(
        f"The source root holds over {MAX_BYTES >> 20} MiB with its ignored files, too much to send to each worker. "
        "Run from a clean checkout."
    )
