"""The last event of a finished run. It carries the checkpoint's signature, so anyone can export the checkpoint."""

import re

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.chain import Entry, Event
from ledger.errors import IntegrityError
from ledger.keys import is_signed_by
from ledger.standards.merkle import Tree
from ledger.standards.note import Checkpoint, signed_note

SEAL_KIND = "run.sealed"
_BODY = '{"size":%d,"root":"%s","checkpoint_signature":"%s"}'
_BODY_PATTERN = re.compile(
    rb'\{"size":([1-9][0-9]{0,17}),"root":"([0-9a-f]{64})","checkpoint_signature":"([0-9a-f]{128})"\}'
)


def origin(run: str) -> str:
    """The checkpoint's first line, and the name of the key that signs it."""
    return f"proofmark/{run}"


def seal_entry(key: Ed25519PrivateKey, run: str, earlier: Tree) -> Entry:
    checkpoint = Checkpoint(origin(run), earlier.size, earlier.root())
    body = _BODY % (checkpoint.size, checkpoint.root.hex(), key.sign(checkpoint.text()).hex())
    return Entry(SEAL_KIND, body.encode())


def check_seal(seal: Event, earlier: Tree) -> bytes:
    """Check the seal against the tree of all earlier events, and give the signed checkpoint."""
    checkpoint = Checkpoint(origin(seal.run), earlier.size, earlier.root())
    match = _BODY_PATTERN.fullmatch(seal.body)
    if match is None or seal.blobs:
        raise IntegrityError("bad-seal", seal.seq, "The seal is malformed.")
    if (int(match[1]), match[2].decode()) != (checkpoint.size, checkpoint.root.hex()):
        raise IntegrityError("bad-seal", seal.seq, "The seal's Merkle root is not that of the events before it.")
    signature = bytes.fromhex(match[3].decode())
    if not is_signed_by(seal.signer, signature, checkpoint.text()):
        raise IntegrityError("bad-seal", seal.seq, "The seal's checkpoint does not match its signature.")
    return signed_note(checkpoint.text(), checkpoint.origin, seal.signer, signature)
