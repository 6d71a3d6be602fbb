"""The checks' plan on made-up results: the edges of each rule, and endings that are hard to cause for real."""

import json
import re

import pytest

from profiles.checks.judgement import CheckJudgement
from profiles.checks.plan import plan_checks, plan_record, reads
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.facts.checks import CheckVerdict
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Walk
from profiles.model.requests import Command, Executable, Identified, Identify, Result, Tool
from profiles.model.settings.checks import RecordProfile
from profiles.model.settings.profile import read_profile
from profiles.model.source import File, Source

PAGES = {
    "one.md": b"```moonbit\ntest {}\ntest {}\n```\n",
    "none.md": b"No code.\n",
    "untested.md": b"```moonbit\nlet a = 1\n```\n",
}
HASH, OTHER = "a" * 64, "b" * 64


def file(data):
    return File(Blob.of(data).digest, len(data), 0o644)


LISTING = {path: file(data) for path, data in (PAGES | {"ten": bytes(10), "{tmp}/b": b"", "pkg/moon.pkg": b""}).items()}
LINKS = dict.fromkeys(["link", "link.md"], File(HASH, 100, 0o777, link=True))
SOURCE = Source(Blob.of(encode(LISTING | LINKS)), {path: Blob.of(data) for path, data in PAGES.items()}, None, None)


def result(command, stdout="", stderr="", wrote=None, **fields):
    """`wrote` is collected and measured as the command asks."""
    wrote = {path: text.encode() for path, text in (wrote or {}).items()}
    usual = {
        "executable": Executable("tool", HASH),
        "exit_code": 0,
        "stdout": Blob.of(stdout.encode()),
        "stderr": Blob.of(stderr if isinstance(stderr, bytes) else stderr.encode()),
        "files": {path: Blob.of(wrote[path]) for path in command.collect if path in wrote},
        "measured": {path: file(wrote[path]) for path in command.measure if path in wrote},
    }
    return Result(step=command.step, request="", input_tree="", seconds=1, **usual | fields)


def walked(plan, answers):
    walk, answers, bodies = Walk(plan), list(answers), []
    while step := walk.next():
        branch, body = step
        bodies.append(body)
        answer = result(body, **answers.pop(0)) if isinstance(body, Command) else None
        walk.resume(branch, Identified("", {"tool": Tool(HASH, "")}) if isinstance(body, Identify) else answer)
    assert not answers
    return bodies


def profile_of(*checks, **keys):
    listed = [{"name": f"c{number}", "argv": ["tool"]} | check for number, check in enumerate(checks)]
    return read_profile(json.dumps({"profile": "checks", "check": listed} | keys).encode(), "profile.json")


def judged(check, *answers):
    return walked(plan_checks(profile_of(check), SOURCE), answers)[-1]


def sized(**rule):
    return {"size": [{"path": "{tmp}/a", **rule}]}


def smaller(after, before, **rule):
    check = {"field": [{"at": "/a", "smaller_than": "/b", **rule}]}
    return check, [{"stdout": json.dumps({"a": after, "b": before})}]


def bounded(value, **rule):
    return {"field": [{"at": "/a", **rule}]}, [{"stdout": json.dumps({"a": value})}]


def covered(text, **rule):
    return {"coverage": {"format": "moon-summary", "unit": "points", **rule}}, [{"stdout": text}]


def passes(count):
    return f"Total tests: {count}, passed: {count}, failed: 0.\n"


def examples(*documents, **keys):
    return {"examples": {"documents": documents, "package": "made"} | keys}


def wrote(**files):
    return {"wrote": {f"{{tmp}}/{name}": text for name, text in files.items()}}


TO_FILE = {"stdout": "{tmp}/out"}
SAME_OUTPUT = {"repeat": {"runs": 2, "same_stdout": True}}
SAME_FIELD = {"repeat": {"runs": 2, "same_fields": [{"at": ["/a"], "path": "{tmp}/a"}]}}
NOT_B = [{"files": ["b.mbt"], "reason": "Not built."}]
CUT = {"dropped_bytes": 1}


