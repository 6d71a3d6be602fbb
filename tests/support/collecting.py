"""Small real trees, repositories and commands."""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import psutil

from collectors.executor import Executor
from collectors.process.safeguards import NO_SAFEGUARDS
from collectors.recorder import Recorder
from collectors.source.snapshot import take_snapshot
from ledger.chain import digest
from profiles.model.body import to_entry
from profiles.model.requests import Command, Limits
from profiles.model.source import File
from tests.support.waiting import eventually

SALT = b"a salt for tests"
PYTHON = (sys.executable, "-I", "-S", "-c")


def write(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
        (root / path).chmod(0o644)
    return root


def git(folder, *words):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def committed(root, files):
    git(write(root, files), "init", "-q", "--template=")
    git(root, "add", ".")
    git(root, "commit", "-qm", "First")
    return root


def with_submodule(tmp_path):
    library = committed(tmp_path / "library", {"l": "1", ".gitignore": "*.log\n"})
    root = committed(tmp_path / "root", {"a": "1"})
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    git(root, "commit", "-qm", "Second")
    return root


def snapshot_of(root, skip=()):
    return take_snapshot(root, lambda path: path.endswith(".mbt"), SALT, skip)


def site_of(root, tools=None):
    return Executor(snapshot_of(root), {} if tools is None else tools)


def command(*argv, seconds=20, memory_mib=None, output_bytes=1 << 20, **fields):
    return Command(step="step", argv=argv, limits=Limits(seconds, memory_mib, output_bytes), **fields)


def shell(script, **fields):
    return command("sh", "-c", script, **fields)


def run_in_place(snapshot, script):
    with chdir(snapshot.root), Recorder(("sh", "-c", script), {}, ()).open(NO_SAFEGUARDS, snapshot) as recorder:
        return recorder.run(shell(script, checkout="in_place"))


def file_of(text, mode=0o644):
    return File(digest(text.encode()), len(text.encode()), mode)


def stored_bytes(*bodies):
    """All that a ledger would hold of these events."""
    return b"\n".join(entry.body + b"\n".join(entry.blobs.values()) for entry in map(to_entry, bodies))


def state_of(root):
    """Changes whenever anything below `root` is written to, made or removed."""
    paths = [Path(parent, name) for parent, folders, files in os.walk(root) for name in folders + files]
    return {path: (path.lstat().st_ctime_ns, path.lstat().st_mode) for path in paths}


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def pids_in(path, count):
    """Waits until a command has written that many process ids, one a line."""
    eventually(lambda: path.exists() and path.read_text().count("\n") >= count)
    return [int(line) for line in path.read_text().split()]
