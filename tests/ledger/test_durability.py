"""Writers that are killed or run out of room, and readers that must leave no trace."""

import os
import random
import resource
import shutil
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from ledger.archive import write_archive
from ledger.errors import ProofmarkError
from ledger.store import Writer
from ledger.verify import open_ledger
from tests.support.ledgers import KEY, contents, entries, entry, exit_status, fork, snapshot, sql, write_ledger

APPENDS = 8


def whole_run(path, pipe):
    """Write, pause, resume and seal, telling the pipe of each acknowledged head."""

    def acknowledge(head):
        os.write(pipe, f"{head.size} {head.hash}\n".encode())

    noise = random.Random(0)
    for start in (lambda: Writer.create(path, KEY, "run-1"), lambda: Writer.reopen(path, KEY)):
        with start() as writer:
            for number in range(APPENDS // 2):
                acknowledge(writer.append([entry(number, noise.randbytes(10_000)), *entries(2)]))
            if writer.head.size == 3 * APPENDS:
                acknowledge(writer.seal())
    signal.pause()


def test_no_acknowledged_event_is_lost_to_kill_9_at_200_moments(tmp_path):
    write_ledger(tmp_path / "warm")  # so that the children have nothing left to import
    moments, endings = random.Random(9), Counter()
    for attempt in range(200):
        path = tmp_path / f"{attempt}.sqlite"
        reading, writing = os.pipe()
        pid = fork(lambda path=path, writing=writing: whole_run(path, writing))
        os.close(writing)
        with os.fdopen(reading) as pipe:
            lines = [pipe.readline() for _ in range(moments.randint(1, APPENDS))]
            time.sleep(moments.random() ** 2 * 0.004)  # it only scatters the kills; any moment must do
            os.kill(pid, signal.SIGKILL)
            assert exit_status(pid) == -signal.SIGKILL
            size, acknowledged = [*lines, *pipe][-1].split()
        with open_ledger(path) as ledger:
            assert list(ledger.events())[int(size) - 1].hash == acknowledged
            assert ledger.tree.size % 3 == 0, "part of a batch was kept"
        endings[ledger.head.size] += 1
        if not ledger.sealed and attempt % 5 == 0:
            with Writer.reopen(path, KEY) as writer:
                assert writer.seal().size == ledger.head.size + 1
    assert len(endings) >= APPENDS // 2


@pytest.mark.parametrize("room", [70_000, 200_000, 900_000])
def test_a_full_disk_is_explained_and_loses_nothing(tmp_path, room):
    path = tmp_path / "ledger.sqlite"

    def fill_then_make_room():
        noise, (_, ceiling) = random.Random(0), resource.getrlimit(resource.RLIMIT_FSIZE)
        writer = Writer.create(path, KEY, "run-1")
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, ceiling))
        with pytest.raises(ProofmarkError, match="the disk is full"):
            for number in range(1000):
                head = writer.append([entry(number, noise.randbytes(9000))])
        resource.setrlimit(resource.RLIMIT_FSIZE, (ceiling, ceiling))
        with open_ledger(path) as ledger:
            assert ledger.head == head == writer.head
        writer.append(entries())
        assert writer.seal().size == head.size + 9

    assert exit_status(fork(fill_then_make_room)) == 0
    with open_ledger(path) as ledger:
        assert ledger.sealed


def test_a_disk_too_full_to_fold_the_log_in_keeps_the_seal(tmp_path):
    path = write_ledger(tmp_path / "ledger.sqlite", [entry(0, random.Random(0).randbytes(300_000))], seal=False)

    def seal_without_room():
        writer = Writer.reopen(path, KEY)
        writer.append([entry(1, random.Random(1).randbytes(50_000))])
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size,) * 2)
        with pytest.raises(ProofmarkError, match="keep any -wal file"):
            writer.seal()

    assert exit_status(fork(seal_without_room)) == 0
    with open_ledger(path) as ledger:
        assert (ledger.sealed, ledger.head.size) == (True, 3)


def test_a_ledger_is_read_whole_while_its_log_fills_and_restarts(tmp_path):
    path = write_ledger(tmp_path / "ledger.sqlite", seal=False)

    def keep_writing():
        with Writer.reopen(path, KEY) as writer:
            for number in range(60):
                writer.append([entry(number, random.Random(number).randbytes(200_000))])
            writer.seal()

    pid, sizes = fork(keep_writing), []
    while (ended := os.waitpid(pid, os.WNOHANG))[0] == 0:
        with open_ledger(path) as ledger:
            sizes.append(ledger.head.size)
    assert ended[1] == 0
    assert sizes == sorted(sizes) != []


def test_evidence_that_cannot_be_written_to_is_read_without_a_trace(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/tmp")  # pytest's folders, and perhaps TMPDIR, are closed to other users
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with open_ledger(write_ledger(folder / "sealed.sqlite")) as ledger:
            write_archive(ledger, folder / "archive.zip", {})

        def crash():
            with Writer.create(folder / "crashed.sqlite", KEY, "run-1") as writer:
                writer.append(entries())
                os._exit(0)

        def read_all():
            sizes = [contents(folder / name)[2].size for name in ("sealed.sqlite", "archive.zip", "crashed.sqlite")]
            assert sizes == [9, 9, 8]

        def read_all_without_privilege():
            if os.getuid() == 0:
                os.setuid(65534)
            assert not os.access(folder, os.W_OK)
            read_all()
            assert sql(folder / "sealed.sqlite", "SELECT count(*) FROM events") == [(9,)]

        assert exit_status(fork(crash)) == 0
        assert (folder / "crashed.sqlite-wal").stat().st_size > 0
        before = snapshot(folder)
        read_all()
        assert snapshot(folder) == before
        for path in before:
            path.chmod(0o555)
        assert exit_status(fork(read_all_without_privilege)) == 0


def test_a_reader_keeps_what_it_verified_when_the_file_changes(ledger, sealed, tmp_path):
    before = list(ledger.events())
    shutil.copyfile(write_ledger(tmp_path / "other", entries(3)), sealed)
    assert list(ledger.events()) == before
