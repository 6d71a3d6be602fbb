"""The identity of a source tree, and of a checkout that differs from it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import Annotated, ClassVar, Protocol

import msgspec

from ledger.chain import digest
from ledger.strict_json import require_strict_json
from profiles.model.blob import Blob
from profiles.model.body import Body, Record, encode
from profiles.model.settings.mutation import MutationProfile

# A ledger holds its blobs compressed, so a small one could otherwise keep an auditor's memory and parser busy.
MAX_LISTING_BYTES = 64 << 20
MAX_SOURCE_BYTES = 256 << 20
SALTED = "salted:"  # begins a digest that only the signer's key gives, so that a secret cannot be guessed from it
BESIDE = ".proofmark/beside"  # for files from outside the source root, whose own .proofmark is never listed


class File(Record, frozen=True, array_like=True, omit_defaults=False):  # its encoding is hashed, so it must not vary
    digest: str  # of the bytes or, for a link, of its target's text
    size: int
    mode: int  # permission bits
    link: bool = False


Changes = Mapping[str, File | None]  # by path with forward slashes; None for a file that is gone
# Of the files that have the name of an input, those that are really read. It gets a way to read the ones that decide.
Narrowing = Callable[[Collection[str], Callable[[str], bytes]], set[str]]


class Disk(Protocol):
    """The user's files in and around the source root. Paths start there, and have forward slashes."""

    def ancestors(self) -> list[str]:
        """The folders above the source root, from the nearest."""

    def is_root(self, path: str) -> bool: ...

    def located(self, path: str) -> str:
        """The shortest path to the same place. Raises `ProofmarkError` if there is a link on the way."""

    def read(self, path: str) -> bytes | None: ...

    def names(self, folder: str) -> list[str]: ...

    def files(self, folder: str, is_entered: Callable[[str], bool]) -> Iterable[str]:
        """Those below a folder, by their paths from it. No link is followed."""


# Finds the files outside the source root that are part of the source: by the path that each gets in it, where it is.
Gathering = Callable[[Disk], dict[str, str]]


class Probe(Record, frozen=True):
    """A short subprocess that only helps to identify something, such as `git rev-parse` or `node --version`."""

    argv: tuple[str, ...]
    executable: str  # its digest; empty when the program was not found
    exit_code: int | None


class Origin(Record, frozen=True):
    commit: str | None  # None before the first commit
    tree: str | None
    prefix: str  # the source root's place in the repository: "" or "some/folder/"
    uncommitted: tuple[str, ...]  # edited, untracked or deleted; relative to the source root
    compared: bool = False  # whether that list comes from the files' bytes; 0.1.0 took it from `git status`


class Base(Record, frozen=True):
    """For `--since`: the merge base, and its version of each stored file that is not the same now."""

    commit: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40,64}\Z")]
    files: dict[str, Blob | None]  # None for a file that is new
    probes: tuple[Probe, ...] = ()
    profile: MutationProfile | None = None  # the run's profile as it was at that commit; 0.1.0 did not record it


class Source(Body, frozen=True, dict=True):
    kind: ClassVar[str] = "source.recorded"

    listing: Blob  # JSON: path -> File. Its digest is the identity of the tree.
    contents: dict[str, Blob]  # what the compiler or a check's rule reads
    ignored: str | None  # one salted digest of the other files that git ignores
    origin: Origin | None
    probes: tuple[Probe, ...] = ()
    base: Base | None = None

    @cached_property
    def files(self) -> dict[str, File]:
        require_strict_json(self.listing.data)
        return msgspec.json.decode(self.listing.data, type=dict[str, File])


class SourceRechecked(Body, frozen=True):
    """The user's tree, hashed again after the last command."""

    kind: ClassVar[str] = "source.rechecked"

    changes: dict[str, File | None]
    ignored: str | None
    probes: tuple[Probe, ...] = ()


def tree_identity(source: Source | None, changes: Changes) -> str:
    """Names a checkout by the source that it was copied from (None for an empty one) and the files that differ."""
    base = source.files if source else {}
    differing = {path: file for path, file in sorted(changes.items()) if base.get(path) != file}
    return digest(encode([source.listing if source else None, differing]))


def written(overlay: Mapping[str, Blob]) -> dict[str, File | None]:
    """The changes that writing `overlay` makes. Each file is replaced by a regular one, never written through."""
    return {path: File(blob.digest, len(blob.data), 0o644) for path, blob in overlay.items()}
