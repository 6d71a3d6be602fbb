"""Lies about a campaign on the native toolchain."""

import pytest

from profiles.model.blob import Blob
from profiles.model.requests import Command, Executable
from tests.support.forgery import OTHER_SETTINGS, UNCITED, assert_refused, lie

LIES = []


def step_of(events, outcome, part):
    return f"mutant/{events.verdict(outcome).mutant}/{part}"


def command_of(events, step):
    return events.find(Command, lambda command: command.step == step)


@lie(LIES, "verdict-unsupported")
def a_kill_with_no_failure_row(events):
    result = events.result_of(step_of(events, "KILLED", "repeat"))
    events.change(result, stdout=Blob.of(b"Total tests: 1, passed: 0, failed: 1.\n"))


@lie(LIES, "verdict-unsupported")
def a_kill_by_a_failed_build(events):
    events.change(events.result_of(step_of(events, "KILLED", "repeat")), exit_code=1)


@lie(LIES, "verdict-unsupported")
def an_unviable_mutant_with_no_diagnostic(events):
    events.change(events.result_of(step_of(events, "UNVIABLE", "build")), stdout=Blob.of(b""))


@lie(LIES, "stop-hidden")
def a_baseline_in_which_no_test_ran(events):
    events.change(events.result_of("baseline/test/2"), stdout=Blob.of(b"Total tests: 0, passed: 0, failed: 0.\n"))


@lie(LIES, "stop-hidden", UNCITED)
def a_build_plan_without_the_mutated_file(events):
    result = events.result_of("plan")
    events.change(result, stdout=Blob.of(result.stdout.data.replace(b"numbers.mbt", b"other.mbt")))


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def snapshots_that_were_updated(events):
    step = step_of(events, "SURVIVED", "test")
    events.change_command(step, argv=(*command_of(events, step).argv, "-u"))


@lie(LIES, "tool-swapped")
def another_moon(events):
    events.change(events.result_of(step_of(events, "KILLED", "test")), executable=Executable("{moon}", "0" * 64))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_the_lie_is_refused(told, native, tmp_path):
    run, _ = native
    assert_refused(run.folder, told, tmp_path)
