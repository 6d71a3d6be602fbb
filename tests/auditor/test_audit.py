"""What an audit needs, what it touches, and many runs at once."""

import os
import re
import subprocess
import sys

from ledger.keys import default_key_path, public_key_path
from tests.support.ledgers import snapshot, sql
from tests.support.running import PROJECT

GUARDED = """
import sys
def refuse(event, _):
    if event.startswith(("socket.", "subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system")):
        raise SystemExit(f"the audit tried {event}")
sys.addaudithook(refuse)
from cli.main import main
main()
"""


def test_an_audit_needs_no_program_socket_or_home_and_changes_nothing(proved, command, tmp_path):
    shelf = tmp_path / "shelf"
    shelf.mkdir()
    (shelf / "ledger.sqlite").write_bytes((proved.folder / "ledger.sqlite").read_bytes())
    assert command("archive", proved.folder, "-o", shelf / "run.zip").status == 0
    for path in (*shelf.iterdir(), shelf):
        path.chmod(0o555)
    before = snapshot(shelf)
    environment = {
        "PATH": "",
        "HOME": str(tmp_path / "nobody"),
        "PYTHONPATH": str(PROJECT),
        "LC_ALL": "C",
        "TZ": "UTC-9",
    }
    for name in ("ledger.sqlite", "run.zip"):
        argv = [sys.executable, "-c", GUARDED, "audit", name, "--json", "--trust", public_key_path(default_key_path())]
        process = subprocess.run(argv, cwd=shelf, env=environment, capture_output=True)
        assert (process.returncode, process.stderr) == (0, b"")
        assert process.stdout == (proved.folder / "verification-report.json").read_bytes()
    assert snapshot(shelf) == before
    assert not os.path.lexists(tmp_path / "nobody")
    shelf.chmod(0o755)


def test_the_summary_says_what_was_checked_and_what_was_not(proved, command):
    text = command("audit", proved.folder).text
    checked, not_checked, unproved = (text.index(title) for title in ("Checked:", "Not checked:", "does not prove:"))
    assert checked < text.index("is one that you trust") < not_checked < text.index("(--recheck)") < unproved


def test_an_untrusted_signer_still_gets_every_check(fast, command, tmp_path):
    command("keygen", tmp_path / "other")
    ended = command("audit", fast.folder, "--json", "--trust", tmp_path / "other.pub")
    assert (ended.status, ended.report["status"]) == (2, "untrusted")
    assert ended.report["mutants"] == fast.report["mutants"]
    assert fast.report["run"]["signer"] in ended.report["reason"]


def test_a_newer_format_is_refused_without_a_cry_of_forgery(folder, command):
    sql(folder / "ledger.sqlite", "PRAGMA user_version = 2")
    ended = command("audit", folder, "--json")
    assert (ended.status, ended.report["status"], ended.codes) == (2, "inconclusive", ["newer-format"])
    assert "Upgrade Proofmark" in ended.report["reason"]


def test_many_runs_are_all_listed_and_the_worst_decides(fast, folder, command, tmp_path):
    sql(folder / "ledger.sqlite", "DELETE FROM events WHERE seq = 3")
    runs = (tmp_path / "absent\x1b[2J\udcff", folder, fast.folder)
    ended = command("audit", *runs)
    assert ended.status == 2
    assert re.findall(r"^(ok|FAILED|\d) ", ended.text, re.MULTILINE) == ["FAILED", "FAILED", "ok", "2"]
    assert "\x1b" not in ended.text
    listed = command("audit", *runs, "--json").report
    assert not listed["ok"]
    assert [run["exit"] for run in listed["runs"]] == [2, 2, 0]
    assert listed["runs"][0]["report"]["findings"][0]["code"] == "not-audited"
    assert listed["runs"][2]["report"] == fast.report
    assert command("audit", fast.folder, fast.folder).status == 0
    assert command("audit", fast.folder, fast.folder, "--fail-under", 100).status == 1
