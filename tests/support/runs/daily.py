"""One small module, its plain run, and the same campaign resumed, sharded and distributed. Each is made once."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress
from functools import cache

import psutil
import pytest

from benchmarks.loopback import running_cluster
from collectors.moonbit.embedded import locate_node
from ledger.keys import default_key_path
from ledger.verify import open_ledger
from tests.support.projects import commit
from tests.support.running import COMMAND, Run, campaign, proofmark
from tests.support.waiting import while_running

# `bare` has no tests, and only a test of `high` kills the mutant in `@low.half`.
FILES = {
    "moon.mod": 'name = "test/daily"\n',
    "bare/moon.pkg": "",
    "bare/bare.mbt": "pub fn next(a : Int) -> Int {\n  a + a\n}\n",
    "high/moon.pkg": 'import { "test/daily/low" }\n',
    "high/high.mbt": """pub fn rest(a : Int) -> Int {
  a - @low.half(a)
}

pub fn twice(text : String) -> String {
  text + text
}

test "rest" {
  assert_eq(rest(6), 3)
}
""",
    "low/moon.pkg": "",
    "low/low.mbt": """pub fn less(a : Int, b : Int) -> Bool {
  a < b
}

pub fn half(a : Int) -> Int {
  a / 2
}

test "less" {
  assert_true(less(1, 2))
}
""",
    ".gitignore": "*.local\n",
    "settings.local": "quiet\n",
}
OPTIONS = ("--no-triage", "--timeout", "60", "--fail-under", "99")
SHARDS = 3


def verdicts(report):
    """All that a report says of the mutants, apart from the steps that decided."""
    varying = ("steps", "cites", "shard")
    mutants = [{key: value for key, value in mutant.items() if key not in varying} for mutant in report["mutants"]]
    return mutants, report["tests"], report["summary"], report["gate"], report["scope"]


def start(root, name, *arguments):
    folder = root.parent / name
    argv = [*COMMAND, "run", root, "--artifact-dir", folder, *OPTIONS, *arguments]
    return folder, subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_line(process, beginning):
    seen = []
    for line in process.stderr:
        if line.startswith(beginning):
            return
        seen.append(line)
    pytest.fail("".join(seen))


def ended(root, folder, process):
    out, err = process.communicate()
    return Run(root, folder, subprocess.CompletedProcess(process.args, process.returncode, out, err))


def runs_program(parent, name):
    with suppress(psutil.Error):
        return any(name in word for child in parent.children(recursive=True) for word in child.cmdline())


def other_node(folder):
    """An environment whose Node has other bytes. It says who it is, and can do no more."""
    folder.mkdir()
    (folder / "node").write_text(f"#!/bin/sh\necho 'v{locate_node().version} {folder / 'node'}'\n")
    (folder / "node").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def cut(folder, size):
    """As someone without the key can, leaving no blob that nothing refers to."""
    with open_ledger(folder / "ledger.sqlite") as ledger:
        kept = {digest for event in ledger.events() if event.seq < size for digest in event.blobs}
        spare = [(digest,) for digest in ledger.container.blob_digests() if digest not in kept]
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as database, database:
        database.execute("DELETE FROM events WHERE seq >= ?", (size,))
        database.executemany("DELETE FROM blobs WHERE digest = ?", spare)
    return folder


def notes():
    return sorted(default_key_path().parent.glob("*.head"))


@cache
def _root(base):
    return commit(base / "daily" / "module", FILES)


@cache
def _plain(base):
    run = campaign(_root(base), *OPTIONS, name="plain")
    assert run.process.returncode == 1, run.process.stdout + run.process.stderr
    return run


@cache
def _shards(base):
    names = (f"{number}/{SHARDS}" for number in range(1, SHARDS + 1))
    return [campaign(_root(base), *OPTIONS, "--jobs", "1", "--shard", name, name=f"shard-{name[0]}") for name in names]


@cache
def _killed(base):
    """Gives the folder of a run that was killed among its mutants, and its note. Copy them before resuming."""
    earlier = set(notes())
    folder, process = start(_root(base), "killed", "--jobs", "1")
    wait_for_line(process, "mutants:")
    process.send_signal(signal.SIGKILL)
    process.communicate()
    [note] = set(notes()) - earlier
    return folder, note, note.read_bytes()


def killed_copy(killed, destination):
    folder, note, head = killed
    note.write_bytes(head)
    return shutil.copytree(folder, destination)


@cache
def _resumed(base):
    folder = killed_copy(_killed(base), base / "daily" / "resumed")
    return Run(_root(base), folder, proofmark("run", _root(base), "--resume", folder, "--jobs", "1"))


@cache
def _distributed(base):
    """One worker is killed while it has a command. Then one with another Node joins, and a good one."""
    root, scratch = _root(base), base / "daily" / "cluster"
    with running_cluster(scratch) as cluster:
        doomed = cluster.add_worker()
        folder, process = start(root, "distributed", "--scheduler", cluster.address)
        while_running(process, lambda: runs_program(doomed, "test.cjs"))
        doomed.kill()
        cluster.add_worker(environment=other_node(scratch / "bin"))
        assert any("is refused" in line for line in process.stderr)
        cluster.add_worker()
        return ended(root, folder, process)


def _shared(make):
    @pytest.fixture(scope="session", name=make.__name__.removeprefix("_"))
    def fixture(tmp_path_factory):
        return make(tmp_path_factory.getbasetemp())

    return fixture


root, plain, shards, killed, resumed, distributed = map(
    _shared, (_root, _plain, _shards, _killed, _resumed, _distributed)
)
