"""A recorded command behaves as the bare one does, and leaves no secret in its evidence."""

import fcntl
import hashlib
import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from auditor.audit import Terms, audited
from profiles.model.requests import Result
from tests.support.projects import commit
from tests.support.running import COMMAND, proofmark

RECORD = (*COMMAND, "record", "--")
# It answers each signal, and ends after SIGUSR1. Signals are taken in the order of their numbers.
LISTENER = """
import signal, sys
heard = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", flush=True)
while (number := signal.sigwait(heard)) != signal.SIGUSR1:
    print(number.name, flush=True)
"""
# As curses sets its modes on its output, and as less reads its keys.
PAGER = """
import os, sys, tty
print(os.isatty(1), os.isatty(2), os.get_terminal_size(1).columns, flush=True)
print(open("/dev/tty").readline().strip(), flush=True)
keys = os.open(os.ttyname(2), os.O_RDONLY)
tty.setcbreak(keys)
print("more?", flush=True)
print("got", os.read(keys, 1).decode())
"""


def recorded(root):
    """The latest run's report and its command's result, with its output read."""
    with audited(max(root.glob(".proofmark/*/ledger.sqlite")), Terms(())) as audit:
        [result] = (event.body for event in audit.evidence.events if isinstance(event.body, Result))
        assert audit.report.findings == () or audit.report.status == "untrusted"
        return audit.report.checks[0], result, result.stdout.text


def started(root, *argv, **keys):
    return subprocess.Popen([*RECORD, *argv], cwd=root, stdout=subprocess.PIPE, text=True, process_group=0, **keys)


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)])
def test_a_signal_reaches_the_command_once_and_it_ends_in_its_own_time(tmp_path, send, number):
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with started(tmp_path, sys.executable, "-c", LISTENER, preexec_fn=heed_interrupts) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        assert process.stdout.readline() == f"{number.name}\n"
        process.send_signal(signal.SIGUSR1)
        assert (process.stdout.read(), process.wait()) == ("", 0)
    check, result, printed = recorded(tmp_path)
    assert (printed, result.stopped_by, check.outcome) == (f"ready\n{number.name}\n", number, "UNEVALUATED")


def test_a_background_writer_lives_on_and_is_still_heard(tmp_path):
    script = "exec 3<&0; (read word <&3; echo $word) & echo first"
    with started(tmp_path, "sh", "-c", script, stdin=subprocess.PIPE) as process:
        assert process.wait() == 0
        assert process.communicate("later\n")[0] == "first\nlater\n"


def test_one_file_for_both_streams_keeps_their_order_and_other_descriptors_stay_open(tmp_path):
    reader, writer = os.pipe()
    script = f"for i in $(seq 200); do echo o$i; echo e$i >&2; done; echo open > /dev/fd/{writer}"
    with started(tmp_path, "sh", "-c", script, stderr=subprocess.STDOUT, pass_fds=[writer]) as process:
        printed = process.stdout.read().partition("proofmark: ")[0]
    os.close(writer)
    assert printed == "".join(f"o{number}\ne{number}\n" for number in range(1, 201)) == recorded(tmp_path)[2]
    with os.fdopen(reader) as other:
        assert other.read() == "open\n"


@contextmanager
def at_a_terminal(root, *argv):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 99))

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen([*RECORD, *argv], cwd=root, start_new_session=True, preexec_fn=take_terminal, **streams)
    os.close(terminal)
    with process, os.fdopen(screen, "r+b", buffering=0) as user:
        yield process, user


def test_the_command_keeps_the_terminal(tmp_path):
    with at_a_terminal(tmp_path, sys.executable, "-c", PAGER) as (process, user):
        assert user.readline() == b"True True 99\r\n"
        user.write(b"name\n")
        assert [user.readline() for _ in range(3)] == [b"name\r\n", b"name\r\n", b"more?\r\n"]
        user.write(b"q")
        assert (user.readline(), process.wait()) == (b"got q\r\n", 0)
    assert recorded(tmp_path)[2] == "True True 99\nname\nmore?\ngot q\n"


def test_after_ctrl_c_the_shell_sees_what_ended_the_command(tmp_path):
    with at_a_terminal(tmp_path, "sh", "-c", "echo ready; exec cat") as (process, user):
        user.readline()
        user.write(b"\x03")
        assert process.wait() == -signal.SIGINT
    assert recorded(tmp_path)[2] == "ready\n"


