"""Results that an honest signer may have recorded, and that are still no pass: they are withdrawn or marked."""

import pytest

from auditor.releases.corrections import Mark
from auditor.verdicts import mutants
from profiles.model.facts.checks import CheckVerdict
from profiles.model.facts.mutation import Inventory, Mutant, Verdict
from profiles.model.requests import Command
from profiles.mutation import verdicts
from tests.support.forgery import as_released_first, in_a_later_release
from tests.support.retold import again, codes, correcting


def overrunning(step_of, by):
    def edit(events):
        step = step_of(events)
        limit = events.find(Command, lambda command: command.step == step).limits.seconds
        events.change(events.result_of(step), seconds=limit + by)

    return edit


def first_check(events):
    return events.find(CheckVerdict).steps[0]


def control(events):
    return events.verdict("KILLED").steps[-1]


def test_a_check_that_passed_long_after_its_limit_is_no_pass_and_no_forgery(checked, told):
    audit = told(checked, overrunning(first_check, by=499))
    assert (audit.report.status, codes(audit), audit.gate_met) == ("inconclusive", ["result-late"], False)
    assert [check.outcome for check in audit.report.checks] == ["UNEVALUATED", "PASSED"]
    assert told(checked, overrunning(first_check, by=0.5)).report.ok


@pytest.mark.parametrize("release", [again, as_released_first])
def test_nor_is_a_kill_whose_control_passed_that_late(exact, told, release):
    report = told(exact, release, overrunning(control, by=499)).report
    assert (report.status, report.summary.killed, report.summary.inconclusive) == ("inconclusive", 1, 1)
    assert (report.summary.runtime_score, report.summary.detection_score) == (None, None)


def test_a_fault_in_a_plan_shows_as_a_disagreement(exact, told, monkeypatch):
    monkeypatch.setattr(verdicts, "_outcome", lambda *runs: ("KILLED", "Whatever happened."))
    audit = told(exact, again)
    assert (audit.report.status, codes(audit)) == ("inconclusive", ["checker-disagrees"])
    assert (audit.report.summary.killed, audit.report.summary.runtime_score) == (2, None)


def test_and_so_does_one_in_the_checker(exact, told, monkeypatch):
    monkeypatch.setattr(mutants, "_failed", lambda runs: set())
    assert codes(told(exact)) == ["checker-disagrees"] * 2


def test_a_known_fault_marks_the_results_of_its_releases_and_changes_none(exact, told, monkeypatch):
    correcting(monkeypatch, "plan", lambda claim: isinstance(claim, Verdict) and claim.outcome == "KILLED")
    old, own = told(exact, as_released_first).report, told(exact).report
    killed = tuple(sorted(mutant.id for mutant in own.mutants if mutant.outcome == "KILLED"))
    assert (old.marks, own.marks) == ((Mark("It was wrong.", "Run it again.", Verdict.kind, killed),), ())
    assert (old.ok, old.summary) == (True, own.summary)


@pytest.mark.parametrize(("misreads", "status"), [(True, "inconclusive"), (False, "rejected")])
def test_a_result_that_a_corrected_reading_contradicts_is_withdrawn(checked, told, monkeypatch, misreads, status):
    def as_it_was_read_then(events):
        events.change(events.find(CheckVerdict), figures={"tests passed": 1})

    correcting(monkeypatch, "checks", lambda claim: isinstance(claim, CheckVerdict), fixed_in=99, misreads=misreads)
    with in_a_later_release():
        report = told(checked, as_it_was_read_then).report
    assert (report.status, report.checks[0].outcome) == (status, "UNEVALUATED")
    assert ("Run it again." in report.reason) == misreads


def test_a_mutant_may_be_missing_only_where_a_known_change_explains_it(exact, told, monkeypatch):
    survivor = next(mutant for mutant, outcome in exact.outcomes.items() if outcome == "SURVIVED")

    def without_the_survivor(events):
        inventory = events.find(Inventory)
        events.change(inventory, mutants=tuple(each for each in inventory.mutants if each.id != survivor))
        events[:] = [each for each in events if survivor not in getattr(each, "step", getattr(each, "mutant", ""))]

    assert codes(told(exact, as_released_first, without_the_survivor)) == ["inventory-mismatch"]
    correcting(monkeypatch, "inventory", lambda item: isinstance(item, Mutant) and item.group == "comparison")
    assert codes(told(exact, as_released_first, without_the_survivor)) == ["inventory-mismatch"]
    correcting(monkeypatch, "inventory", lambda item: isinstance(item, Mutant) and item.group == "boundary")
    report = told(exact, as_released_first, without_the_survivor).report
    assert (report.ok, [mark.subjects for mark in report.marks]) == (True, [("lib.mbt:2:5 < -> <=",)])
