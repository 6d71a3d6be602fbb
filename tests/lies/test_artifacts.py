"""Lies about the files that a run made, each validly signed."""

import pytest
from msgspec.structs import replace

from profiles.model.facts.checks import CheckVerdict
from tests.support.forgery import assert_refused, audit, forge, in_a_later_release, lie
from tests.support.projects import run_checks, sh
from tests.support.running import write_tree

LIES = []
WHEEL, OTHER = "{root}/a.whl", "0" * 64
CHECKS = [
    sh("cp code a.whl; touch notes", name="build", builds={"wheel": "*.whl"}, artifacts=["*.whl", "notes"]),
    {"name": "test", "argv": ["cat", "{wheel}"]},
    sh("true", name="idle", artifacts=["*.tgz"]),
    sh('cat "$WHEEL"', name="import", environment={"WHEEL": "{wheel}"}),
]


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    root = write_tree(tmp_path_factory.mktemp("artifacts") / "project", {"code": "code\n"})
    return run_checks(root, {"check": CHECKS}).folder


def change_made(events, edit):
    result = events.result_of("1 build")
    events.change(result, made=edit(result.made, result.made[WHEEL]))


@lie(LIES, "result-impossible")
def a_file_that_no_pattern_matches_is_added(events):
    change_made(events, lambda made, wheel: made | {"{root}/installer.exe": wheel})


@lie(LIES, "result-impossible")
def an_artifact_lies_outside_the_run_folder(events):
    change_made(events, lambda made, wheel: made | {"{root}/notes/../../../x": wheel})


@lie(LIES, "result-impossible")
def an_artifact_has_no_true_hash(events):
    change_made(events, lambda made, wheel: made | {"{root}/notes": replace(wheel, digest="salted:" + OTHER)})


@lie(LIES, "check-verdict-unsupported")
def another_file_takes_the_place_of_the_tested_one(events):
    change_made(events, lambda made, wheel: made | {WHEEL: replace(wheel, digest=OTHER)})


@lie(LIES, "check-verdict-unsupported")
def a_second_file_is_passed_off_beside_the_tested_one(events):
    change_made(events, lambda made, wheel: made | {"{root}/b.whl": replace(wheel, digest=OTHER)})


@lie(LIES, "check-verdict-unsupported")
def the_test_had_other_bytes(events):
    result = events.result_of("2 test")
    events.change(result, measured={WHEEL: replace(result.measured[WHEEL], digest=OTHER)})


@lie(LIES, "check-verdict-unsupported")
def a_pass_lacks_one_of_its_artifacts(events):
    change_made(events, lambda made, wheel: {WHEEL: wheel})


@lie(LIES, "check-verdict-unsupported")
def a_check_that_made_nothing_is_called_passed(events):
    passed = events.find(CheckVerdict, lambda body: body.name == "test").reason
    events.change(events.find(CheckVerdict, lambda body: body.name == "idle"), outcome="PASSED", reason=passed)


@lie(LIES, "request-not-planned")
def the_test_was_given_another_file(events):
    events.change_command("2 test", argv=("cat", "{root}/code"))


@lie(LIES, "request-not-planned")
def a_variable_named_another_file(events):
    events.change_command("4 import", environment={"WHEEL": "{root}/code"})


@pytest.mark.parametrize("told", LIES, ids=str)
def test_a_lie_is_refused(honest, told, tmp_path):
    assert_refused(honest, told, tmp_path)


def test_a_program_that_could_not_start_ran_on_nothing(honest, tmp_path):
    def invent(command, result):
        return replace(result, exit_code=None, error="Exec format error.") if command.step == "2 test" else result

    report = audit(forge(honest, lambda events: events.retell(invent), tmp_path / "unstarted.sqlite"))
    assert (report.findings, report.artifacts[0].given_to, report.artifacts[0].followed_by) == ((), ("import",), ())


def test_a_request_with_wider_patterns_adds_no_artifact(honest, tmp_path):
    def widen(events):
        events.change_command("2 test", artifacts=("{root}/*",))
        events.change(events.result_of("2 test"), made={"{root}/x": events.result_of("1 build").made[WHEEL]})

    forged = forge(honest, widen, tmp_path / "wider.sqlite")
    assert audit(forged).status == "rejected"
    with in_a_later_release():
        assert [each.name for each in audit(forged).artifacts] == ["a.whl", "notes"]