@pytest.mark.parametrize(
    ("check", "answers", "outcome", "words"),
    [
        (TO_FILE, [{"limit": "output"}], "UNEVALUATED", "writing too much"),
        ({}, [{"exit_code": None, "error": "No such folder"}], "UNEVALUATED", "No such folder."),
        ({}, [{"executable": None}], "UNEVALUATED", "did not start"),
        ({}, [{"error": "Too large"}], "UNEVALUATED", "could not be collected"),
        (TO_FILE | {"output_contains": ["a"]}, [wrote(out="a")], "PASSED", ""),
        (TO_FILE | {"output_lacks": ["a"]}, [wrote(out="b") | CUT], "UNEVALUATED", "was cut"),
        (TO_FILE | {"output_contains": ["a"]}, [wrote(out="b") | CUT], "UNEVALUATED", "was cut"),
        ({"output_lacks": ["\x1b["]}, [{"stderr": "\x1b[31m"}], "FAILED", "contains"),
        ({"file": [{"path": "{tmp}/a", "lacks": ["x"]}]}, [{}], "FAILED", "did not produce"),
        ({"output_lacks": ["a"]}, [{"stderr": "a".encode("utf-16")}], "UNEVALUATED", "is UTF-16"),
        (*covered("nothing", max_uncovered=0), "FAILED", "Standard output"),
        (*covered("a.mbt: 1/2\n", max_uncovered=1, min_percent=50), "PASSED", ""),
        (*covered("a.mbt: 1/2\nTotal: 4/5\n", min_percent=80), "PASSED", ""),
        (*covered("a.mbt: 1/2\nTotal: 4/5\n", min_percent=80, exclude=NOT_B), "FAILED", "50% of"),
        ({"tests": {"format": "moon"}}, [{"stdout": "cut"} | CUT], "UNEVALUATED", "was cut"),
        (TO_FILE | {"output_lacks": ["a"]}, [{}], "FAILED", "did not produce"),
        ({"file": [{"path": "{tmp}/a", "contains": ["x"]}]}, [wrote(a="y")], "FAILED", "lacks"),
        (sized(smaller_than="{tmp}/b"), [wrote(a="a")], "FAILED", "did not produce {tmp}/b."),
        (sized(at_most=1) | {"file": [{"path": "{tmp}/a", "contains": ["a"]}]}, [wrote(a="a")], "PASSED", ""),
        (sized(at_most=1), [wrote(a="a")], "PASSED", ""),
        ({"unchanged": ["ten"]}, [{"changes": {"ten": LISTING["ten"]}}], "PASSED", ""),  # put back as it was
        ({"coverage": {"format": "coveralls", "unit": "lines", "max_uncovered": 0}}, [{}], "FAILED", "output"),
        (sized(at_most=1), [wrote(a="ab")], "FAILED", "not at most 1"),
        (sized(at_most=1), [{}], "FAILED", "did not produce"),
        (sized(equals=0), [wrote(a="")], "PASSED", ""),
        (sized(at_least=0), [wrote(a="")], "PASSED", ""),
        (sized(smaller_than="ten"), [wrote(a="a" * 10)], "FAILED", "less than 10"),
        (sized(smaller_than="link"), [wrote(a="a")], "FAILED", "did not produce link"),  # its size is a name's
        (sized(smaller_than="{tmp}/b"), [wrote(a="a", b="ab")], "PASSED", ""),
        (sized(smaller_than="{tmp}/b"), [wrote(a="ab", b="a")], "FAILED", "not less than 1"),
        (*smaller(-2, -1), "PASSED", ""),
        (*smaller(-1, -1), "FAILED", "less than -1"),
        (*smaller(0, -1), "FAILED", "less than -1"),
        (*smaller(0, 0), "FAILED", "less than 0"),
        (*smaller(0, 1, by_percent=100), "PASSED", ""),
        (*smaller(-1, 1, by_percent=10), "FAILED", "at least 10% less"),
        ({"field": [{"at": "/a", "smaller_than": "/b"}]}, [{"stdout": '{"a": 1}'}], "FAILED", "/b"),
        (*bounded("1", at_least=0), "FAILED", "at least 0"),
        (*bounded("1", at_most=2), "FAILED", "at most 2"),
        (*bounded(2, at_least=2, at_most=2), "PASSED", ""),
        (*bounded(2, equals=3), "FAILED", "not 3"),
        (SAME_OUTPUT | TO_FILE, [wrote(out="a"), wrote(out="b")], "FAILED", "Run 2"),
        (SAME_OUTPUT | TO_FILE, [wrote(out="a") | CUT] * 2, "PASSED", ""),
        (SAME_OUTPUT, [CUT], "UNEVALUATED", "Run 1: Its output was cut"),
        (SAME_OUTPUT, [{}, {"exit_code": 1}], "FAILED", "Run 2: It exited with status 1, not 0."),
        (SAME_FIELD | TO_FILE, [wrote(a='{"a": 1}', out="a"), wrote(a='{"a": 1}', out="b")], "PASSED", ""),
        (SAME_FIELD, [wrote(a='{"a": 1}'), wrote(a='{"a": 2}')], "FAILED", "is 2, but was 1"),
        (SAME_FIELD, [wrote(a='{"a": 1}') | {"stdout": text} for text in "ab"], "PASSED", ""),
        (examples("one.md", "none.md"), [{"stdout": passes(2)}], "PASSED", ""),
        (examples("one.md") | TO_FILE, [wrote(out=passes(2))], "PASSED", ""),
        (examples("one.md"), [{"stdout": passes(1)}], "FAILED", "1 of its 2 tests ran"),
        (examples("one.md"), [{"stdout": passes(2), "exit_code": 1}], "FAILED", "one.md: It exited"),
        (examples("one.md"), [{}], "FAILED", "one.md"),
        (
            examples("one.md") | {"tests": {"format": "moon", "exactly": 3}},
            [{"stdout": passes(2)}],
            "FAILED",
            "exactly",
        ),
        (
            examples("one.md", "untested.md") | {"tests": {"format": "moon", "exactly": 2}},
            [{"stdout": passes(2)}, {"stdout": passes(0)}],
            "PASSED",
            "",
        ),
        (examples("untested.md"), [{"stdout": passes(5)}], "FAILED", "No document has a test"),
        (examples("link.md"), [], "UNEVALUATED", "holds no text of link.md"),
        (examples("absent.md"), [], "UNEVALUATED", "matches no file"),
        (examples("one.md", package="pkg", imports=["a/b"]), [], "UNEVALUATED", "its own imports"),
        (examples("one.md", package="pkg"), [{}, {"stdout": passes(2)}], "PASSED", ""),
        (examples("one.md", package="pkg"), [{"stdout": passes(3)}, {"stdout": passes(5)}], "PASSED", ""),
        (examples("one.md", package="pkg"), [{"stdout": passes(3)}, {"stdout": passes(4)}], "FAILED", "1 of its 2"),
        (examples("one.md", imports=["a/b"]), [{"stdout": passes(2)}], "PASSED", ""),
    ],
)
def test_outcome(check, answers, outcome, words):
    verdict = judged(check, *answers)
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason


