"""Reports in several files, and of other mutation tools. Their shapes are Surefire's, nextest's and Stryker's."""

import json

import pytest

from auditor.releases.format_1.counting import FIRST_COUNTING
from profiles.checks.expansion import expand
from profiles.checks.formats import TestCounts as Counts
from profiles.checks.formats import Unreadable, counts_reader, stryker_mutants
from profiles.model.reading import SettingsError
from profiles.model.settings.profile import read_profile
from tests.support.projects import checks_of, run_checks, sh
from tests.support.running import write_tree

FLAKY = """<testsuite tests="2" failures="0">
<testcase name="a"><flakyError><stackTrace/></flakyError></testcase>
<testcase name="b"><flakyFailure/></testcase><testcase name="c"/></testsuite>"""
SETUP = '<testsuites><testsuite><testcase classname="@setup-script:a">{}</testcase></testsuite></testsuites>'
ONE = "<testsuite><testcase/></testsuite>"
EVERY = ["Killed"] * 5 + ["Timeout", "RuntimeError", "Survived", "NoCoverage", "CompileError", "Ignored"]
BOUNDS = {"min_score": 55.55, "min_detection_score": 77.77, "max_survived": 2, "max_ignored": 1, "at_least": 9}


def report(statuses, version="1.0"):
    files = {f"{number}.js": {"mutants": [{"status": status}]} for number, status in enumerate(statuses)}
    return json.dumps({"schemaVersion": version, "files": files})


def mutants(statuses=EVERY, **bounds):
    rule = {"format": "stryker", "path": "m.json"} | BOUNDS | bounds
    return {"argv": ["sh", "-c", 'echo "$0" > m.json', report(statuses)], "mutation": rule}


def reports(folder, *texts):
    writes = (f"mkdir -p {folder}/{n}; echo '{text}' > '{folder}/{n}/TEST-A$In.xml'" for n, text in enumerate(texts))
    return sh("; ".join(writes) or "true", tests={"format": "junit", "path": f"{folder}/**/TEST-*.xml"})


CASES = {
    "sum": (reports("sum", FLAKY, ONE, '<testsuite tests="0"/>'), "PASSED", ""),
    "scratch": (reports("{tmp}", ONE), "PASSED", ""),
    "stale": (reports("old"), "FAILED", "did not produce old/**/TEST-*.xml"),
    "one fails": (reports("fails", ONE, '<testsuite errors="1"/>'), "FAILED", "1 test failed"),
    "one is cut": (reports("cut", ONE, "<testsuite>"), "FAILED", "cut/1/TEST-A$In.xml is not well-formed"),
    "one is masked": (
        reports("masked", ONE, *['<testsuite><testcase status="notrun"/></testsuite>'] * 2),
        "UNEVALUATED",
        "Masking",
    ),
    "tap": (sh("echo 1..1; echo ok", tests={"format": "tap"}), "PASSED", ""),
    "scores": (mutants(), "PASSED", ""),
    "runtime": (mutants(min_score=55.56), "FAILED", "runtime score is 55.55%"),
    "detection": (mutants(min_detection_score=77.78), "FAILED", "detection score is 77.77%"),
    "survivors": (mutants(max_survived=1), "FAILED", "uncovered: 2"),
    "ignored": (mutants(max_ignored=0), "FAILED", "Ignored mutants: 1"),
    "few": (mutants(at_least=10), "FAILED", "scored 9 mutants"),
    "none": (mutants([], at_least=1), "FAILED", "scored 0 mutants"),
    "pending": (mutants([*EVERY, "Pending"]), "FAILED", "Pending"),
    "masked status": (mutants() | {"pass_environment": ["STATUS"]}, "UNEVALUATED", "Masking"),
}


@pytest.fixture(scope="module")
def checks(tmp_path_factory):
    root = write_tree(tmp_path_factory.mktemp("reports") / "project", {"old/a/TEST-A.xml": ONE})
    profile = {"pass_environment": ["STATE"], "check": [{"name": name, **case[0]} for name, case in CASES.items()]}
    run = run_checks(root, profile, env={"STATE": "notrun", "STATUS": "Survived"})
    assert not run.report["findings"]
    assert (root / "old/a/TEST-A.xml").exists()
    return checks_of(run)


@pytest.mark.parametrize("name", CASES)
def test_the_outcome(checks, name):
    assert checks[name]["outcome"] == CASES[name][1]
    assert CASES[name][2] in checks[name]["reason"]


def test_the_figures(checks):
    assert checks["sum"]["figures"] == {"tests passed": 4, "tests flaky": 2}
    others = ("timed out", "crashed", "survived", "uncovered", "unviable", "ignored")
    counts = {"mutants killed": 5} | {f"mutants {outcome}": 1 for outcome in others}
    assert checks["scores"]["figures"].items() >= (counts | {"runtime score": 55.55, "detection score": 77.77}).items()


@pytest.mark.parametrize(
    ("text", "today", "first"),
    [
        (FLAKY, Counts(3, 0, flaky=2), Counts(3, 0)),
        (SETUP.format(""), Counts(0, 0), Counts(1, 0)),
        (SETUP.format("<failure/>"), Counts(0, 1), Counts(0, 1)),
        ("<testsuite><testcase><error/><rerunError/><rerunError/></testcase></testsuite>", Counts(0, 1), Counts(0, 1)),
        ("<testsuite><testcase><rerunFailure/></testcase></testsuite>", Counts(0, 1), Counts(1, 0)),
    ],
)
def test_retries_and_setup_scripts(text, today, first):
    assert counts_reader("junit")(text.encode()) == today
    assert counts_reader("junit", FIRST_COUNTING)(text.encode()) == first


@pytest.mark.parametrize(
    "text",
    ["[]", report(["killed"]), report([None]), report([], "3"), '{"schemaVersion": "2", "files": {"a": {}}}'],
)
def test_a_malformed_mutation_report_is_refused(text):
    with pytest.raises(Unreadable):
        stryker_mutants(text.encode())


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"mutation": {"format": "stryker"}}, "give a bound"),
        ({"mutation": {"format": "stryker", "min_score": 1, "path": "*.json"}}, "one file"),
        ({"tests": {"format": "junit", "path": "**.xml"}}, "within a name"),
        ({"tests": {"format": "junit", "path": "../*.xml"}}, "leaves the copy"),
        ({"coverage": {"format": "go-cover", "unit": "lines", "min_percent": 1}}, "counts statements"),
    ],
)
def test_a_mistake_in_the_profile(keys, words):
    profile = {"profile": "checks", "check": [{"name": "a", "argv": ["a"], **keys}]}
    with pytest.raises(SettingsError, match=words):
        expand(read_profile(json.dumps(profile).encode(), "p.json"))
