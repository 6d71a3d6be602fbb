import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.errors import IntegrityError, ProofmarkError
from ledger.history import reading, writing
from ledger.history.entries import Seal, line_of
from ledger.history.reading import History, read_log
from ledger.history.writing import append
from ledger.keys import public_bytes
from tests.support.histories import log_folder, some_start
from tests.support.ledgers import KEY, OTHER_KEY
from tests.support.projects import commit
from tests.support.running import PROJECT

SEAL = Seal("a", "1" * 64, "failed", "87.50")
# Each appends to the history in its first argument, and is killed before the call of a built-in that its second counts.
WRITERS = """
import os, signal, sys
from pathlib import Path
from ledger.history.writing import append
from tests.support.histories import some_start
from tests.support.ledgers import KEY

CHANGES = {"mkdir", "connect", "execute", "open", "write", "flush", "fsync", "chmod", "replace", "unlink", "close"}

def append_until_killed(history, run, calls):
    def count(frame, event, function):
        nonlocal calls
        if event == "c_call" and function.__name__ in CHANGES and (calls := calls - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(count)
    append(history, KEY, some_start(run))

for line in sys.stdin:
    history, run, calls = line.split()
    if os.fork() == 0:
        append_until_killed(Path(history), run, int(calls))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def runs(history):
    return [line.split()[1].decode() for line in read_log(history, public_bytes(KEY)).lines]


@pytest.fixture
def history(tmp_path):
    for entry in (some_start("a"), SEAL, some_start("b")):
        append(tmp_path / "history", KEY, entry)
    return tmp_path / "history"


@pytest.fixture
def log(history):
    return log_folder(history, KEY)


def writers():
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", WRITERS], cwd=PROJECT, stdin=pipe, stdout=pipe, text=True, bufsize=1)


def test_the_files_are_as_the_manual_shows_them(tmp_path):
    for entry in (some_start("a"), SEAL):
        append(tmp_path, KEY, entry)
    manual = (PROJECT / "docs/audit-reference.md").read_text(encoding="utf-8")
    for name in ("entries", "checkpoint"):
        assert f"```\n{(log_folder(tmp_path, KEY) / name).read_text(encoding='utf-8')}```" in manual


@pytest.mark.parametrize("earlier", [[], ["a"]], ids=["new", "begun"])
def test_a_kill_before_any_call_leaves_a_log_that_goes_on(tmp_path, earlier):
    outcomes = set()
    with writers() as process:
        for calls in range(200):
            history = tmp_path / str(calls)
            for run in earlier:
                append(history, KEY, some_start(run))
            print(history, "killed", calls, file=process.stdin)
            status, left = int(process.stdout.readline()), runs(history)
            outcomes.add((status, *left))
            append(history, KEY, some_start("next"))
            assert runs(history) == [*left, "next"]
            assert not list(history.glob("*/.draft-*"))
            if status == 0:
                break
    killed = -signal.SIGKILL
    assert outcomes == {(killed, *earlier), (killed, *earlier, "killed"), (0, *earlier, "killed")}


def test_processes_and_threads_lose_no_entry_and_a_reader_always_finds_the_log_whole(tmp_path):
    names = {prefix: [f"{prefix}{number}" for number in range(15)] for prefix in "abc"}
    with writers() as one, writers() as other, ThreadPoolExecutor(4) as pool:
        for process in (one, other):
            print(tmp_path / "ready", process.pid, 1000, file=process.stdin)
            process.stdout.readline()
        scripts = ("".join(f"{tmp_path} {run} 1000\n" for run in names[prefix]) for prefix in "ab")
        tasks = [pool.submit(each.communicate, script) for each, script in zip((one, other), scripts, strict=True)]
        tasks += (pool.submit(append, tmp_path, KEY, some_start(run)) for run in names["c"])
        while not all(task.done() for task in tasks):
            runs(tmp_path)
    assert sorted(runs(tmp_path)) == sorted(run for each in names.values() for run in each)


def test_half_a_line_counts_for_nothing_and_is_dropped(history, log):
    with (log / "entries").open("ab") as file:
        file.write(line_of(some_start("torn"))[:20])
    assert read_log(history, public_bytes(KEY)).has_unsigned_line
    append(history, KEY, some_start("c"))
    assert runs(history) == ["a", "a", "b", "c"]


@pytest.mark.parametrize(
    "save",
    [lambda data: data.replace(b"\n", b"\r\n"), lambda data: b"\xef\xbb\xbf" + data, bytes.rstrip],
    ids=["CRLF", "BOM", "no last line end"],
)
def test_a_log_as_people_save_it_is_the_same_log(history, log, tmp_path, save):
    clean = shutil.copytree(history, tmp_path / "clean")
    for name in ("entries", "checkpoint"):
        (log / name).write_bytes(save((log / name).read_bytes()))
    for each in (history, clean):
        append(each, KEY, some_start("c"))
    for name in ("entries", "checkpoint"):
        assert (log / name).read_bytes() == (log_folder(clean, KEY) / name).read_bytes()


def test_git_keeps_the_bytes_and_leaves_out_the_lock(history, log, tmp_path):
    commit(tmp_path, {".gitattributes": "* text eol=crlf\n"})
    subprocess.run(["git", "-c", "core.autocrlf=true", "clone", "-q", tmp_path, tmp_path / "clone"], check=True)
    cloned = {path.name: path.read_bytes() for path in log_folder(tmp_path / "clone/history", KEY).iterdir()}
    assert cloned == {path.name: path.read_bytes() for path in log.iterdir() if path.name != "lock"}


@pytest.mark.parametrize(
    ("name", "spoil", "said"),
    [
        ("entries", lambda data: data.partition(b"\n")[2], "has only 2"),
        ("entries", lambda data: data.replace(b"failed", b"passed"), "not those that its checkpoint covers"),
        ("entries", lambda data: data + data, "no checkpoint covers its last 3 lines"),
        ("checkpoint", lambda data: data.replace(b"\n3\n", b"\n2\n"), "does not match its signature"),
        ("checkpoint", lambda data: b"<<<<<<< HEAD\n" + data, "does not begin as"),
        ("checkpoint", None, "no checkpoint covers its last 3 lines"),
        ("entries", None, "has only 0"),
    ],
)
def test_a_spoiled_log_is_refused_and_never_signed_again(history, log, name, spoil, said):
    if spoil:
        (log / name).write_bytes(spoil((log / name).read_bytes()))
    else:
        (log / name).unlink()
    before = {path: path.read_bytes() for path in log.iterdir()}
    with pytest.raises(IntegrityError, match=said):
        runs(history)
    with pytest.raises(ProofmarkError, match=said):
        append(history, KEY, some_start("c"))
    assert {path: path.read_bytes() for path in log.iterdir()} == before


def test_a_log_does_not_pass_for_another_signers(history, log):
    log.rename(log_folder(history, OTHER_KEY))
    with pytest.raises(IntegrityError, match="not those that its checkpoint covers"):
        assert History(history).logs


@pytest.mark.parametrize("name", ["entries", "checkpoint", "lock"])
def test_no_link_is_followed_and_no_pipe_waited_on(history, log, tmp_path, name):
    (tmp_path / "precious").write_text("one line")
    for make in (lambda path: path.symlink_to(tmp_path / "precious"), os.mkfifo):
        (log / name).unlink()
        make(log / name)
        with pytest.raises(ProofmarkError, match="is not a plain file"):
            append(history, KEY, some_start("c"))
    assert (tmp_path / "precious").read_text() == "one line"


@pytest.mark.parametrize(
    ("entry", "said"), [(some_start("a"), "already"), (SEAL, "already"), (SEAL._replace(run="c"), "lost the start")]
)
def test_an_entry_out_of_its_place_is_refused(history, entry, said):
    with pytest.raises(ProofmarkError, match=said):
        append(history, KEY, entry)
    assert runs(history) == ["a", "a", "b"]


def test_a_full_log_takes_no_new_run_and_still_seals_one(history, monkeypatch):
    monkeypatch.setattr(writing, "MAX_ENTRIES", 3.2)
    with pytest.raises(ProofmarkError, match="is full"):
        append(history, KEY, some_start("c"))
    append(history, KEY, SEAL._replace(run="b"))
    monkeypatch.setattr(reading, "MAX_ENTRIES", 3)
    with pytest.raises(ProofmarkError, match="more than 3 lines"):
        runs(history)
