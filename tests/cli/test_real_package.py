"""A campaign on a copy of the standard library's `encoding/hex`, and a stranger's audit of it."""

import json
import os
import shutil

import pytest

from benchmarks.subjects import copy_library_package
from tests.support.running import campaign, proofmark


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("hex")
    assert proofmark("keygen", scratch / "signer").returncode == 0
    root = copy_library_package("encoding/hex", scratch / "module")
    return campaign(root, "--key", scratch / "signer", "--no-triage", "--fail-under", "100")


def test_it_completes_and_misses_the_gate(run):
    report = run.report
    assert (run.process.returncode, report["status"], report["gate"]["met"]) == (1, "complete", False)
    assert report["summary"]["killed"] > report["summary"]["survived"] > 0
    survivor = next(mutant for mutant in report["mutants"] if mutant["outcome"] == "SURVIVED")
    assert "{path}:{line}:{column}".format(**survivor) in run.process.stdout
    assert {tool["name"] for tool in report["tools"]} >= {"node", "compiler", "library", "driver", "proofmark"}


def test_a_stranger_with_only_the_ledger_gets_the_same_report(run, tmp_path):
    ledger = shutil.copy(run.folder / "ledger.sqlite", tmp_path)
    bare = {"PATH": os.devnull, "HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    audit = proofmark("audit", ledger, "--trust", run.root.parent / "signer.pub", "--json", cwd=tmp_path, env=bare)
    assert (audit.returncode, audit.stdout) == (1, (run.folder / "verification-report.json").read_text())
    assert [path.name for path in tmp_path.iterdir()] == ["ledger.sqlite"]


def test_a_key_is_never_trusted_because_the_ledger_carries_it(run):
    audit = proofmark("audit", run.folder, "--json")
    report = json.loads(audit.stdout)
    assert (audit.returncode, report["ok"], report["status"]) == (2, False, "untrusted")
    assert report["run"]["signer"] in report["reason"]
