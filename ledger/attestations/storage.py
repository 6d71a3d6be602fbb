"""Where attestations are kept: in `attestations/` beside a ledger file, or inside an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ledger import bag
from ledger.chain import digest
from ledger.errors import IntegrityError, ProofmarkError
from ledger.files import read_bounded, write_whole
from ledger.verify import Ledger

FOLDER = "attestations"
COUNTERSIGNATURE = ".json"
TIMESTAMP = ".tsr"
CERTIFICATES = ".pem"
MAX_ATTESTATIONS = 256
MAX_ATTESTATION_BYTES = 2**20
_SUFFIXES = (COUNTERSIGNATURE, TIMESTAMP, CERTIFICATES)


class Attestation(NamedTuple):
    name: str
    content: bytes

    @property
    def suffix(self) -> str:
        return self.name[self.name.rindex(".") :]


def read_attestations(ledger: Ledger, suffixes: str | tuple[str, ...] = _SUFFIXES) -> list[Attestation]:
    """The attestations as they were found, unchecked. Other files, such as a file manager's, are passed over."""
    container, folder = ledger.container, ledger.path.parent / FOLDER
    if isinstance(container, bag.Bag):
        sizes = {name: container.size(bag.ATTESTATIONS + name) for name in container.names_in(bag.ATTESTATIONS)}
        return [Attestation(name, container.read(bag.ATTESTATIONS + name)) for name in _choose(sizes, suffixes)]
    names = _choose(_sizes_in(folder), suffixes)
    return [Attestation(name, read_bounded(folder / name, MAX_ATTESTATION_BYTES, "attestation")) for name in names]


def stored_name(suffix: str, content: bytes) -> str:
    return digest(content) + suffix


def store_attestation(ledger: Ledger, suffix: str, content: bytes) -> Path:
    """Keep an attestation that the caller has checked. Named by its hash, it replaces nothing but itself."""
    if isinstance(ledger.container, bag.Bag):
        raise ProofmarkError(f"{ledger.path} is an archive, which never changes. Attach this to the run's folder.")
    if ledger.path.is_fifo():
        raise ProofmarkError(
            f"{ledger.path} is a pipe, so nothing can be kept with it. Attach this to the run's folder."
        )
    path = ledger.path.parent / FOLDER / stored_name(suffix, content)
    _choose(_sizes_in(path.parent) | {path.name: len(content)}, _SUFFIXES)  # or no audit could read them afterwards
    try:
        path.parent.mkdir(exist_ok=True)
        if path.is_symlink():  # it is replaced, and what it leads to is left alone
            path.unlink()
        write_whole(path, content)
        return path
    except OSError as error:
        raise ProofmarkError(f"Cannot write {path}: {error.strerror}. Copy the run's folder elsewhere.") from error


@contextmanager
def naming(attestation: Attestation) -> Iterator[None]:
    """Add the file's name to a refusal."""
    try:
        yield
    except IntegrityError as error:
        raise IntegrityError(error.code, None, f"{FOLDER}/{ascii(attestation.name)[1:-1]}: {error.message}") from error


def _sizes_in(folder: Path) -> dict[str, int]:
    try:
        return {path.name: path.stat().st_size for path in folder.glob("*") if path.is_file() and not path.is_symlink()}
    except OSError as error:
        raise ProofmarkError(f"Cannot read the attestations in {folder}: {error.strerror}.") from error


def _choose(sizes: dict[str, int], suffixes: str | tuple[str, ...]) -> list[str]:
    names = sorted(name for name in sizes if name.endswith(suffixes) and not name.startswith("."))
    if len(names) > MAX_ATTESTATIONS:
        raise IntegrityError(
            "bad-attestation", None, f"The attestations exceed the limit of {MAX_ATTESTATIONS}. Remove some."
        )
    for name in names:
        if sizes[name] > MAX_ATTESTATION_BYTES:
            raise IntegrityError(
                "bad-attestation", None, f"The attestation {name!a} is over {MAX_ATTESTATION_BYTES:,} bytes long."
            )
    return names
