"""Changes by someone without the key, and chains that the signer got wrong."""

import random
import zlib
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ledger.archive import write_archive
from ledger.chain import digest
from ledger.errors import IntegrityError
from ledger.seal import seal_entry
from ledger.standards.merkle import Tree
from ledger.verify import open_ledger
from tests.support.ledgers import (
    KEY,
    OTHER_KEY,
    contents,
    entries,
    forge,
    hash_of,
    refusal,
    rows_of,
    sql,
    write_ledger,
    write_rows,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tampering")


@pytest.fixture(scope="module")
def honest(folder):
    return rows_of(write_ledger(folder / "honest"))


@pytest.fixture(scope="module")
def twin(folder):
    """The same key, run id and entries, written at another time."""
    return rows_of(write_ledger(folder / "twin"))


def changed(draw, data):
    start = draw(st.integers(0, len(data)))
    result = data[:start] + draw(st.binary(max_size=2)) + data[start + draw(st.integers(0, 2)) :]
    assume(result != data)
    return result


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(data=st.data())
def test_no_change_to_the_rows_is_accepted(folder, honest, twin, data):
    draw, (records, blobs) = data.draw, map(list, honest)
    row, other = draw(st.lists(st.integers(0, len(records) - 1), min_size=2, max_size=2, unique=True))
    blob, other_blob = draw(st.lists(st.integers(0, len(blobs) - 1), min_size=2, max_size=2, unique=True))
    numbers = None
    match draw(st.sampled_from(["change", "drop", "swap", "add", "renumber"])), draw(st.sampled_from(["row", "blob"])):
        case "change", "row":
            fields, column = list(records[row]), draw(st.integers(0, 2))
            fields[column] = changed(draw, fields[column])
            records[row] = draw(st.sampled_from([tuple(fields), twin[0][row]]))
        case "drop", "row":
            del records[min(row, other)]
        case "swap", "row":
            records[row], records[other] = records[other], records[row]
        case "add", "row":
            added = [records[other], twin[0][other], forge(records[: row + 1], key=OTHER_KEY)[-1]]
            records.insert(row + 1, draw(st.sampled_from(added)))
        case "renumber", "row":
            numbers = [seq + (seq >= row) for seq in range(len(records))]
        case "change", "blob":
            blobs[blob] = blobs[blob][0], zlib.compress(changed(draw, zlib.decompress(blobs[blob][1])))
        case "drop", "blob":
            del blobs[blob]
        case "swap", "blob":
            (first, first_data), (second, second_data) = blobs[blob], blobs[other_blob]
            blobs[blob], blobs[other_blob] = (first, second_data), (second, first_data)
        case "add", "blob":
            address, stored = blobs[blob]
            extra = [(digest(b"new"), zlib.compress(b"new")), (address.upper(), stored), (address.encode(), stored)]
            blobs.append(draw(st.sampled_from(extra)))
        case "renumber", "blob":
            blobs[blob] = digest(b"elsewhere"), blobs[blob][1]
    assert refusal(write_rows(folder / "changed", records, blobs, numbers)).code


@pytest.mark.parametrize("size", range(1, 9))
def test_a_cut_tail_is_never_sealed(tmp_path, honest, size):
    records, blobs = honest[0][:size], honest[1]
    used = [(address, data) for address, data in blobs if any(address.encode() in header for header, _, _ in records)]
    with open_ledger(write_rows(tmp_path / "cut", records, used)) as ledger:
        assert (ledger.sealed, ledger.checkpoint, ledger.head.size) == (False, None, size)
    if used != blobs:
        assert refusal(write_rows(tmp_path / "cut", records, blobs)).code == "extra-blob"


@pytest.mark.parametrize("name", ["ledger.sqlite", "archive.zip"])
def test_a_flipped_bit_is_refused_or_changes_nothing_that_is_read(ledger, sealed, name):
    write_archive(ledger, sealed.with_name("archive.zip"), {"report.json": b"{}"})
    path, noise = sealed.with_name(name), random.Random(3)
    original, expected = path.read_bytes(), contents(path)
    in_use = [position for position, byte in enumerate(original) if byte]
    refused = 0
    for position in [*range(0, 110, 2), *noise.sample(in_use, 350)]:
        flipped = bytearray(original)
        flipped[position] ^= 1 << noise.randrange(8)
        path.write_bytes(flipped)
        refused += 1
        with suppress(IntegrityError):
            found = contents(path)
            refused -= 1
            assert found == expected or (found[4] is None and found[5] == expected[5][: len(found[5])])
    assert refused > 200


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"key": OTHER_KEY}, "mixed-signers"),
        ({"run": "run-2"}, "mixed-runs"),
        ({"seq": 3}, "out-of-sequence"),
        ({"seq": "02"}, "malformed-event"),
        ({"previous": "0" * 64}, "broken-chain"),
        ({"time": "yesterday"}, "malformed-event"),
        ({"time": "2027-13-45T99:99:99.000000Z"}, "malformed-event"),
        ({"time": "2027-02-29T00:00:00.000000Z"}, "malformed-event"),
        ({"time": "2027-01-01T24:00:00.000000Z"}, "malformed-event"),
        ({"time": "2027-01-01T00:00:60.000000Z"}, "malformed-event"),
        ({"time": "0000-01-01T00:00:00.000000Z"}, "malformed-event"),
        ({"body": b'{"exit":1,"exit":0}'}, "malformed-event"),
        ({"body": b'[{"deep":{"a":1,"\\u0061":1}}]'}, "malformed-event"),
        ({"kind": "run.sealed", "body": b'{"size":1,"size":2}'}, "malformed-event"),
        ({"magic": "proofmark/2"}, "malformed-event"),
        ({"body": b"{"}, "malformed-event"),
        ({"body": b"{\n}"}, "malformed-event"),
        ({"blob": "a" * 64}, "missing-blob"),
        ({"kind": "run.sealed"}, "bad-seal"),
    ],
)
def test_a_validly_signed_fault_has_its_own_code(tmp_path, changes, code):
    error = refusal(write_rows(tmp_path / "ledger", forge(forge(forge([])), **changes)))
    assert (error.code, error.seq) == (code, 2)


