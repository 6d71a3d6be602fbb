"""Bytes that an event refers to by their hash."""

from collections.abc import Callable, Mapping

from ledger.chain import digest


class Blob:
    """Bytes that stand in an event's JSON as their digest. They are read only when someone asks."""

    __slots__ = ("_read", "digest")

    def __init__(self, digest: str, read: Callable[[], bytes]) -> None:
        self.digest = digest
        self._read = read

    @classmethod
    def of(cls, data: bytes) -> "Blob":
        return cls(digest(data), lambda: data)

    @property
    def data(self) -> bytes:
        return self._read()

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"Blob({self.digest[:12]})"

    def __reduce__(self) -> tuple[Callable[[bytes], "Blob"], tuple[bytes]]:
        return Blob.of, (self.data,)


def blobs_of(files: Mapping[str, bytes]) -> dict[str, Blob]:
    """The files as blobs, in the order of their paths."""
    return {path: Blob.of(data) for path, data in sorted(files.items())}
