"""One campaign on a module whose place, files, text and tests are all as awkward as people really have them."""

import subprocess

import pytest

from auditor.evidence import read_evidence
from ledger.verify import open_ledger
from tests.support.running import campaign, proofmark, write_module, write_tree

BODY = "pub fn NAME(n : Int) -> Int {\n  if n == 0 ||\n    n == 1 {\n    7\n  } else {\n    n * 1\n  }\n}\n"
SAVED = {
    "lf": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "mixed": lambda text: text.replace("\n", "\r\n", 2),
    "unended": lambda text: text.rstrip(),
    "marked": lambda text: "\ufeff" + text,
    "linked": lambda text: text,
}
WIDE = 'pub fn wide() -> Int {\n  // a → b\u2028c\n  let n = "é漢😀".length() + 1\n  n\n}\n'
NOISY = """
extern "js" fn read(path : String) -> String = "(path) => require('fs').readFileSync(path, 'utf8')"
extern "js" fn half_a_pair() -> String = "() => String.fromCharCode(0xD83D)"

fn is_whole() -> Bool { true }
fn count() -> Int { let mut i = 0; while i < 10 { println("step \\{i}"); i = i + 1 }; i }
fn hoard() -> Int { let items = []; let mut i = 0; while i < 10 { items.push([i]); i = i + 1 }; items.length() }

test "reads an ignored file" { assert_eq(read("data.txt"), "data") }
test "fails with half a pair" { guard is_whole() else { println(half_a_pair()); fail(half_a_pair()) } }
test "loops" { assert_eq((count(), hoard()), (10, 10)) }
test "floods" {
  let line = "x".repeat(1000)
  for _ in 0..<50_000 { println(line) }
  println("{\\"type\\":\\"end\\",\\"trial\\":0,\\"test\\":0,\\"how\\":\\"raised\\",\\"message\\":\\"no\\"}")
}
"""
TESTS = "".join(f"test {{ assert_eq([{name}(0), {name}(5)], [7, 5]) }}\n" for name in SAVED)


def state(folder):
    paths = [folder, *folder.rglob("*")]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The run, and the project's state before it."""
    base = tmp_path_factory.mktemp("awkward")
    projects = write_tree(base / "my projects", {".gitignore": "*\n"})
    files = {f"{name}.mbt": save(BODY.replace("NAME", name)) for name, save in SAVED.items()}
    write_tree(projects / "sibling", {"linked.mbt": files.pop("linked.mbt")})
    files |= {"wide.mbt": WIDE, "noisy.mbt": NOISY, "a_test.mbt": TESTS, "proofmark.toml": "memory_mib = 256"}
    root = write_module(projects / "démo 1", files | {".gitignore": "data.txt\n", "data.txt": "data"})
    subprocess.run(["git", "init", "-q", base], check=True)
    for name, target in {"linked.mbt": "../sibling/linked.mbt", ".#lf.mbt": "me@host.1", "here": "."}.items():
        (root / name).symlink_to(target)
    (root / "lf.mbt").chmod(0o444)
    root.chmod(0o555)
    (base / "link").symlink_to(root)
    (base / "scratch é").mkdir()
    before = state(projects)
    run = campaign(base / "link", "--no-triage", env={"TMPDIR": str(base / "scratch é")})
    return run, before


@pytest.fixture(scope="module")
def run(project):
    assert project[0].report["status"] == "complete", project[0].report["reason"]
    return project[0]


def edits(run, function):
    mutants = (m for m in run.report["mutants"] if m["function"] == function)
    return [(m["line"], m["column"], m["original"].replace("\r", ""), m["replacement"], m["outcome"]) for m in mutants]


@pytest.mark.parametrize("name", SAVED)
def test_a_file_has_the_same_verdicts_however_it_is_saved(run, name):
    assert edits(run, name) == [
        (2, 6, "n == 0 ||\n    n == 1", "true", "KILLED"),
        (2, 6, "n == 0 ||\n    n == 1", "false", "KILLED"),
        (2, 13, "||", "&&", "KILLED"),
        (2, 8, "==", "!=", "KILLED"),
        (3, 7, "==", "!=", "KILLED"),
        (6, 7, "*", "/", "SURVIVED"),
    ]


def test_wide_characters_before_an_edit_do_not_move_it(run):
    mutant = run.mutant("wide", "+", "-")
    assert (mutant["line"], mutant["column"], mutant["offset"]) == (3, 26, WIDE.encode().index(b"+"))
    assert "wide.mbt:3:26" in run.process.stdout


def test_each_survivors_patch_changes_only_its_own_bytes(run, tmp_path):
    survivors = [mutant for mutant in run.report["mutants"] if mutant["outcome"] == "SURVIVED"]
    assert {mutant["function"] for mutant in survivors} >= {*SAVED, "wide"}
    for mutant in survivors:
        source = (run.root / mutant["path"]).read_bytes()
        write_tree(tmp_path, {mutant["path"]: source})
        [patch] = run.folder.rglob(f"{mutant['id']}.*")
        subprocess.run(["git", "apply", patch], cwd=tmp_path, check=True, capture_output=True)
        edited = source[: mutant["offset"]] + mutant["replacement"].encode() + source[mutant["end"] :]
        assert (tmp_path / mutant["path"]).read_bytes() == edited


def test_the_project_and_what_it_links_to_are_untouched_and_nothing_is_left_behind(project):
    run, before = project
    assert state(run.root.parent / "my projects") == before
    assert not any((run.root.parent / "scratch é").iterdir())


def test_an_ignored_file_reaches_the_tests_but_enters_the_ledger_only_as_a_digest(run):
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        source = read_evidence(ledger).source
        assert source.ignored
        assert "data.txt" not in source.files
        assert source.contents["crlf.mbt"].data == (run.root / "crlf.mbt").read_bytes()


def test_half_a_surrogate_pair_in_a_failure_is_still_a_kill_that_every_view_shows(run):
    mutant = run.mutant("is_whole", "true", "false")
    assert mutant["outcome"] == "KILLED"
    shown = proofmark("show", run.folder, mutant["id"])
    assert (shown.returncode, "fails with half a pair" in shown.stdout) == (0, True)


@pytest.mark.parametrize("function", ["count", "hoard"])
def test_a_loop_that_prints_or_allocates_for_ever_is_a_timeout(run, function):
    assert run.mutant(function, "+", "-")["outcome"] == "TIMEOUT"


def test_a_flood_of_output_is_not_stored(run):
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        assert max(len(ledger.blob(digest)) for event in ledger.events() for digest in event.blobs) < 5 << 20