def test_a_failure_is_told_once_with_what_could_be_counted():
    failed = {"exit_code": 1, "stdout": "Total tests: 3, passed: 1, failed: 2.\n"}
    verdict = judged({"tests": {"format": "moon"}, "output_contains": ["a"]}, failed)
    assert (verdict.reason, verdict.figures) == (
        "It exited with status 1, not 0.",
        {"tests passed": 1, "tests failed": 2},
    )
    assert judged({"tests": {"format": "moon"}}, failed | {"exit_code": None, "signal": 9}).figures == {}
    assert judged({"tests": {"format": "moon"}}, {"exit_code": 1}).figures == {}
    for document in ("one.md", "untested.md"):
        assert judged(examples(document), {"exit_code": 1}).reason == f"{document}: It exited with status 1, not 0."


@pytest.mark.parametrize(("check", "files"), [(sized(at_most=1), {}), (sized(smaller_than="{tmp}/b"), {"a": "a"})])
def test_a_missing_file_is_compared_with_nothing(check, files):
    assert re.fullmatch(r"It did not produce \S+", judged(check, wrote(**files)).reason)


def test_a_source_file_is_compared_as_it_was_and_is_not_deleted():
    plan = plan_checks(profile_of(sized(smaller_than="ten")), SOURCE)
    _, command, verdict = walked(plan, [wrote(a="a")])
    assert (command.clear, verdict.outcome) == (("{tmp}/a",), "PASSED")


def test_each_document_has_a_step_of_its_own_that_names_the_package():
    check = examples("one.md", "untested.md") | {"argv": ["tool", "{package}"]}
    _, *commands, _ = walked(plan_checks(profile_of(check), SOURCE), [{"stdout": passes(2)}] * 2)
    assert [(one.step, one.argv[1]) for one in commands] == [("1.1 c0", "{root}/made"), ("1.2 c0", "{root}/made")]


def test_figures_are_exact_and_never_call_a_larger_value_smaller():
    assert judged(examples("one.md", "none.md"), {"stdout": passes(2)}).figures["documents"] == 1
    for check, answers in (smaller(1, 1), smaller(2, 1)):
        assert len(judged(check, *answers).figures) == 1
    check, answers = covered("a.mbt: 1/2\n", min_percent=1)
    assert "files excluded" not in judged(check, *answers).figures
    check, answers = bounded(1 << 53, at_least=0)
    assert list(judged(check, *answers).figures.values()) == [str(1 << 53)]


