"""Lies that lean on what the default mode leaves out: tests that saw no difference, and runs that were cut short."""

import json

import pytest
from msgspec.structs import replace

from profiles.model.facts.mutation import Verdict
from profiles.model.requests import Command
from profiles.moonbit.switched.plan import NEVER_DIFFERENT
from tests.support.edits import change_job
from tests.support.forgery import OTHER_SETTINGS, Lie, assert_refused, change_rows, lie
from tests.support.modules.shortcuts import DISTURBS, HANGS_THEN_FAILS
from tests.support.running import campaign, write_module

LIES = []
COVERAGE, TRIALS = "switched/coverage", "switched/trials/0"
FILES = HANGS_THEN_FAILS | {
    "c.mbt": DISTURBS,
    "b.mbt": """pub fn mixed(total : Int) -> Int { let mut s = 0; for i in 0..<(total / 1024) { s = s ^ i }; s }
        pub fn plus(a : Int, b : Int) -> Int { a + b }
        pub fn minus(a : Int, b : Int) -> Int { a - b }
        test "long" { assert_eq(mixed(10240), 1) }
        test "same" { assert_eq(plus(1, 0), 1); assert_eq(minus(1, 0), 1) }
        test "unseen" { ignore(minus(1, 1)) }
        test "unseen again" { ignore(minus(2, 1)) }""",
}


def killed_in(events, stage):
    return events.find(Verdict, lambda verdict: any(stage in each.step for each in verdict.cites))


def tried_survivor(events):
    return events.find(Verdict, lambda verdict: verdict.outcome == "SURVIVED" and verdict.reason != NEVER_DIFFERENT)


def change_its_trial(events, edit):
    _, run = tried_survivor(events).cites
    change_job(events, run.step, lambda job: edit(job["trials"][run.trial]["tests"]))
    return run


def as_timeout(events, verdict, step, trial):
    coverage, run, _, control = verdict.cites
    events.change(
        verdict, outcome="TIMEOUT", killed_by=None, cites=(coverage, replace(run, step=step, trial=trial), control)
    )


def first_trial_of(events, verdict):
    command = events.find(Command, lambda command: command.step == TRIALS)
    switches, job = json.loads(command.legend.data)["switches"], json.loads(command.inputs["job.json"].data)
    return [switches[str(trial["mutant"])] for trial in job["trials"]].index(verdict.mutant)


@lie(LIES, "verdict-unsupported")
def a_kill_called_never_different(events):
    killed = events.verdict("KILLED")
    events.change(killed, outcome="SURVIVED", reason=NEVER_DIFFERENT, killed_by=None, cites=killed.cites[:1])


@lie(LIES, "verdict-unsupported")
def a_survivor_that_differs_called_never_different(events):
    survivor = tried_survivor(events)
    events.change(survivor, reason=NEVER_DIFFERENT, cites=survivor.cites[:1], steps=(COVERAGE,))


@lie(LIES, "verdict-unsupported")
def a_survivor_that_never_differs_called_uncovered(events):
    events.change(events.find(Verdict, lambda verdict: verdict.reason == NEVER_DIFFERENT), covered_by=())


@lie(LIES, "request-not-planned")
def a_test_that_saw_a_difference_left_out(events):
    run = change_its_trial(events, list.pop)
    change_rows(events, run.step, lambda rows: [r | {"ran": 1} if r["trial"] == run.trial else r for r in rows])


@lie(LIES, "request-not-planned")
def no_trial_although_the_coverage_shows_a_difference(events):
    change_rows(events, COVERAGE, lambda rows: [row | {"alike": []} if "alike" in row else row for row in rows])


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def other_expressions_compared(events):
    change_job(events, COVERAGE, lambda job: job["compared"][0].append([0, 10, 20, 30]))


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def another_order_of_tests(events):
    change_its_trial(events, list.reverse)


@lie(LIES, "verdict-unsupported")
def a_kill_in_the_second_go_signed_as_the_first_ones_timeout(events):
    verdict = killed_in(events, "+longer")
    as_timeout(events, verdict, TRIALS, first_trial_of(events, verdict))


@lie(LIES, "verdict-unsupported")
def a_kill_past_a_hang_signed_as_the_hang(events):
    verdict = killed_in(events, "+beyond")
    as_timeout(events, verdict, TRIALS, first_trial_of(events, verdict))


@lie(LIES, "verdict-unsupported")
def a_kill_past_a_hang_signed_as_the_search_for_it(events):
    as_timeout(events, killed_in(events, "+beyond"), f"{TRIALS}+scout-0", 0)


@lie(LIES, "step-skipped")
def a_trial_that_changed_a_table_signed_as_a_pass(events):
    verdict = killed_in(events, "switched/stateful")
    void = replace(verdict.cites[1], step=TRIALS, trial=first_trial_of(events, verdict))
    events.change(verdict, outcome="SURVIVED", killed_by=None, cites=(verdict.cites[0], void), steps=(COVERAGE, TRIALS))
    for step in ("switched/stateful/0", "switched/stateful/0/again"):
        events.drop_step(step)


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def a_table_left_unwatched(events):
    change_job(events, TRIALS, lambda job: job.update(still=[[] for _ in job["still"]]))


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    return campaign(write_module(tmp_path_factory.mktemp("shortcuts") / "module", FILES), "--no-triage")


@pytest.mark.parametrize("told", LIES, ids=str)
def test_lie(honest, told, tmp_path):
    assert_refused(honest.folder, told, tmp_path)


def test_a_kill_past_a_hang_in_exact_mode_cannot_be_signed_as_the_hang(tmp_path):
    def tell(events):
        verdict = events.verdict("KILLED")
        run, _, control = verdict.cites
        first = replace(run, step=run.step.removesuffix("-beyond"))
        assert first != run
        events.change(verdict, outcome="TIMEOUT", killed_by=None, cites=(first, control))

    run = campaign(write_module(tmp_path / "module", HANGS_THEN_FAILS), "--no-triage", "--exact")
    assert run.report["tests"][run.report["mutants"][0]["killed_by"]]["name"] == "fails"
    assert_refused(run.folder, Lie("the_hang", "verdict-unsupported", tell, None), tmp_path)
