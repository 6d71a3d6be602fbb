"""Lies in the shape of a ledger, each validly signed; and changes by someone without the key."""

import zlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from auditor.rules import source
from ledger.chain import Entry, digest
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.requests import Command, Identified, Result
from profiles.model.source import File
from tests.support.edits import change_raw
from tests.support.forgery import UNCITED, assert_refused, audit, forge, lie
from tests.support.ledgers import rows_of, write_rows

LIES = []


def list_file(events, path, data):
    source, blob = events[1], Blob.of(data)
    listing = Blob.of(msgspec.json.encode(source.files | {path: File(blob.digest, len(data), 0o644)}))
    events.change(source, listing=listing, contents=source.contents | {path: blob})


@lie(LIES, "unknown-kind")
def an_event_of_an_unknown_kind(events):
    events.insert(2, Entry("os.system", b"{}"))


@lie(LIES, "malformed-event")
def an_outcome_that_does_not_exist(events):
    change_raw(events, events.verdict("SURVIVED"), outcome="KILLED_ALMOST")


@lie(LIES, "malformed-event")
def a_field_that_does_not_exist(events):
    change_raw(events, events.verdict("SURVIVED"), overridden=True)


@lie(LIES, "malformed-event")
def output_that_the_event_does_not_list(events):
    change_raw(events, events.find(Result), stdout=events[1].listing.digest)


@lie(LIES, "generator-unknown")
def a_first_event_without_its_generators(events):
    events.change(events[0], generators={})


@lie(LIES, "malformed-event")
def a_listing_that_is_no_listing(events):
    events.change(events[1], listing=Blob.of(b"[" * 100_000))


@lie(LIES, "malformed-event")
def a_listing_with_a_file_twice(events):
    hidden = encode({"lib.mbt": File("0" * 64, 1, 0o644)})
    events.change(events[1], listing=Blob.of(hidden[:-1] + b"," + events[1].listing.data[1:]))


@lie(LIES, "misplaced-event")
def no_first_event(events):
    del events[0]


@lie(LIES, "misplaced-event")
def a_source_recorded_late(events):
    events.insert(5, events.pop(1))


@lie(LIES, "misplaced-event")
def a_request_in_place_of_the_source(events):
    events[1] = replace(events.find(Command), step="first")


@lie(LIES, "misplaced-event")
def a_second_gate(events):
    events.insert(2, replace(events[0], fail_under=1))


@lie(LIES, "misplaced-event")
def a_result_with_no_request(events):
    events.remove(events.find(Command))


@lie(LIES, "misplaced-event")
def a_source_hashed_again_before_the_last_command(events):
    events.insert(events.index(events.find(Result)), events.pop(-2))


@lie(LIES, "answer-mismatch")
def a_request_in_other_bytes_than_its_answer_names(events):
    change_raw(events, events.find(Command))


@lie(LIES, "misplaced-event")
def a_request_after_the_source_was_hashed_again(events):
    events.insert(-1, replace(events.find(Command), step="late"))


@lie(LIES, "misplaced-event")
def an_answer_after_the_source_was_hashed_again(events):
    events.insert(-1, events.pop(events.index(events.find(Result))))


@lie(LIES, "misplaced-event")
def a_verdict_after_the_source_was_hashed_again(events):
    events.insert(-1, events.pop(events.index(events.verdict("KILLED"))))


@lie(LIES, "misplaced-event")
def a_changed_source_hashed_once_more(events):
    events.insert(-2, replace(events[-2], changes={"lib.mbt": None}))


@lie(LIES, "misplaced-event")
def a_changed_tool_hashed_once_more(events):
    events.insert(-1, replace(events[-1], digests={}))


@lie(LIES, "misplaced-event")
def tools_hashed_again_and_the_source_never(events):
    del events[-2]


@lie(LIES, "repeated-event")
def two_results_for_one_request(events):
    events.insert(-2, replace(events.find(Result), exit_code=1))


