"""Rules 23 and 24 on invented output: the plan and the checker must each come to the outcome in the table."""

import dataclasses
import json

import msgspec
import pytest
from msgspec.structs import replace

from auditor import verdicts
from auditor.verdicts.case import Case
from auditor.verdicts.observations import Answered
from profiles.checks.kind import CHECKS
from profiles.model.blob import Blob
from profiles.model.body import Fact, encode
from profiles.model.facts.checks import CheckVerdict
from profiles.model.plan import Walk
from profiles.model.requests import Command, Executable, Limits, Result
from profiles.model.settings.checks import ChecksProfile
from profiles.model.source import File, Source

HASH, OTHER, OUT = "a" * 64, "b" * 64, "{root}/out"
FILE, EMPTY = File(HASH, 10, 0o644), File(OTHER, 0, 0o644)
TEXTS = {"a.md": "```moonbit\ntest {}\n```\n", "idle.md": "```moonbit\nlet a = 1\n```\n"}
SOURCE = Source(
    Blob.of(encode(dict.fromkeys([*TEXTS, "own/moon.pkg"], FILE))),
    {path: Blob.of(text.encode()) for path, text in TEXTS.items()},
    None,
    None,
)
BUILD = {"name": "build", "argv": ["make"], "builds": {"tool": "out"}}
BUILT = {"measured": {OUT: FILE}}
TWICE = {"repeat": {"runs": 2, "same_stdout": True}}


def case_with(keys, *answers):
    """The plan's own run of one check, after a build if it names one. Each answer is some fields of a result."""
    checks = [{"name": "it", "argv": ["program"], **keys}]
    if "{tool}" in str(keys) or "needs" in keys:
        checks, answers = [BUILD, *checks], answers if "needs" in keys else (BUILT, *answers)
    profile = msgspec.convert({"profile": "checks", "check": checks}, ChecksProfile)
    walk, claims, steps, seq = Walk(CHECKS.plan(profile, None, SOURCE)), {}, {}, 2
    while step := walk.next():
        (branch, body), result, seq = step, None, seq + 1
        if isinstance(body, Command):
            plain = {"executable": Executable("program", HASH), "exit_code": 0} | prints("") | {"stderr": Blob.of(b"")}
            fields = plain | (answers[len(steps)] if len(steps) < len(answers) else {})
            result = Result(step=body.step, request="", input_tree="", seconds=0, **fields)
            steps[body.step] = Answered(body, result, seq)
        elif isinstance(body, Fact):
            claims[body.kind, body.subject] = seq, body
        walk.resume(branch, result)
    given = CHECKS.given(profile, None, SOURCE, None)
    return Case(source=SOURCE, given=given, claims=claims, steps=steps, unanswered=(), first_command=4, end=99)


def prints(text):
    return {"stdout": Blob.of(text if isinstance(text, bytes) else text.encode())}


def counts(passed, failed=0):
    return prints(f"Total tests: {passed + failed}, passed: {passed}, failed: {failed}.\n")


def counted(**bounds):
    return {"tests": {"format": "moon", **bounds}}


def covered(**bounds):
    return {"coverage": {"format": "moon-summary", "unit": "points", **bounds}}


def scored(*statuses, **bounds):
    report = {"schemaVersion": "2", "files": {"a": {"mutants": [{"status": each} for each in statuses]}}}
    return {"mutation": {"format": "stryker", **bounds}}, prints(json.dumps(report))


def field(at, **bounds):
    return {"field": [{"at": at, **bounds}]}, prints('{"one": 1, "two": 2, "yes": true, "no": false}')


def examples(document="a.md", package="new"):
    return {"examples": {"documents": [document], "package": package}}


