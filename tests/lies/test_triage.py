"""Lies about survivors, each validly signed."""

import json

import pytest

from profiles.model.blob import Blob
from profiles.model.facts.triage import Triage
from profiles.model.requests import Command, Result
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from tests.support.forgery import OTHER_GOALS, assert_refused, audit, forge, lie, with_rows

LIES = []


def labelled(events, label):
    return events.find(Triage, lambda fact: fact.triage == label and fact.steps)


def rows_of(result):
    return [json.loads(line) for line in result.files[RESULTS].text.splitlines()[1:]]


@lie(LIES, "triage-unsupported")
def a_survivor_is_called_equivalent(events):
    events.change(labelled(events, "UNKNOWN"), triage="EQUIVALENT")


@lie(LIES, "triage-unsupported")
def a_solver_answer_is_borrowed(events):
    proof, doubt = labelled(events, "EQUIVALENT"), labelled(events, "UNKNOWN")
    events.change(events.result_of(doubt.steps[0]), stdout=events.result_of(proof.steps[0]).stdout)
    events.change(doubt, triage=proof.triage, reason=proof.reason, steps=doubt.steps[:1])


@lie(LIES, "request-not-planned", OTHER_GOALS)
def an_easier_question_is_put_to_the_solver(events):
    step = labelled(events, "UNKNOWN").steps[0]
    overlay = events.find(Command, lambda command: command.step == step).overlay
    events.change_command(step, overlay=overlay | {"task.smt2": Blob.of(b"(assert false)(check-sat)")})


@lie(LIES, "triage-unsupported")
def a_test_is_swapped_after_its_replay(events):
    events.change(labelled(events, "KILLABLE"), test=Blob.of(b"test {}\n"))


@lie(LIES, "triage-unsupported")
def a_test_that_passed_on_its_mutant_is_said_to_kill(events):
    result = events.find(Result, lambda result: "/mutants/test" in result.step)
    events[events.index(result)] = with_rows(result, *(row for row in rows_of(result) if row["type"] == "finished"))


@lie(LIES, "triage-missing")
def a_killable_survivor_is_left_out(events):
    events.remove(labelled(events, "KILLABLE"))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_a_lie_is_refused(shop, told, tmp_path):
    assert_refused(shop.folder, told, tmp_path)


def test_nonsense_from_the_search_makes_no_test(shop, tmp_path):
    ends = {"original": {"how": "returned"}, "mutated": {"how": "raised"}}
    row = {"nearest": "same", "difference": {"term": {"operation": 9999}, **ends}}

    def nonsense(command, result):
        if command.argv[0] != "{python}" or not command.step.startswith("triage/"):
            return result
        subjects = json.loads(command.inputs["job.json"].data)["subjects"]
        return with_rows(result, *(row | {"mutant": each["id"]} for each in subjects))

    report = audit(forge(shop.folder, lambda events: events.retell(nonsense), tmp_path / "forged.sqlite"))
    assert report.ok
    assert "KILLABLE" not in {mutant.triage for mutant in report.mutants}
