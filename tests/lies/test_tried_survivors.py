"""Lies about the real runs behind an equivalence or a generated test, each validly signed."""

import json

import pytest

from profiles.model.facts.triage import Triage
from profiles.model.requests import Command, Result
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from tests.support.forgery import assert_refused, lie, with_rows

LIES = []


def labelled(events, label):
    return events.find(Triage, lambda fact: fact.triage == label)


def rewrite_search(events, claim, **fields):
    result = events.result_of(claim.steps[-1])
    rows = [json.loads(line) for line in result.files[RESULTS].text.splitlines()[1:]]
    events[events.index(result)] = with_rows(result, *(r | fields if r["mutant"] == claim.mutant else r for r in rows))


@lie(LIES, "triage-unsupported")
def an_equivalence_claims_more_inputs(events):
    claim = labelled(events, "EQUIVALENT")
    events.change(claim, inputs=claim.inputs + 1)


@lie(LIES, "triage-unsupported")
def an_equivalence_passes_for_one_that_was_never_counted(events):
    events.change(labelled(events, "EQUIVALENT"), inputs=None)


@lie(LIES, "triage-unsupported")
def a_refuted_equivalence_is_kept(events):
    rewrite_search(events, labelled(events, "EQUIVALENT"), differs=True)


@lie(LIES, "triage-unsupported")
def a_refuted_equivalence_under_a_contract_hides_its_search(events):
    claim = labelled(events, "EQUIVALENT_UNDER_DECLARED_CONTRACT")
    rewrite_search(events, claim, differs=True, alike=0)
    events.change(claim, steps=claim.steps[:-1], inputs=0)


@lie(LIES, "triage-unsupported")
def a_test_that_breaks_one_of_the_users_is_said_to_kill(events):
    result = events.find(Result, lambda result: "/pristine/test" in result.step)
    rows = [json.loads(line) for line in result.files[RESULTS].text.splitlines()[1:]]
    legend = json.loads(events.find(Command, lambda command: command.step == result.step).legend.data)
    users = next(int(number) for number, test in legend["tests"].items() if test["path"] == "shop_test.mbt")
    failure = {"type": "end", "trial": 0, "test": users, "how": "raised", "message": "0 != 1"}
    events[events.index(result)] = with_rows(result, *rows[:-1], failure, rows[-1])


@pytest.mark.parametrize("told", LIES, ids=str)
def test_a_lie_is_refused(shop, told, tmp_path):
    assert_refused(shop.folder, told, tmp_path)
