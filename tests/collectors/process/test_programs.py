"""Limits, and the end of whole process trees."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from collectors.process import posix
from collectors.process.bounded import CANCELLED, GAP
from collectors.process.posix import TAG, end_tagged
from tests.support.collecting import PYTHON, command, is_running, pids_in, shell, site_of, write
from tests.support.waiting import eventually, writer_of

# Starts four sleepers that hold the output pipes and ignore SIGTERM, writes all five ids, then sleeps or exits.
FAMILY = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pids = [os.getpid()]
for way in ("group", "session", "orphan", "orphan with no environment"):
    reader, writer = os.pipe()
    if os.fork() == 0:
        if way != "group":
            os.setsid()
        if "orphan" in way and os.fork():
            os._exit(0)
        os.write(writer, b"%d" % os.getpid())
        os.execve("/bin/sleep", ["sleep", "60"], dict() if "no environment" in way else os.environ)
    pids.append(int(os.read(reader, 20)))
with open(sys.argv[1], "w") as out:
    print(*pids, sep="\\n", file=out)
time.sleep(float(sys.argv[2]))
"""


def family(record, sleep, **fields):
    return command(*PYTHON, FAMILY, str(record), str(sleep), **fields)


@pytest.fixture
def site(tmp_path):
    with site_of(write(tmp_path / "source", {})) as site:
        yield site


def test_an_exit_code_and_a_signal_are_told_apart(site):
    failed = site.run(shell("echo out; echo err >&2; exit 42"))
    assert (failed.exit_code, failed.signal, failed.stdout.data, failed.stderr.data) == (42, None, b"out\n", b"err\n")
    ended = site.run(shell("kill -TERM $$"))
    assert (ended.exit_code, ended.signal, ended.limit, ended.error) == (None, signal.SIGTERM, None, None)


def test_a_child_starts_with_no_input_no_stray_descriptor_and_the_usual_sigpipe(site):
    script = "import os, sys; print(repr(sys.stdin.read()), sorted(os.listdir('/dev/fd')))"
    assert site.run(command(*PYTHON, script)).stdout.text == "'' ['0', '1', '2', '3']\n"  # 3 is the listing's own
    assert site.run(shell("kill -PIPE $$")).signal == signal.SIGPIPE


def test_the_whole_tree_ends_on_a_normal_exit(site, tmp_path):
    assert site.run(family(tmp_path / "pids", 0)).succeeded
    assert not any(map(is_running, pids_in(tmp_path / "pids", 5)))


def test_the_whole_tree_ends_on_a_timeout(site, tmp_path):
    result = site.run(family(tmp_path / "pids", 60, seconds=1.5))
    assert (result.limit, result.signal, result.error) == ("time", signal.SIGKILL, None)
    assert not any(map(is_running, pids_in(tmp_path / "pids", 5)))
    assert site.run(command("true")).succeeded


def test_a_command_that_closes_its_output_still_meets_its_limit(site):
    assert site.run(shell("exec sleep 60 >&- 2>&-", seconds=0.1)).limit == "time"


def test_one_command_ends_alone_and_cancelling_ends_all(site, tmp_path):
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(site.run, family(tmp_path / "slow", 60))
        pids = pids_in(tmp_path / "slow", 5)
        assert site.run(family(tmp_path / "quick", 0)).succeeded
        assert site.run(command("sleep", "60", seconds=0.05)).limit == "time"
        assert all(map(is_running, pids))
        site.cancel()
        assert slow.result().error == CANCELLED
    assert not any(map(is_running, pids))
    assert site.run(command("true")).error == CANCELLED


