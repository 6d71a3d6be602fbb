import errno
import io
import os
import resource
import sqlite3
import stat
import struct
import zipfile

import bagit
import msgspec
import pytest

from ledger import bag
from ledger.archive import extra_names, read_extra, write_archive
from ledger.attestations.countersignature import attach_countersignature, check_countersignatures, countersign
from ledger.chain import Entry, digest
from ledger.errors import IntegrityError, ProofmarkError
from ledger.keys import public_bytes
from ledger.verify import open_ledger
from tests.support.ledgers import OTHER_KEY, contents, exit_status, fork, members_of, refusal, write_ledger, write_zip

EXTRAS = {"report.json": b"{}", "compiler/moonc-0.1+a.tgz": b"\x1f\x8b"}
EVENTS = "evidence/data/events.txt"
SHARED = f"evidence/data/blobs/{digest(b'shared')}"


@pytest.fixture
def archive(ledger, tmp_path):
    attach_countersignature(ledger, countersign(ledger, OTHER_KEY, {}))
    written = write_archive(ledger, tmp_path / "archive.zip", EXTRAS)
    assert written == (9, 5, 38, 1, sorted(EXTRAS))
    return tmp_path / "archive.zip"


def test_an_archive_reads_as_its_ledger_does_without_sqlite(sealed, archive, monkeypatch):
    expected = contents(sealed)
    monkeypatch.delattr(sqlite3, "connect")
    assert contents(archive) == expected
    with open_ledger(archive) as ledger:
        assert {name: read_extra(ledger, name) for name in extra_names(ledger)} == EXTRAS
        assert len(check_countersignatures(ledger, [public_bytes(OTHER_KEY)]).verified) == 1
        with pytest.raises(ProofmarkError, match="holds no file"):
            read_extra(ledger, "../events.txt")
        with pytest.raises(ProofmarkError, match="never changes"):
            attach_countersignature(ledger, countersign(ledger, OTHER_KEY, {}))


def test_the_same_evidence_gives_the_same_bytes(sealed, archive, tmp_path):
    for number, source in enumerate((sealed, archive)):
        with open_ledger(source) as ledger:
            write_archive(ledger, tmp_path / f"{number}.zip", dict(reversed(EXTRAS.items())))
        assert (tmp_path / f"{number}.zip").read_bytes() == archive.read_bytes()
    with zipfile.ZipFile(archive) as opened:
        assert {(m.date_time, m.compress_type) for m in opened.infolist()} == {((1980, 1, 1, 0, 0, 0), 0)}


def test_the_library_of_congress_validator_accepts_it(archive, tmp_path):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(tmp_path)
    assert bagit.Bag(str(tmp_path / "evidence")).is_valid()
    (tmp_path / SHARED).write_bytes(b"shareD")
    assert not bagit.Bag(str(tmp_path / "evidence")).is_valid()


def test_a_bag_zipped_again_by_another_tool_still_reads(archive, tmp_path):
    members = {"evidence/": b"", "evidence/data/extras/": b"", **dict(reversed(members_of(archive).items()))}
    assert contents(write_zip(tmp_path / "again.zip", members, zipfile.ZIP_DEFLATED)) == contents(archive)


def test_awkward_names_stay_distinct_and_an_interrupted_run_stays_unsealed(tmp_path):
    names = ["a%b", "a%0Ab", "a\nb", "caf\u00e9", "cafe\u0301", "../x"]
    batch = [Entry("file", msgspec.json.encode(name), {digest(name.encode()): name.encode()}) for name in names]
    with open_ledger(write_ledger(tmp_path / "ledger", batch, seal=False)) as ledger:
        write_archive(ledger, tmp_path / "archive.zip", {})
    with open_ledger(tmp_path / "archive.zip") as ledger:
        assert not ledger.sealed
        found = {msgspec.json.decode(event.body): ledger.blob(*event.blobs) for event in ledger.events()}
    assert found == {name: name.encode() for name in names}


@pytest.mark.parametrize("names", [["../x"], ["/x"], ["a%b"], ["a\n"], ["a\\b"], [""], ["a", "A"], ["a", "a/b"]])
def test_an_extra_needs_a_portable_name(ledger, tmp_path, names):
    with pytest.raises(ProofmarkError, match=r"cannot name|collide"):
        write_archive(ledger, tmp_path / "new.zip", dict.fromkeys(names, b""))
    assert not (tmp_path / "new.zip").exists()


