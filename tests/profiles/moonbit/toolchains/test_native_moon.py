"""What moon itself prints. These tests pass on the real program too, which is what holds the stand-in to it."""

import json
import subprocess

import pytest

from profiles.checks import formats
from tests.support import real_moon
from tests.support.running import write_module

TESTS = 'test "passes" {}\n#skip\ntest "skipped" {}\ntest "fails" { fail("no") }\ntest "panic none" {}\n'


@pytest.fixture
def moon(moon_home, tmp_path):
    def run(source, *words):
        root = write_module(tmp_path, {"a.mbt": source})
        argv = [moon_home / "bin/moon", *words, "--frozen", "--target", "js"]
        return subprocess.run(argv, cwd=root, env=real_moon.environment(moon_home), capture_output=True)

    return run


def test_failure_rows_and_the_summary_end_the_output(moon):
    done = moon(TESTS, "test", "--test-failure-json")
    rows = sorted(map(json.loads, done.stdout.splitlines()[:-1]), key=lambda row: row["index"])
    assert [(row["package"], row["filename"], row["index"], row["test_name"]) for row in rows] == [
        ("test/module", "a.mbt", "2", "fails"),
        ("test/module", "a.mbt", "3", "panic none"),
    ]
    assert (done.returncode, formats.moon_tests(done.stdout)) == (2, formats.TestCounts(passed=1, failed=2))

    one = moon(TESTS, "test", "./a.mbt", "--index", "0-1")
    assert (one.returncode, formats.moon_tests(one.stdout)) == (0, formats.TestCounts(passed=1, failed=0))
    assert moon(TESTS, "test", "./absent.mbt").returncode == 255


def test_a_built_program_runs_the_tests_that_it_is_asked_for_and_prints_a_row_for_each(moon, tmp_path):
    built = moon(TESTS.replace('"no"', '"\\u{1b}"'), "test", ".", "--build-only", "--warn-list=-a")
    [program] = json.loads(built.stdout.splitlines()[-1])["artifacts_path"]
    assert program == f"{tmp_path}/_build/js/debug/test/module.internal_test.js"
    asked = {"package": "", "file_and_index": [["a.mbt", [{"start": 2, "end": 5}]]]}
    lines = subprocess.check_output(["node", program, json.dumps(asked)], text=True).splitlines()
    assert (set(lines[::3]), set(lines[2::3])) == tuple({f"----- {n} MOON TEST RESULT -----"} for n in ("BEGIN", "END"))
    assert lines[4].endswith('FAILED: \\u{1b}"}')  # which is not JSON
    assert list(map(json.loads, lines[7::3])) == [
        {"type": "start", "file": "a.mbt", "index": 3},
        {"type": "result", "file": "a.mbt", "index": 3, "message": ""},  # the program knows nothing of `panic` tests
        {"type": "result", "file": "a.mbt", "index": 4, "message": "skipped test"},
    ]


def test_a_denied_warning_is_a_located_error(moon, tmp_path):
    done = moon("pub fn f() -> Unit {\n  let unused = 1\n}\n", "check", ".", "--output-json", "--deny-warn")
    [row] = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, row["level"], row["path"], row["loc"]) == (255, "error", f"{tmp_path}/a.mbt", "2:7-2:13")
    assert row["message"].startswith("Error Warning (unused_value)")
