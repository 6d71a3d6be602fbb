"""The private copy of a ledger whose run goes on."""

import shutil

import pytest

from ledger.store import Writer
from tests.support.ledgers import KEY, contents, entries, write_ledger


def restart_the_log(writer):
    writer.close()
    again = Writer.reopen(writer.path, KEY)
    again.append(entries(1))
    return again


def seal(writer):
    writer.seal()
    return writer


@pytest.mark.parametrize(("copied", "meanwhile"), [("ledger", restart_the_log), ("ledger", seal), ("ledger-wal", seal)])
def test_a_copy_that_the_writer_overtook_is_made_again(tmp_path, monkeypatch, copied, meanwhile):
    writers = [Writer.create(tmp_path / "ledger", KEY, "run-1")]
    writers[0].append(entries())
    copyfile = shutil.copyfile

    def copy_and_be_overtaken(source, target):
        copyfile(source, target)
        if source.name == copied:
            monkeypatch.undo()
            writers.append(meanwhile(writers[0]))

    monkeypatch.setattr(shutil, "copyfile", copy_and_be_overtaken)
    head = contents(tmp_path / "ledger")[2]
    with writers[1] as writer:
        assert (head, head.size) == (writer.head, 9)


def test_a_file_that_its_log_is_being_folded_into_may_have_any_length(tmp_path):
    with Writer.create(tmp_path / "ledger", KEY, "run-1") as writer:
        writer.append(entries())
        for name in ("", "-wal"):
            shutil.copyfile(tmp_path / f"ledger{name}", tmp_path / f"copy{name}")
    with (tmp_path / "copy").open("ab") as file:
        file.write(bytes(4096))
    assert contents(tmp_path / "copy")[2] == writer.head


def test_a_log_that_is_no_file_is_passed_over(tmp_path):
    path = write_ledger(tmp_path / "ledger", seal=False)
    whole = contents(path)
    (tmp_path / "ledger-wal").mkdir()
    assert contents(path) == whole
