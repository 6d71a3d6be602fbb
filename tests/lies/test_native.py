"""Lies about a campaign on the native toolchain."""

import pytest

from profiles.model.blob import Blob
from profiles.model.requests import Command, Executable
from tests.support.forgery import OTHER_SETTINGS, OTHER_SOURCE, UNCITED, assert_refused, lie

LIES = []
SWITCHED_LIES = []  # told of a campaign in which Proofmark's driver starts what moon built
BUILD, TRIALS = "switched/build/1", "switched/trials/0"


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


def run_instead(events, program):
    inputs = command_of(events, TRIALS).inputs
    events.change_command(TRIALS, inputs=dict.fromkeys(inputs, program) | {"job.json": inputs["job.json"]})


@lie(SWITCHED_LIES, "request-not-planned")
def a_program_that_moon_did_not_build(events):
    run_instead(events, Blob.of(b"another program"))


@lie(SWITCHED_LIES, "request-not-planned")
def a_program_that_moon_built_from_another_checkout(events):
    twin = events.find(Command, lambda command: command.step.startswith("switched/twin/pristine/"))
    run_instead(events, *events.result_of(twin.step).files.values())


@lie(SWITCHED_LIES, "request-not-planned")
def an_unviable_mutant_with_no_diagnostic(events):
    events.change(events.result_of(events.verdict("UNVIABLE").cites[0].step), stdout=Blob.of(b""))


@lie(SWITCHED_LIES, "step-skipped")
def programs_that_were_lying_there_when_the_build_failed(events):
    events.change(events.result_of(BUILD), exit_code=1)


@lie(SWITCHED_LIES, "request-not-planned", OTHER_SOURCE)
def a_program_that_an_earlier_build_left_and_this_one_does_not_name(events):
    built, stale = events.result_of(BUILD), Blob.of(b"an earlier program")
    events.change(built, files=built.files | {"{kept}/changed/wasm/debug/test/old/plain.internal_test.wasm": stale})
    run_instead(events, stale)


@pytest.mark.parametrize("told", SWITCHED_LIES, ids=str)
def test_the_lie_about_a_switched_run_is_refused(told, switched_on, tmp_path):
    assert_refused(switched_on("wasm").folder, told, tmp_path)
