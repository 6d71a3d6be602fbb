"""Runs that are signed through ssh-agent or with a passphrase, and what their commands can reach of either."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from collectors.process import restriction
from ledger.verify import open_ledger
from tests.support.projects import sh
from tests.support.running import COMMAND, PROJECT, Run, proofmark, write_tree
from tests.support.runs.daily import ended, start, verdicts, wait_for_line
from tests.support.ssh import openssh, ssh_fingerprint, ssh_key

PHRASE = "correct horse battery"


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path / "project", {"a": ""})


def passed(project, scripts, *arguments, system="this", env=None, **settings):
    """The checks that pass, and what held them."""
    checks = [{"name": name, **sh(script)} for name, script in scripts.items()]
    write_tree(project, {"profile.json": json.dumps({"profile": "checks", "check": checks, **settings})})
    folder = project.parent / "runs" / "one"
    argv = [sys.executable, PROJECT / "tests/support/systems.py", system, *COMMAND, "run", "--profile", "profile.json"]
    argv += ("--artifact-dir", folder, *arguments)
    done = subprocess.run(argv, cwd=project, env=os.environ | (env or {}), capture_output=True, text=True)
    report = Run(project, folder, done).report
    [held] = report["assurance"]["confinement"]
    return {check["name"] for check in report["checks"] if check["outcome"] == "PASSED"}, held["by"]


def stored(project):
    with open_ledger(max(project.glob(".proofmark/*/ledger.sqlite"))) as ledger:
        return b"".join(
            [*(event.body for event in ledger.events()), *map(ledger.blob, ledger.container.blob_digests())]
        )


def landlock_shuts_sockets():
    asked = ("syscall", restriction._LANDLOCK_CREATE_RULESET, None, 0, restriction._ASK_VERSION)
    return restriction._call(*asked) >= restriction._VERSION_WITH_SOCKETS


@pytest.mark.parametrize(
    ("system", "confinement", "by"),
    [("ordinary-user", "key", "namespaces"), ("container", "key", "landlock"), ("this", "none", "nothing")],
)
def test_no_command_is_given_the_agent_and_a_confined_one_cannot_reach_it(
    project, held, agent, system, confinement, by
):
    scripts = {
        "runs": "true",
        "variable": 'test -n "$SSH_AUTH_SOCK$SSH_AGENT_PID$ALIAS"',
        "socket": f"SSH_AUTH_SOCK={agent} ssh-add -l",
        "file": f"cat {held.with_suffix('')}",
    }
    names = ["SSH_AUTH_SOCK", "SSH_AGENT_PID", "ALIAS"]
    options = {"system": system, "env": {"ALIAS": agent}, "pass_environment": names, "confinement": confinement}
    if by == "landlock" and not landlock_shuts_sockets():
        with pytest.raises(AssertionError, match="cannot keep a command from the ssh-agent"):
            passed(project, scripts, "--key", held, **options)
    else:
        expected = {"runs", "socket", "file"} if by == "nothing" else {"runs"}
        assert passed(project, scripts, "--key", held, **options) == (expected, by)


def test_an_older_landlock_does_not_claim_to_guard_an_agents_key(monkeypatch):
    monkeypatch.setattr(restriction, "_call", lambda *_: restriction._VERSION_WITH_SOCKETS - 1)
    with pytest.raises(OSError, match="cannot keep a command from the ssh-agent"):
        restriction.restrict("landlock", ("key",), [], "scratch", "socket")


def test_an_agent_without_the_signing_key_can_be_passed_and_the_passphrase_never(project, held, tmp_path):
    ssh_key(tmp_path / "locked", passphrase=PHRASE)
    scripts = {"agent": "ssh-add -l", "passphrase": 'test -n "$PROOFMARK_PASSPHRASE$SECRET"'}
    env = {"PROOFMARK_PASSPHRASE": PHRASE, "SECRET": PHRASE}
    names = ["SSH_AUTH_SOCK", *env]
    assert passed(project, scripts, "--key", tmp_path / "locked", env=env, pass_environment=names)[0] == {"agent"}


def test_a_recorded_command_loses_the_agent_only_if_that_holds_the_signing_key(project, held, agent, command):
    def seen(*options):
        return proofmark("record", *options, "--", "sh", "-c", "echo $SSH_AUTH_SOCK", cwd=project).stdout.strip()

    assert seen() == agent
    assert seen("--key", held.with_suffix("")) == ""
    held.with_suffix("").unlink()
    assert seen("--key", held) == ""
    assert b'"SSH_AUTH_SOCK"' not in stored(project)
    first, *_, last = sorted(project.glob(".proofmark/*/"))
    assert f"Signer: id_ed25519.pub ({ssh_fingerprint(held)})" in command("audit", last, "--trust", held).text
    assert command("attest", "countersign", first, "--key", held).status == 0


def test_the_passphrase_reaches_neither_a_recorded_command_nor_the_ledger(project, tmp_path):
    ssh_key(tmp_path / "id", passphrase=PHRASE)
    (tmp_path / "note").write_text(PHRASE)
    script = f"env; cat /proc/$PPID/environ; cat {tmp_path}/note >&2"
    words = ("record", "--key", tmp_path / "id", "--", "sh", "-c", script)
    done = proofmark(*words, cwd=project, env={"PROOFMARK_PASSPHRASE": PHRASE})
    assert done.returncode == 0, done.stderr
    assert "PROOFMARK_PASSPHRASE=\0" in done.stdout
    assert PHRASE not in done.stdout
    assert PHRASE.encode() not in stored(project)


def test_the_passphrase_is_asked_for_at_the_terminal_until_it_is_right_and_is_not_shown(project, tmp_path):
    ssh_key(tmp_path / "id", passphrase=PHRASE)
    argv = [*COMMAND, "record", "--key", tmp_path / "id", "--", "cat"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": project}
    alone = subprocess.run(argv, input=PHRASE, start_new_session=True, **pipes)
    assert (alone.returncode, "no terminal to ask at" in alone.stderr) == (2, True)

    keyboard, terminal = pty.openpty()
    at_terminal = "import os, sys; os.setsid(); os.open(sys.argv[1], os.O_RDWR); os.execv(sys.argv[2], sys.argv[2:])"
    argv = [sys.executable, "-c", at_terminal, os.ttyname(terminal), *argv]
    with (
        subprocess.Popen(argv, stdin=subprocess.PIPE, **pipes) as process,
        os.fdopen(keyboard, "r+b", buffering=0) as screen,
    ):
        shown = b""
        for count, typed in enumerate(("wrong", PHRASE), 1):
            while shown.count(b"': ") < count:
                shown += screen.read(1000)
            screen.write(f"{typed}\n".encode())
        assert process.communicate("input", timeout=120)[0] == "input"
        shown += screen.read(1000)
    os.close(terminal)
    assert (process.returncode, shown.count(b"Passphrase for"), PHRASE.encode() in shown) == (0, 2, False)


def test_a_run_whose_agent_dropped_the_key_is_resumed_through_it(root, plain, held, tmp_path):
    folder, process = start(root, f"agent-{tmp_path.name}", "--jobs", "1", "--key", held)
    wait_for_line(process, "mutants:")
    process.send_signal(signal.SIGSTOP)
    openssh("ssh-add", "-D")
    process.send_signal(signal.SIGCONT)
    stopped = ended(root, folder, process).process
    assert (stopped.returncode, "refused to sign" in stopped.stderr, "--resume" in stopped.stderr) == (2, True, True)
    openssh("ssh-add", held.with_suffix(""))
    held.with_suffix("").unlink()
    resumed = Run(root, folder, proofmark("run", root, "--resume", folder, "--key", held))
    assert verdicts(resumed.report) == verdicts(plain.report)
    assert (resumed.report["run"]["signer"], resumed.report["run"]["resumptions"]) == (ssh_fingerprint(held), 1)
