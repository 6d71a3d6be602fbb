"""Ed25519 keys: where they live, how they are made, read and named."""

import base64
import hashlib
import os
import shlex
import stat
import tempfile
from pathlib import Path

import platformdirs
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ledger.errors import ProofmarkError
from ledger.files import read_bounded

MAX_KEY_FILE_BYTES = 64 * 1024
_SSH_WIRE_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


class KeyExistsError(ProofmarkError):
    """`generate_key` found a file in its way and changed nothing."""


def default_key_path() -> Path:
    return platformdirs.user_config_path("proofmark", appauthor=False) / "signing-key.pem"


def public_key_path(private_path: Path) -> Path:
    return private_path.parent / f"{private_path.name}.pub"


def generate_key(path: Path) -> Ed25519PrivateKey:
    """Write a new private key to `path` (mode 0600) and its public half to `path.pub`. Never overwrites either."""
    key = Ed25519PrivateKey.generate()
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for taken in (path, public_key_path(path)):
            if os.path.lexists(taken):
                raise _exists(taken)
        _publish(path, private, 0o600)
        _publish(public_key_path(path), public, 0o644)
    except OSError as error:
        raise ProofmarkError(f"Cannot write the key {path}: {error.strerror}. Choose another place.") from error
    return key


def load_or_generate_key(path: Path) -> Ed25519PrivateKey:
    """The key at `path`, made on first use. When two first uses race, both get the same key."""
    if not os.path.lexists(path):
        try:
            return generate_key(path)
        except KeyExistsError:
            if not os.path.lexists(path):
                raise
        except ProofmarkError as error:
            raise ProofmarkError(f"{error} Make a key there with `proofmark keygen FILE`, for --key.") from error
    return load_private_key(path)


def load_private_key(path: Path) -> Ed25519PrivateKey:
    pem = read_bounded(path, MAX_KEY_FILE_BYTES, "key")
    if b"PUBLIC KEY-----" in pem and b"PRIVATE KEY-----" not in pem:
        raise ProofmarkError(f"{path} is a public key. Signing needs the private one, the file without .pub.")
    try:
        key = serialization.load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise ProofmarkError(
            f"{path} is not an unencrypted Ed25519 private key in PEM form, saved as ASCII or UTF-8. "
            "Make one with `proofmark keygen FILE`."
        )
    mode = path.stat().st_mode
    if os.name == "posix" and stat.S_ISREG(mode) and mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise ProofmarkError(
            f"The key {path} is open to other users (mode {stat.S_IMODE(mode):o}). If one of them may have read it, "
            f"make a new key. Otherwise run: chmod 600 {shlex.quote(str(path))}"
        )
    return key


def load_public_key(path: Path) -> bytes:
    """The 32 raw bytes of the public key in a PEM file."""
    pem = read_bounded(path, MAX_KEY_FILE_BYTES, "key")
    if b"PRIVATE KEY-----" in pem:
        raise ProofmarkError(f"{path} is a private key. Keep it secret and give its public half, the .pub file.")
    if pem.count(b"-----BEGIN PUBLIC KEY-----") > 1:
        raise ProofmarkError(f"{path} holds several keys. Give each one in a file of its own.")
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise ProofmarkError(
            f"{path} is not an Ed25519 public key in PEM form, saved as ASCII or UTF-8. "
            "Give the .pub file that `proofmark keygen` writes."
        )
    return key.public_bytes_raw()


def public_bytes(private_key: Ed25519PrivateKey) -> bytes:
    return private_key.public_key().public_bytes_raw()


def secret_forms(key: Ed25519PrivateKey) -> dict[str, str]:
    """The texts to mask, by name, from which the usual encodings of the key follow. Bytes are given as in a file name.

    A name with "key" in it would have a few bytes between two line feeds masked alone, and those turn up by chance.
    """
    seed = key.private_bytes_raw()
    der = key.private_bytes(serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    halves = (seed[:16], seed[16:])  # the lines of a hex dump
    forms = (base64.b64encode(der), seed, *halves, seed.hex(":").encode())
    return {f"signing seed {number}": os.fsdecode(form) for number, form in enumerate(forms, 1)}


def fingerprint(public: bytes) -> str:
    """What `ssh-keygen -l` prints for this key."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(_SSH_WIRE_PREFIX + public).digest()).decode().rstrip("=")


def is_signed_by(public: bytes, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def _publish(path: Path, content: bytes, mode: int) -> None:
    # A hard link appears whole or not at all, and fails rather than replace: a racing reader never sees half a key.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".key-") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).chmod(mode)
        try:
            path.hardlink_to(draft.name)
        except FileExistsError:
            raise _exists(path) from None


def _exists(path: Path) -> KeyExistsError:
    return KeyExistsError(f"{path} already exists, and a key is never overwritten. Choose another name or move it.")
