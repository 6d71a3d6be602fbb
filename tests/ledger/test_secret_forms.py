"""Whatever its bytes, a key is masked in its usual encodings, and little else is."""

import base64
import os
import textwrap

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from collectors.process.masking import Mask
from ledger.keys import secret_forms

SEEDS = [bytes(range(200, 232)), b"\n" + bytes(range(100, 130)) + b" ", b"main\n" + bytes(range(240, 213, -1))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("file_names", ["surrogatepass", "surrogateescape"], ids=["windows", "posix"])
def test_no_encoding_of_the_key_is_left(seed, file_names, monkeypatch):
    monkeypatch.setattr(os, "fsencode", lambda text: text.encode(errors=file_names))
    monkeypatch.setattr(os, "fsdecode", lambda data: data.decode(errors=file_names))
    key = Ed25519PrivateKey.from_private_bytes(seed)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    mask = Mask(secret_forms(key), [])
    assert pem.splitlines()[1][-20:] not in mask.apply(textwrap.indent(pem.decode(), "  ").encode())
    printed = [seed, seed.hex().encode(), seed.hex().upper().encode(), seed.hex(":").encode()]
    printed += (half.hex(" ", 2).encode() for half in (seed[:16], seed[16:]))
    printed += (base64.b64encode(bytes(before) + seed + b"!") for before in range(3))
    for form in printed:
        assert form[6:-6] not in mask.apply(b"<" + form + b">")
    assert base64.b64encode(pem)[80:110] not in mask.apply(base64.encodebytes(pem))
    assert not mask.holds_secret(b"fn main {}\n" + base64.b64encode(b"main"))
