"""An authority's word that a sealed ledger existed by some time. It travels by files; nothing here uses a network."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.serialization import Encoding

from ledger.attestations.checkpoint import signed_checkpoint
from ledger.attestations.storage import CERTIFICATES, TIMESTAMP, naming, read_attestations, store_attestation
from ledger.errors import IntegrityError, ProofmarkError
from ledger.standards import rfc3161
from ledger.verify import Ledger


class Timestamp(NamedTuple):
    time: datetime
    authority: str
    """The subject of the signing certificate, as its issuer wrote it."""


class Timestamps(NamedTuple):
    verified: list[Timestamp]
    """Earliest first. The first is the time at which to judge the signer's key."""
    unverified: dict[str, str]
    """Why each other reply, by name, counts for nothing."""


def timestamp_request(ledger: Ledger) -> bytes:
    """The DER request for the signed checkpoint, to be sent to an authority as `application/timestamp-query`."""
    return rfc3161.request(signed_checkpoint(ledger))


def attach_timestamp(ledger: Ledger, reply: bytes, chain_pem: bytes) -> tuple[Timestamp, Path]:
    """Keep a reply and its authority's certificates, root included, if together they verify for this ledger."""
    chain = rfc3161.load_certificates(chain_pem)
    try:
        timestamp = Timestamp(*rfc3161.verify(reply, signed_checkpoint(ledger), chain, chain))
    except rfc3161.UnvouchedError as error:
        raise ProofmarkError(f"The timestamp is refused: {error}. Give its whole chain, up to the root.") from error
    # Written out again, so that a private key in the same file stays behind.
    store_attestation(ledger, CERTIFICATES, b"".join(certificate.public_bytes(Encoding.PEM) for certificate in chain))
    return timestamp, store_attestation(ledger, TIMESTAMP, reply)


def check_timestamps(ledger: Ledger, trusted_pems: Iterable[bytes]) -> Timestamps:
    """Check every attached reply under the caller's root certificates, never under those that the evidence carries.

    Raises `IntegrityError` for a reply that is malformed or about something else.
    """
    try:
        trusted = [certificate for pem in trusted_pems for certificate in rfc3161.load_certificates(pem)]
    except IntegrityError:
        raise ProofmarkError("A trusted timestamp authority's file holds no X.509 certificate in PEM form.") from None
    carried = []
    for attestation in read_attestations(ledger, CERTIFICATES):
        with naming(attestation):
            carried += rfc3161.load_certificates(attestation.content)
    checked = Timestamps([], {})
    for attestation in read_attestations(ledger, TIMESTAMP):
        with naming(attestation):
            if ledger.checkpoint is None:
                raise IntegrityError("bad-timestamp", None, "The timestamp is of a sealed ledger; this has no seal.")
            try:
                verified = rfc3161.verify(attestation.content, ledger.checkpoint, trusted, list(dict.fromkeys(carried)))
                checked.verified.append(Timestamp(*verified))
            except rfc3161.UnvouchedError as error:
                checked.unverified[attestation.name] = error.message
    checked.verified.sort()
    return checked
