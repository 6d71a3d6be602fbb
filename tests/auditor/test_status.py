"""A run's status, score and gate, for each way in which it can end."""

import pytest
from msgspec.structs import replace

from auditor import evidence as reading
from auditor.assurance import ONLY_INTEGRITY, OPEN_SOLVERS
from auditor.results import reaches, summarise
from profiles.model.facts.mutation import Inventory
from profiles.model.facts.stop import Stopped
from profiles.model.requests import Result
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Base
from tests.support.ledgers import sql
from tests.support.retold import again, codes, failing, options, source, started

BASE = Base("c" * 40, {}, profile=MutationProfile())


def ending(audit):
    report = audit.report
    assert report.ok == (report.status == "complete")
    return report.status, report.summary.runtime_score is not None, report.gate.met, audit.gate_met


def broken_build(events):
    failing(f"{events.verdict('UNVIABLE').mutant}/build")(events)


def changed_source(events):
    events.change(events[-2], changes={"lib.mbt": None})


def polluted(events):
    events.change(events.find(Result), input_tree="f" * 64)


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], ("complete", True, True, True)),
        ([started(fail_under=200 / 3)], ("complete", True, True, True)),
        ([started(fail_under=67)], ("complete", True, False, False)),
        ([broken_build], ("inconclusive", False, False, False)),
        ([failing("baseline/build")], ("blocked", False, False, False)),
        ([changed_source], ("blocked", False, False, False)),
        ([lambda events: events.change(events[-2], ignored="f" * 64)], ("blocked", False, False, False)),
        ([changed_source, polluted], ("blocked", False, False, False)),  # the run says itself why
        ([changed_source, lambda events: events.pop(-3)], ("rejected", False, False, False)),
        ([polluted], ("rejected", False, False, False)),
        ([options(only=()), started(fail_under=1), again], ("complete", False, False, False)),
        ([options(since="main"), source(base=BASE), started(fail_under=1), again], ("complete", False, True, True)),
    ],
)
def test_how_a_run_ends(exact, told, edits, expected):
    assert ending(told(exact, *edits)) == expected


def test_a_run_that_stops_after_its_last_verdict_has_no_score(proved, told):
    def without_a_solver_for_triage(events):
        asked = events.index(events.find(object, lambda body: getattr(body, "step", "") == "triage/tools"))
        names = events[asked].names
        answer = replace(events[asked + 1], tools={}, missing=dict.fromkeys(names, "Install it."))
        events[asked + 1 : -2] = [answer, Stopped("blocked", "Install it.")]

    audit = told(proved, without_a_solver_for_triage)
    assert (ending(audit), codes(audit)) == (("blocked", False, False, False), [])
    assert audit.report.summary.unevaluated == 0


def test_only_a_sealed_run_has_a_score_and_an_end(exact, told):
    assert told(exact).report.run.finished
    audit = told(exact, sealed=False)
    assert (ending(audit), audit.report.run.finished) == (("interrupted", False, False, False), None)


def test_a_damaged_ledger_is_rejected(folder, command):
    sql(folder / "ledger.sqlite", "DELETE FROM events WHERE seq = 3")
    assert command("audit", folder, "--json").report["status"] == "rejected"


def test_a_rejected_run_assures_of_nothing(exact, told):
    assert told(exact, polluted).report.assurance is None
    assert told(exact, lambda events: events.pop(0)).report.status == "rejected"


def test_a_run_that_owns_up_to_a_polluted_checkout_is_not_said_to_have_kept_to_the_plan(exact, told):
    assert told(exact, changed_source, polluted).report.assurance == ONLY_INTEGRITY
    assert told(exact, changed_source).report.assurance != ONLY_INTEGRITY


def test_changes_count_against_the_gate_only_if_they_have_mutants(exact, told):
    unchanged = told(exact, options(since="main"), source(base=BASE), again).report
    assert (unchanged.scope.base, "nothing to mutate" in unchanged.reason) == (BASE.commit, True)
    new = source(base=replace(BASE, files={"lib.mbt": None}))
    changed = told(exact, options(since="main"), new, started(fail_under=99), again).report
    assert (changed.ok, changed.gate.met, "nothing to mutate" in changed.reason) == (True, False, False)
    assert told(exact, source(base=BASE)).report.scope.base is None
    assert "nothing to mutate" not in told(exact, options(only=()), again).report.reason


@pytest.mark.parametrize("outcome", ["INCONCLUSIVE", "UNEVALUATED"])
def test_one_open_mutant_leaves_no_score(exact, told, outcome):
    report = told(exact).report
    summary = summarise([*report.mutants, replace(report.mutants[0], outcome=outcome)], scored=True)
    assert (summary.runtime_score, reaches(summary, report.scope, 0)) == (None, False)


def test_the_report_has_the_derived_proofs_and_labels(proved, told):
    report = told(proved).report
    assert [(each.proof, each.triage) for each in report.mutants] == [("COUNTEREXAMPLE", None), (None, "EQUIVALENT")]
    assert report.scope.triage
    assert OPEN_SOLVERS in report.assurance.not_checked
    assert any("contract" in line for line in report.assurance.does_not_prove)


def test_a_verdict_that_was_never_signed_ends_what_follows_from_it(exact, told):
    def cut(events):
        del events[-2:]
        events.remove(events.find(Inventory))

    assert set(codes(told(exact, cut, sealed=False))) == {"out-of-order"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ("complete", False, True, True)),
        ({"exit_code": 1}, ("complete", False, False, False)),
        ({"error": "Too large"}, ("inconclusive", False, False, False)),
    ],
)
def test_how_checks_end(checked, told, fields, expected):
    audit = told(checked, lambda events: events.retell(lambda _, result: replace(result, **fields)))
    assert ending(audit) == expected
    assert (audit.report.title, len(audit.report.checks_left_out)) == ("Verification", 1)


def test_only_so_many_bytes_of_blobs_are_kept(monkeypatch):
    asked = []

    class Ledger:
        def blob(self, address):
            asked.append(address)
            return address.encode()

    monkeypatch.setattr(reading, "_BYTES_KEPT", 2)
    read = reading._blob_reader(Ledger())
    assert [read(address) for address in ["a", "b", "a", "c", "a", "b", "long", "long"]][-1] == b"long"
    assert asked == ["a", "b", "c", "b", "long"]
