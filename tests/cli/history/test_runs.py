"""Real runs with a history, and their audits."""

import json
import shutil
import subprocess

import psutil
import pytest

from ledger.history.reading import History
from ledger.keys import default_key_path, generate_key
from tests.support.histories import kept_checkpoint, log_folder, own_signing_key
from tests.support.projects import commit, sh
from tests.support.running import COMMAND, write_module, write_tree


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(commit(tmp_path / "project", {"a": "a", ".gitignore": "*.local\n"}))
    own_signing_key()
    return tmp_path / "project"


@pytest.fixture
def history(tmp_path):
    return tmp_path / "history"


@pytest.fixture
def others(command):
    """Of the latest run: each other run's result, and what it shares."""

    def audit(history, *options):
        [place] = command("audit", "--json", "--history", history, *options).report["audit"]["history"]
        return [(run["result"], *run["same"]) for run in place["other_runs"]]

    return audit


def checks(tmp_path, script):
    profile = {"profile": "checks", "check": [{"name": "a", **sh(script)}]}
    return write_tree(tmp_path, {"profile.json": json.dumps(profile)}) / "profile.json"


def git(*words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words], check=True)


def test_fail_kill_pass_does_not_audit_clean(root, history, command, under_policy):
    assert command("record", "--history", history, "--", "false").status == 1
    seen = kept_checkpoint(history)
    argv = [*COMMAND, "record", "--history", history, "--", "sh", "-c", "echo $$; read word"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert psutil.pid_exists(int(process.stdout.readline()))
        process.kill()
    assert command("record", "--history", history, "--artifact-dir", "../last", "--", "true").status == 0
    audit = command("audit", "../last", "--history", history, "--seen", seen)
    assert audit.status == 0
    assert "History: 2 other runs of this source (1 failed, 1 unfinished)." in audit.text
    assert "up to its line 2." in audit.text
    refused = under_policy("../last", "only_run = true", "--history", history)
    assert (refused.status, refused.codes) == (2, ["not-only-run"])


def test_a_policy_passes_the_only_run_and_only_with_its_history(root, history, command, under_policy):
    command("record", "--history", history, "--artifact-dir", "../run", "--", "true")
    assert under_policy("../run", "only_run = true", "--history", history).status == 0
    assert under_policy("../run", "only_run = true").codes == ["history-missing"]
    archive = ("archive", "../run", "-o", "../run.zip", "--policy", "../policy.toml", "--history", history)
    assert command(*archive).status == 0
    assert under_policy("../run.zip", "only_run = true", "--history", history).status == 0


@pytest.mark.parametrize(
    ("change", "same"),
    [
        (lambda root: write_tree(root, {"a.local": "ignored", ".env": "A=b"}), ("files", "tree")),
        (lambda root: (root / "a").chmod(0o600), ("files", "tree")),
        (lambda root: write_tree(root, {"output.log": ""}), ("files", "tree")),
        (lambda root: write_tree(root, {"a": "edited"}), ("tree",)),
        (lambda root: git("commit", "-q", "--amend", "-m", "Other words"), ("files", "tree")),
        (lambda root: shutil.rmtree(root / ".git"), ("files",)),
    ],
    ids=["ignored files", "a mode", "an untracked file", "an edit", "another commit", "no repository"],
)
def test_it_is_the_same_source_after(root, history, command, others, change, same):
    command("record", "--history", history, "--", "false")
    change(root)
    command("record", "--history", history, "--", "true")
    assert others(history) == [("failed", *same)]


def test_committing_the_edits_makes_no_other_source_and_new_ones_do(root, history, command, others):
    write_tree(root, {"a": "edited"})
    command("record", "--history", history, "--", "false")
    commit(root, {})
    command("record", "--history", history, "--", "false")
    assert others(history) == [("failed", "files")]
    commit(root, {"a": "mended"})
    command("record", "--history", history, "--", "true")
    said = command("audit", "--history", history).text
    assert "no other run of this source.\n  Directly before this run, 2 runs of other source did not pass." in said


def test_a_campaign_has_the_same_source_while_its_code_is(root, history, command, others):
    commit(write_module(root, {"a.mbt": "pub fn f() -> Unit {}\n"}), {})
    for text in ("one", "other"):
        commit(root, {"README": text})
        command("run", "--history", history, "--package", "absent")
    assert others(history) == [("blocked", "code")]


def test_another_key_in_the_folder_is_no_escape(root, history, command, others, tmp_path):
    generate_key(tmp_path / "key")
    command("record", "--history", history, "--key", tmp_path / "key", "--", "false")
    command("record", "--history", history, "--", "true")
    assert (len(History(history).logs), others(history)) == (2, [("failed", "files", "tree")])


def test_a_committed_history_is_no_part_of_the_source(root, command, others, tmp_path):
    command("record", "--history", "logs", "--", "false")
    first = command("audit", "--json").report["source"]
    commit(root, {})
    shutil.copytree(root, tmp_path / "checkout")
    profile = checks(tmp_path, 'test -z "$(git status --porcelain)"')
    assert command("run", "--history", "logs", "--profile", profile).status == 0
    audit = command("audit", "--json", "--history", "logs", "--source-root", tmp_path / "checkout")
    assert (audit.status, audit.report["source"]["digest"]) == (0, first["digest"])
    assert audit.report["source"]["uncommitted"] == []
    commit(root, {})
    write_tree(root, {"output.log": ""})
    command("record", "--history", "logs", "--", "true")
    assert others("logs") == [("failed", "files"), ("passed", "files")]


def test_a_check_cannot_reach_the_history(root, history, command, others, tmp_path):
    command("record", "--history", history, "--", "false")
    log = log_folder(history)
    attempts = (f"echo >> {log}/entries", f"rm {log}/checkpoint", f"mv {history} {history}2", f"mkdir {history}/new")
    profile = checks(tmp_path, " && ".join(f"! ({attempt})" for attempt in attempts))
    assert command("run", "--history", history, "--profile", profile).status == 0
    assert others(history) == [("failed", "files", "tree")]


def test_a_recorded_command_that_clears_the_tree_leaves_the_history(root, command, others):
    command("record", "--history", "logs", "--", "false")
    assert command("record", "--history", "logs", "--", "git", "clean", "-qfdx").status == 0
    assert others("logs") == [("failed", "files", "tree")]


def test_a_seal_that_could_not_be_noted_is_added_later(root, history, command):
    entries = log_folder(history) / "entries"
    script = f"cp {entries} ../good; echo spoiled > {entries}"
    assert command("record", "--history", history, "--artifact-dir", "../run", "--", "sh", "-c", script).status == 2
    assert command("audit", "../run", "--json", "--history", history).codes == ["history-spoiled"]
    shutil.copy("../good", entries)
    assert command("audit", "../run", "--json", "--history", history).codes == ["history-lacks-seal"]
    assert command("run", "--resume", "../run", "--history", history).status == 0
    assert command("audit", "../run", "--history", history).status == 0
    assert "is sealed" in command("run", "--resume", "../run", "--history", history).error


def test_a_history_that_cannot_be_used_stops_the_run_before_its_command(root, history, command):
    write_tree(root, {"src/code": ""})
    write_tree(log_folder(history), {"checkpoint": "spoiled"})
    refusals = {
        ".": "holds the source root",
        default_key_path().parent: "holds the signing key",
        "src": "holds code, which is no log",
        "a": "is not a folder",
        "a/b": "Not a directory",
        history: "is spoiled",
    }
    for folder, said in refusals.items():
        assert said in command("record", "--history", folder, "--", "touch", "ran").error
    assert not [*root.glob("ran"), *root.glob(".proofmark/*/")]


def test_an_auditors_slip_is_named(root, history, command):
    command("record", "--history", history, "--", "true")
    assert "is not a folder" in command("audit", "--history", "absent").error
    assert "one signer's log" in command("audit", "--history", log_folder(history)).error
    assert "Name that history" in command("audit", "--seen", kept_checkpoint(history)).error
    assert "does not begin as" in command("audit", "--history", history, "--seen", "a").error
