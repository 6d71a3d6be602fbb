"""Lies about a reviewed campaign."""

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.facts.mutation import Inventory, Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression, Review
from profiles.model.facts.triage import Triage
from profiles.model.requests import Command
from profiles.model.source import File, Source
from tests.support.forgery import OTHER_GOALS, assert_refused, lie
from tests.support.runs.reviewed import example_run

LIES = []


def command_of(events, step):
    return events.find(Command, lambda command: command.step == step)


def counterexample(events):
    return events.find(MutantProof, lambda proof: proof.proof == "COUNTEREXAMPLE")


@lie(LIES, "step-skipped")
def a_skipped_control(events):
    events[:] = [body for body in events if not getattr(body, "step", "").startswith("control/short-ascii/")]


@lie(LIES, "control-missing")
def a_control_with_no_verdict(events):
    events.remove(events.find(ControlPassed))


@lie(LIES, "stop-hidden")
def a_control_whose_goal_was_not_refuted(events):
    step = next(goal.step for goal in events.find(ControlPassed).goals if goal.answer == "sat")
    result = events.result_of(step)
    events.change(result, stdout=Blob.of(b"un" + result.stdout.data))


@lie(LIES, "stop-hidden")
def a_weakened_contract_in_the_source(events):
    source, path = events.find(Source), "proofs/specification.mbtp"
    weaker = Blob.of(source.contents[path].data.replace(b"units == 2 &&", b"units >= 1 &&"))
    listing = source.files | {path: File(weaker.digest, len(weaker.data), source.files[path].mode)}
    events.change(source, listing=Blob.of(encode(listing)), contents=source.contents | {path: weaker})


@lie(LIES, "request-not-planned", OTHER_GOALS)
def a_weakened_contract_in_one_proof(events):
    step = f"mutant/{counterexample(events).mutant}/goals/export"
    [(name, whyml)] = command_of(events, step).overlay.items()
    events.change_command(step, overlay={name: Blob.of(whyml.data.replace(b"ensures {", b"ensures { true \\/"))})


@lie(LIES, "request-not-planned")
def a_swapped_goal(events):
    one, other = (next(g.step for g in counterexample(events).goals if g.answer == each) for each in ("sat", "unsat"))
    events.change_command(one, overlay=command_of(events, other).overlay)


@lie(LIES, "proof-unsupported")
def another_goals_answer(events):
    one, other = (next(g.step for g in counterexample(events).goals if g.answer == each) for each in ("unsat", "sat"))
    events.change(events.result_of(one), stdout=events.result_of(other).stdout)


@lie(LIES, "inventory-mismatch")
def a_control_counted_as_a_mutant(events):
    inventory = events.find(Inventory)
    control = replace(inventory.mutants[0], id="m-0000000000000000", replacement="self.start - self.end")
    events.change(inventory, mutants=(*inventory.mutants, control))


@lie(LIES, "claim-extra")
def a_control_counted_as_a_kill(events):
    control = events.find(ControlPassed)
    events.insert(-2, Verdict(control.name, "KILLED", control.failed_test, control.steps, killed_by=0))


@lie(LIES, "claim-extra")
def an_unsupported_label(events):
    labelled = events.find(Triage)
    survivor = events.find(Verdict, lambda each: each.outcome == "SURVIVED" and each.mutant != labelled.mutant)
    events.insert(-2, replace(labelled, mutant=survivor.mutant))


@lie(LIES, "verdict-unsupported")
def a_counterexample_counted_as_a_kill(events):
    events.change(events.verdict("SURVIVED"), outcome="KILLED", killed_by=0)


@lie(LIES, "helper-verdict-unsupported")
def an_invented_witness(events):
    helper = events.find(HelperVerdict, lambda helper: helper.witnesses)
    events.change(helper, witnesses=dict.fromkeys(helper.witnesses, "(3, 4)"))


@lie(LIES, "regression-unsupported")
def a_regression_test_that_was_never_run(events):
    events.change(events.find(Regression, lambda made: made.test), test=Blob.of(b"test {}"))


@lie(LIES, "review-mismatch")
def a_shorter_list_of_what_is_not_verified(events):
    events.change(events.find(Review), not_verified=())


@pytest.mark.parametrize("told", LIES, ids=str)
def test_the_lie_is_refused(told, tmp_path_factory, tmp_path):
    assert_refused(example_run(tmp_path_factory.getbasetemp()).folder, told, tmp_path)
