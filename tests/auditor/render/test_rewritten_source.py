"""A pass on source that an earlier check rewrote says so wherever it is shown."""

import base64
import json
from xml.etree import ElementTree

import pytest

from auditor.audit import Terms, audited
from auditor.render.marks import Marks
from cli.main import dispatch
from tests.support.projects import checks_of, run_checks, sh
from tests.support.running import write_tree


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    checks = [sh("echo good > f", name="fix"), sh("grep -q good f", name="tests")]
    return run_checks(write_tree(tmp_path_factory.mktemp("rewritten") / "project", {"f": "bad\n"}), {"check": checks})


def printed(capsysbinary, *arguments):
    assert dispatch(list(map(str, arguments))) == 0
    return capsysbinary.readouterr().out.decode()


def test_the_run_and_its_json_say_so(run):
    assert "PASSED      fix\n  PASSED      tests: on rewritten source (f)" in run.process.stdout
    assert checks_of(run)["tests"]["figures"] == {"source files that earlier checks changed": "f"}


@pytest.mark.parametrize(
    ("command", "rest", "words"),
    [
        ("audit", [], "Passed on source that an earlier check rewrote: tests"),
        ("log", [], "tests PASSED on rewritten source"),
        ("report", ["--format", "markdown"], "| fix | passed |\n| tests | passed **on rewritten source** |"),
        ("report", ["--format", "sarif"], "On rewritten source: An earlier check changed f."),
        ("report", ["--format", "html"], "Passed on source that an earlier check rewrote: tests"),
    ],
)
def test_each_view_says_so(run, capsysbinary, command, rest, words):
    assert words in printed(capsysbinary, command, run.folder, *rest)


def test_only_the_later_check_is_marked(run, capsysbinary):
    cases = ElementTree.fromstring(printed(capsysbinary, "report", run.folder, "--format", "junit")).iter("testcase")
    assert [case.get("name") for case in cases if "On rewritten source" in "".join(case.itertext())] == ["tests"]
    with audited(run.folder / "ledger.sqlite", Terms(())) as audit:
        assert [len(Marks(audit.report).on(check)) for check in audit.report.checks] == [0, 1]


def test_a_countersignature_says_so(run, tmp_path):
    key = str(tmp_path / "key")
    assert dispatch(["keygen", key]) == 0
    assert dispatch(["attest", "countersign", str(run.folder), "--key", key, "-o", str(tmp_path / "envelope")]) == 0
    statement = json.loads(base64.b64decode(json.loads((tmp_path / "envelope").read_bytes())["payload"]))
    assert statement["predicate"]["claims"]["passed_on_rewritten_source"] == {"tests": "f"}
