"""Keys that the real ssh-keygen made, in files and in the real ssh-agent."""

import base64
import os
import socket
import threading
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

from collectors.collection import secret_salt
from collectors.process.masking import Mask
from ledger.agent import AgentKey, agent_holding
from ledger.chain import Entry
from ledger.errors import CannotSign, ProofmarkError
from ledger.keys import fingerprint, generate_key, load_private_key, load_public_key, public_bytes, secret_forms
from ledger.openssh import pack
from ledger.passphrase import PASSPHRASE_VARIABLE, given_passphrase
from ledger.store import CannotWrite, Writer
from ledger.verify import open_ledger
from tests.support.ssh import openssh, ssh_fingerprint, ssh_key

PHRASE = "grüne Tür 42"


@pytest.fixture
def give(monkeypatch):
    def passphrase(text):
        monkeypatch.setenv(PASSPHRASE_VARIABLE, text)
        given_passphrase.cache_clear()

    yield passphrase
    given_passphrase.cache_clear()


def test_both_halves_are_the_key_that_ssh_keygen_names_however_they_were_saved(tmp_path):
    public = ssh_key(tmp_path / "id")
    expected = ssh_fingerprint(public)
    for path in (public, tmp_path / "id"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    assert fingerprint(load_public_key(public)) == expected
    assert fingerprint(public_bytes(load_private_key(tmp_path / "id"))) == expected
    public.write_text(public.read_text("utf-8-sig"), "utf-16")
    with pytest.raises(ProofmarkError, match="UTF-16"):
        load_public_key(public)


@pytest.mark.parametrize("cipher", ["aes256-ctr", "aes256-gcm@openssh.com", "pem"])
def test_only_its_passphrase_opens_a_key(tmp_path, give, cipher):
    path = tmp_path / "id"
    if cipher == "pem":
        locked = serialization.BestAvailableEncryption(PHRASE.encode())
        path.write_bytes(
            generate_key(path).private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
        )
    else:
        ssh_key(path, "-Z", cipher, passphrase=PHRASE)
    give("another")
    with pytest.raises(ProofmarkError, match=f"passphrase in {PASSPHRASE_VARIABLE} does not open"):
        load_private_key(path)
    give(f"{PHRASE}\r\n")
    key = load_private_key(path)
    assert public_bytes(key) == load_public_key(tmp_path / "id.pub")
    assert Mask(secret_forms(key), []).apply(PHRASE.encode()) == b"{signing phrase}"


def test_a_cipher_that_cannot_be_read_points_to_the_agent(tmp_path):
    ssh_key(tmp_path / "id", "-Z", "chacha20-poly1305@openssh.com", passphrase=PHRASE)
    with pytest.raises(ProofmarkError, match=r"chacha20.*ssh-agent"):
        load_private_key(tmp_path / "id")


def test_a_key_file_that_is_cut_short_is_called_damaged(tmp_path):
    ssh_key(path := tmp_path / "id")
    whole = path.read_bytes()
    for end in range(40, len(whole) - 40, 13):
        path.write_bytes(whole[:end] + b"\n-----END OPENSSH PRIVATE KEY-----\n")
        with pytest.raises(ProofmarkError, match="damaged"):
            load_private_key(path)


@pytest.mark.parametrize(("kind", "bits", "name"), [("rsa", 1024, "ssh-rsa"), ("ecdsa", 256, "ecdsa-sha2-nistp256")])
def test_another_type_is_named_before_a_passphrase_is_asked_for(tmp_path, kind, bits, name):
    public = ssh_key(tmp_path / "id", "-t", kind, "-b", bits, passphrase=PHRASE)
    for load, path in ((load_private_key, tmp_path / "id"), (load_private_key, public), (load_public_key, public)):
        with pytest.raises(ProofmarkError, match=f"of the type {name}"):
            load(path)


def test_a_security_key_or_a_certificate_is_not_taken_for_a_plain_key(tmp_path):
    public, name = ssh_key(tmp_path / "id"), b"sk-ssh-ed25519@openssh.com"
    (tmp_path / "sk.pub").write_bytes(name + b" " + base64.b64encode(pack(name, load_public_key(public), b"ssh:")))
    assert "ED25519-SK" in openssh("ssh-keygen", "-l", "-f", tmp_path / "sk.pub")
    openssh("ssh-keygen", "-s", tmp_path / "id", "-I", "me", public)
    for file, message in (("sk.pub", "A security key"), ("id-cert.pub", "an SSH certificate")):
        with pytest.raises(ProofmarkError, match=message):
            load_public_key(tmp_path / file)


def test_a_printed_key_file_is_masked(tmp_path):
    ssh_key(path := tmp_path / "id")
    key = load_private_key(path)
    text = "".join(path.read_text().splitlines()[1:-1])
    start = base64.b64decode(text).index(key.private_bytes_raw()) * 4 // 3
    masked = Mask(secret_forms(key), []).apply(path.read_bytes()).decode().replace("\n", "")
    assert not any(text[at : at + 8] in masked for at in range(start, start + 36))


def test_the_agent_signs_as_the_file_does(held, agent, tmp_path):
    through, direct = load_private_key(held), load_private_key(held.with_suffix(""))
    assert through.sign(b"text") == direct.sign(b"text")
    assert secret_salt(through, "a") == secret_salt(direct, "a") != secret_salt(direct, "b")
    assert secret_forms(through) == {}
    assert str(agent_holding(through)) == str(agent_holding(direct)) == agent
    assert agent_holding(generate_key(tmp_path / "other")) is None


def test_a_key_from_a_pipe_can_be_asked_for_twice(held):
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:
        pipe.write(openssh("ssh-add", "-L"))
    keys = {public_bytes(load_private_key(Path(f"/dev/fd/{reader}"))) for _ in range(2)}
    os.close(reader)
    assert keys == {load_public_key(held)}


def test_a_key_that_no_agent_has_is_refused_with_the_cause(agent, tmp_path, monkeypatch):
    public = ssh_key(tmp_path / "id")
    for named, cause in ((agent, "does not hold this key"), (f"{agent}-gone", "does not answer"), ("", "names no")):
        monkeypatch.setenv("SSH_AUTH_SOCK", named)
        with pytest.raises(ProofmarkError, match=cause):
            load_private_key(public)


def test_a_ledger_outlasts_an_agent_that_drops_the_key(held, tmp_path):
    with Writer.create(tmp_path / "ledger", load_private_key(held), "run") as writer:
        writer.append([Entry("first", b"{}")])
        openssh("ssh-add", "-D")
        with pytest.raises(CannotWrite, match="refused to sign"):
            writer.append([Entry("lost", b"{}")])
        openssh("ssh-add", held.with_suffix(""))
        writer.seal()
    with open_ledger(tmp_path / "ledger") as ledger:
        assert [event.kind for event in ledger.events()] == ["first", "run.sealed"]


@pytest.mark.parametrize(
    "reply", [b"", b"\xff" * 8, pack(b"\x0e\0"), pack(b"\x0e" + pack(pack(b"ssh-ed25519", bytes(64))))], ids=len
)
def test_a_faulty_agents_reply_is_no_signature(reply, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("socket")
        server.listen()

        def answer():
            with server.accept()[0] as connection:
                connection.recv(1000)
                connection.sendall(reply)

        threading.Thread(target=answer).start()
        with pytest.raises(CannotSign):
            AgentKey(public_bytes(generate_key(tmp_path / "key")), "socket").sign(b"text")