OUTCOMES = [
    ("PASSED", {}),
    ("FAILED", {}, {"exit_code": 1}),
    ("TIMEOUT", {}, {"limit": "time"}),
    ("UNEVALUATED", {}, {"executable": None}),
    ("UNEVALUATED", {}, {"exit_code": None}),
    ("UNEVALUATED", {}, {"error": "A file vanished."}),
    ("UNEVALUATED", {}, {"stopped_by": 15}),
    ("UNEVALUATED", {"needs": ["build"]}, {"exit_code": 1}),
    ("UNEVALUATED", {"output_lacks": ["a"]}, {"misread": (0,)}),
    ("UNEVALUATED", {"output_lacks": ["a"]}, {"dropped_bytes": 1}),
    ("UNEVALUATED", {"output_lacks": ["a"]}, prints("b".encode("utf-16"))),
    ("FAILED", {"output_lacks": ["a"]}, prints("a")),
    ("FAILED", {"output_contains": ["a"]}),
    ("PASSED", {"argv": ["{tool}", "{{tool}} {a}"], "environment": {"A": "{root}:{tool}"}}, BUILT),
    ("UNEVALUATED", {"argv": ["{tool}"]}, BUILT | {"executable": Executable("out", OTHER)}),
    ("UNEVALUATED", {"argv": ["cat", "{tool}"]}),
    ("UNEVALUATED", {"argv": ["cat", "{tool}"]}, {"measured": {OUT: EMPTY}}),
    ("FAILED", {"builds": {"made": "o*"}}, {"made": {OUT: FILE, f"{OUT}2": FILE}}),
    ("FAILED", {"artifacts": ["o*"]}),
    ("FAILED", {"file": [{"path": "out"}]}, {"measured": {OUT: EMPTY}}),
    ("FAILED", {"file": [{"path": "out", "may_be_empty": True}]}),
    ("FAILED", {"file": [{"path": "out", "lacks": ["a"]}]}),
    ("FAILED", {"file": [{"path": "out", "lacks": ["a"]}], "size": [{"path": "out", "at_most": 10}]}, BUILT),
    ("FAILED", {"size": [{"path": "out", "at_most": 9}]}, {"files": {OUT: Blob.of(b"masked")}}),
    ("FAILED", {"size": [{"path": "out", "at_most": 9}]}, {"measured": {OUT: EMPTY}}),
    ("FAILED", {"unchanged": ["a.md"]}, {"changes": {"a.md": None}}),
    ("FAILED", counted(), counts(1, failed=1)),
    ("FAILED", counted(at_least=2), counts(1)),
    ("FAILED", counted(exactly=1), counts(2)),
    ("FAILED", counted(), prints("no summary")),
    ("PASSED", covered(min_percent=50, max_uncovered=1), prints("a.mbt: 1/2")),
    ("FAILED", covered(min_percent=51), prints("a.mbt: 1/2")),
    ("FAILED", covered(max_uncovered=0), prints("a.mbt: 1/2")),
    ("FAILED", covered(max_uncovered=0), prints("a.mbt: 0/0")),
    ("FAILED", *scored("Killed", "Ignored", min_score=0)),
    ("FAILED", *scored("Killed", "Survived", max_survived=0)),
    ("FAILED", *scored("Killed", min_score=0, at_least=2)),
    ("FAILED", *field("/one", equals=2)),
    ("FAILED", *field("/yes", equals=1)),
    ("FAILED", *field("/one", at_least=2)),
    ("FAILED", *field("/yes", at_least=1)),
    ("FAILED", *field("/two", at_most=1)),
    ("FAILED", *field("/yes", at_most=1)),
    ("PASSED", *field("/one", smaller_than="/two", by_percent=50)),
    ("FAILED", *field("/one", smaller_than="/two", by_percent=51)),
    ("FAILED", *field("/one", smaller_than="/one")),
    ("FAILED", *field("/yes", smaller_than="/two")),
    ("FAILED", {"field": [{"at": "/0", "smaller_than": "/1"}]}, prints("[-1, true]")),
    ("FAILED", TWICE, prints("a"), prints("b")),
    ("FAILED", TWICE, {"compared": HASH}, {"compared": OTHER}),
    ("PASSED", examples(), counts(1)),
    ("FAILED", examples("idle.md"), counts(1)),
    ("FAILED", examples(package="own"), counts(1), counts(1)),
    ("UNEVALUATED", examples(package="own"), {"limit": "time"}, counts(1)),
]


