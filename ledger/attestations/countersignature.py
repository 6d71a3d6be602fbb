"""A second person's signed statement about one sealed ledger."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.attestations.checkpoint import signed_checkpoint
from ledger.attestations.storage import COUNTERSIGNATURE, naming, read_attestations, store_attestation
from ledger.chain import digest
from ledger.errors import IntegrityError, ProofmarkError
from ledger.keys import fingerprint, public_bytes
from ledger.seal import origin
from ledger.standards.dsse import STATEMENT_TYPE, InTotoStatement, InTotoSubject, open_statement, sign_statement
from ledger.verify import Ledger

PREDICATE_TYPE = "urn:proofmark:countersignature:v1"


class Countersignatures(NamedTuple):
    verified: dict[bytes, list[dict[str, object]]]
    """The claims of each trusted key that countersigned. Its length is the number to hold against a threshold."""
    unverified: list[str]
    """The names of envelopes that no trusted key signed. They count for nothing."""


def countersign(ledger: Ledger, key: Ed25519PrivateKey, claims: Mapping[str, object]) -> bytes:
    """A DSSE envelope in which `key` states `claims` (JSON values, such as what an audit found) of this ledger."""
    if public_bytes(key) == ledger.signer:
        raise ProofmarkError(
            f"{fingerprint(ledger.signer)} signed this run, so it cannot countersign. Use another key."
        )
    subject = InTotoSubject({"sha256": digest(signed_checkpoint(ledger))}, origin(ledger.run_id))
    predicate = {**_identity(ledger), "claims": dict(claims)}
    return sign_statement(key, InTotoStatement(STATEMENT_TYPE, [subject], PREDICATE_TYPE, predicate))


def attach_countersignature(ledger: Ledger, envelope: bytes) -> Path:
    """Keep an envelope beside the ledger that it is about. Who signed it is for each audit to judge."""
    _open(ledger, envelope, ())
    return store_attestation(ledger, COUNTERSIGNATURE, envelope)


def check_countersignatures(ledger: Ledger, trusted: Collection[bytes]) -> Countersignatures:
    """Check every attached envelope. Raises `IntegrityError` for one that is spoiled or about something else."""
    checked = Countersignatures({}, [])
    for attestation in read_attestations(ledger, COUNTERSIGNATURE):
        with naming(attestation):
            signers, claims = _open(ledger, attestation.content, set(trusted) - {ledger.signer})
        for signer in sorted(signers):
            checked.verified.setdefault(signer, []).append(claims)
        if not signers:
            checked.unverified.append(attestation.name)
    return checked


def _open(ledger: Ledger, envelope: bytes, keys: Collection[bytes]) -> tuple[set[bytes], dict[str, object]]:
    statement, signers = open_statement(envelope, keys)
    claims = statement.predicate.get("claims")
    if statement.predicate_type != PREDICATE_TYPE or not isinstance(claims, dict):
        raise IntegrityError("bad-countersignature", None, f"The statement is not of the type {PREDICATE_TYPE}.")
    if (
        ledger.checkpoint is None
        or [subject.digest.get("sha256") for subject in statement.subject] != [digest(ledger.checkpoint)]
        or statement.predicate != {**_identity(ledger), "claims": claims}
    ):
        raise IntegrityError("bad-countersignature", None, "The countersignature is about another ledger.")
    return signers, claims


def _identity(ledger: Ledger) -> dict[str, object]:
    return {
        "run": ledger.run_id,
        "signer": fingerprint(ledger.signer),
        "events": ledger.head.size,
        "head": ledger.head.hash,
    }
