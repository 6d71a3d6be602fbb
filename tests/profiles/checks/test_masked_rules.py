"""No rule passes on text other than what the command printed, and masking spoils no other pass."""

import hashlib

import pytest

from tests.support.projects import checks_of, run_checks, sh
from tests.support.running import write_tree

PASSED = {"LEVEL": "warn", "STATE": "failed", "DB_PASSWORD": "hunter2", "FOLDER": "vendor2"}
JUNIT, TWICE = {"format": "junit"}, {"runs": 2, "copy": "shared"}
LCOV = {"format": "lcov", "unit": "lines", "min_percent": 50}
RECORDS = "printf 'SF:a\\nDA:1,1\\nend_of_record\\nSF:vendor2/b\\nDA:1,0\\nend_of_record\\n'"
VARIES = "v=hunter2; [ -e {0} ] && v=$(printf hunter2 | base64); touch {0}; "

CASES = {
    "hidden text": (sh("echo warning", output_lacks=["warning"]), "UNEVALUATED"),
    "hidden in colours": (sh(r"printf 'warn\033[0ming' >&2", output_lacks=["warning"]), "UNEVALUATED"),
    "hidden in a file": (sh("echo warning > f", file=[{"path": "f", "lacks": ["warning"]}]), "UNEVALUATED"),
    "hidden in stdout's file": (sh("echo warning", stdout="o", output_lacks=["warning"]), "UNEVALUATED"),
    "hidden folder": (sh("pwd", output_lacks=["/project"]), "UNEVALUATED"),
    "made-up text": (sh("echo hunter2", output_contains=["PASSWORD"]), "UNEVALUATED"),
    "made-up value": (
        sh("""echo '{"a": "warn"}'""", field=[{"at": "/a", "equals": "{env:LEVEL}"}]),
        "UNEVALUATED",
    ),
    "hidden failure": (sh("""echo '<testsuite><testcase status="failed"/></testsuite>'""", tests=JUNIT), "UNEVALUATED"),
    "made-up exclusion": (
        sh(RECORDS, coverage=LCOV | {"exclude": [{"files": ["*FOLDER*"], "reason": "r"}]}),
        "UNEVALUATED",
    ),
    "hidden difference": (sh(VARIES.format("1") + "echo $v", repeat=TWICE | {"same_stdout": True}), "FAILED"),
    "hidden different field": (
        sh(VARIES.format("2") + r'echo "[\"$v\"]"', repeat=TWICE | {"same_fields": [{"at": ["/0"]}]}),
        "FAILED",
    ),
    "plain failure": (sh("echo hunter2 error", output_lacks=["error"]), "FAILED"),
    "made-up fault": (
        sh("echo hunter2 ok; pwd", output_contains=["ok"], output_lacks=["warning", "env"]),
        "UNEVALUATED",
    ),
    "texts": (sh("echo hunter2 ok; pwd", output_contains=["ok"], output_lacks=["warning"]), "PASSED"),
    "named value": (sh("echo is hunter2", output_contains=["is {env:DB_PASSWORD}"]), "PASSED"),
    "named folder": (sh("echo $PWD/src", output_contains=["{root}/src"]), "PASSED"),
    "tests": (sh("""echo '<testsuite><testcase name="hunter2"/></testsuite>'""", tests=JUNIT), "PASSED"),
    "coverage": (sh(RECORDS, coverage=LCOV), "PASSED"),
    "field": (sh("""echo '{"a": "hunter2", "n": 1}'""", field=[{"at": "/n", "equals": 1}]), "PASSED"),
    "same output": (sh("echo hunter2; pwd", repeat={"runs": 2, "same_stdout": True}), "PASSED"),
    "same file": (sh("echo hunter2 > s", repeat={"runs": 2, "same_files": ["s"]}), "PASSED"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    checks = [{"name": name, **check} for name, (check, _) in CASES.items()]
    root = write_tree(tmp_path_factory.mktemp("masked") / "project", {"a": ""})
    return run_checks(root, {"check": checks, "pass_environment": list(PASSED)}, env=PASSED)


@pytest.mark.parametrize("name", CASES)
def test_outcome(run, name):
    check = checks_of(run)[name]
    assert check["outcome"] == CASES[name][1], check["reason"]
    assert check["reason"].startswith("Masking") == (check["outcome"] == "UNEVALUATED")


def test_the_checker_agrees(run):
    assert run.report["findings"] == []


def test_a_file_with_a_secret_has_a_salted_hash_that_says_so(run):
    assert checks_of(run)["same file"]["figures"]["SHA-256 of s"].startswith("salted:")
    assert hashlib.sha256(b"hunter2\n").hexdigest().encode() not in (run.folder / "ledger.sqlite").read_bytes()
