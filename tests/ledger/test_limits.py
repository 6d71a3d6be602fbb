"""Verification at its limits and across its batches, both made small."""

import pytest

from ledger import chain, verify
from ledger.chain import digest
from tests.ledger.support import contents, entry, refusal, rows_of, sql, write_ledger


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
