"""Evidence from a pipe is read like a file. What is neither gets an error, and no verdict."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

from ledger import pipes
from ledger.errors import IntegrityError, ProofmarkError
from ledger.verify import open_ledger
from tests.support.running import COMMAND, campaign, proofmark, write_tree

PROFILE = 'profile = "checks"\ncheck = [{ name = "passes", argv = ["true"] }]\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run = campaign(write_tree(tmp_path_factory.mktemp("pipes") / "project", {"proofmark.toml": PROFILE}))
    assert proofmark("archive", run.folder, "-o", run.folder / "run.zip").returncode == 0
    return run.folder


def piped(data, *arguments):
    process = subprocess.run([*COMMAND, *map(str, arguments)], input=data, capture_output=True)
    return process.returncode, process.stdout.decode(), process.stderr.decode()


@pytest.mark.parametrize("name", ["ledger.sqlite", "run.zip"])
@pytest.mark.parametrize(
    "command", ["audit {} --json", "report {}", "log {}", "show {} passes", "attest checkpoint {}"]
)
def test_a_pipe_gives_what_the_file_gives(folder, name, command):
    from_file = proofmark(*(word.format(folder / name) for word in command.split()))
    from_pipe = piped((folder / name).read_bytes(), *command.format("/dev/stdin").split())
    assert from_pipe == (0, from_file.stdout, from_file.stderr)


def test_a_piped_ledger_gives_the_same_archive(folder, tmp_path):
    assert piped((folder / "ledger.sqlite").read_bytes(), "archive", "/dev/stdin", "-o", tmp_path / "a.zip")[0] == 0
    assert (tmp_path / "a.zip").read_bytes() == (folder / "run.zip").read_bytes()


def test_nothing_is_kept_beside_a_pipe(folder, tmp_path):
    assert proofmark("keygen", tmp_path / "key").returncode == 0
    (tmp_path / "pipe").symlink_to("/dev/stdin")
    data = (folder / "ledger.sqlite").read_bytes()
    code, _, error = piped(data, "attest", "countersign", tmp_path / "pipe", "--key", tmp_path / "key")
    assert (code, "is a pipe" in error, (tmp_path / "attestations").exists()) == (2, True, False)


def test_damage_in_a_pipe_is_still_refused(folder):
    code, out, _ = piped((folder / "run.zip").read_bytes()[:-100], "audit", "/dev/stdin", "--json")
    assert (code, '"damaged-file"' in out) == (2, True)


@pytest.mark.parametrize(
    ("start", "error", "words"),
    [("PK\3\4", ProofmarkError, "Save them as a file"), ("text", IntegrityError, "neither a ledger")],
)
def test_an_endless_pipe_is_not_read_to_its_end(monkeypatch, start, error, words):
    monkeypatch.setattr(pipes, "MAX_PIPED_BYTES", 3 * 2**20)
    with (
        subprocess.Popen(["yes", start], stdout=subprocess.PIPE) as writer,
        pytest.raises(error, match=words),
        open_ledger(Path(f"/dev/fd/{writer.stdout.fileno()}")),
    ):
        pass


def test_what_cannot_be_read_is_never_rejected(tmp_path):
    for name in ("empty", "piped", "nested", "nested/ledger.sqlite"):
        (tmp_path / name).mkdir()
    os.mkfifo(tmp_path / "piped/ledger.sqlite")
    terminal = pty.openpty()
    causes = {
        tmp_path / "empty": "holds no ledger.sqlite",
        tmp_path / "piped": "is a pipe",
        tmp_path / "nested": "it is a folder",
        os.ttyname(terminal[1]): "a terminal",
        os.devnull: "a device",
        "/dev/stdin": "Nothing came through",
    }
    for path, cause in causes.items():
        code, out, error = piped(b"", "audit", path)
        assert (code, out, cause in error) == (2, "", True), error
    for end in terminal:
        os.close(end)
