"""Verification at its limits and across its batches, both made small."""

import sqlite3
import zlib
from contextlib import closing
from itertools import count

import pytest

from ledger import chain, database, verify
from ledger.chain import digest
from tests.support.ledgers import contents, entry, forge, refusal, rows_of, sql, write_ledger, write_rows


def test_no_batch_of_a_long_ledger_goes_unchecked(tmp_path, monkeypatch):
    path = write_ledger(tmp_path / "ledger", [entry(number, b"%d" % number) for number in range(39)])
    whole = contents(path)
    monkeypatch.setattr(verify, "_BATCH_EVENTS", 1)
    assert contents(path) == whole
    sql(path, "UPDATE events SET signature = ? WHERE seq = 1", bytes(64))
    assert (refusal(path).code, refusal(path).seq) == ("bad-signature", 1)


@pytest.mark.parametrize(("size", "lengths"), [(1, [256, 44]), (2**19, [2] * 150)])
def test_a_batch_is_bounded_in_events_and_in_bytes(size, lengths):
    assert [len(batch) for batch, _ in verify._batches(iter([(b"", bytes(size), b"")] * 300))] == lengths


def test_an_event_may_be_as_long_as_the_limit_and_no_longer(tmp_path, monkeypatch):
    path = write_ledger(tmp_path / "ledger", [entry(1)], seal=False)
    [(header, body, _)], _ = rows_of(path)
    monkeypatch.setattr(chain, "MAX_EVENT_BYTES", len(header) + len(body))
    assert contents(path)
    monkeypatch.setattr(chain, "MAX_EVENT_BYTES", len(header) + len(body) - 1)
    assert refusal(path).code == "malformed-event"


def test_a_blob_may_be_as_long_as_the_limit_and_no_longer(tmp_path, monkeypatch):
    path = write_ledger(tmp_path / "ledger", [entry(1, b"four")])
    monkeypatch.setattr(verify, "MAX_BLOB_BYTES", 4)
    assert contents(path)
    monkeypatch.setattr(verify, "MAX_BLOB_BYTES", 3)
    assert refusal(path).code == "blob-too-large"


class Listing:
    def __init__(self, *digests):
        self.blob_digests = lambda: digests


@pytest.mark.parametrize(("listed", "code"), [([digest(b"").upper()], "extra-blob"), ([], "missing-blob")])
def test_a_blob_that_is_found_must_also_be_listed_under_its_own_name(listed, code):
    with pytest.raises(verify.IntegrityError) as refused:
        verify._check_no_other_blobs(Listing(*listed), {bytes.fromhex(digest(b""))})
    assert refused.value.code == code


def test_the_largest_page_size_is_read(sealed):
    whole = contents(sealed)
    with closing(sqlite3.connect(sealed)) as connection:
        connection.executescript("PRAGMA page_size = 65536; VACUUM")
    assert contents(sealed) == whole


def test_nothing_may_follow_a_blob_that_ends_with_a_chunk(tmp_path, monkeypatch):
    path, stream = write_ledger(tmp_path / "ledger", [entry(1, b"four")]), zlib.compress(b"four")
    sql(path, "UPDATE blobs SET data = ?", stream + b"more")
    monkeypatch.setattr(database, "CHUNK_BYTES", len(stream))
    assert refusal(path).code == "bad-blob"


@pytest.mark.parametrize(("size", "reference"), [(b"9", ""), (b"1", f" {digest(b'')}")])
def test_a_seal_states_its_own_size_and_holds_no_blob(tmp_path, size, reference):
    (first, (_, body, _)), _ = rows_of(write_ledger(tmp_path / "honest", [entry(1)]))
    records = forge([first], body.replace(b'"size":1', b'"size":' + size), kind=f"run.sealed{reference}")
    assert refusal(write_rows(tmp_path / "forged", records)).code == "bad-seal"


def test_reading_keeps_only_a_little_ahead_of_checking(sealed):
    first, read = rows_of(sealed)[0][0], count()

    class Flood:
        def records(self):
            return (first for _ in range(100_000) if next(read) >= 0)

    with pytest.raises(verify.IntegrityError):
        verify._verify(sealed, Flood())
    assert next(read) < 10_000


def test_a_blob_is_hashed_once_however_many_events_refer_to_it(sealed, monkeypatch):
    asked, chunks = [], database.Database.blob_chunks
    monkeypatch.setattr(database.Database, "blob_chunks", lambda self, name: asked.append(name) or chunks(self, name))
    with verify.open_ledger(sealed):
        assert asked.count(digest(b"shared")) == 1