# The last two are interrupted, and then again or killed while they tidy up, as `timeout` does.
@pytest.mark.parametrize(
    ("send", "first", "second"),
    [(os.kill, "KILL", None), (os.killpg, "KILL", None), (os.kill, "INT", "INT"), (os.kill, "INT", "KILL")],
)
def test_nothing_outlives_proofmark_itself(tmp_path, send, first, second):
    script = (
        "import shutil, signal, sys, pathlib; from tests.support.collecting import command, site_of\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"shutil.rmtree = lambda path, **_: 'proofmark-' in path.name and signal.raise_signal(signal.SIG{second})\n"
        "with site_of(pathlib.Path(sys.argv[1])) as site: site.run(command(*sys.argv[2:], checkout='fresh'))"
    )
    source, scratch = write(tmp_path / "source", {"a": ""}), write(tmp_path / "scratch", {})
    argv = [sys.executable, "-c", script, source, *family(tmp_path / "pids", 60).argv]
    environment = {**os.environ, "TMPDIR": str(scratch), "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(argv, env=environment, start_new_session=True) as proofmark:
        pids = pids_in(tmp_path / "pids", 5)
        send(proofmark.pid, signal.Signals[f"SIG{first}"])
    assert eventually(lambda: not any(map(is_running, pids)))
    assert eventually(lambda: not any(scratch.iterdir()))


def test_losing_the_keeper_is_an_error_and_not_a_status(site):
    # More than a pipe holds, so it goes on only once Proofmark knows of it and is reading.
    result = site.run(shell("echo $$; head -c 2000000 /dev/zero >&2; kill -9 $PPID; exec sleep 60"))
    assert (result.exit_code, result.signal) == (None, None)
    assert "was killed" in result.error
    assert eventually(lambda: not is_running(int(result.stdout.text)))
    assert site.run(command("true")).succeeded


def test_where_orphans_are_not_adopted_they_are_found_by_their_mark():
    mine, other = os.urandom(16).hex(), os.urandom(16).hex()
    sleepers = [subprocess.Popen(["/bin/cat"], env={TAG: mark}, stdin=subprocess.PIPE) for mark in (mine, other)]
    with sleepers[0], sleepers[1]:
        eventually(lambda: end_tagged(mine) or sleepers[0].poll())
        assert [sleeper.poll() for sleeper in sleepers] == [-signal.SIGKILL, None]


@pytest.mark.parametrize("portable", [False, True])
def test_memory_is_the_resident_sum_of_the_tree(site, monkeypatch, tmp_path, portable):
    if portable:
        monkeypatch.setattr(posix, "_LISTS_CHILDREN", False)
    script = "import os, time; os.fork() or os.setsid(); held = b'x' * (40 << 20); time.sleep(60)"
    assert site.run(command(*PYTHON, script, memory_mib=70)).limit == "memory"

    pipe, measure = tmp_path / "pipe", posix.Keeper.resident_bytes
    os.mkfifo(pipe)

    def measure_then_release(keeper):
        with writer_of(pipe) or nullcontext():
            return measure(keeper)

    monkeypatch.setattr(posix.Keeper, "resident_bytes", measure_then_release)
    reserving = "import mmap, sys; held = mmap.mmap(-1, 1 << 30); open(sys.argv[1]).read()"
    assert site.run(command(*PYTHON, reserving, str(pipe), memory_mib=70)).succeeded


def test_a_flood_is_drained_and_only_its_ends_are_kept(site):
    result = site.run(shell("printf first; head -c 50000000 /dev/zero; printf last", output_bytes=1001))
    kept = result.stdout.data
    assert result.succeeded
    assert (kept[:5], kept[-4:], kept.count(GAP), len(kept)) == (b"first", b"last", 1, 1001)
    assert result.dropped_bytes == 50_000_009 - (len(kept) - len(GAP))


def test_an_endless_flood_meets_the_time_limit(site):
    result = site.run(command("yes", seconds=0.2, output_bytes=100))
    assert result.limit == "time"
    assert len(result.stdout.data) <= 100


def test_output_that_is_not_text_is_kept_as_it_is(site):
    assert site.run(command("printf", r"\377\376")).stdout.data == b"\xff\xfe"