def test_no_file_is_overwritten_and_no_half_is_left(ledger, archive, tmp_path):
    before = archive.read_bytes()
    with pytest.raises(ProofmarkError, match="File exists"):
        write_archive(ledger, archive, {})
    assert archive.read_bytes() == before

    def write_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        with pytest.raises(ProofmarkError, match="Cannot write the archive"):
            write_archive(ledger, tmp_path / "half.zip", {"large": bytes(100_000)})

    assert exit_status(fork(write_without_room)) == 0
    assert not (tmp_path / "half.zip").exists()


def test_no_file_can_be_changed_or_dropped(archive, tmp_path):
    members = members_of(archive)
    for name, content in members.items():
        others = {other: members[other] for other in members if other != name}
        for spoiled in (others, {**others, name: content + b"\n"}, {**others, name: b"#" + content[1:]}):
            assert refusal(write_zip(tmp_path / "spoiled.zip", spoiled)).code


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("evidence/../../climbed", b"", "unsafe-path"),
        ("evidence/data/extras/../../x", b"", "unsafe-path"),
        ("evidence/data/extras/..\\..\\x", b"", "unsafe-path"),
        ("evidence//x", b"", "unsafe-path"),
        ("/evidence/x", b"", "unsafe-path"),
        ("data/extras/x", b"", "unsafe-path"),
        ("evidence/\x1b[2J", b"", "unsafe-path"),
        ("evidence/fetch.txt", b"", "bad-archive"),
        ("evidence/data/extras/added", b"", "bad-archive"),
        (f"evidence/data/blobs/{digest(b'new')}", b"new", "extra-blob"),
        (SHARED, b"changed", "bad-blob"),
        (EVENTS, b"", "empty-ledger"),
        (EVENTS, b"no line end", "malformed-event"),
        ("evidence/bag-info.txt", b"Proofmark-Format: 2\n", "newer-format"),
    ],
)
def test_a_file_that_does_not_belong(archive, tmp_path, name, content, code):
    error = refusal(write_zip(tmp_path / "hostile.zip", {**members_of(archive), name: content}))
    assert error.code == code
    assert str(error).isprintable()


def test_a_cut_tail_does_not_keep_its_checkpoint(archive):
    members = members_of(archive)
    members[EVENTS] = b"".join(members[EVENTS].splitlines(keepends=True)[:-3])
    assert "checkpoint" in str(refusal(write_zip(archive, members)))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "mode", "compression", "size", "message"),
    [
        (EVENTS, stat.S_IFREG, zipfile.ZIP_STORED, 1, "twice"),
        ("evidence/data/extras/link", stat.S_IFLNK, zipfile.ZIP_STORED, 1, "as a link"),
        ("evidence/data/extras/x", stat.S_IFREG, zipfile.ZIP_BZIP2, 1, "neither stored nor deflated"),
        ("evidence/data/extras/x", stat.S_IFREG, zipfile.ZIP_DEFLATED, 10**7, "inflates"),
    ],
)
def test_what_only_a_zip_can_hold(archive, name, mode, compression, size, message):
    member = zipfile.ZipInfo(name)
    member.external_attr = mode << 16
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr(member, bytes(size), compression)
    assert message in str(refusal(archive))


def test_cut_short(archive):
    whole = archive.read_bytes()
    for length in (4, 100, len(whole) // 2, len(whole) - 1):
        archive.write_bytes(whole[:length])
        assert refusal(archive).code == "damaged-file"


def test_an_endless_list_of_files_is_not_loaded(tmp_path):
    length = 70 * 2**20
    with (tmp_path / "long.zip").open("wb") as file:
        file.write(b"PK\3\4")
        file.seek(length, io.SEEK_CUR)
        file.write(struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, length, 4, 0))
    assert "list of files is too long" in str(refusal(tmp_path / "long.zip"))


def test_a_ledger_file_has_no_extras(ledger):
    assert extra_names(ledger) == []
    with pytest.raises(ProofmarkError, match="holds no file"):
        read_extra(ledger, "report.json")


