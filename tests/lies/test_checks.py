"""Lies about checks, each validly signed."""

import hashlib
import json
import shlex
from pathlib import Path

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.stop import Stopped
from profiles.model.requests import Command, Executable, Identified, Limits, Result
from profiles.model.source import Source
from tests.support.forgery import OTHER_SETTINGS, OTHER_SOURCE, assert_refused, audit, forge, in_a_later_release, lie
from tests.support.projects import run_checks, sh
from tests.support.running import write_tree

LIES = []
SUMMARY = "Total tests: 1, passed: 1, failed: 0."


def report(*statuses):
    return json.dumps({"schemaVersion": "2", "files": {"a": {"mutants": [{"status": each} for each in statuses]}}})


def mutants(*statuses, **bounds):
    return sh(f"printf %s {shlex.quote(report(*statuses))}", mutation={"format": "stryker", **bounds})


CHECKS = {
    "build": sh("printf '#!/bin/sh\\n' > tool; chmod +x tool", builds={"tool": "tool"}),
    "use": {"argv": ["{tool}"]},
    "fails": sh("exit 1"),
    "after": sh("true", needs=["fails"]),
    "tests": sh("echo '<testsuite><testcase/></testsuite>' > t.xml", tests={"format": "junit", "path": "t.xml"}),
    "warns": sh("echo Warning >&2", output_lacks=["Warning"]),
    "twice": sh("echo same", repeat={"runs": 2, "same_stdout": True}),
    "manual": sh(f"echo {SUMMARY}", examples={"documents": ["manual.md"], "package": "examples"}),
    "strong": mutants("Killed", "Timeout", min_score=50),
    "slow": mutants("Killed", "Timeout", min_score=51),
    "weak": mutants("Killed", "NoCoverage", min_detection_score=51),
    "survivor": mutants("Killed", "NoCoverage", max_survived=0),
    "ignoring": mutants("Killed", "Ignored", min_score=100),
    "few": mutants("Killed", "CompileError", min_score=100, at_least=2),
    "classes": sh(
        "echo '<testsuite><testcase/></testsuite>' > a.out; echo '<testsuite errors=\"1\"/>' > b.out",
        tests={"format": "junit", "path": "*.out"},
    ),
    "formats": sh("echo tidy > code", unchanged=["code"]),
}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    files = {"code": "untidy\n", "manual.md": "```moonbit\ntest {}\n```\n"}
    checks = [{"name": name, **check} for name, check in CHECKS.items()]
    profile = {"check": checks, "pins": {"sh": hashlib.sha256(Path("/bin/sh").read_bytes()).hexdigest()}}
    return run_checks(write_tree(tmp_path_factory.mktemp("checks") / "project", files), profile).folder


def verdict(events, name):
    return events.find(CheckVerdict, lambda body: body.name == name)


def step(events, name):
    return verdict(events, name).steps[-1]


def result(events, name):
    return events.result_of(step(events, name))


def call_passed(events, name):
    events.change(verdict(events, name), outcome="PASSED", reason=verdict(events, "use").reason, unmet_need=None)


def drop_step(events, dropped):
    events[:] = [body for body in events if not (isinstance(body, Command | Result) and body.step == dropped)]


@lie(LIES, "check-verdict-unsupported")
def a_failed_check_is_called_passed(events):
    call_passed(events, "fails")


@lie(LIES, "check-verdict-unsupported")
def a_check_that_never_ran_is_called_passed(events):
    call_passed(events, "after")


@lie(LIES, "check-verdict-unsupported")
def a_warning_is_overlooked(events):
    call_passed(events, "warns")


@lie(LIES, "check-verdict-unsupported")
def a_warning_is_cut_from_the_output(events):
    events.change(result(events, "warns"), stderr=Blob.of(b""), dropped_bytes=8)
    call_passed(events, "warns")


@lie(LIES, "check-verdict-unsupported")
def a_changed_file_is_overlooked(events):
    call_passed(events, "formats")


@lie(LIES, "check-verdict-unsupported")
def the_test_count_is_raised(events):
    events.change(verdict(events, "tests"), figures={"tests passed": 149})


@lie(LIES, "check-verdict-unsupported")
def a_pass_rests_on_no_report(events):
    events.change(result(events, "tests"), files={})


@lie(LIES, "check-verdict-unsupported")
def a_pass_ran_out_of_time(events):
    events.change(result(events, "tests"), limit="time", seconds=1e6)


@lie(LIES, "check-verdict-unsupported")
def differing_runs_are_called_identical(events):
    events.change(result(events, "twice"), stdout=Blob.of(b"other\n"))


@lie(LIES, "check-verdict-unsupported")
def another_program_stands_in_for_the_built_one(events):
    events.change(result(events, "use"), executable=Executable("{root}/tool", "0" * 64))


@lie(LIES, "check-verdict-unsupported")
def another_program_stands_in_for_the_pinned_one(events):
    events.change(result(events, "tests"), executable=Executable("sh", "0" * 64))


