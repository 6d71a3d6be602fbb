"""Exit statuses, pins, earlier runs, and Proofmark's own routine."""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.support.projects import checks_of, run_checks, sh
from tests.support.running import PROJECT, campaign, proofmark, write_tree

SMALLEST = 'profile = "checks"\n[[check]]\nname = "unit tests"\nargv = ["test", "-e", "fixed"]\ntimeout_seconds = 300\n'


def test_a_failed_run_is_kept_and_stays_failed(tmp_path):
    after = '[[check]]\nname = "after"\nargv = ["true"]\nneeds = ["unit tests"]\n'
    write_tree(tmp_path, {"proofmark.toml": SMALLEST + after})
    assert proofmark("run", cwd=tmp_path).returncode == 1
    [failed] = (path.parent for path in tmp_path.glob(".proofmark/*/ledger.sqlite"))
    (tmp_path / "fixed").touch()
    assert proofmark("run", cwd=tmp_path).returncode == 0
    audit = proofmark("audit", failed, "--json")
    report = json.loads(audit.stdout)
    assert (audit.returncode, report["ok"], report["status"]) == (1, True, "complete")
    assert [check["outcome"] for check in report["checks"]] == ["FAILED", "UNEVALUATED"]


def test_a_pin_that_differs_blocks_every_check(tmp_path):
    profile = {"pins": {"sh": "0" * 64}, "check": [{"name": "a", **sh(f"touch {tmp_path}/ran")}]}
    run = run_checks(write_tree(tmp_path / "project", {"a": ""}), profile)
    assert (run.process.returncode, run.report["status"]) == (2, "blocked")
    assert "pins sh to the SHA-256 0000" in run.report["reason"]
    assert checks_of(run)["a"]["outcome"] == "UNEVALUATED"
    assert not (tmp_path / "ran").exists()


def test_a_mistake_is_reported_before_anything_is_made(tmp_path):
    for mistake, message in [
        ("timeout_secs = 1", 'check[0].timeout_secs: unknown key. Did you mean "timeout_seconds"?'),
        ('needs = ["build"]', "check[0].needs[0]: no earlier check is called 'build'"),
    ]:
        write_tree(tmp_path, {"proofmark.toml": SMALLEST + mistake})
        process = proofmark("run", cwd=tmp_path)
        assert process.returncode == 2
        assert message in process.stderr
        assert not (tmp_path / ".proofmark").exists()


def test_proofmarks_own_routine_is_audited_by_a_second_process(tmp_path):
    """The real profile, settings and tools, on a sliver of the code so that the suite does not run itself."""
    packages = ("cli", "collectors", "auditor", "profiles", "ledger")
    files = {path.relative_to(PROJECT): "" for package in packages for path in (PROJECT / package).rglob("*.py")}
    files["auditor/releases/format_1/legends.py"] = "import profiles.moonbit.module  # noqa: F401\n"
    files["ledger/keys.py"] = "import ledger.agent  # noqa: F401\n"
    files["ledger/scratch.py"] = "import subprocess  # noqa: F401\n"
    files["tests/test_errors.py"] = (
        "from ledger import errors\n\n\ndef test_the_copy_is_tested():\n"
        '    assert errors.__file__ == __file__.replace("tests/test_", "ledger/")\n'
    )
    root = write_tree(tmp_path / "project", files)
    for path in ("proofmark.toml", "pyproject.toml", "ledger/errors.py"):
        shutil.copy(PROJECT / path, root / path)
    run = campaign(root, env={"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"})
    outcomes = {name: check["outcome"] for name, check in checks_of(run).items()}
    assert outcomes == dict.fromkeys(("lint", "format", "import rules", "types", "tests"), "PASSED"), run.process.stdout
    audit = proofmark("audit", run.folder, "--json")
    assert (audit.returncode, json.loads(audit.stdout)["checks"]) == (0, run.report["checks"])
