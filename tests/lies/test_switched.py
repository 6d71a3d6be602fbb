"""Lies about a campaign that judges its mutants from one build, each validly signed."""

import json

import pytest

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Verdict
from profiles.model.requests import Command
from profiles.moonbit.toolchains.trials import NO_MUTANT
from tests.support.edits import change_job
from tests.support.forgery import OTHER_SETTINGS, OTHER_SOURCE, assert_refused, change_rows, lie

LIES = []
COVERAGE, TRIALS, AGAIN = "switched/coverage", "switched/trials/0", "switched/trials/0/again"


def command(events, prefix):
    return events.find(Command, lambda body: body.step.startswith(prefix))


def change_overlay(events, prefix, old, new):
    found = command(events, prefix)
    text = found.overlay["lib.mbt"].data
    assert old in text
    events.change_command(found.step, overlay=found.overlay | {"lib.mbt": Blob.of(text.replace(old, new))})


@lie(LIES, "request-not-planned")
def instrumented_source_changed(events):
    change_overlay(events, "switched/build", b"<=", b">=")


@lie(LIES, "request-not-planned", OTHER_SOURCE)
def instrumented_source_changed_wherever_it_is_used(events):
    honest = command(events, "switched/build").overlay
    for step in [body.step for body in events if isinstance(body, Command) and body.overlay == honest]:
        change_overlay(events, step, b"(number) =>", b"(number) => true ||")


@lie(LIES, "request-not-planned", OTHER_SOURCE)
def a_survivor_and_a_kill_swapped_in_the_legends(events):
    survivor, killed = events.verdict("SURVIVED"), events.verdict("KILLED")
    other = {survivor.mutant: killed.mutant, killed.mutant: survivor.mutant}
    for step in (COVERAGE, TRIALS, AGAIN):
        legend = json.loads(command(events, step).legend.data)
        legend["switches"] = {number: other.get(mutant, mutant) for number, mutant in legend["switches"].items()}
        events.change_command(step, legend=Blob.of(json.dumps(legend).encode()))
    for verdict in (survivor, killed):
        events.change(verdict, mutant=other[verdict.mutant])


@lie(LIES, "verdict-unsupported")
def a_survivor_and_a_kill_swapped_in_the_claims(events):
    survivor, killed = events.verdict("SURVIVED"), events.verdict("KILLED")
    events.change(survivor, mutant=killed.mutant)
    events.change(killed, mutant=survivor.mutant)


@lie(LIES, "request-not-planned", OTHER_SOURCE)
def a_viability_check_of_other_code(events):
    change_overlay(events, "viability/", b"a + a", b"a + nothing")


@lie(LIES, "request-not-planned")
def a_test_selection_that_coverage_does_not_support(events):
    change_job(events, TRIALS, lambda job: job["trials"][1].update(tests=[1]))


@lie(LIES, "request-not-planned")
def coverage_that_does_not_support_the_test_selection(events):
    change_rows(events, COVERAGE, lambda rows: [rows[0], rows[1], rows[2] | {"probes": [1, 2, 3]}, *rows[3:]])


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def a_step_budget_cut(events):
    change_job(events, TRIALS, lambda job: job["tests"]["0"].update(steps=1))


@lie(LIES, "request-not-planned")
def another_mutant_switched_on_for_the_survivor(events):
    change_job(events, TRIALS, lambda job: job["trials"][1].update(mutant=job["trials"][0]["mutant"]))


@lie(LIES, "request-not-planned")
def another_program_than_the_one_that_was_built(events):
    inputs = command(events, TRIALS).inputs
    events.change_command(TRIALS, inputs=dict.fromkeys(inputs, inputs["job.json"]))


@lie(LIES, "request-not-planned")
def a_control_skipped(events):
    change_job(events, AGAIN, lambda job: job.update(trials=[t for t in job["trials"] if t["mutant"] != NO_MUTANT]))


@lie(LIES, "step-skipped")
def every_repeat_and_control_skipped(events):
    events.drop_step(AGAIN)


@lie(LIES, "step-skipped")
def no_coverage_run(events):
    events.drop_step(COVERAGE)


@lie(LIES, "step-skipped")
def controls_asked_for_and_never_run(events):
    change_rows(events, AGAIN, lambda rows: rows[:-2])


@lie(LIES, "output-borrowed")
def the_first_trials_given_as_their_own_repeat(events):
    events.change(events.result_of(AGAIN), files=events.result_of(TRIALS).files)


@lie(LIES, "verdict-unsupported")
def a_step_limit_called_a_kill(events):
    change_rows(events, AGAIN, lambda rows: [rows[0] | {"how": "steps"}, *rows[1:]])


@lie(LIES, "verdict-unsupported")
def a_test_that_died_called_a_kill(events):
    change_rows(events, AGAIN, lambda rows: [rows[0] | {"how": "died"}, *rows[1:]])


@lie(LIES, "request-not-planned")
def coverage_of_no_tests_makes_every_mutant_uncovered(events):
    change_job(events, COVERAGE, lambda job: job["trials"][0].update(tests=[]))
    change_rows(events, COVERAGE, lambda rows: [rows[-1] | {"ran": 0}])
    for verdict in [body for body in events if isinstance(body, Verdict) and body.covered_by]:
        coverage = tuple(each for each in verdict.cites if each.role == "coverage")
        events.change(verdict, outcome="SURVIVED", killed_by=None, covered_by=(), steps=(COVERAGE,), cites=coverage)
    for step in (TRIALS, AGAIN):
        events.drop_step(step)


@lie(LIES, "verdict-unsupported")
def a_covered_survivor_called_uncovered(events):
    events.change(events.verdict("SURVIVED"), covered_by=())


@lie(LIES, "verdict-unsupported")
def a_kill_credited_to_another_test(events):
    events.change(events.verdict("KILLED"), killed_by=1 - events.verdict("KILLED").killed_by)


@lie(LIES, "checkout-polluted")
def trials_in_a_checkout_that_was_not_restored(events):
    events.change(events.result_of(TRIALS), input_tree="f" * 64)


@pytest.mark.parametrize("told", LIES, ids=str)
def test_lie(fast, told, tmp_path):
    assert_refused(fast.folder, told, tmp_path)
