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


def test_a_denied_warning_is_a_located_error(moon, tmp_path):
    done = moon("pub fn f() -> Unit {\n  let unused = 1\n}\n", "check", ".", "--output-json", "--deny-warn")
    [row] = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, row["level"], row["path"], row["loc"]) == (255, "error", f"{tmp_path}/a.mbt", "2:7-2:13")
    assert row["message"].startswith("Error Warning (unused_value)")
