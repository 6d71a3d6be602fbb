"""How OpenSSH writes keys: RFC 4251's strings, a line of a .pub file, and the head of a private key's file."""

import re
from base64 import b64decode
from typing import NamedTuple

ED25519 = "ssh-ed25519"
PRIVATE_KEY_START = b"-----BEGIN OPENSSH PRIVATE KEY-----"

_PRIVATE_KEY_MAGIC = b"openssh-key-v1\0"
_PUBLIC_KEY = re.compile(r"([\w@.-]{1,64})[ \t]+([A-Za-z0-9+/=]+)(?:[ \t]|\Z)", re.ASCII)


class SshKey(NamedTuple):
    type: str
    public: bytes | None  # the 32 raw bytes; None unless the type is ED25519


def pack(*strings: bytes) -> bytes:
    return b"".join(len(string).to_bytes(4) + string for string in strings)


def unpack(data: bytes, count: int) -> tuple[list[bytes], bytes]:
    """The first strings in `data`, and what follows them. Raises ValueError if it ends before they do."""
    strings = []
    for _ in range(count):
        end = 4 + int.from_bytes(data[:4])
        if end > len(data):
            raise ValueError("it is cut short")
        strings.append(data[4:end])
        data = data[end:]
    return strings, data


def key_blob(public: bytes) -> bytes:
    return pack(ED25519.encode(), public)


def leading_key(text: str) -> SshKey | None:
    """The key in `TYPE BASE64 [COMMENT]`, or None if the text is not that.

    Not cryptography's reader, which gives a security key (sk-ssh-ed25519) as a plain Ed25519 one.
    """
    if found := _PUBLIC_KEY.match(text):
        try:
            key = _from_blob(b64decode(found[2], validate=True))
        except ValueError:
            return None
        return key if key.type == found[1] else None
    return None


def type_of_private_key(content: bytes) -> str:
    """What a private key's file says without its passphrase. Raises ValueError if it is damaged."""
    data = b64decode(content.partition(PRIVATE_KEY_START)[2].partition(b"-----")[0])
    _, after_cipher = unpack(data.removeprefix(_PRIVATE_KEY_MAGIC), 3)
    [blob], _ = unpack(after_cipher[4:], 1)  # after the number of keys
    return _from_blob(blob).type


def _from_blob(blob: bytes) -> SshKey:
    [name], _ = unpack(blob, 1)
    if name != ED25519.encode():
        return SshKey(name[:64].decode("ascii"), None)
    if blob != key_blob(blob[-32:]):
        raise ValueError("it is no Ed25519 key")
    return SshKey(ED25519, blob[-32:])
