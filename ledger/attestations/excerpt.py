"""One event handed over alone, with the proof that a sealed ledger holds it."""

from codecs import BOM_UTF8
from typing import Annotated, Literal, NamedTuple

import msgspec

from ledger.attestations.checkpoint import signed_checkpoint
from ledger.chain import Event, Head, Record, check_records, digest, event_hash, parse_event, previous_hash
from ledger.errors import IntegrityError, ProofmarkError
from ledger.seal import origin
from ledger.standards import merkle
from ledger.standards.note import open_note, parse_checkpoint
from ledger.strict_json import require_strict_json
from ledger.verify import Ledger

MAX_EXCERPT_BYTES = 512 * 2**20
_Hash = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["proofmark-excerpt/1"]
    header: str
    body: str
    signature: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{128}\Z")]
    inclusion_proof: Annotated[list[_Hash], msgspec.Meta(max_length=64)]
    checkpoint: str
    blobs: dict[_Hash, bytes]


class Excerpt(NamedTuple):
    """A checked excerpt. `event.signer` signed both it and the checkpoint; whether to trust that key is open."""

    event: Event
    checkpoint: bytes
    blobs: dict[str, bytes]


def export_excerpt(ledger: Ledger, seq: int, *, with_blobs: bool = False) -> bytes:
    """Event `seq` as a JSON document that shows nothing of the other events but their number and some hashes."""
    checkpoint, size = signed_checkpoint(ledger), ledger.tree.size
    if not 0 <= seq < size:
        raise ProofmarkError(f"Event {seq} cannot be handed over: choose one before the seal, from 0 to {size - 1}.")
    record = next(record for number, record in enumerate(ledger.container.records()) if number == seq)
    hashes = (event_hash(header, body) for header, body, _ in ledger.container.records())
    document = _Document(
        format="proofmark-excerpt/1",
        header=record[0].decode(),
        body=record[1].decode(),
        signature=record[2].hex(),
        inclusion_proof=[sibling.hex() for sibling in merkle.prove_inclusion(hashes, seq, size)],
        checkpoint=checkpoint.decode(),
        blobs={address: ledger.blob(address) for address in parse_event(record).blobs if with_blobs},
    )
    encoded = msgspec.json.format(msgspec.json.encode(document)) + b"\n"
    if len(encoded) > MAX_EXCERPT_BYTES:
        raise ProofmarkError(f"Event {seq} is over {MAX_EXCERPT_BYTES:,} bytes long with its blobs. Leave them out.")
    return encoded


def check_excerpt(encoded: bytes) -> Excerpt:
    """Check the event's signature, the checkpoint's, that they are of one run, the proof and any blobs."""
    try:
        encoded = encoded.removeprefix(BOM_UTF8)
        document = msgspec.json.decode(encoded, type=_Document)
        require_strict_json(encoded)
    except (ValueError, RecursionError) as error:
        raise _refusal(None, f"it is malformed, {str(error)[:200]!a}") from None
    record: Record = (document.header.encode(), document.body.encode(), bytes.fromhex(document.signature))
    event = parse_event(record)
    check_records(event.signer, event.run, Head(event.seq, previous_hash(record)), [record])
    note = document.checkpoint.encode()
    text, _ = open_note(note, [(origin(event.run), event.signer)])
    checkpoint = parse_checkpoint(text)
    if checkpoint.origin != origin(event.run):
        raise _refusal(event.seq, "its checkpoint is of another run")
    proof = [bytes.fromhex(sibling) for sibling in document.inclusion_proof]
    if not merkle.is_included(bytes.fromhex(event.hash), event.seq, checkpoint.size, proof, checkpoint.root):
        raise _refusal(event.seq, "its proof does not lead from this event to the checkpoint")
    referred_to = set(event.blobs)
    for address, content in document.blobs.items():
        if address not in referred_to or digest(content) != address:
            raise _refusal(event.seq, f"{address} is not a blob of this event")
    return Excerpt(event, note, document.blobs)


def _refusal(seq: int | None, why: str) -> IntegrityError:
    return IntegrityError("bad-excerpt", seq, f"The excerpt is refused: {why}.")