@lie(LIES, "check-verdict-unsupported")
def a_timeout_is_taken_for_a_kill(events):
    call_passed(events, "slow")


@lie(LIES, "check-verdict-unsupported")
def an_uncovered_mutant_is_left_out_of_the_score(events):
    call_passed(events, "weak")


@lie(LIES, "check-verdict-unsupported")
def a_survivor_over_the_budget_is_overlooked(events):
    call_passed(events, "survivor")


@lie(LIES, "check-verdict-unsupported")
def an_ignored_mutant_is_overlooked(events):
    call_passed(events, "ignoring")


@lie(LIES, "check-verdict-unsupported")
def an_unviable_mutant_makes_up_the_number(events):
    call_passed(events, "few")


@lie(LIES, "check-verdict-unsupported")
def the_mutation_score_is_raised(events):
    claim = verdict(events, "strong")
    events.change(claim, figures=claim.figures | {"runtime score": 100.0})


@lie(LIES, "check-verdict-unsupported")
def a_score_rests_on_an_unfinished_report(events):
    events.change(result(events, "strong"), stdout=Blob.of(report("Killed", "Timeout", "Pending").encode()))


@lie(LIES, "check-verdict-unsupported")
def one_of_several_reports_is_overlooked(events):
    call_passed(events, "classes")
    events.change(verdict(events, "classes"), figures={"tests passed": 1})


@lie(LIES, "stop-hidden")
def the_run_goes_on_past_a_pin_that_differs(events):
    identified = events.find(Identified, lambda body: "sh" in body.tools)
    events.change(identified, tools={"sh": replace(identified.tools["sh"], digest="0" * 64)})


@lie(LIES, "request-not-planned")
def the_command_is_swapped_for_true(events):
    events.change_command(step(events, "fails"), argv=("true",))
    events.change(result(events, "fails"), exit_code=0)
    call_passed(events, "fails")


@lie(LIES, "request-not-planned")
def the_time_limit_is_lifted(events):
    events.change_command(step(events, "tests"), limits=Limits(None))


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def an_old_report_is_left_in_place(events):
    events.change_command(step(events, "tests"), clear=())


@lie(LIES, "request-not-planned")
def independent_runs_share_a_copy(events):
    events.change_command(step(events, "twice"), checkout="shared")


@lie(LIES, "request-not-planned", OTHER_SOURCE)
def other_examples_are_tested(events):
    overlay = events.find(Command, lambda command: command.overlay).overlay
    events.change_command(step(events, "manual"), overlay=dict.fromkeys(overlay, Blob.of(b"")))


@lie(LIES, "source-mismatch")
def the_stored_document_is_another(events):
    events.change(events.find(Source), contents={"manual.md": Blob.of(b"```moonbit\ntest {}\n```\n\n")})


@lie(LIES, "checkout-polluted")
def what_a_check_left_behind_is_hidden(events):
    events.change(result(events, "build"), changes={})


@lie(LIES, "step-skipped")
def one_of_the_repeated_runs_is_skipped(events):
    drop_step(events, step(events, "twice"))


@lie(LIES, "check-verdict-missing")
def a_failure_gets_no_verdict(events):
    events.remove(verdict(events, "warns"))


@lie(LIES, "check-list-mismatch")
def a_failed_check_is_dropped_altogether(events):
    drop_step(events, step(events, "formats"))
    events.remove(verdict(events, "formats"))
    listed = events.find(CheckList)
    events.change(listed, checks=listed.checks[:-1])


@lie(LIES, "claim-extra")
def a_passed_check_is_invented(events):
    events.insert(events.index(verdict(events, "use")) + 1, replace(verdict(events, "use"), name="fuzzing"))


def test_a_stop_hides_no_check_that_had_begun(honest, tmp_path):
    def stop(events):
        events[events.index(events.find(Command)) + 1 : -2] = [Stopped("blocked", "A tool is missing.")]

    forged = forge(honest, stop, tmp_path / "stopped.sqlite")
    assert audit(forged).status == "rejected"
    with in_a_later_release():
        assert "checks that have begun do not stop" in audit(forged).reason


def test_the_honest_ledger_is_accepted_when_signed_again(honest, tmp_path):
    report = audit(forge(honest, lambda events: None, tmp_path / "same.sqlite"))
    assert report.ok
    assert [check.name for check in report.checks if check.outcome != "PASSED"] == [
        "fails",
        "after",
        "warns",
        *("slow", "weak", "survivor", "ignoring", "few", "classes"),
        "formats",
    ]


def test_masking_must_be_watched_for_a_mutation_report(honest, tmp_path):
    forged = forge(honest, lambda events: events.change_command(step(events, "strong"), readings=()), tmp_path / "a")
    with in_a_later_release():
        assert "masking was not watched" in audit(forged).reason


@pytest.mark.parametrize("told", LIES, ids=str)
def test_a_lie_is_refused(honest, told, tmp_path):
    assert_refused(honest, told, tmp_path)
