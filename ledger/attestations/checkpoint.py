"""A sealed ledger's C2SP checkpoint. Exporting it needs no private key."""

from ledger.errors import ProofmarkError
from ledger.seal import origin
from ledger.standards.note import verifier_key
from ledger.verify import Ledger


def signed_checkpoint(ledger: Ledger) -> bytes:
    if ledger.checkpoint is None:
        raise ProofmarkError(f"{ledger.path} has no seal, and so no checkpoint: its run was interrupted. Resume it.")
    return ledger.checkpoint


def checkpoint_key(ledger: Ledger) -> str:
    """The signer's public key, in the form that signed-note tools take."""
    return verifier_key(origin(ledger.run_id), ledger.signer)
