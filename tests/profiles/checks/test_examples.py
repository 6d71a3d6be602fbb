"""The example profiles as they are, and a document's blocks, against a stand-in for `moon`."""

import json
import os
import sys

import pytest

from auditor.audit import Terms, audited
from profiles.model.requests import Command
from tests.support.projects import checks_of, commit, run_checks
from tests.support.running import PROJECT, campaign, write_tree

TEST = 'test "one" {\n}\n'
PAGE = """# Page

```moonbit
fn helper() -> Unit {}
```

```moonbit nocheck
test "partial" { fail("...") }
```

````markdown
```moonbit
test "only quoted" { fail("...") }
```
````

- In a list:

  ~~~mbt check
  test "indented" {
  }
  ~~~
"""
PROJECT_FILES = {
    ".gitignore": "_build/\n",
    "moon.mod": 'name = "example/library"\n',
    "src/stats/pkg.generated.mbti": "pub fn mean()\n",
    "src/cli/moon.pkg": "",
    "doc/manual/stats.md": "\ufeff" + PAGE.replace("\n", "\r\n"),
    "doc/manual/more/runner.md": f"```MoonBit\n{TEST}{TEST}```",
    "doc/manual/index.md": "No code.\n",
    "doc/manual/cli.md": f"```moonbit\n{TEST}```\n",
    **{f"fixtures/{name}/input.mbt": "x" * 100 for name in ("compiler", "crash", "output", "hang", "unicode")},
}


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    stand_in = (PROJECT / "tests/support/stand_ins/checks_moon.py").read_text()
    programs = {"moon": f"#!{sys.executable} -IS\n{stand_in}", "lunadoc": "#!/bin/sh\n"}
    folder = write_tree(tmp_path_factory.mktemp("tools"), programs)
    for name in programs:
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def run_example(name, folder, tools, files=PROJECT_FILES):
    return campaign(commit(folder / "project", files), "--profile", PROJECT / "examples/checks" / name, env=tools)


def not_passed(run):
    return {name: check["reason"] for name, check in checks_of(run).items() if check["outcome"] != "PASSED"}


@pytest.fixture(scope="module")
def library(tmp_path_factory, tools):
    return run_example("library.toml", tmp_path_factory.mktemp("library"), tools)


def test_the_library_routine_passes(library):
    assert (not_passed(library), library.process.returncode, len(checks_of(library))) == ({}, 0, 16)
    assert [one["name"] for one in library.report["checks_left_out"]] == ["tests on llvm"]
    assert checks_of(library)["coverage budget"]["figures"]["uncovered lines"] == 360


def test_each_document_is_tested_in_a_package_of_its_own(library):
    figures = checks_of(library)["examples in the manual"]["figures"]
    assert figures == {"documents": 2, "blocks": 3, "nocheck blocks left out": 1, "tests passed": 3}
    with audited(library.folder / "ledger.sqlite", Terms(())) as audit:
        assert sorted(audit.evidence.source.contents) == sorted(path for path in PROJECT_FILES if path.endswith(".md"))
        commands = [event.body for event in audit.evidence.events if isinstance(event.body, Command)]
        _, stats, cli = ({path: blob.text for path, blob in one.overlay.items()} for one in commands if one.overlay)
    lines = stats["src/manual_examples/proofmark_examples_test.mbt"].splitlines()
    code = {number: line for number, line in enumerate(lines, 1) if line}
    assert code == {4: "fn helper() -> Unit {}", 20: 'test "indented" {', 21: "}"}
    assert "moonbitlang/async" in json.loads(stats["src/manual_examples/moon.pkg.json"])["test-import"]
    assert list(cli) == ["src/cli/proofmark_examples_test.mbt"]


def test_the_library_routine_finds_each_fault(tmp_path, tools):
    faults = {"fault": "interface coverage table", "doc/manual/bad.md": "```moonbit\ntest {\n  fail()\n}\n```\n"}
    run = run_example("library.toml", tmp_path, tools, PROJECT_FILES | faults)
    assert not_passed(run) == {
        "public interface": "It changed src/stats/pkg.generated.mbti.",
        "report with a comparison": '{tmp}/compare.txt lacks "Faster".',
        "coverage budget": "Uncovered lines: 361, over the budget of 360.",
        "examples in the manual": "doc/manual/bad.md: It exited with status 2, not 0.",
    }
    assert (run.process.returncode, run.report["ok"]) == (1, True)


def test_the_reducer_routine_passes(tmp_path, tools):
    run = run_example("reducer.toml", tmp_path, tools)
    checks = checks_of(run)
    assert (not_passed(run), run.process.returncode, len(checks)) == ({}, 0, 17)
    assert checks["native tests"]["figures"]["tests passed"] == 149
    assert "SHA-256 of {probe}" in checks["native tests"]["figures"]
    assert checks["coverage of points"]["figures"]["percent of points"] == 85
    assert checks["coverage of lines"]["figures"]["percent of lines"] == 90
    assert len(checks["the same result ten times"]["steps"]) == 10


def test_examples_that_were_not_tested_never_pass(tmp_path):
    def documents(pattern, passed, **keys):
        examples = {"documents": [pattern], "package": "examples"} | keys
        return {"argv": ["echo", f"Total tests: {passed}, passed: {passed}, failed: 0."], "examples": examples}

    checks = {
        "too few ran": documents("doc/manual/more", 1),
        "no blocks": documents("doc/manual/index.md", 1),
        "other tests ran": documents("definitions.md", 5),
        "only the package's own ran": documents("doc/manual/more", 9, package="src/cli"),
        "no documents": documents("manual", 1),
        "imports have no effect": documents("doc", 9, package="src/cli", imports=["a/b"]),
    }
    root = write_tree(tmp_path / "project", PROJECT_FILES | {"definitions.md": "```moonbit\nlet a = 1\n```\n"})
    assert not_passed(run_checks(root, {"check": [{"name": name, **check} for name, check in checks.items()]})) == {
        "too few ran": "doc/manual/more/runner.md: 1 of its 2 tests ran.",
        "no blocks": "No document has a test in a moonbit block.",
        "other tests ran": "No document has a test in a moonbit block.",
        "only the package's own ran": "doc/manual/more/runner.md: 0 of its 2 tests ran.",
        "no documents": 'The pattern "manual" matches no file of the source.',
        "imports have no effect": "src/cli is a package with its own imports. Remove examples.imports.",
    }
