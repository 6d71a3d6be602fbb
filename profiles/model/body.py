"""Event bodies, and their one encoding."""

from collections.abc import Callable, Container
from functools import partial
from typing import ClassVar, TypeVar

import msgspec

from ledger.chain import Entry
from profiles.model.blob import Blob

T = TypeVar("T")


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Data that is stored in a ledger or read from a user's file."""


class Body(Record, frozen=True):
    """The body of one kind of event."""

    kind: ClassVar[str]


class Fact(Body, frozen=True):
    """What a plan concludes. The collector records it as a claim; the auditor derives it again and compares."""

    # The finding codes for a claim that differs from the derived fact, and for one that is absent.
    if_false: ClassVar[str] = "claim-unsupported"
    if_missing: ClassVar[str] = "claim-missing"

    @property
    def subject(self) -> str:
        """What the fact is about. A run holds at most one fact of a kind for each subject."""
        return ""


def to_entry(body: Body) -> Entry:
    blobs: dict[str, bytes] = {}

    def refer(blob: Blob) -> str:
        blobs[blob.digest] = blob.data
        return blob.digest

    return Entry(body.kind, msgspec.json.encode(body, enc_hook=refer), blobs)


def encode(value: object) -> bytes:
    """JSON in which each blob stands as its digest."""
    return msgspec.json.encode(value, enc_hook=lambda blob: blob.digest)


def decode(data: bytes, shape: type[T], blobs: Container[str], read_blob: Callable[[str], bytes]) -> T:
    """Reads an event's body. `blobs` are the digests that it may refer to."""

    def resolve(_: type, address: object) -> Blob:
        if not isinstance(address, str) or address not in blobs:
            raise ValueError("Expected the digest of a blob that the event lists")
        return Blob(address, partial(read_blob, address))

    return msgspec.json.decode(data, type=shape, dec_hook=resolve)
