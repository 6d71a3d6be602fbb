import shutil
import sqlite3
import tracemalloc
import zlib
from contextlib import closing

import pytest

from ledger.chain import digest
from ledger.errors import ProofmarkError
from ledger.store import Writer
from ledger.verify import open_ledger
from tests.support.ledgers import KEY, contents, deflated_zeros, entries, forge, refusal, sql, write_rows

ENDLESS = "WITH RECURSIVE n(seq) AS (SELECT 0 UNION ALL SELECT seq + 1 FROM n) SELECT seq, 1, 2, 3 FROM n"


@pytest.mark.parametrize("content", [b"", b"hello", bytes(5000), b"SQLite format 3"])
def test_not_a_database(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert refusal(tmp_path / "file").code == "not-a-ledger"


def test_not_a_file(tmp_path):
    with pytest.raises(ProofmarkError, match="it is a folder"), open_ledger(tmp_path):
        pass
    with pytest.raises(ProofmarkError, match="No such file"), open_ledger(tmp_path / "absent"):
        pass


@pytest.mark.parametrize("length", [16, 50, 4096, 5000, -4096, -1])
def test_cut_short(sealed, length):
    sealed.write_bytes(sealed.read_bytes()[:length])
    assert refusal(sealed).code == "damaged-file"


def test_padded(sealed):
    sealed.write_bytes(sealed.read_bytes() + b"stowaway")
    assert refusal(sealed).code == "damaged-file"


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (f"DROP TABLE events; CREATE VIEW events(seq, header, body, signature) AS {ENDLESS}", "bad-schema"),
        ("CREATE TRIGGER t AFTER INSERT ON events BEGIN DELETE FROM blobs; END", "bad-schema"),
        ("CREATE TABLE notes (text)", "bad-schema"),
        ("CREATE INDEX i ON events (body)", "bad-schema"),
        ("ALTER TABLE events ADD COLUMN verdict", "bad-schema"),
        ("DROP TABLE blobs", "bad-schema"),
        ("UPDATE events SET body = CAST(body AS TEXT) WHERE seq = 3", "malformed-event"),
        ("UPDATE events SET signature = 7", "malformed-event"),
        ("UPDATE events SET header = CAST(x'ff' AS TEXT)", "damaged-file"),
        ("UPDATE events SET body = zeroblob(70000000) WHERE seq = 1", "damaged-file"),
        ("UPDATE events SET seq = -1 WHERE seq = 8", "out-of-sequence"),
        ("UPDATE blobs SET data = 1.5", "bad-blob"),
        ("UPDATE blobs SET data = CAST(data AS TEXT)", "bad-blob"),
        ("UPDATE blobs SET data = x''", "bad-blob"),
        ("UPDATE blobs SET data = substr(data, 1, length(data) - 1)", "bad-blob"),
        ("UPDATE blobs SET data = CAST(data || x'00' AS BLOB)", "bad-blob"),
        ("INSERT INTO blobs VALUES ('../../' || char(27) || '[2J', x'')", "extra-blob"),
        ("DELETE FROM events", "empty-ledger"),
        ("PRAGMA user_version = 2; CREATE TABLE new_in_version_2 (x)", "newer-format"),
    ],
)
def test_a_database_that_is_not_quite_a_ledger(sealed, script, code):
    with closing(sqlite3.connect(sealed)) as connection:
        connection.executescript(script)
    error = refusal(sealed)
    assert error.code == code
    assert str(error).isprintable()


def test_a_newer_first_event(tmp_path):
    error = refusal(write_rows(tmp_path / "ledger", forge([], magic="proofmark/2", novelty="x")))
    assert error.code == "newer-format"
    assert "Upgrade" in str(error)


def test_a_blob_that_inflates_without_end(sealed):
    sql(sealed, "UPDATE blobs SET data = ? WHERE digest = ?", deflated_zeros(4096), digest(b"shared"))
    tracemalloc.start()
    try:
        error = refusal(sealed)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (error.code, error.seq) == ("blob-too-large", 1)
    assert peak < 20 * 2**20


def test_a_blob_hidden_from_the_index(sealed):
    original = sealed.read_bytes()
    ((page,),) = sql(sealed, "SELECT rootpage FROM sqlite_master WHERE type = 'index'")
    sql(sealed, "INSERT INTO blobs VALUES (?, ?)", digest(b"hidden"), zlib.compress(b"hidden"))
    changed, index = bytearray(sealed.read_bytes()), slice((page - 1) * 4096, page * 4096)
    changed[index] = original[index]
    sealed.write_bytes(changed)
    assert refusal(sealed).code == "extra-blob"


def test_a_log_matters_to_an_unsealed_ledger_alone(sealed, tmp_path):
    expected = contents(sealed)
    with Writer.create(tmp_path / "live", KEY, "run-2") as writer:
        writer.append(entries())
        shutil.copyfile(tmp_path / "live-wal", f"{sealed}-wal")
        shutil.copyfile(tmp_path / "live", tmp_path / "without its log")
    assert contents(sealed) == expected
    assert "-wal" in str(refusal(tmp_path / "without its log"))
