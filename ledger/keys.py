"""Ed25519 keys: where they live, how they are made, read and named."""

import base64
import codecs
import hashlib
import os
import shlex
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs
from cryptography.exceptions import InvalidSignature, InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from ledger.openssh import ED25519, PRIVATE_KEY_START, key_blob, leading_key, type_of_private_key
from ledger.passphrase import PASSPHRASE_VARIABLE, given_passphrase, passphrases_for

MAX_KEY_FILE_BYTES = 64 * 1024
_SHORTEST_MASKED_PASSPHRASE = 8  # masking a short word would give it away wherever the output can be guessed


class KeyExistsError(ProofmarkError):
    """`generate_key` found a file in its way and changed nothing."""


def default_key_path() -> Path:
    return platformdirs.user_config_path("proofmark", appauthor=False) / "signing-key.pem"


def public_key_path(private_path: Path) -> Path:
    return private_path.parent / f"{private_path.name}.pub"


def private_key_path(path: Path) -> Path:
    """Where the private half is, if it is on disk, of the key that `path` names by either half."""
    return path.with_suffix("") if path.suffix == ".pub" else path


def generate_key(path: Path) -> Ed25519PrivateKey:
    """Write a new private key to `path` (mode 0600) and its public half to `path.pub`. Never overwrites either."""
    key = Ed25519PrivateKey.generate()
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for taken in (path, public_key_path(path)):
            if os.path.lexists(taken):
                raise _exists(taken)
        _publish(path, private, 0o600)
        _publish(public_key_path(path), public_pem(key), 0o644)
    except OSError as error:
        raise ProofmarkError(f"Cannot write the key {path}: {error.strerror}. Choose another place.") from error
    return key


def load_or_generate_key(path: Path) -> Ed25519PrivateKey:
    """The key at `path`, made on first use. When two first uses race, both get the same key."""
    given_passphrase()  # as in `load_private_key`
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
    """What signs for the key in a PEM or OpenSSH file. For an OpenSSH public key, that is ssh-agent."""
    given_passphrase()  # no child may inherit it, whether this key needs it or not
    content = _read_pipe(path) if path.is_fifo() else read_key_file(path)
    if b"PRIVATE KEY-----" in content:
        _require_closed_to_others(path)
        return _private_key(content, path)
    if b"PUBLIC KEY-----" in content:
        raise ProofmarkError(f"{path} is a public key. Signing needs the private one, the file without .pub.")
    if public := _only_ssh_key(content, path):
        from ledger.agent import key_in_agent

        return key_in_agent(public, path)
    raise _no_private_key(path)


def load_public_key(path: Path) -> bytes:
    """The 32 raw bytes of the one public key in a PEM or OpenSSH file."""
    return public_key_in(read_key_file(path), path)


def read_key_file(path: Path, limit: int = MAX_KEY_FILE_BYTES) -> bytes:
    content = read_bounded(path, limit, "key")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ProofmarkError(f"{path} is saved as UTF-16. Save it as ASCII or UTF-8.")
    return content.removeprefix(codecs.BOM_UTF8)


def public_key_in(content: bytes, path: Path) -> bytes:
    if b"PRIVATE KEY-----" in content:
        raise ProofmarkError(f"{path} is a private key. Keep it secret and give its public half, the .pub file.")
    if content.count(b"-----BEGIN PUBLIC KEY-----") > 1:
        raise _several_keys(path)
    with suppress(ValueError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_public_key(content), Ed25519PublicKey):
            return key.public_bytes_raw()
    if public := _only_ssh_key(content, path):
        return public
    raise ProofmarkError(
        f"{path} is not an Ed25519 public key in PEM or OpenSSH form. "
        "Give the .pub file that `proofmark keygen` or `ssh-keygen -t ed25519` writes."
    )


def key_lines(content: bytes) -> list[tuple[int, str]]:
    """The numbered lines of an OpenSSH file, apart from blank ones and comments."""
    lines = (line.strip().decode(errors="replace") for line in content.splitlines())
    return [(number, line) for number, line in enumerate(lines, 1) if line and not line.startswith("#")]


