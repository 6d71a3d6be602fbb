"""A verifier that follows docs/format.md and imports nothing of Proofmark's. It asserts where the page says "must"."""

import json
import re
import sqlite3
import zipfile
import zlib
from base64 import b64encode
from contextlib import closing
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def tree_root(hashes):
    if len(hashes) == 1:
        return sha256(b"\x00" + hashes[0]).digest()
    left = 1
    while left * 2 < len(hashes):
        left *= 2
    return sha256(b"\x01" + tree_root(hashes[:left]) + tree_root(hashes[left:])).digest()


def verify(events, blobs):
    """The events' hashes, and the signed checkpoint or None."""
    hashes, referred_to, checkpoint = [], set(), None
    signer, run = events[0][0].decode("ascii").split(" ")[1:3]
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer))
    for seq, (header, body, signature) in enumerate(events):
        assert checkpoint is None
        fields = header.decode("ascii").split(" ")
        assert fields[:5] == ["proofmark/1", signer, run, str(seq), hashes[-1].hex() if hashes else "0" * 64]
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", fields[5])
        event_hash = sha256(b"proofmark event hash\x00" + header + b"\n" + body).digest()
        key.verify(signature, b"proofmark event signature\x00" + event_hash)
        value = json.loads(body.decode())
        referred_to.update(fields[7:])
        if fields[6] == "run.sealed":
            root, name = tree_root(hashes), f"proofmark/{run}"
            assert (value["size"], value["root"], fields[7:]) == (seq, root.hex(), [])
            text, signed = f"{name}\n{seq}\n{b64encode(root).decode()}\n", bytes.fromhex(value["checkpoint_signature"])
            key.verify(signed, text.encode())
            key_id = sha256(name.encode() + b"\n\x01" + bytes.fromhex(signer)).digest()[:4]
            checkpoint = f"{text}\n\u2014 {name} {b64encode(key_id + signed).decode()}\n".encode()
        hashes.append(event_hash)
    assert referred_to == set(blobs)
    assert all(sha256(content).hexdigest() == address for address, content in blobs.items())
    return hashes, checkpoint


def parse_events(text):
    lines = text.split(b"\n")[:-1]
    return [(lines[at], lines[at + 1], bytes.fromhex(lines[at + 2].decode())) for at in range(0, len(lines), 3)]


def read_database(path):
    with closing(sqlite3.connect(path)) as database:
        events = database.execute("SELECT header, body, signature FROM events ORDER BY seq").fetchall()
        return events, {address: zlib.decompress(data) for address, data in database.execute("SELECT * FROM blobs")}


def read_archive(path):
    with zipfile.ZipFile(path) as archive:
        blobs = {
            name[-64:]: archive.read(name) for name in archive.namelist() if name.startswith("evidence/data/blobs/")
        }
        return parse_events(archive.read("evidence/data/events.txt")), blobs
