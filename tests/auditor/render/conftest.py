"""Two real runs for all of these tests, and the ways in which their evidence can fall short."""

import json
import sys

import pytest

from ledger.keys import generate_key, public_key_path
from profiles.model.facts.mutation import Verdict
from tests.support.forgery import forge
from tests.support.rendering import ESCAPES, MARKUP, ODD_FILE
from tests.support.running import campaign, write_module, write_tree

# CRLF, no final newline, and characters of two, three and four bytes before a mutant on its line.
ODD_SOURCE = (
    f"///|\r\n// → \u2028 {MARKUP}\r\n"
    "pub fn is_long(n : Int) -> Bool {\r\n"
    '  "é漢😀".length() < n\r\n'
    "}\r\n\r\n"
    "///|\r\n"
    "pub fn unused(n : Int) -> Int { n * 2 }"
)
PLAIN_SOURCE = """///|
pub fn larger(a : Int, b : Int) -> Int {
  if a > b {
    a
  } else {
    b
  }
}

///|
pub fn count_to(n : Int) -> Int {
  let mut i = 0
  while i != n {
    i = i + 1
  }
  i
}

///|
pub fn next(n : Int) -> Int where {
  proof_ensure: result => result > n,
} {
  n + 1
}
"""
TESTS = f"""///|
test "{MARKUP}" {{
  println("\\u{{1b}}[2J\\u{{7}}\\u{{202e}} printed <b>by a test</b>")
  assert_true(is_long(100))
  assert_false(is_long(0))
}}

///|
test "numbers" {{
  assert_eq(larger(1, 2), 2)
  assert_eq(larger(2, 1), 2)
  assert_eq(count_to(3), 3)
  assert_eq(next(1), 2)
}}
"""
PROFILE = """
[[exclude_mutant]]
path = "plain.mbt"
function = "count_to"
original = "!="
reason = "a <i>reason</i>"
"""


@pytest.fixture(scope="session")
def mutation(tmp_path_factory):
    files = {ODD_FILE: ODD_SOURCE, "plain.mbt": PLAIN_SOURCE, "all_test.mbt": TESTS, "proofmark.toml": PROFILE}
    files["moon.pkg"] = 'options(\n  "proof-enabled": true,\n)\n'
    run = campaign(write_module(tmp_path_factory.mktemp("render") / "module", files), "--fail-under", "99")
    assert run.process.returncode == 1, run.process.stdout + run.process.stderr
    return run


@pytest.fixture(scope="session")
def checks(tmp_path_factory):
    def python(name, program, **keys):
        return {"name": name, "argv": [sys.executable, "-I", "-S", "-c", program], "timeout_seconds": 60, **keys}

    noisy = f"import sys; sys.stdout.buffer.write({(MARKUP + ESCAPES).encode()!r} + b'\\xff\\xfe\\x00\\ncomplete: ok')"
    listed = [
        python("flood", "print('start', 'x' * 500_000, 'end')", proves="That it prints."),
        python(f"fails {MARKUP}", f"{noisy}; sys.exit(3)", proves="Nothing."),
        python("3", "pass", needs=[f"fails {MARKUP}"]),
    ]
    profile = json.dumps({"profile": "checks", "title": f"Title {MARKUP}", "check": listed})
    root = write_tree(tmp_path_factory.mktemp("render") / "project", {"profile.json": profile})
    run = campaign(root, "--profile", root / "profile.json")
    assert run.process.returncode == 1, run.process.stdout + run.process.stderr
    return run


@pytest.fixture(scope="session")
def doubtful(mutation, tmp_path_factory):
    """For each way of falling short, the status and the arguments that name such a run."""
    scratch = tmp_path_factory.mktemp("doubtful")

    def call_a_survivor_killed(events):
        events.change(events.find(Verdict, lambda each: each.outcome == "SURVIVED"), outcome="KILLED")

    def cut(events):
        del events[-2:]

    forge(mutation.folder, cut, scratch / "cut.sqlite", sealed=False)
    (scratch / "junk.sqlite").write_bytes(b"SQLite format 3\0" + bytes(5000))
    generate_key(scratch / "other")
    return {
        "forged": ("rejected", [forge(mutation.folder, call_a_survivor_killed, scratch / "forged.sqlite")]),
        "damaged": ("rejected", [scratch / "junk.sqlite"]),
        "cut": ("interrupted", [scratch / "cut.sqlite"]),
        "foreign": ("untrusted", [mutation.folder, "--trust", public_key_path(scratch / "other")]),
    }


@pytest.fixture(params=["forged", "damaged", "cut", "foreign"])
def short(request, doubtful):
    return doubtful[request.param]
