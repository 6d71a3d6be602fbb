"""`proofmark init`, and the run that follows it."""

import os
import sys
import tomllib
from pathlib import Path

import pytest

from cli.wiring.project import from_root
from ledger.errors import ProofmarkError
from profiles.checks.starters import starter_profile
from profiles.model.settings.profile import read_profile
from profiles.moonbit.toolchains.embedded.known import COMPILER_VERSION
from tests.support.refusals import assert_refused
from tests.support.running import campaign, proofmark, write_module, write_tree

TROUBLED = {
    "a.mbt": """\
/// ```mbt check
/// test { no_such_function() }
/// ```
pub fn next(n : Int) -> Int { n + 1 }
""",
    "other.mbt": "pub fn twice(n : Int) -> Int { n * 2 }\n",
    "a_test.mbt": """\
extern "js" fn js(code : String) -> Bool = "(code) => !!eval(code)"
test "passes" { assert_eq(next(1), 2) }
test "fails \\"\\u{1b}[2J" { inspect(next(1), content="3") }
test "denied" { js("require('fs').readdirSync(require('path').dirname(process.cwd()))") |> ignore }
test "writes" { js("require('fs').appendFileSync('other.mbt', ' ')") |> ignore }
test "exits \x1b[2J" { js("process.exit(3)") |> ignore }
test "hangs" { js("for (;;);") |> ignore }
""",
    "helpers_test.mbt": 'fn helper() -> Int { "text" }\n',
    "uses_helpers_test.mbt": "test { assert_eq(helper(), 1) }\n",
    "unparsed_wbtest.mbt": "test { }\nfn broken( {\n",
    "latin_test.mbt": b"// caf\xe9\n",
    "starts/moon.pkg": "",
    "starts/a_test.mbt": "test { }\n",
    "starts/fixture_test.mbt": 'let data : Array[Int] = abort("no data")\ntest { assert_eq(data.length(), 1) }\n',
    "broken/moon.pkg": "",
    "broken/b.mbt": 'pub fn b() -> Int { "text" }\n',
    "dependent/moon.pkg": 'import { "test/module/broken" }\n',
    "dependent/d.mbt": "pub fn d() -> Int { @broken.b() }\n",
    "lacking/moon.pkg": 'import { "some/where" }\n',
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    root = write_module(tmp_path_factory.mktemp("init") / "module", TROUBLED)
    keys = root.parent / "configuration"
    process = proofmark("init", "--timeout", 6, cwd=root, env={"XDG_CONFIG_HOME": str(keys)})
    assert process.returncode == 0, process.stderr
    assert not keys.exists()
    return root, process


def test_it_leaves_out_each_fault_and_no_more(prepared):
    root, process = prepared
    profile = tomllib.loads((root / "proofmark.toml").read_text())
    entries = (entry for key in ("package", "file", "test") for entry in profile[f"exclude_{key}"])
    reasons = {entry.get("name", entry["path"]): entry["reason"] for entry in entries}
    expected = {
        "broken": "does not compile: broken/b.mbt:1",
        "lacking": "imports some/where, which is not in .mooncakes",
        "a.mbt": "a doc test does not compile",
        "helpers_test.mbt": "does not compile:",
        "uses_helpers_test.mbt": "for want of a file that is left out",
        r"fails \"\u{1b}[2J": 'fails: expected "3", and got "2"',
        "unparsed_wbtest.mbt": "unparsed_wbtest.mbt:2:",
        "latin_test.mbt": "UTF-8",
        "starts/fixture_test.mbt": "The tests do not start.",
        "denied": "ERR_ACCESS_DENIED",
        "writes": "changes the source: other.mbt",
        "exits \x1b[2J": "exit status 3",
        "hangs": "more than 6 s",
    }
    assert reasons.keys() == expected.keys()
    assert {name: reasons[name] for name, words in expected.items() if words not in reasons[name]} == {}
    assert "Wrote proofmark.toml" in process.stderr
    assert "\x1b" not in process.stderr
    files = {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}
    assert files == {*TROUBLED, "moon.mod", "moon.pkg", "proofmark.toml"}


def test_the_run_then_completes_and_names_what_is_left_out(prepared):
    run = campaign(prepared[0], "--no-triage", "--file", prepared[0] / "a.mbt")
    assert (run.report["status"], run.report["scope"].get("unmatched", [])) == ("complete", [])
    assert {(mutant["path"], mutant["outcome"]) for mutant in run.report["mutants"]} == {("a.mbt", "KILLED")}
    assert "they need test/module/broken): test/module/dependent" in run.process.stdout


def test_without_it_the_run_stops_at_the_first_refusal_and_replays(tmp_path):
    files = {
        f"p{n}/{name}": text for n in range(5) for name, text in (("moon.pkg", ""), ("a.mbt", TROUBLED["other.mbt"]))
    }
    run = campaign(write_module(tmp_path / "m", files | {"a.mbt": 'test { 1 + "" }'}), "--jobs", 2)
    assert (run.report["status"], run.report["assurance"]["level"]) == ("blocked", "replayed")
    assert "`proofmark init`" in run.process.stderr
    assert "building: compiling test/module" in run.process.stderr
    assert "viability/" not in proofmark("log", run.folder).stdout


def test_a_profile_is_kept_and_gets_the_lines_that_it_lacks(tmp_path):
    mine = '[[exclude_test]]\npath = "a.mbt"\nline = 1\nreason = "mine"'
    source = 'test "same" { fail("a") }\ntest "same" { fail("b") }\ntest { }\n'
    root = write_module(tmp_path, {"a.mbt": source, "proofmark.toml": mine})
    process = proofmark("init", root)
    assert (process.returncode, (root / "proofmark.toml").read_text()) == (0, mine)
    assert [each.line for each in read_profile((mine + process.stdout).encode(), "p.toml").exclude_test] == [1, 2]


def test_with_nothing_left_it_says_why_and_writes_nothing(tmp_path):
    root = write_module(tmp_path, {"moon.pkg": 'import { "some/where" }', "a.mbt": "test { }"})
    assert_refused(proofmark("init", root), "Nothing is left to test", "some/where")
    assert not (root / "proofmark.toml").exists()


def test_code_for_another_compiler_gets_the_embedded_ones_version_and_the_way_round(tmp_path):
    root = write_module(tmp_path, {"a.mbt": "pub fn f() -> Int { removed_since(1) }\ntest { ignore(f()) }"})
    assert_refused(proofmark("init", root), "removed_since", f"version {COMPILER_VERSION}", "--moon-home")


def test_several_modules_are_named(tmp_path):
    write_tree(tmp_path, dict.fromkeys(["one/moon.mod", "lib/t wo/moon.mod.json", ".mooncakes/a/b/moon.mod"], ""))
    process = proofmark("init", cwd=tmp_path)
    assert_refused(process, "proofmark init 'lib/t wo'\n  proofmark init one\n")
    assert ".mooncakes" not in process.stderr


PROJECTS = {
    "pytest": {
        "pyproject.toml": "",
        "src/one.py": "N = 1",
        "tests/test_one.py": "import one\ndef test(): assert one.N",
    },
    "unittest": {"setup.py": "", "tests/test_a.py": "import unittest\nclass T(unittest.TestCase):\n def test(s): pass"},
    "go": {
        "go.mod": "module example.com/m\n",
        "a.go": "package m\nfunc A() int { return 1 }\n",
        "a_test.go": 'package m\nimport "testing"\nfunc TestA(t *testing.T) { A() }\n',
    },
    "node": {"package.json": "{}", "a.test.js": "require('node:test')('a', () => {})"},
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_checks_profile_works_as_written(tmp_path, name):
    root = write_tree(tmp_path / "project", PROJECTS[name])
    assert proofmark("init", root).returncode == 0
    run = campaign(root, env={"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"})
    assert [check["outcome"] for check in run.report["checks"]] == ["PASSED"]
    assert name in (root / "proofmark.toml").read_text()


def test_each_language_of_a_project_gets_a_check():
    text = starter_profile(
        {"Cargo.toml", "go.mod", "package.json"}, lambda _: '{"scripts": {"test": "x"}}', "linux", ["\n"]
    )
    assert [check.argv[0] for check in read_profile(text.encode(), "p.toml").check] == ["npm", "cargo", "go"]


def test_a_file_may_be_typed_in_any_usual_way(tmp_path, monkeypatch):
    root = write_tree(tmp_path / "m", {"src/a.mbt": "", "a.mbt": "", "../b.mbt": ""})
    monkeypatch.chdir(root / "src")
    for typed in ("a.mbt", "./a.mbt", "src/a.mbt", ".\\src\\a.mbt", "../src/a.mbt", str(root / "src/a.mbt")):
        assert from_root(typed, Path("..")) == "src/a.mbt"
    for typed, words in (("../../b.mbt", "outside"), ("src", "folder")):
        with pytest.raises(ProofmarkError, match=words):
            from_root(typed, root)
