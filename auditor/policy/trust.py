"""Whose word counts: the run's signer, its countersigners and the authorities that date it."""

from collections.abc import Collection
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from auditor.assurance import Attested, Stamp
from auditor.findings import Finding
from auditor.policy.file import iso
from auditor.policy.terms import Terms
from ledger.attestations.storage import COUNTERSIGNATURE, read_attestations
from ledger.keys import fingerprint
from ledger.verify import Ledger

ACCEPTED_CLAIM = "accepted"


class Witnessed(NamedTuple):
    attested: Attested = Attested()
    existed_by: datetime | None = None  # the earliest verified timestamp


def judge_attestations(ledger: Ledger, terms: Terms) -> Witnessed:
    """Verifies the timestamps and countersignatures.

    Raises `IntegrityError` for one that is spoiled or about another ledger.
    """
    suffixes = {attestation.suffix for attestation in read_attestations(ledger)}
    stamps, existed_by = [], None
    countersigners: list[str] = []
    unverified: dict[str, str] = {}
    if suffixes - {COUNTERSIGNATURE}:
        from ledger.attestations.timestamp import check_timestamps  # X.509 is slow to import

        verified, unverified = check_timestamps(ledger, terms.policy.timestamp_roots if terms.policy else ())
        stamps = [Stamp(iso(stamp.time), stamp.authority) for stamp in verified]
        existed_by = verified[0].time if verified else None
    if COUNTERSIGNATURE in suffixes:
        from ledger.attestations.countersignature import check_countersignatures

        statements, unsigned = check_countersignatures(ledger, _countersigners(terms, existed_by))
        unverified |= dict.fromkeys(unsigned, "no key that is trusted to countersign signed it")
        for key, claims in sorted(statements.items()):
            if all(map(_states_a_pass, claims)):
                countersigners.append(fingerprint(key))
            else:
                unverified[fingerprint(key)] = "this countersigner does not state that the run passed"
    return Witnessed(Attested(tuple(stamps), tuple(countersigners), unverified), existed_by)


def _states_a_pass(claims: dict[str, object]) -> bool:
    """0.1.0 also called a run accepted that had failed a check or missed a gate."""
    return claims.get(ACCEPTED_CLAIM) is True and claims.get("gate_met", True) is True


def distrust(signer: bytes, terms: Terms, existed_by: datetime | None, claimed: str | None = None) -> Finding | None:
    """Why the signer is not trusted, or None if it is. `claimed` is when it says that it signed.

    A key must meet every entry that a policy has for it, and every file of signers that lists it.
    """
    entries = [entry for key, entry in terms.policy.keys if key == signer] if terms.policy else []
    whose = f"The signer's key, {fingerprint(signer)},"
    for entry in entries:
        if objection := entry.objection(existed_by):
            return Finding(objection[0], 0, f"{whose} {objection[1]}.")
    for signers in terms.signers:
        if objection := signers.objection(signer, existed_by, claimed):
            return Finding(objection[0], 0, f"{whose} {objection[1]}.")
    if any(entry.role != "countersigner" for entry in entries) or (not entries and signer in _given(terms)):
        return None
    remedy = (
        "Your policy lets it countersign only." if entries else "If it is the key you expect, give it with --trust."
    )
    return Finding("untrusted-signer", 0, f"{whose} is not trusted. {remedy}")


def name_of(key: bytes, terms: Terms, existed_by: datetime | None, claimed: str | None) -> str | None:
    """What the auditor calls a trusted key: its name in the policy or in a file of signers, or else its file's."""
    entries = [entry for listed, entry in terms.policy.keys if listed == key] if terms.policy else []
    names = [
        *(entry.name for entry in entries),
        *(signers.principals(key, existed_by, claimed) for signers in terms.signers),
        *(PurePath(entry.file).name for entry in entries),
        *(signers.name for signers in terms.signers if key in signers.lines),
    ]
    return next(filter(None, names), None)


def _given(terms: Terms) -> set[bytes]:
    return {*terms.trusted, *(key for signers in terms.signers for key in signers.lines)}


def _countersigners(terms: Terms, existed_by: datetime | None) -> Collection[bytes]:
    listed = terms.policy.keys if terms.policy else ()
    allowed = {key for key, entry in listed if entry.role != "signer"}
    # A timestamp dates the run and not its countersignatures, so a revoked key could still make one today.
    barred = {key for key, entry in listed if entry.revoked or entry.objection(existed_by)}
    barred |= {key for signers in terms.signers for key in signers.lines if signers.objection(key, None, None)}
    return (_given(terms).difference(key for key, _ in listed) | allowed) - barred