def test_the_last_moment_of_a_leap_day_is_a_time(tmp_path):
    assert contents(write_rows(tmp_path / "ledger", forge([], time="2028-02-29T23:59:59.999999Z")))


def test_a_seal_must_be_of_this_tree_by_this_key_and_last(tmp_path):
    records = forge(forge([]))
    tree = Tree().extended(map(hash_of, records))

    def sealed_with(key, run, over):
        return forge(records, seal_entry(key, run, over).body, kind="run.sealed")

    wrong_tree = Tree().extended([b"a", b"b"])
    for wrong in ((KEY, "run-1", wrong_tree), (OTHER_KEY, "run-1", tree), (KEY, "run-2", tree)):
        assert refusal(write_rows(tmp_path / "ledger", sealed_with(*wrong))).code == "bad-seal"
    error = refusal(write_rows(tmp_path / "ledger", forge(sealed_with(KEY, "run-1", tree))))
    assert (error.code, error.seq) == ("after-seal", 3)


@pytest.mark.parametrize("seq", [0, 255, 256, 511, 512])
def test_the_first_fault_is_found_wherever_the_batches_part(tmp_path, seq):
    path = write_ledger(tmp_path / "ledger", entries(512))
    sql(path, "UPDATE events SET body = ? WHERE seq IN (?, ?)", b"{}", seq, seq + 256)
    error = refusal(path)
    assert (error.code, error.seq) == ("bad-signature", seq)


def test_two_honest_halves_do_not_join_where_the_batches_part(tmp_path):
    (first, blobs), (second, _) = (rows_of(write_ledger(tmp_path / name, entries(300), seal=False)) for name in "ab")
    error = refusal(write_rows(tmp_path / "joined", first[:256] + second[256:], blobs))
    assert (error.code, error.seq) == ("broken-chain", 256)
