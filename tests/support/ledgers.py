"""Small honest ledgers, and the means to spoil them."""

import os
import sqlite3
import traceback
import zipfile
import zlib
from contextlib import closing
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.chain import Entry, digest
from ledger.database import TABLES
from ledger.errors import IntegrityError
from ledger.keys import public_bytes
from ledger.store import Writer
from ledger.verify import open_ledger

KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
OTHER_KEY = Ed25519PrivateKey.from_private_bytes(bytes([1] * 32))
THIRD_KEY = Ed25519PrivateKey.from_private_bytes(bytes([2] * 32))
TIME = "2026-01-02T03:04:05.000000Z"


def entry(number, *contents):
    return Entry("thing.happened", b'{"number":%d}' % number, {digest(content): content for content in contents})


def entries(count=8):
    return [entry(number, b"shared", b"output %d" % number) if number % 2 else entry(number) for number in range(count)]


def write_ledger(path, batch=None, *, key=KEY, run="run-1", seal=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    with Writer.create(path, key, run) as writer:
        writer.append(entries() if batch is None else batch)
        if seal:
            writer.seal()
    return path


def refusal(path):
    with pytest.raises(IntegrityError) as caught, open_ledger(path):
        pass
    return caught.value


def contents(path):
    """All that a reader can learn."""
    with open_ledger(path) as ledger:
        events = list(ledger.events())
        blobs = {address: ledger.blob(address) for event in events for address in event.blobs}
        return ledger.run_id, ledger.signer, ledger.head, ledger.root, ledger.checkpoint, events, blobs


def sql(path, script, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(script, parameters).fetchall()


def rows_of(path):
    return sql(path, "SELECT header, body, signature FROM events ORDER BY seq"), sql(path, "SELECT * FROM blobs")


def write_rows(path, records, blobs=(), numbers=None):
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        for statement in TABLES.values():
            connection.execute(statement)
        rows = [(seq, *record) for seq, record in zip(numbers or range(len(records)), records, strict=True)]
        connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows)
        connection.executemany("INSERT INTO blobs VALUES (?, ?)", blobs)
    return path


def hash_of(record):
    return sha256(b"proofmark event hash\0" + record[0] + b"\n" + record[1]).digest()


def forge(records, body=b"{}", *, key=KEY, **changes):
    """`records` and one more, validly signed but past the writer's own checks."""
    fields = {
        "magic": "proofmark/1",
        "signer": public_bytes(key).hex(),
        "run": "run-1",
        "seq": len(records),
        "previous": hash_of(records[-1]).hex() if records else "0" * 64,
        "time": TIME,
        "kind": "thing.happened",
    }
    header = " ".join(map(str, (fields | changes).values())).encode()
    return [*records, (header, body, key.sign(b"proofmark event signature\0" + hash_of((header, body))))]


def deflated_zeros(mebibytes):
    """The start of a zlib stream of zeros, without the cost of compressing them all."""
    compressor = zlib.compressobj()
    first, later = (compressor.compress(bytes(2**20)) + compressor.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + later * (mebibytes - 1)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [folder, *folder.rglob("*")]
    }


def fork(work):
    """Start `work` in a child, which exits with 0 if it returns."""
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def exit_status(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