@pytest.mark.parametrize(
    ("script", "redirection", "status"),
    [("echo a; exit 3", ">/dev/full 2>&1", 3), ("echo a", ">/dev/full", 1), ("true", "<&- >&- 2>&-", 0)],
)
def test_the_status_is_the_bare_commands_wherever_output_goes(tmp_path, script, redirection, status):
    argv = ["sh", "-c", f'exec "$@" {redirection}', "sh", *RECORD, "sh", "-c", script]
    assert subprocess.run(argv, cwd=tmp_path).returncode == status


def test_the_command_learns_that_its_reader_has_gone(tmp_path):
    with started(tmp_path, "yes") as process:
        process.stdout.readline()
    assert process.returncode == 128 + signal.SIGPIPE


def test_killing_proofmark_kills_the_command(tmp_path):
    reader, writer = os.pipe()
    with (
        started(tmp_path, "sh", "-c", "echo ready; exec sleep 600", pass_fds=[writer]) as process,
        os.fdopen(reader) as held,
    ):
        os.close(writer)
        process.stdout.readline()
        process.kill()
        assert held.read() == ""


def test_names_that_are_not_utf_8_and_a_script_without_an_interpreter_do_no_harm(tmp_path):
    (tmp_path / "old\udce9").write_text("text")
    (tmp_path / "script").write_text('cp "$@"')
    (tmp_path / "script").chmod(0o755)
    assert proofmark("record", "--", "./script", "old\udce9", "new\udce9", cwd=tmp_path).returncode == 0
    check, result, _ = recorded(tmp_path)
    assert (check.outcome, check.argv[1], list(result.changes)) == ("PASSED", "old\ufffde9", ["new\ufffde9"])


@pytest.mark.parametrize("runs", [None, "runs"])
def test_clearing_the_tree_deletes_no_evidence(tmp_path, runs):
    root = commit(tmp_path, {"a": ""})
    for name, argv in {"1": ["touch", "junk"], "2": ["git", "clean", "-ffdxq"]}.items():
        options = ["--artifact-dir", f"{runs}/{name}"] if runs else []
        assert proofmark("record", *options, "--", *argv, cwd=root).returncode == 0
    reports = [json.loads(path.read_bytes()) for path in root.glob("*/*/verification-report.json")]
    assert [report["status"] for report in reports] == ["complete", "complete"]
    assert len(list(root.glob("*/*/ledger.sqlite"))) == 2
    assert not (root / "junk").exists()


def test_secrets_in_the_command_line_reach_the_command_but_not_the_evidence(tmp_path):
    words = ["Zzenv-7f3a", "--password", "Zz1", "--token=Zz2", "https://bob:Zz3@host", "Authorization: Bearer Zz4"]
    words += ["-u", "bob:Zz5", "API_KEY=Zz6 make", "--no-password", "kept"]
    process = proofmark("record", "--", "echo", *words, cwd=tmp_path, env={"ACME_DEPLOY": words[0]})
    assert process.stdout == " ".join(words) + "\n"
    check, _, printed = recorded(tmp_path)
    assert check.argv[:4] == ("echo", "{env:ACME_DEPLOY}", "--password", "{secret 1}")
    assert printed.split() == " ".join(check.argv[1:]).split()
    assert "Zz" not in printed
    assert printed.endswith(" kept\n")


def test_a_file_that_is_ignored_or_holds_a_secret_has_a_salted_hash_that_says_so(tmp_path):
    root = commit(tmp_path, {".gitignore": "*.log\n", "tracked": ""})
    script = "touch a.log b; echo $DB_PASSWORD | tee new > tracked"
    assert proofmark("record", "--", "sh", "-c", script, cwd=root, env={"DB_PASSWORD": "hunter2"}).returncode == 0
    changes = recorded(root)[1].changes
    assert [path for path, file in changes.items() if not file.digest.startswith("salted:")] == ["b"]
    assert len(changes) == 4
    [ledger] = root.glob(".proofmark/*/ledger.sqlite")
    assert hashlib.sha256(b"hunter2\n").hexdigest().encode() not in ledger.read_bytes()
