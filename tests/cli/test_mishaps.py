"""Runs that end too early, disks that fill up, and the run that a command takes when it is given none."""

import errno
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.files import make_lasting_folder, write_whole
from ledger.store import Writer
from ledger.verify import open_ledger
from tests.support.golden import GOLDEN
from tests.support.running import COMMAND, proofmark, write_tree
from tests.support.waiting import eventually, while_running, writer_of


def project(root, *argv):
    profile = f'profile = "checks"\n[[check]]\nname = "one"\nargv = {json.dumps(argv)}\n'
    return write_tree(root, {"proofmark.toml": profile})


def test_the_default_run_is_named_and_a_newer_one_without_a_ledger_is_not_passed_over(tmp_path):
    assert proofmark("run", cwd=project(tmp_path, "true")).returncode == 0
    [name] = [folder.name for folder in (tmp_path / ".proofmark").glob("*/")]
    assert name in proofmark("audit", cwd=tmp_path).stdout.splitlines()[-1]
    assert name in proofmark("log", cwd=tmp_path).stderr
    (tmp_path / ".proofmark/99990101T000000.000Z-00000000").mkdir()
    done = proofmark("audit", cwd=tmp_path)
    assert (done.returncode, "99990101T" in done.stderr) == (2, True)


@pytest.mark.parametrize("has_tables", [False, True])
def test_a_run_that_ended_before_its_first_event_is_interrupted(tmp_path, has_tables):
    if has_tables:
        Writer.create(tmp_path / "ledger.sqlite", Ed25519PrivateKey.generate(), "run").close()
    (tmp_path / "ledger.sqlite").touch()
    done = proofmark("audit", tmp_path, "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "interrupted")


def test_killing_an_audit_leaves_no_copy_of_the_ledger(tmp_path):
    scratch, pipe = tmp_path / "scratch", tmp_path / "pipe"
    scratch.mkdir()
    os.mkfifo(pipe)
    env = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([*COMMAND, "audit", pipe], env=env) as audit, eventually(lambda: writer_of(pipe)):
        while_running(audit, lambda: any(scratch.glob("*/piped")))
        audit.kill()
    assert eventually(lambda: not any(scratch.iterdir()))


def test_the_copy_of_sealed_evidence_has_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("checks.sqlite", "checks.zip"):
        with open_ledger(GOLDEN / "0.1.0" / name) as ledger:
            assert (ledger.sealed, list(tmp_path.iterdir())) == (True, [])


def test_a_full_disk_advises_a_new_run_of_checks_which_cannot_be_resumed(tmp_path):
    root = project(tmp_path / "project", "head", "-c", "400000", "/dev/urandom")
    done = subprocess.run(["sh", "-c", 'ulimit -f 400; "$@" run', "sh", *COMMAND], cwd=root, capture_output=True)
    assert done.stderr.decode().strip().endswith("then start a new run.")


def test_a_file_that_cannot_be_written_whole_is_left_as_it_was(tmp_path, monkeypatch):
    def fill_up(path, data):
        with path.open("wb") as file:
            file.write(data[:1])
        raise OSError(errno.ENOSPC, "No space left on device")

    report = write_tree(tmp_path, {"report": "before"}) / "report"
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match=r"No space left.*report"):
        write_whole(report, b"after")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report": "before"}


def test_every_folder_that_leads_to_a_new_ledger_is_synced(tmp_path, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    make_lasting_folder(tmp_path / "runs/one")
    Writer.create(tmp_path / "runs/one/ledger.sqlite", Ed25519PrivateKey.generate(), "run").close()
    assert synced == {(tmp_path / name).stat().st_ino for name in ("", "runs", "runs/one")}
