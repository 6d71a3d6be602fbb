"""What an audit says first of a run: its signer, commit, date, system and result."""

import base64
import json
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from auditor.render.provenance import provenance_of
from auditor.render.runs_table import Row, runs_table
from ledger.attestations.countersignature import attach_countersignature, countersign
from ledger.keys import default_key_path, generate_key, load_or_generate_key
from ledger.verify import open_ledger
from tests.support.projects import commit
from tests.support.retold import options, source
from tests.support.running import proofmark
from tests.support.ssh import ssh_fingerprint, ssh_key
from tests.support.timestamping import AUTHORITY, CHAIN, ROOT


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One that passed at a tagged commit, and one that failed with an uncommitted edit."""
    base = tmp_path_factory.mktemp("whom")
    root, public = commit(base / "project", {"a": ""}), ssh_key(base / "id")
    git = ["git", "-C", root, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "tag", "-m", "Release", "20270101"], check=True)
    for name, program in (("good", "true"), ("bad", "false")):
        proofmark("record", "--key", base / "id", "--artifact-dir", base / name, "--", program, cwd=root)
        (root / "a").write_text("edited" if name == "good" else "")
    (base / "allowed").write_text(f"ann@example.org {public.read_text()}")
    return SimpleNamespace(
        root=root,
        good=base / "good",
        bad=base / "bad",
        public=public,
        trust=("--trust", base / "allowed"),
        signer=ssh_fingerprint(public),
        commit=subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip(),
    )


def test_the_first_lines(runs, command):
    started = command("audit", runs.good, *runs.trust, "--json").report["run"]["started"]
    assert command("audit", runs.good, *runs.trust).text.splitlines()[2:7] == [
        f"Signer: ann@example.org ({runs.signer})",
        f"Commit: {runs.commit}, with no uncommitted edits",
        f"Date: {started[:19]}Z, on the signer's own word",
        f"System: {sys.platform}",
        "Result: passed (1 check passed)",
    ]
    failed = command("audit", runs.bad, *runs.trust).text
    assert "with uncommitted edits in 1 file\n" in failed
    assert "\nResult: FAILED (not passed: " in failed
    stranger = command("audit", runs.good).text
    assert f"\nSigner: NOT TRUSTED ({runs.signer})\n" in stranger
    assert "\nResult: FAILED (untrusted)\n" in stranger


def test_a_policy_names_the_signer_and_a_timestamp_dates_the_run(runs, command, reply_to, tmp_path):
    run = shutil.copytree(runs.good, tmp_path / "run")
    request, reply, chain, policy = (tmp_path / name for name in ("request", "reply", "chain.pem", "policy.toml"))
    command("attest", "request-timestamp", run, "-o", request, *runs.trust)
    reply.write_bytes(reply_to(request.read_bytes()))
    chain.write_bytes(AUTHORITY.pem + CHAIN)
    command("attest", "attach-timestamp", run, "--reply", reply, "--chain", chain, *runs.trust)
    (tmp_path / "root.pem").write_bytes(ROOT.pem)
    policy.write_text(f'timestamp_roots = ["root.pem"]\n[[key]]\nfile = "{runs.public}"\nname = "Release CI"')
    text = command("audit", run, "--policy", policy).text
    assert f"\nSigner: Release CI ({runs.signer})\n" in text
    assert re.search(r"\nDate: by \S+, timestamped by CN=authority; begun \S+, on the signer's own word\n", text)
    assert command("audit", run, runs.good, "--policy", policy).text.count("  by 2") == 1
    assert "timestamped" not in command("audit", run, *runs.trust).text


def test_commit_takes_a_hash_anywhere_and_a_revision_in_a_checkout(runs, command, tmp_path, monkeypatch):
    def audit(revision, *more, run=runs.good):
        return command("audit", run, *runs.trust, "--json", f"--commit={revision}", *more)

    monkeypatch.chdir(tmp_path)
    assert audit(runs.commit.upper()).status == 0
    assert "beyond its first 7 digits" in audit(runs.commit[:7]).report["audit"]["not_checked"][-1]
    for wrong in (audit("0" * 40), audit(runs.commit[1:12]), audit(runs.commit, run=runs.bad)):
        assert (wrong.status, wrong.codes) == (2, ["commit-unexpected"])
    for unknown in ("HEAD", "", runs.commit[:6]):
        assert "git finds no commit" in audit(unknown).error
    assert audit("HEAD", "--source-root", runs.root).status == 0
    monkeypatch.chdir(runs.root)
    assert audit("20270101").status == audit(runs.commit[:5]).status == 0
    for unknown in ("--all", "^HEAD", "HEAD:a", "HEAD~1"):
        assert "git finds no commit" in audit(unknown).error


def test_a_signers_text_is_no_commit_and_no_line_of_the_table(runs, told):
    run = SimpleNamespace(folder=runs.good)
    load_or_generate_key(default_key_path())  # it signs the lie

    def misnamed(events):
        source(origin=replace(events[1].origin, commit=f"{runs.commit[:8]}\nok"))(events)

    audit = told(run, misnamed, options(platform="\x1b[A\nok"), commit=runs.commit[:8])
    assert "commit-unexpected" in [finding.code for finding in audit.report.findings]
    table = runs_table([Row("a\nok", audit, provenance_of(audit))])
    assert "\x1b" not in table
    assert "\nok" not in table


def test_several_runs_are_a_table_and_their_json_is_ok_only_if_all_passed(runs, command):
    ended = command("audit", runs.good, runs.bad, *runs.trust)
    titles, good, bad = (re.split("  +", line) for line in ended.text.splitlines()[:3])
    assert titles == ["Result", "Run", "Signer", "Commit", "Date (UTC)", "System", "Outcome"]
    assert good[:4] == ["ok", str(runs.good), f"ann@example.org ({runs.signer[:15]}...)", runs.commit[:12]]
    assert (bad[0], bad[3], bad[5]) == ("FAILED", f"{runs.commit[:12]} +edits", sys.platform)
    assert (ended.status, ended.text.count(runs.signer)) == (1, 1)
    listed = command("audit", runs.good, runs.bad, *runs.trust, "--json").report
    assert (listed["ok"], listed["qualifies"], [run["ok"] for run in listed["runs"]]) == (False, True, [True, False])
    assert listed["runs"][0]["provenance"]["name"] == "ann@example.org"
    assert command("audit", runs.good, runs.good, *runs.trust, "--json").report["ok"]


@pytest.mark.parametrize(("name", "terms"), [("bad", "least_assurance = 'supported'"), ("good", "least_score = 90")])
def test_a_countersignature_of_a_failed_check_or_a_missed_gate_is_no_pass(runs, command, tmp_path, name, terms):
    run = shutil.copytree(getattr(runs, name), tmp_path / "run")
    second = generate_key(tmp_path / "second")
    (tmp_path / "policy.toml").write_text(terms)
    signing = ("--key", tmp_path / "second", "--policy", tmp_path / "policy.toml")
    ended = command("attest", "countersign", run, *runs.trust, *signing)
    assert (ended.status, "It states: FAILED" in ended.text) == (1, True)
    [envelope] = (run / "attestations").iterdir()
    claims = json.loads(base64.b64decode(json.loads(envelope.read_bytes())["payload"]))["predicate"]["claims"]
    assert (claims["accepted"], claims["result"].split()[0]) == (False, "FAILED")

    def said():
        return command("audit", run, *runs.trust, "--trust", tmp_path / "second.pub").text

    assert "does not state that the run passed" in said()
    envelope.unlink()
    with open_ledger(run / "ledger.sqlite") as ledger:  # as 0.1.0 wrote it
        attach_countersignature(ledger, countersign(ledger, second, {"accepted": True, "gate_met": False}))
    assert "does not state that the run passed" in said()
    assert "countersigned the run" not in said()
