import hashlib
import json
import signal
import subprocess

import psutil
import pytest

from auditor.audit import Terms, audited
from cli.wiring.runs import LEDGER_NAME
from profiles.model.requests import Result
from tests.support.running import COMMAND, proofmark, write_tree

SCRIPT = 'echo finding > report.txt; rm old; printf "%s|" "$@" "$ACME_DEPLOY"; echo problem >&2; exit 42'
ARGUMENTS = ("--help", "--key", "--", "{root}", "", "é $HOME")


def latest(root):
    return max(root.glob(f".proofmark/*/{LEDGER_NAME}"))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    root = write_tree(tmp_path_factory.mktemp("record"), {"old": "", "kept": "kept"})
    (root / "loop").symlink_to("loop")
    arguments = ("record", "--", "sh", "-c", SCRIPT, "sh", *ARGUMENTS)
    return root, proofmark(*arguments, cwd=root, env={"ACME_DEPLOY": "canary-7f3a"})


def test_arguments_output_and_status_pass_through(recorded):
    root, process = recorded
    assert (process.returncode, process.stdout) == (42, "|".join(ARGUMENTS) + "|canary-7f3a|")
    assert process.stderr.startswith("problem\nproofmark: ")
    assert (root / "report.txt").read_text() == "finding\n"


def test_the_ledger_holds_the_status_and_the_changes_but_no_variable(recorded):
    with audited(latest(recorded[0]), Terms(())) as audit:
        [result] = (event.body for event in audit.evidence.events if isinstance(event.body, Result))
        assert result.exit_code == 42
        changes = {path: file and file.digest for path, file in result.changes.items()}
        assert changes == {"old": None, "report.txt": hashlib.sha256(b"finding\n").hexdigest()}
        assert result.stdout.text.endswith("|{env:ACME_DEPLOY}|")


def test_a_secret_in_the_name_of_a_new_file_is_masked(tmp_path):
    secret = {"ACME_DEPLOY": "canary-7f3a"}
    proofmark("record", "--", "sh", "-c", 'touch "page?token=$ACME_DEPLOY"', cwd=tmp_path, env=secret)
    with audited(latest(tmp_path), Terms(())) as audit:
        [result] = (event.body for event in audit.evidence.events if isinstance(event.body, Result))
        assert list(result.changes) == ["page?token={env:ACME_DEPLOY}"]
    assert b"canary-7f3a" not in latest(tmp_path).read_bytes()


def test_a_failed_command_is_qualified_evidence_of_a_failure(recorded):
    audit = proofmark("audit", "--json", cwd=recorded[0])
    [check] = json.loads(audit.stdout)["checks"]
    assert (audit.returncode, check["outcome"], check["figures"]) == (1, "FAILED", {"files changed": 2})


@pytest.mark.parametrize(
    ("argv", "status", "outcome"),
    [
        (["true"], 0, "PASSED"),
        (["sh", "-c", "kill -TERM $$"], 143, "FAILED"),
        (["no-such-program"], 127, "UNEVALUATED"),
    ],
)
def test_status(tmp_path, argv, status, outcome):
    process = proofmark("record", "--artifact-dir", "evidence", "--", *argv, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (status, "")
    assert json.loads((tmp_path / "evidence/verification-report.json").read_bytes())["checks"][0]["outcome"] == outcome


def test_no_command_is_refused(tmp_path):
    process = proofmark("record", "--", cwd=tmp_path)
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "no command" in process.stderr


def test_input_passes_through_and_an_interruption_is_no_success(tmp_path):
    argv = [*COMMAND, "record", "--", "sh", "-c", "read word; echo $word $$; exec sleep 60"]
    with subprocess.Popen(argv, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"hello\n")
        word, child = process.stdout.readline().split()
        process.send_signal(signal.SIGTERM)
        assert (word, process.wait(timeout=30)) == (b"hello", 143)
    assert not psutil.pid_exists(int(child))
    report = json.loads((latest(tmp_path).parent / "verification-report.json").read_bytes())
    assert (report["status"], report["checks"][0]["outcome"]) == ("complete", "FAILED")
