"""An event as bytes: how it is laid out, hashed, signed and checked. docs/format.md says the same in prose."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import sha256

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ledger.errors import IntegrityError, ProofmarkError
from ledger.strict_json import require_strict_json

FORMAT_VERSION = 1
MAX_EVENT_BYTES = 64 * 2**20
MAX_BLOB_BYTES = 256 * 2**20
NO_PREVIOUS = "0" * 64
NAME = "[A-Za-z0-9._:-]{1,128}"  # of a run, or of a kind of event

_HASH_LABEL = b"proofmark event hash\0"
_SIGNATURE_LABEL = b"proofmark event signature\0"
_MAGIC = f"proofmark/{FORMAT_VERSION}"
_TIME = r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d\.\d{6}Z"  # newer Pythons would read 24:00 as the next day
_HEX = "[0-9a-f]{64}"
_HEADER = re.compile(
    f"{_MAGIC} ({_HEX}) ({NAME}) (0|[1-9][0-9]{{0,17}}) ({_HEX}) ({_TIME}) ({NAME})((?: {_HEX})*+)".encode()
)
_ANY_VERSION = re.compile(rb"proofmark/([1-9][0-9]{0,8})\b")
_is_name = re.compile(NAME).fullmatch

Record = tuple[bytes, bytes, bytes]
"""An event as it is stored: header, body and signature."""


class Entry(msgspec.Struct, frozen=True):
    """What a caller appends. `body` is one line of JSON; `blobs` maps `digest(data)` to data."""

    kind: str
    body: bytes
    blobs: Mapping[str, bytes] = {}


class Head(msgspec.Struct, frozen=True):
    """How many events a ledger holds, and the hash of the last, which stands for them all."""

    size: int
    hash: str


class Event(msgspec.Struct, frozen=True, gc=False):
    seq: int
    run: str
    time: str
    kind: str
    signer: bytes
    body: bytes
    blobs: tuple[str, ...]
    hash: str


def digest(data: bytes) -> str:
    """A blob's address."""
    return sha256(data).hexdigest()


def event_hash(header: bytes, body: bytes) -> bytes:
    return sha256(b"".join((_HASH_LABEL, header, b"\n", body))).digest()


def require_name(name: str, what: str) -> None:
    if not _is_name(name):
        raise ProofmarkError(f"{name!r} cannot be {what}: use 1 to 128 ASCII letters, digits and the signs . _ : -")


def sign_entries(
    key: Ed25519PrivateKey, run: str, head: Head, time: str, entries: Iterable[Entry]
) -> tuple[list[Record], list[bytes]]:
    """The records that continue the chain after `head`, and their hashes. Refuses what would not verify."""
    start = f"{_MAGIC} {key.public_key().public_bytes_raw().hex()} {run}"
    previous = head.hash
    records, hashes = [], []
    for seq, entry in enumerate(entries, head.size):
        require_name(entry.kind, "an event's kind")
        body = bytes(entry.body)
        references = " " + " ".join(sorted(entry.blobs)) if entry.blobs else ""
        header = f"{start} {seq} {previous} {time} {entry.kind}{references}".encode()
        if fault := _body_fault(header, body):
            raise ProofmarkError(f"Cannot record a {entry.kind} event: {fault}.")
        hashed = event_hash(header, body)
        records.append((header, body, key.sign(_SIGNATURE_LABEL + hashed)))
        hashes.append(hashed)
        previous = hashed.hex()
    return records, hashes


def parse_event(record: Record, seq: int | None = None) -> Event:
    """What a record says, checking its form alone. `seq` is where it was found, for the message."""
    header, body, _ = record
    signer, run, number, _, time, kind, references = _fields(header, seq)
    return Event(
        seq=int(number),
        run=run.decode(),
        time=time.decode(),
        kind=kind.decode(),
        signer=bytes.fromhex(signer.decode()),
        body=body,
        blobs=tuple(references.decode().split()),
        hash=event_hash(header, body).hex(),
    )


def previous_hash(record: Record) -> str:
    return _fields(record[0], None)[3].decode()


def check_records(signer: bytes, run: str, head: Head, records: Iterable[Record]) -> list[tuple[bytes, bytes, bytes]]:
    """Check that the records continue the chain after `head`. Gives each one's hash, kind and blob references."""
    verify = Ed25519PublicKey.from_public_bytes(signer).verify
    expected_signer, expected_run, expected_previous = signer.hex().encode(), run.encode(), head.hash.encode()
    checked = []
    for seq, (header, body, signature) in enumerate(records, head.size):
        its_signer, its_run, number, previous, time, kind, references = _fields(header, seq)
        if its_signer != expected_signer:
            raise IntegrityError("mixed-signers", seq, f"Event {seq} names another signer than the first event does.")
        hashed = event_hash(header, body)
        try:
            verify(signature, _SIGNATURE_LABEL + hashed)
        except InvalidSignature:
            raise IntegrityError("bad-signature", seq, f"Event {seq} does not match its signature.") from None
        if its_run != expected_run:
            raise IntegrityError("mixed-runs", seq, f"Event {seq} belongs to another run than the first event does.")
        if int(number) != seq:
            raise out_of_sequence(seq, int(number))
        if previous != expected_previous:
            raise IntegrityError("broken-chain", seq, f"Event {seq} does not follow from the event before it.")
        if fault := _time_fault(time.decode()) or _body_fault(header, body):
            raise IntegrityError("malformed-event", seq, f"Event {seq} is malformed: {fault}.")
        checked.append((hashed, kind, references))
        expected_previous = hashed.hex().encode()
    return checked


def out_of_sequence(seq: int, found: int) -> IntegrityError:
    return IntegrityError("out-of-sequence", seq, f"Event {found} stands where event {seq} should be.")


def require_known_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise IntegrityError(
            "newer-format",
            None,
            f"This evidence is in format {version}, and this release reads up to format {FORMAT_VERSION}. "
            "Upgrade Proofmark.",
        )


def _fields(header: bytes, seq: int | None) -> tuple[bytes, ...]:
    if match := _HEADER.fullmatch(header):
        return match.groups()
    if not seq and (version := _ANY_VERSION.match(header)):
        require_known_version(int(version[1]))
    raise IntegrityError(
        "malformed-event", seq, f"{'The event' if seq is None else f'Event {seq}'} has no valid header."
    )


def _time_fault(time: str) -> str | None:
    try:
        datetime.fromisoformat(time)
    except ValueError:
        return f"there is no such time as {time}"
    return None


def _body_fault(header: bytes, body: bytes) -> str | None:
    if len(header) + len(body) > MAX_EVENT_BYTES:
        return f"it is longer than {MAX_EVENT_BYTES:,} bytes"
    try:
        require_strict_json(body)
    except ValueError as error:
        return f"its body is {error}"
    return "its body is more than one line" if b"\n" in body else None
