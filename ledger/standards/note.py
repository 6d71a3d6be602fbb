"""C2SP signed notes with Ed25519 keys, and the tlog-checkpoint text that they carry."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from ledger.errors import IntegrityError
from ledger.keys import is_signed_by

MAX_SIGNATURES = 100
_ED25519 = b"\1"
_CONTROL = re.compile(rb"[\x00-\x09\x0b-\x1f]")
_SIGNATURE_LINE = re.compile(r"— ([^\s+]+) ([A-Za-z0-9+/]{7,}={0,2})")
_CHECKPOINT = re.compile(r"([^\n]+)\n(0|[1-9][0-9]{0,18})\n([A-Za-z0-9+/]{43}=)\n")


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    def text(self) -> bytes:
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n".encode()


def verifier_key(name: str, public: bytes) -> str:
    """The key as other note verifiers take it."""
    return f"{name}+{_key_id(name, public).hex()}+{b64encode(_ED25519 + public).decode()}"


def signed_note(text: bytes, name: str, public: bytes, signature: bytes) -> bytes:
    return text + f"\n— {name} {b64encode(_key_id(name, public) + signature).decode()}\n".encode()


def open_note(note: bytes, known: Iterable[tuple[str, bytes]]) -> tuple[bytes, set[bytes]]:
    """The text, and which of the `known` (name, public key) pairs' keys signed it: at least one, each counted once."""
    text, separator, block = note.rpartition(b"\n\n")
    if not separator or not block.endswith(b"\n") or _CONTROL.search(note):
        raise _malformed("it must be text, an empty line and signature lines, each ending in LF alone")
    text += b"\n"
    keys = {(name, _key_id(name, public)): public for name, public in known}
    signers = set()
    for name, signed in _signatures(block):
        public = keys.get((name, signed[:4]))
        if public is None:
            continue
        if not is_signed_by(public, signed[4:], text):
            raise IntegrityError("bad-checkpoint", None, "The checkpoint does not match its signature.")
        signers.add(public)
    if not signers:
        raise IntegrityError("bad-checkpoint", None, "The checkpoint is not signed by the expected key.")
    return text, signers


def parse_checkpoint(text: bytes) -> Checkpoint:
    match = _CHECKPOINT.fullmatch(_decode(text))
    if match is None:
        raise _malformed("its text must be three lines: origin, size and root")
    return Checkpoint(match[1], int(match[2]), b64decode(match[3]))


def _signatures(block: bytes) -> list[tuple[str, bytes]]:
    if block.count(b"\n") > MAX_SIGNATURES:
        raise _malformed(f"it has more than {MAX_SIGNATURES} signatures")
    signatures = []
    for number, line in enumerate(_decode(block[:-1]).split("\n"), 1):
        match = _SIGNATURE_LINE.fullmatch(line)
        if match is None or len(match[2]) % 4:
            raise _malformed(f"signature line {number} is not a dash, a name and base64")
        signatures.append((match[1], b64decode(match[2])))
    return signatures


def _key_id(name: str, public: bytes) -> bytes:
    return sha256(name.encode() + b"\n" + _ED25519 + public).digest()[:4]


def _decode(part: bytes) -> str:
    try:
        return part.decode()
    except UnicodeDecodeError:
        raise _malformed("it is not UTF-8") from None


def _malformed(why: str) -> IntegrityError:
    return IntegrityError("bad-checkpoint", None, f"The checkpoint is malformed: {why}.")
