import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import Connection

from ledger import chain, store
from ledger.chain import Entry, digest
from ledger.errors import IntegrityError, ProofmarkError
from ledger.keys import public_bytes
from ledger.store import Writer
from ledger.verify import open_ledger
from tests.support.ledgers import KEY, OTHER_KEY, entries, entry, sql, write_ledger


@pytest.fixture
def writer(tmp_path):
    with Writer.create(tmp_path / "odd ?#% name.sqlite", KEY, "run-1") as created:
        yield created


def test_what_is_appended_is_what_is_read(writer):
    large = random.Random(1).randbytes(3 * 2**20)
    batch = [*entries(600), entry(600, large, bytes(2**21), b"")]
    writer.append(batch[:5])
    assert writer.append([]) == writer.head
    assert writer.append(batch[5:]).size == 601
    head = writer.seal()
    assert list(writer.path.parent.iterdir()) == [writer.path]
    with open_ledger(writer.path) as ledger:
        *events, seal = ledger.events()
        assert (ledger.sealed, ledger.run_id, ledger.signer, ledger.head) == (True, "run-1", public_bytes(KEY), head)
        assert [Entry(e.kind, e.body, {blob: ledger.blob(blob) for blob in e.blobs}) for e in events] == batch
        assert [event.seq for event in events] == list(range(601))
        assert (seal.kind, seal.hash) == ("run.sealed", head.hash)
        assert ledger.root.encode() in seal.body
        assert datetime.fromisoformat(seal.time).tzinfo == UTC
        with pytest.raises(IntegrityError, match="lacks the blob"):
            ledger.blob(digest(b"never stored"))


def test_a_blob_is_stored_once_and_compressed(writer):
    writer.append([entry(0, bytes(10**6)), entry(1, bytes(10**6))])
    writer.append([entry(2, bytes(10**6))])
    writer.seal()
    assert sql(writer.path, "SELECT length(data) < 10000 FROM blobs") == [(1,)]


def test_bodies_are_never_encoded_again_and_a_reader_needs_no_sqlalchemy(writer):
    body = '{"z":1.0, "a":[9223372036854775808,1e400,{"é":"\\u00e9"}],"b":null}'.encode()
    writer.append([Entry("odd", body)])
    writer.seal()
    script = (
        "import pathlib, sys, ledger.verify\n"
        "with ledger.verify.open_ledger(pathlib.Path(sys.argv[1])) as opened:\n"
        "    sys.stdout.buffer.write(next(opened.events()).body)\n"
        "assert 'sqlalchemy' not in sys.modules"
    )
    assert subprocess.check_output([sys.executable, "-c", script, writer.path]) == body


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (Entry("a", b"{"), "not JSON"),
        (Entry("a", b'"\xff"'), "not JSON"),
        (Entry("a", b"[" * 100_000), "not JSON"),
        (Entry("a", b"{\n}"), "more than one line"),
        (Entry("a", b'"' + b"x" * 200_000 + b'"'), "longer than"),
        (Entry("two words", b"{}"), "cannot be an event's kind"),
        (Entry("run.sealed", b"{}"), "only sealing"),
        (Entry("a", b"{}", {digest(b"x"): b"y"}), "not its blob's digest"),
        (entry(0, bytes(2000)), "the limit is"),
    ],
)
def test_what_would_not_verify_is_refused_with_its_whole_batch(writer, monkeypatch, bad, message):
    monkeypatch.setattr(store, "MAX_BLOB_BYTES", 1000)
    monkeypatch.setattr(chain, "MAX_EVENT_BYTES", 150_000)
    with pytest.raises(ProofmarkError, match=message):
        writer.append([entry(0, b"dropped"), bad])
    writer.append([entry(1)])
    with open_ledger(writer.path) as ledger:
        assert [event.body for event in ledger.events()] == [entry(1).body]


def test_nothing_is_overwritten_or_added_after_the_end(writer):
    with pytest.raises(ProofmarkError, match="no events"):
        writer.seal()
    writer.append(entries())
    writer.seal()
    before = writer.path.read_bytes()
    with pytest.raises(ProofmarkError, match="File exists"):
        Writer.create(writer.path, KEY, "run-2")
    with pytest.raises(ProofmarkError, match="is sealed"):
        writer.append(entries())
    with pytest.raises(ProofmarkError, match="is sealed"):
        Writer.reopen(writer.path, KEY)
    assert writer.path.read_bytes() == before


def test_a_run_id_must_fit_a_checkpoint(tmp_path):
    with pytest.raises(ProofmarkError, match="cannot be a run id"):
        Writer.create(tmp_path / "ledger", KEY, "a+b\n")
    assert not list(tmp_path.iterdir())


def test_only_its_own_signer_resumes_a_ledger_and_only_when_it_is_free(writer):
    head = writer.append(entries(5))
    with pytest.raises(ProofmarkError, match="Another process"):
        Writer.reopen(writer.path, KEY)
    writer.close()
    with pytest.raises(ProofmarkError, match="is closed"):
        writer.append(entries())
    with pytest.raises(ProofmarkError, match="key that began it"):
        Writer.reopen(writer.path, OTHER_KEY)
    with Writer.reopen(writer.path, KEY) as resumed:
        assert (resumed.head, resumed.run_id) == (head, "run-1")
        resumed.append(entries())
        resumed.seal()
    with open_ledger(writer.path) as ledger:
        assert (ledger.sealed, ledger.head.size) == (True, 14)


def test_a_changed_ledger_is_not_resumed(tmp_path):
    path = write_ledger(tmp_path / "ledger", seal=False)
    sql(path, "UPDATE events SET body = ? WHERE seq = 2", b"{}")
    with pytest.raises(IntegrityError):
        Writer.reopen(path, KEY)


def test_an_open_database_browser_does_not_spoil_the_seal(writer, tmp_path):
    writer.append(entries())
    with closing(sqlite3.connect(writer.path)) as browser:
        assert browser.execute("SELECT count(*) FROM events").fetchall() == [(8,)]
        writer.seal()
        with open_ledger(shutil.copyfile(writer.path, tmp_path / "alone")) as ledger:
            assert ledger.sealed


def test_threads_share_a_writer(writer):
    with ThreadPoolExecutor(4) as pool:
        heads = list(pool.map(writer.append, [entries(2)] * 20))
    assert sorted(head.size for head in heads) == list(range(2, 41, 2))
    writer.seal()
    with open_ledger(writer.path) as ledger:
        assert ledger.head.size == 41


@pytest.mark.parametrize("committed", [False, True])
def test_the_chain_goes_on_after_ctrl_c_in_a_commit(writer, monkeypatch, committed):
    def interrupted(connection, commit=Connection.commit):
        if committed:
            commit(connection)
        raise KeyboardInterrupt

    writer.append([entry(0)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Connection, "commit", interrupted)
        writer.append([entry(1, b"output")])
    writer.append([entry(2, b"output")])
    with open_ledger(writer.path) as ledger:
        assert ledger.head.size == 2 + committed
