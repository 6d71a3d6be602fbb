"""One file for the long term: a BagIt bag in a zip, which `open_ledger` reads directly.

Nothing is compressed, because compressors differ in their output: the same evidence gives the same bytes anywhere.
"""

import os
import stat
import zipfile
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ledger import bag
from ledger.attestations.storage import read_attestations, stored_name
from ledger.chain import MAX_BLOB_BYTES
from ledger.errors import ProofmarkError
from ledger.standards.bagit import Fixity, tag_files
from ledger.verify import Ledger


class Archived(NamedTuple):
    """What the file discloses."""

    events: int
    blobs: int
    blob_bytes: int
    attestations: int
    extras: list[str]


def write_archive(ledger: Ledger, path: Path, extras: Mapping[str, bytes]) -> Archived:
    """Write the ledger, its attestations and `extras` (by names such as `compiler/moonc.tgz`) to a new file."""
    _check_extras(extras)
    blobs = sorted(ledger.container.blob_digests())
    attestations = {stored_name(found.suffix, found.content): found.content for found in read_attestations(ledger)}
    files = {bag.ATTESTATIONS + name: content for name, content in attestations.items()}
    files |= {bag.EXTRAS + name: content for name, content in extras.items()}
    if ledger.checkpoint is not None:
        files[bag.CHECKPOINT] = ledger.checkpoint
    if len(blobs) + len(files) > bag.MAX_FILES:
        raise ProofmarkError(f"An archive holds at most {bag.MAX_FILES:,} files. Keep this run's ledger file instead.")
    try:
        with path.open("xb") as file:
            try:
                with zipfile.ZipFile(file, "w") as archive:
                    payload = _write_bag(archive, ledger, blobs, files)
                file.flush()
                os.fsync(file.fileno())
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        raise ProofmarkError(f"Cannot write the archive {path}: {error.strerror}. Choose another place.") from error
    blob_bytes = sum(payload[bag.BLOBS + digest].size for digest in blobs)
    return Archived(ledger.head.size, len(blobs), blob_bytes, len(attestations), sorted(extras))


def extra_names(ledger: Ledger) -> list[str]:
    """The extras of an archive; a ledger file has none."""
    return ledger.container.names_in(bag.EXTRAS) if isinstance(ledger.container, bag.Bag) else []


def read_extra(ledger: Ledger, name: str) -> bytes:
    """The bytes of an extra file in an archive.

    An extra matches the bag's manifest, but nobody signed it: check it against the events or a known hash.
    """
    if not isinstance(ledger.container, bag.Bag) or name not in extra_names(ledger):
        raise ProofmarkError(f"{ledger.path} holds no file named {name!r}.")
    return ledger.container.read(bag.EXTRAS + name)


def _check_extras(extras: Mapping[str, bytes]) -> None:
    folded = [name.lower() for name in extras]
    for name, content in extras.items():
        if not bag.is_portable_path(name):
            raise ProofmarkError(f"{name!r} cannot name a file in an archive: use ASCII letters, digits and . _ @ + -")
        if folded.count(name.lower()) > 1 or any(str(above) in folded for above in PurePosixPath(name.lower()).parents):
            raise ProofmarkError(f"{name!r} would collide with another file when the archive is unpacked. Rename it.")
        if len(content) > MAX_BLOB_BYTES:
            raise ProofmarkError(f"{name} is over {MAX_BLOB_BYTES:,} bytes long, the limit for a file in an archive.")


def _write_bag(
    archive: zipfile.ZipFile, ledger: Ledger, blobs: list[str], files: Mapping[str, bytes]
) -> dict[str, Fixity]:
    size = sum(len(bag.event_lines(record)) for record in ledger.container.records())
    payload = {bag.EVENTS: _add(archive, bag.EVENTS, size, map(bag.event_lines, ledger.container.records()))}
    for digest in blobs:
        content = ledger.blob(digest)
        payload[bag.BLOBS + digest] = _add(archive, bag.BLOBS + digest, len(content), [content])
    for path, content in sorted(files.items()):
        payload[path] = _add(archive, path, len(content), [content])
    for path, content in tag_files(payload, bag.info(ledger.run_id)).items():
        _add(archive, path, len(content), [content])
    return payload


def _add(archive: zipfile.ZipFile, path: str, size: int, chunks: Iterable[bytes]) -> Fixity:
    member = zipfile.ZipInfo(bag.TOP + path, date_time=(1980, 1, 1, 0, 0, 0))
    member.create_system = 3  # Unix, whatever writes it
    member.external_attr = (stat.S_IFREG | 0o644) << 16
    member.file_size = size  # known beforehand, so that Zip64 is used exactly when it is needed
    hasher = sha256()
    with archive.open(member, "w") as file:
        for chunk in chunks:
            hasher.update(chunk)
            file.write(chunk)
    return Fixity(hasher.hexdigest(), size)