@pytest.mark.parametrize("row", OUTCOMES, ids=lambda row: f"{row[0]} {row[1]}")
def test_the_outcome(row):
    case = case_with(*row[1:])
    assert (case.claim(CheckVerdict, "it").outcome, verdicts.check(case).objections) == (row[0], {})


def claiming(name="it", seq=98, **fields):
    def edit(case):
        case.claims[CheckVerdict.kind, name] = seq, replace(case.claim(CheckVerdict, name), **fields)

    return edit


def asking(**fields):
    def edit(case):
        name, step = [*case.steps.items()][-1]
        case.steps[name] = dataclasses.replace(step, command=replace(step.command, **fields))

    return edit


def run_as(*names, **fields):
    """The last command stands under these names, and is called a pass."""

    def edit(case):
        step = next(reversed(case.steps.values()), None)
        others = {name: each for name, each in case.steps.items() if not name.endswith(" it")}
        case.steps.clear()
        case.steps.update(others | dict.fromkeys(names, step))
        claiming(**{"steps": names, "outcome": "PASSED"} | fields)(case)

    return edit


def with_rule(**keys):
    return lambda case: vars(case.given).update(checks=[replace(case.given.checks[-1], **keys)])


USING = {"argv": ["sh", "-c", "test {tool}"], "environment": {"WHEEL": "{tool}"}}
FALSE_CLAIMS = [
    ("its rules give FAILED", claiming(outcome="PASSED"), {}, {"exit_code": 1}),
    ("its rules give UNEVALUATED", run_as(), {}),
    ("its rules give UNEVALUATED", run_as("1.1 it"), TWICE),
    ("its rules give UNEVALUATED", run_as("1.1 it", "1.2 it"), examples(), counts(1)),
    ("its rules give UNEVALUATED", run_as(), examples("absent.md")),
    ("its rules give UNEVALUATED", with_rule(unchanged=("absent",)), {}),
    ("other figures", claiming(figures={}), counted(), counts(1)),
    ("other figures", claiming(figures={"tests passed": 2}), counted(), counts(1)),
    ("just its own commands", claiming(steps=("1.1 it",)), TWICE),
    ("its needs say otherwise", claiming(unmet_need=None), {"needs": ["build"]}, {"exit_code": 1}),
    ("its needs say otherwise", run_as("2 it"), {"needs": ["build"]}, {"exit_code": 1}),
    ("before its needs", claiming("build"), USING, BUILT),
    ("more than once", run_as("1 it", "1.2 it"), {}),
    ("another ran", asking(argv=("true",)), {}),
    ("another ran", asking(argv=("program", "--dry-run")), {}),
    ("another ran", asking(directory="{tmp}"), {}),
    ("another ran", asking(limits=Limits(None)), {}),
    ("another ran", asking(argv=("sh", "-c", "true")), USING, BUILT),
    ("another ran", asking(argv=("sh", "-c", "test {root}/other")), USING, BUILT),
    ("another ran", asking(environment={"WHEEL": "{root}/other"}), USING, BUILT),
    ("another ran", asking(environment={}), USING, BUILT),
    ("on other files", asking(overlay={"a.md": Blob.of(b"")}), {}),
    ("masking was not watched", asking(readings=()), {"output_lacks": ["a"]}),
]


@pytest.mark.parametrize("row", FALSE_CLAIMS, ids=lambda row: row[0])
def test_a_false_claim(row):
    expected, edit, *run = row
    edit(case := case_with(*run))
    assert expected in verdicts.check(case).objections[CheckVerdict.kind, "it"].message