def test_a_size_is_that_of_the_file_and_not_of_its_masked_copy():
    check = sized(at_most=1) | {"file": [{"path": "{tmp}/a", "contains": ["a"]}]}
    masked = {"files": {"{tmp}/a": Blob.of(b"a")}}
    assert judged(check, wrote(a="a secret") | masked).outcome == "FAILED"
    assert judged(check, masked).outcome == "FAILED"  # it was not measured


def test_only_what_a_rule_reads_is_stored_and_what_is_stored_is_not_hashed():
    checks = TO_FILE | {"file": [{"path": "{tmp}/a"}, {"path": "{tmp}/b", "contains": ["x"]}]}, examples("one.md")
    command = walked(plan_checks(profile_of(checks[0]), SOURCE), [{}])[1]
    assert (command.collect, command.measure) == (("{tmp}/b",), ("{tmp}/a",))
    assert list(filter(reads(profile_of(*checks)), LISTING)) == ["one.md"]
    assert not any(map(reads(RecordProfile(("tool",))), LISTING))


@pytest.mark.parametrize(("pin", "kind"), [(HASH, CheckVerdict), (OTHER, Stopped)])
def test_a_program_on_the_path_must_be_the_pinned_one(pin, kind):
    plan = plan_checks(profile_of({}, pins={"tool": pin}), SOURCE)
    assert type(walked(plan, [{}] * (kind is CheckVerdict))[-1]) is kind


def test_a_program_that_is_pinned_by_its_path_must_be_the_one_that_ran():
    plan = plan_checks(profile_of({"argv": ["./tool"]}, pins={"./tool": OTHER}), SOURCE)
    assert walked(plan, [{}])[-1].outcome == "UNEVALUATED"


BUILT = file(b"built").digest


@pytest.mark.parametrize(
    ("ran", "afterwards", "outcome"),
    [
        (BUILT, wrote(t="built"), "PASSED"),
        (OTHER, wrote(t="built"), "UNEVALUATED"),
        (BUILT, {}, "UNEVALUATED"),
        (None, wrote(t="built"), "UNEVALUATED"),
        (BUILT, wrote(t="other"), "UNEVALUATED"),
    ],
)
def test_a_built_tool_must_be_the_one_that_ran_and_still_be_there(ran, afterwards, outcome):
    profile = profile_of({"builds": {"made": "{tmp}/t"}}, {"argv": ["{made}"]})
    answers = [wrote(t="built"), afterwards | {"executable": ran and Executable("t", ran)}]
    assert walked(plan_checks(profile, SOURCE), answers)[-1].outcome == outcome


@pytest.mark.parametrize(("executable", "outcome"), [(Executable("tool", HASH), "PASSED"), (None, "UNEVALUATED")])
def test_a_built_file_may_be_another_programs_argument(executable, outcome):
    profile = profile_of({"builds": {"made": "{tmp}/t"}}, {"argv": ["tool", "{made}"]})
    answers = [wrote(t="built"), wrote(t="built") | {"executable": executable}]
    assert walked(plan_checks(profile, SOURCE), answers)[-1].outcome == outcome


def test_what_a_check_changes_in_a_copy_of_its_own_is_held_against_no_other():
    changed, guard = {"changes": {"ten": None}}, {"unchanged": ["ten"]}
    for checks, answers in (
        ((SAME_OUTPUT, guard), [changed, changed, {}]),
        (({}, SAME_OUTPUT | guard), [changed, {}, {}]),
    ):
        assert walked(plan_checks(profile_of(*checks), SOURCE), answers)[-1].outcome == "PASSED"


@pytest.mark.parametrize(("status", "outcome"), [(0, "PASSED"), (1, "FAILED")])
def test_a_recorded_command_is_listed_and_judged_by_its_status(status, outcome):
    listed, _, verdict = walked(plan_record(RecordProfile(("tool",)), SOURCE), [{"exit_code": status}])
    assert (listed.checks[0].name, verdict.outcome) == (verdict.name, outcome)


@pytest.mark.parametrize(("count", "ending"), [(8, "6 7"), (9, "6 7 And 1 more.")])
def test_only_so_many_reasons_are_given(count, ending):
    assert CheckJudgement(faults=list(map(str, range(count)))).reason.endswith(ending)