@lie(LIES, "not-rechecked")
def a_seal_on_half_a_run(events):
    del events[len(events) // 2 :]


@lie(LIES, "source-withheld")
def a_source_file_listed_and_not_stored(events):
    events.change(events[1], contents={path: blob for path, blob in events[1].contents.items() if path != "lib.mbt"})


@lie(LIES, "source-mismatch")
def other_bytes_than_the_listed_ones(events):
    contents = events[1].contents
    events.change(events[1], contents=contents | {"lib.mbt": Blob.of(contents["lib.mbt"].data + b"\n")})


@lie(LIES, "source-mismatch")
def another_size_than_that_of_the_bytes(events):
    files = events[1].files
    events.change(events[1], listing=Blob.of(encode(files | {"lib.mbt": replace(files["lib.mbt"], size=1)})))


@lie(LIES, "source-mismatch")
def a_stored_file_that_is_not_listed(events):
    events.change(events[1], contents=events[1].contents | {"more_test.mbt": Blob.of(b"")})


@lie(LIES, "source-path-unsafe")
def a_path_that_climbs_out(events):
    list_file(events, "../outside.mbt", b"")


@lie(LIES, "source-path-unsafe")
def a_path_into_a_repository(events):
    list_file(events, ".git/config", b"")


@lie(LIES, "unreadable-evidence", UNCITED)
def a_version_that_the_plan_cannot_read(events):
    found = events.find(Identified, lambda body: "node" in body.tools)
    events.change(found, tools=found.tools | {"node": replace(found.tools["node"], version="9" * 5000)})


@pytest.mark.parametrize("told", LIES, ids=str)
def test_lie(fast, told, tmp_path):
    assert_refused(fast.folder, told, tmp_path)


def test_a_request_that_another_library_encodes_otherwise_is_no_forgery(fast, tmp_path):
    def tell(events):
        command = events.find(Command)
        place, result = events.index(command), events.result_of(command.step)
        change_raw(events, command)
        request = digest(events[place].body)
        echoed = result.files[command.echo].data.replace(result.request.encode(), request.encode())
        events.change(result, request=request, files=result.files | {command.echo: Blob.of(echoed)})

    assert audit(forge(fast.folder, tell, tmp_path / "spaced.sqlite")).ok


def test_one_blob_under_many_names_is_refused_before_it_is_parsed(fast, tmp_path):
    def tell(events):
        blob = Blob.of(b" " * (source.MAX_SOURCE_BYTES // 1000))
        events.change(events[1], contents={f"{number}.mbt": blob for number in range(50_000)})

    report = audit(forge(fast.folder, tell, tmp_path / "large.sqlite"))
    assert (report.ok, report.status, report.findings[0].code) == (False, "inconclusive", "source-too-large")


def flipped(data, draw):
    position = draw(st.integers(0, len(data) - 1))
    return data[:position] + bytes([data[position] ^ 1 << draw(st.integers(0, 7))]) + data[position + 1 :]


def spoil(records, blobs, how, draw):
    def places(items):
        return draw(st.lists(st.integers(0, len(items) - 1), min_size=2, max_size=2, unique=True))

    (row, other_row), (blob, other_blob) = places(records), places(blobs)
    match how:
        case "change a row":
            column = draw(st.integers(0, 2))
            records[row] = tuple(flipped(part, draw) if n == column else part for n, part in enumerate(records[row]))
        case "drop a row":
            del records[row]
        case "swap rows":
            records[row], records[other_row] = records[other_row], records[row]
        case "add a row":
            records.insert(draw(st.integers(0, len(records))), records[row])
        case "change a blob":
            blobs[blob] = blobs[blob][0], zlib.compress(flipped(zlib.decompress(blobs[blob][1]) + b" ", draw))
        case "drop a blob":
            del blobs[blob]
        case "swap blobs":
            (one, its), (other, others) = blobs[blob], blobs[other_blob]
            blobs[blob], blobs[other_blob] = (one, others), (other, its)
        case "add a blob":
            content = b"added" + draw(st.binary())
            blobs.append((digest(content), zlib.compress(content)))
        case "cut the tail":
            del records[row:]


@pytest.mark.parametrize(
    "how",
    [f"{verb} a {what}" for verb in ("change", "drop", "add") for what in ("row", "blob")]
    + ["swap rows", "swap blobs", "cut the tail"],
)
def test_no_change_to_a_row_or_blob_is_accepted(fast, tmp_path, how):
    honest_records, honest_blobs = rows_of(fast.folder / "ledger.sqlite")
    assert audit(write_rows(tmp_path / "copy.sqlite", honest_records, honest_blobs)).ok

    @settings(max_examples=25)
    @given(st.data())
    def check(data):
        records, blobs = list(honest_records), list(honest_blobs)
        spoil(records, blobs, how, data.draw)
        report = audit(write_rows(tmp_path / "copy.sqlite", records, blobs))
        assert not report.ok
        assert not report.gate.met
        assert report.summary.runtime_score is None

    check()


def test_every_cut_tail_is_an_interrupted_run_with_its_whole_denominator(fast, tmp_path):
    records, blobs = rows_of(fast.folder / "ledger.sqlite")
    for length in range(1, len(records)):
        headers = b" ".join(header for header, _, _ in records[:length]).decode()
        used = [blob for blob in blobs if blob[0] in headers]
        report = audit(write_rows(tmp_path / "cut.sqlite", records[:length], used))
        assert (report.ok, report.status, report.summary.runtime_score) == (False, "interrupted", None), length
        assert report.summary.mutants == (4 if length > 1 else 0)
