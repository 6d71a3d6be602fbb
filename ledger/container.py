"""What the verifier needs of a container, be it a database or an archive."""

from collections.abc import Iterator
from typing import Protocol

from ledger.chain import Record

CHUNK_BYTES = 2**20


class Container(Protocol):
    """Unverified content, read from a private copy. A fault of the container itself raises `IntegrityError`."""

    def records(self) -> Iterator[Record]: ...

    def blob_digests(self) -> Iterator[str]: ...

    def blob_chunks(self, digest: str) -> Iterator[bytes]:
        """A blob's content in pieces of at most `CHUNK_BYTES`. Raises `KeyError` when there is no such blob."""
