import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ledger.errors import ProofmarkError
from ledger.keys import (
    default_key_path,
    fingerprint,
    generate_key,
    load_or_generate_key,
    load_private_key,
    load_public_key,
    public_bytes,
)
from tests.support.ledgers import KEY


def test_a_new_key_is_private_and_openssl_reads_it(tmp_path):
    path = tmp_path / "new folder" / "key.pem"
    public = public_bytes(generate_key(path))
    assert path.stat().st_mode & 0o777 == 0o600
    assert sorted(found.name for found in path.parent.iterdir()) == ["key.pem", "key.pem.pub"]
    assert public_bytes(load_private_key(path)) == load_public_key(path.with_name("key.pem.pub")) == public
    derived = subprocess.check_output(["openssl", "pkey", "-in", path, "-pubout"])
    assert derived == path.with_name("key.pem.pub").read_bytes()


@pytest.mark.parametrize("taken", ["key", "key.pub"])
def test_neither_half_is_overwritten(tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    with pytest.raises(ProofmarkError, match="already exists"):
        generate_key(tmp_path / "key")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {taken: "mine"}


def test_racing_first_uses_agree_on_one_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        for attempt in range(10):
            keys = {public_bytes(key) for key in pool.map(load_or_generate_key, [tmp_path / f"key{attempt}"] * 8)}
            assert keys == {load_public_key(tmp_path / f"key{attempt}.pub")}


def test_the_default_key_is_in_the_configuration_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert default_key_path() == tmp_path / "proofmark" / "signing-key.pem"


def test_keys_saved_with_a_bom_and_crlf_are_the_same_keys(tmp_path):
    public = public_bytes(generate_key(tmp_path / "key"))
    for path in tmp_path.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    assert load_public_key(tmp_path / "key.pub") == public_bytes(load_private_key(tmp_path / "key")) == public


@pytest.mark.parametrize(
    ("load", "name", "message"),
    [
        (load_public_key, "key", "is a private key"),
        (load_private_key, "key.pub", "is a public key"),
        (load_public_key, "junk", "not an Ed25519 public key"),
        (load_public_key, "p256", "not an Ed25519 public key"),
        (load_private_key, "junk", "not an Ed25519 private key"),
        (load_public_key, "absent", "No such file"),
        (load_public_key, "long", "longer than"),
    ],
)
def test_the_wrong_file_is_named_for_what_it_is(tmp_path, load, name, message):
    pem = serialization.Encoding.PEM
    generate_key(tmp_path / "key")
    (tmp_path / "junk").write_bytes(b"\xff\0")
    (tmp_path / "long").write_bytes(bytes(100_000))
    p256 = ec.generate_private_key(ec.SECP256R1()).public_key()
    (tmp_path / "p256").write_bytes(p256.public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo))
    with pytest.raises(ProofmarkError, match=message):
        load(tmp_path / name)


def test_the_fingerprint_is_the_openssh_one():
    expected = serialization.ssh_key_fingerprint(KEY.public_key(), hashes.SHA256())
    assert fingerprint(public_bytes(KEY)) == "SHA256:" + b64encode(expected).decode().rstrip("=")
