"""Lies about the second try that a build gets when its warm compiler dies."""

import dataclasses

import pytest
from msgspec.structs import replace

from profiles.model.facts.mutation import Verdict
from profiles.model.requests import Command
from tests.support.forgery import OTHER_SETTINGS, UNCITED, assert_refused, audit, forge, lie

LIES = []
WARM, COLD = "baseline/build", "baseline/build/cold"


def command(events, step):
    return events.find(Command, lambda body: body.step == step)


def retried(events):
    """An honest run: the warm compiler was killed, and the cold one gave the answer."""
    events.insert(2, replace(events.result_of(WARM), step=COLD))
    events.retell(lambda asked, result: replace(result, exit_code=None, signal=9) if asked.step == WARM else result)


@lie(LIES, "request-extra", UNCITED)
def a_retry_of_a_build_that_did_not_die(events):
    events.change(events.result_of(WARM), exit_code=0, signal=None)


@lie(LIES, "step-skipped")
def no_retry_and_the_dead_compilers_output_used(events):
    events.drop_step(COLD)


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def a_retry_on_a_warm_compiler(events):
    events.change_command(COLD, warm=True, argv=command(events, WARM).argv)


@lie(LIES, "output-borrowed")
def the_dead_compilers_output_given_as_the_retrys(events):
    events.change(events.result_of(COLD), files=events.result_of(WARM).files)


@lie(LIES, "out-of-order", UNCITED)
def a_retry_before_the_first_try_had_ended(events):
    retry = events.pop(events.index(command(events, COLD)))
    events.insert(events.index(events.result_of(WARM)), retry)


@lie(LIES, "stop-hidden")
def a_retry_that_died_too_passed_over(events):
    events.change(events.result_of(COLD), exit_code=None, signal=9)


@lie(LIES, "request-extra", UNCITED)
def a_third_try(events):
    third = f"{COLD}/cold"
    events[-2:-2] = [replace(body, step=third) for body in (command(events, COLD), events.result_of(COLD))]
    events.change_command(third)


def test_an_honest_retry_changes_no_verdict(fast, tmp_path):
    def tell(events):
        retried(events)
        assert not command(events, COLD).warm
        assert {body.mutant: body.outcome for body in events if isinstance(body, Verdict)} == fast.outcomes

    assert audit(forge(fast.folder, tell, tmp_path / "retried.sqlite")).ok


@pytest.mark.parametrize("told", LIES, ids=str)
def test_lie(fast, told, tmp_path):
    after_a_retry = dataclasses.replace(told, tell=lambda events: (retried(events), told.tell(events)))
    assert_refused(fast.folder, after_a_retry, tmp_path)
