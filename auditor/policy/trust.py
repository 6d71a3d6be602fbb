"""Whose word counts: the run's signer, its countersigners and the authorities that date it."""

from collections.abc import Collection
from datetime import datetime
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
            if all(claim.get(ACCEPTED_CLAIM) is True for claim in claims):
                countersigners.append(fingerprint(key))
            else:
                unverified[fingerprint(key)] = "this countersigner does not state that it accepts the evidence"
    return Witnessed(Attested(tuple(stamps), tuple(countersigners), unverified), existed_by)


def distrust(signer: bytes, terms: Terms, existed_by: datetime | None) -> Finding | None:
    """Why the signer is not trusted, or None if it is.

    A key that a policy lists more than once must meet every entry, even if it is also given with --trust.
    """
    entries = [entry for key, entry in terms.policy.keys if key == signer] if terms.policy else []
    whose = f"The signer's key, {fingerprint(signer)},"
    for entry in entries:
        if objection := entry.objection(existed_by):
            return Finding(objection[0], 0, f"{whose} {objection[1]}.")
    if any(entry.role != "countersigner" for entry in entries) or (not entries and signer in terms.trusted):
        return None
    remedy = (
        "Your policy lets it countersign only." if entries else "If it is the key you expect, give it with --trust."
    )
    return Finding("untrusted-signer", 0, f"{whose} is not trusted. {remedy}")


def _countersigners(terms: Terms, existed_by: datetime | None) -> Collection[bytes]:
    listed = terms.policy.keys if terms.policy else ()
    allowed = {key for key, entry in listed if entry.role != "signer"}
    # A timestamp dates the run and not its countersignatures, so a revoked key could still make one today.
    barred = {key for key, entry in listed if entry.revoked or entry.objection(existed_by)}
    return (set(terms.trusted).difference(key for key, _ in listed) | allowed) - barred
