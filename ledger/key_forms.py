"""The forms in which a program may print a private key, so that each can be masked."""

import base64
import os
from collections.abc import Iterator

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_SHORTEST_PIECE = 10  # a shorter one could turn up by chance, and tells little


def secret_forms(key: Ed25519PrivateKey) -> dict[str, str]:
    """Each form under a name of its own. Raw bytes are given as a file name's would be."""
    seed = key.private_bytes_raw()
    der, pem = (key.private_bytes(form, PrivateFormat.PKCS8, NoEncryption()) for form in (Encoding.DER, Encoding.PEM))
    body = base64.b64encode(der)
    forms = [os.fsdecode(seed), body.decode(), base64.b64encode(seed).decode(), seed.hex().upper()]
    for secret in (seed, body):
        forms += (secret.hex(), *_within_base64(secret))
    # Tools break their lines: base64, openssl base64, xxd -p, openssl pkey -text, od and xxd.
    forms += _lines(base64.b64encode(pem).decode(), 76)[:2] + _lines(base64.b64encode(pem).decode(), 64)[1:2]
    forms += _lines(pem.hex(), 60)[1:3] + _lines(der.hex(), 60) + _lines(seed.hex(":"), 45)
    forms += (half.hex(" ", group) for half in (seed[:16], seed[16:]) for group in (1, 2))
    kept = dict.fromkeys(form for form in forms if len(form) >= _SHORTEST_PIECE)
    return {f"signing key {number}": form for number, form in enumerate(kept, 1)}


def _within_base64(secret: bytes) -> Iterator[str]:
    """The characters that these bytes alone decide in the base64 of a longer text, wherever they start."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        for before in range(3):
            yield encode(bytes(before) + secret)[(8 * before + 5) // 6 : 8 * (before + len(secret)) // 6].decode()


def _lines(text: str, width: int) -> list[str]:
    return [text[start : start + width] for start in range(0, len(text), width)]