def other_key_type(path: Path, name: str) -> ProofmarkError:
    if "-cert-" in name:
        return ProofmarkError(f"{path} is an SSH certificate, and a ledger holds none. Give the key's own .pub file.")
    why = "A security key signs in a form of its own, and a" if name.startswith("sk-") else "A"
    return ProofmarkError(
        f"{path} holds a key of the type {name}. {why} ledger takes only plain Ed25519 signatures. "
        "Make a key with `ssh-keygen -t ed25519` or `proofmark keygen FILE`."
    )


def public_bytes(private_key: Ed25519PrivateKey) -> bytes:
    return private_key.public_key().public_bytes_raw()


def public_pem(key: Ed25519PrivateKey) -> bytes:
    return key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def secret_forms(key: Ed25519PrivateKey) -> dict[str, str]:
    """The texts to mask, by name, from which the usual encodings of the key and its passphrase follow.

    Bytes are given as in a POSIX file name, on Windows too. A name with "key" in it would have a few bytes between two
    line feeds masked alone, and those turn up by chance.
    """
    passphrase = given_passphrase()
    secrets = {"signing phrase": passphrase} if len(passphrase) >= _SHORTEST_MASKED_PASSPHRASE else {}
    try:
        seed = key.private_bytes_raw()
    except TypeError:  # only an agent has it
        return secrets
    der = key.private_bytes(serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    halves = (seed[:16], seed[16:])  # the lines of a hex dump
    forms = (base64.b64encode(der), seed, *halves, seed.hex(":").encode())
    texts = (form.decode(sys.getfilesystemencoding(), "surrogateescape") for form in forms)
    return secrets | {f"signing seed {number}": text for number, text in enumerate(texts, 1)}


def fingerprint(public: bytes) -> str:
    """What `ssh-keygen -l` prints for this key."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(key_blob(public)).digest()).decode().rstrip("=")


def is_signed_by(public: bytes, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except InvalidSignature:
        return False
    return True


@cache  # it gives its bytes once, and `record` asks twice
def _read_pipe(path: Path) -> bytes:
    return read_key_file(path)


def _only_ssh_key(content: bytes, path: Path) -> bytes | None:
    keys = [leading_key(line) for _, line in key_lines(content)]
    if not (keys and keys[0]):
        return None
    if len(keys) > 1:
        raise _several_keys(path)
    if keys[0].public is None:
        raise other_key_type(path, keys[0].type)
    return keys[0].public


def _require_closed_to_others(path: Path) -> None:
    mode = path.stat().st_mode
    if os.name == "posix" and stat.S_ISREG(mode) and mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise ProofmarkError(
            f"The key {path} is open to other users (mode {stat.S_IMODE(mode):o}). If one of them may have read it, "
            f"make a new key. Otherwise run: chmod 600 {shlex.quote(str(path))}"
        )


@cache  # so that a command asks for the passphrase once
def _private_key(content: bytes, path: Path) -> Ed25519PrivateKey:
    is_openssh = PRIVATE_KEY_START in content
    try:
        if is_openssh and (name := type_of_private_key(content)) != ED25519:
            raise other_key_type(path, name)
        key = _unlocked(content, path, is_openssh=is_openssh)
    except ValueError:
        raise _no_private_key(path) from None
    except UnsupportedAlgorithm as error:
        raise ProofmarkError(
            f"Cannot read the key {path}: {error}. An OpenSSH key can sign through ssh-agent: give --key its .pub file."
        ) from None
    if not isinstance(key, Ed25519PrivateKey):
        raise other_key_type(path, type(key).__name__.removesuffix("PrivateKey"))
    return key


def _unlocked(content: bytes, path: Path, *, is_openssh: bool) -> object:
    load = serialization.load_ssh_private_key if is_openssh else serialization.load_pem_private_key
    with suppress(TypeError):  # it has a passphrase
        return load(content, None)
    for passphrase in passphrases_for(path):
        with suppress(ValueError, InvalidTag):
            return load(content, passphrase)
    source = f" in {PASSPHRASE_VARIABLE}" if given_passphrase() else ""
    raise ProofmarkError(f"The passphrase{source} does not open the key {path}.")


def _no_private_key(path: Path) -> ProofmarkError:
    return ProofmarkError(
        f"{path} is not an Ed25519 private key in PEM or OpenSSH form, or it is damaged. "
        "Make one with `proofmark keygen FILE` or `ssh-keygen -t ed25519`."
    )


def _several_keys(path: Path) -> ProofmarkError:
    return ProofmarkError(f"{path} holds several keys. Give each one in a file of its own.")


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
