"""Bad input gets one clear message and exit 2, and nothing is overwritten."""

import os
import tomllib

import pytest

from collectors.moonbit.embedded import PACKAGES, toolchain_folder
from tests.support.refusals import GOOD, assert_refused
from tests.support.running import campaign, proofmark, write_module, write_tree


def test_an_existing_artifact_folder(tmp_path):
    folder = write_tree(tmp_path / "earlier", {"ledger.sqlite": "precious"})
    assert_refused(proofmark("run", write_module(tmp_path / "m", GOOD), "--artifact-dir", folder), "already exists")
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({"proofmark.toml": "deny_warning = true"}, [], ["deny_warning", "deny_warnings"]),
        ({}, ["--jobs", "0"], ["--jobs"]),
        ({}, ["--no-such-option"], ["--no-such-option"]),
        ({}, ["--profile", "absent.toml"], ["absent.toml"]),
        ({}, ["--key", "m/key.pem"], ["inside the source root"]),
    ],
)
def test_refused_before_any_folder_is_made(tmp_path, files, arguments, words):
    root = write_module(tmp_path / "m", GOOD | files)
    assert_refused(proofmark("run", "--source-root", root, *arguments, cwd=tmp_path), *words)
    assert not (root / ".proofmark").exists()


def test_no_module(tmp_path):
    assert_refused(proofmark("run", cwd=tmp_path), "no MoonBit module")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("files", "arguments", "status", "words"),
    [
        ({"a.mbt": "pub fn next(n : Int) -> Int { n + 1 }"}, [], "blocked", ["no tests"]),
        ({"b.mbt": "fn broken( {"}, [], "blocked", ["b.mbt:1:", "Parse error", "proofmark init"]),
        ({"b.mbt": b"// caf\xe9"}, [], "inconclusive", ["b.mbt:1:", "UTF-8"]),
        ({"moon.pkg": 'import { "some/dependency" }'}, [], "blocked", ["some/dependency", "moon build"]),
        ({"moon.pkg": 'supported_targets = "native"'}, [], "blocked", ["js", "--moon-home"]),
        ({}, ["--target", "wasm-gc"], "blocked", ["js and wasm", "--moon-home"]),
        ({}, ["--package", "test/modul"], "blocked", ["test/module"]),
        ({"proofmark.toml": 'operators = ["arithmetics"]'}, [], "blocked", ['"arithmetic"']),
        ({"proofmark.toml": f'pins = {{ compiler = "{"0" * 64}" }}'}, [], "blocked", ["pins compiler"]),
        ({"b.mbt": 'pub fn wrong() -> Int { "" }'}, [], "blocked", ["does not compile", "b.mbt:1:25"]),
        ({"b.mbt": "fn unused() -> Unit { }", "proofmark.toml": "deny_warnings = true"}, [], "blocked", ["unused"]),
    ],
)
def test_a_module_that_cannot_be_judged(tmp_path, files, arguments, status, words):
    run = campaign(write_module(tmp_path / "m", GOOD | files), *arguments)
    assert_refused(run.process, *words)
    assert (run.report["status"], run.report["summary"]["runtime_score"]) == (status, None)
    assert set(run.outcomes.values()) <= {"UNEVALUATED"}


def test_a_missing_tool_comes_with_its_install_command(tmp_path):
    root = write_module(tmp_path / "m", GOOD)
    assert_refused(campaign(root, env={"XDG_DATA_HOME": str(tmp_path / "none")}).process, "proofmark setup")
    assert_refused(campaign(root, name="other", env={"PATH": os.devnull}).process, "Install Node")


def test_a_failing_baseline_gives_the_lines_that_leave_the_test_out(tmp_path):
    tests = 'test "says \\"no\\"" { fail("no") }\ntest { fail("unnamed") }'
    root = write_module(tmp_path / "m", GOOD | {"a_test.mbt": tests})
    run = campaign(root)
    assert_refused(run.process, r'a_test.mbt:1 "says \"no\""', "a_test.mbt:2")
    lines = run.report["reason"].partition("\n\n")[2]
    assert len(tomllib.loads(lines)["exclude_test"]) == 2
    (root / "proofmark.toml").write_text(lines)
    assert campaign(root, "--no-triage", name="again").report["summary"]["killed"] == 1


def test_a_baseline_slower_than_the_limit_yields_no_kills(tmp_path):
    slow = """extern "js" fn wait() -> Unit = "() => { for (const t = Date.now(); Date.now() - t < 3000;); }"
    test { wait() }"""
    run = campaign(write_module(tmp_path / "m", GOOD | {"b.mbt": slow}), "--timeout", "1")
    assert_refused(run.process, "ran out of time", "--timeout")
    assert run.report["summary"]["killed"] == 0


def test_tests_that_rewrite_the_source(tmp_path):
    vandal = """extern "js" fn wipe() -> Unit = "() => require('fs').writeFileSync('a.mbt', '')"\ntest { wipe() }"""
    root = write_module(tmp_path / "m", GOOD | {"b.mbt": vandal})
    assert_refused(campaign(root).process, "change the source", "a.mbt")
    assert (root / "a.mbt").read_text() == GOOD["a.mbt"]


def test_listing_runs_nothing(tmp_path):
    root = write_module(tmp_path / "m", GOOD)
    listed = proofmark("run", root, "--list", env={"PATH": os.devnull})
    assert (listed.returncode, listed.stdout.split(" ", 1)[1]) == (0, "a.mbt:1:33 + -> -\n")
    assert not (root / ".proofmark").exists()


def test_setup_refuses_packages_with_another_hash(tmp_path):
    names = [path.name for path in (toolchain_folder() / PACKAGES).iterdir()]
    folder = write_tree(tmp_path / "packages", dict.fromkeys(names, "not the compiler"))
    data = tmp_path / "data"
    assert_refused(proofmark("setup", "--from", folder, env={"XDG_DATA_HOME": str(data)}), "SHA-256")
    assert not [path for path in data.rglob("*") if path.is_file()]