def test_the_whole_archive_reaches_the_disk_or_none_is_left(ledger, tmp_path, monkeypatch):
    whole, synced = tmp_path / "whole.zip", []
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(whole.read_bytes()))
    write_archive(ledger, whole, {})
    assert synced == [whole.read_bytes()]

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(ProofmarkError, match="No space left"):
        write_archive(ledger, tmp_path / "half.zip", {})
    assert not (tmp_path / "half.zip").exists()


@pytest.mark.parametrize(
    ("limit", "most", "words"),
    [("ledger.bag.MAX_FILES", 7, "at most 6 files"), ("ledger.archive.MAX_BLOB_BYTES", 4, "x is over 3 bytes")],
)
def test_an_archive_is_written_up_to_each_limit_and_no_further(ledger, tmp_path, monkeypatch, limit, most, words):
    monkeypatch.setattr(limit, most)
    write_archive(ledger, tmp_path / "full.zip", {"x": b"four"})
    monkeypatch.setattr(limit, most - 1)
    with pytest.raises(ProofmarkError, match=words):
        write_archive(ledger, tmp_path / "over.zip", {"x": b"four"})


@pytest.mark.parametrize(
    ("limit", "words"),
    [("MAX_BLOB_BYTES", "bytes long"), ("CHUNK_BYTES", "inflates"), ("_MAX_DIRECTORY_BYTES", "list of files")],
)
def test_an_archive_is_read_up_to_each_limit_and_no_further(archive, tmp_path, monkeypatch, limit, words):
    sizes = {name: len(content) for name, content in members_of(archive).items()}
    most = {
        "MAX_BLOB_BYTES": max(size for name, size in sizes.items() if name != EVENTS),  # the events may be longer
        "CHUNK_BYTES": sum(sizes.values()),
        "_MAX_DIRECTORY_BYTES": int.from_bytes(archive.read_bytes()[-10:-6], "little"),
    }[limit]
    if limit == "CHUNK_BYTES":  # the allowance that is left without any inflation
        monkeypatch.setattr(bag, "_MAX_INFLATION", 0)
    monkeypatch.setattr(bag, limit, most)
    with bag.open_bag(archive) as opened:
        assert opened.names_in(bag.EXTRAS) == sorted(EXTRAS)
    monkeypatch.setattr(bag, limit, most - 1)
    assert words in str(refusal(archive))


@pytest.mark.parametrize(
    ("lines", "signature"),
    [(b"123456789\n", b"ab"), (b"1234\n56789", b"ab"), (b"1234\n5678\n", b"AB")],
    ids=["header too long", "body too long", "capitals"],
)
def test_an_event_is_three_whole_lines(archive, tmp_path, monkeypatch, lines, signature):
    events = b"1234\n5678\n" + b"ab" * 64 + b"\n" + lines + signature * 64 + b"\n"
    write_zip(archive, {**members_of(archive), EVENTS: events})
    monkeypatch.setattr(bag, "MAX_EVENT_BYTES", 8)
    with bag.open_bag(archive) as opened, pytest.raises(IntegrityError, match="Event 1 is cut short"):
        list(opened.records())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"evidence/fetch.txt": b""}, "fetch.txt has no place"),
        ({"evidence/data/extras/report.json": b"[]"}, "data/extras/report.json has been added or changed"),
        ({"evidence/data/extras/report.json": None}, "lists a file that is gone"),
    ],
)
def test_the_refusal_says_which_file_is_wrong(archive, changes, words):
    members = {name: content for name, content in (members_of(archive) | changes).items() if content is not None}
    assert words in str(refusal(write_zip(archive, members)))


def test_a_verified_blob_is_not_blamed_for_a_changed_manifest(archive):
    members, manifest = members_of(archive), "evidence/manifest-sha256.txt"
    members[manifest] = members[manifest].replace(digest(b"shared").encode(), b"0" * 64, 1)
    assert "its manifest has been changed" in str(refusal(write_zip(archive, members)))


def test_a_member_has_one_name(archive):
    with zipfile.ZipFile(archive) as opened:
        opened.getinfo(SHARED).filename = "other"  # as Python 3.12 and later do for a Unicode Path field
        with pytest.raises(IntegrityError, match="not a plain path"):
            bag.Bag(opened, archive.stat().st_size)


def test_a_blob_is_not_read_again_for_the_manifest(archive, monkeypatch):
    asked, open_member = [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda self, it: asked.append(it.filename) or open_member(self, it))
    with open_ledger(archive):
        assert asked.count(SHARED) == 1
