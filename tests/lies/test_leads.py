"""Lies in the notes that spare an audit the making of solver scripts, each validly signed."""

import json

import pytest

from ledger.chain import Entry
from profiles.model.blob import Blob
from profiles.model.facts.leads import Lead
from profiles.model.facts.triage import Triage
from profiles.model.requests import Command
from profiles.model.source import tree_identity, written
from profiles.moonbit.proof.solver import run_script
from profiles.moonbit.triage import solving
from profiles.moonbit.triage.solve import Questions
from tests.support.forgery import OTHER_GOALS, OTHER_SETTINGS, UNCITED, assert_refused, audit, forge, lie

LIES = []
EASY = Blob.of(b"(assert false)(check-sat)")


def failed_proof(events):
    """The note of a script for a survivor that stays unknown."""
    unknown = {step for fact in events if isinstance(fact, Triage) and fact.triage == "UNKNOWN" for step in fact.steps}
    return events.find(Lead, lambda lead: lead.step in unknown)


def proof(events):
    return events.find(Triage, lambda fact: fact.triage == "EQUIVALENT")


def witnesses(events):
    return events.find(Lead, lambda lead: lead.calls)


def note(events, lead):
    events.insert(-2, lead)


def swap_script(events, step, script, answer):
    """The request and its answer, as they would be for this script."""
    command = next(run_script(step, script))
    receipt = command.overlay["ask.smt2"].text.split('"')[-2]
    events.change_command(step, overlay=command.overlay)
    tree = tree_identity(None, written(command.overlay))
    events.change(events.result_of(step), stdout=Blob.of(f"{answer}\n{receipt}\n".encode()), input_tree=tree)


@lie(LIES, "triage-unsupported", OTHER_GOALS)
def an_easier_script_is_noted_and_called_a_proof(events):
    lead = events.change(failed_proof(events), script=EASY)
    swap_script(events, lead.step, EASY, "unsat")
    doubt = events.find(Triage, lambda fact: lead.step in fact.steps)
    events.change(doubt, triage="EQUIVALENT", reason=proof(events).reason, steps=(lead.step,))


@lie(LIES, "request-not-planned", UNCITED)  # the search is planned as for a survivor with no proof
def the_script_of_a_proof_is_noted(events):
    step = proof(events).steps[0]
    note(events, Lead(step, events.find(Command, lambda command: command.step == step).overlay["task.smt2"]))


@lie(LIES, "malformed-event")
def a_note_says_that_there_is_a_proof(events):
    lead = failed_proof(events)
    events[events.index(lead)] = Entry(Lead.kind, json.dumps({"step": lead.step, "is_equivalent": True}).encode(), {})


@lie(LIES, "claim-extra", UNCITED)
def a_step_that_the_plan_lacks_is_noted(events):
    note(events, Lead("triage/m-0000000000000000/equivalence"))


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def a_note_is_to_excuse_the_replay_of_a_test(events):
    step = events.find(Command, lambda command: "/mutants/test" in command.step).step
    events.change_command(step, environment={"FAIL": "1"})
    note(events, Lead(step))


@lie(LIES, "request-not-planned")
def another_program_is_run_under_a_note(events):
    events.change_command(failed_proof(events).step, argv=("{node}", "ask.smt2"))


@lie(LIES, "request-not-planned", UNCITED)
def a_note_names_another_script_than_the_solver_got(events):
    events.change(failed_proof(events), script=EASY)


@lie(LIES, "step-skipped")
def a_noted_script_is_never_run(events):
    lead = failed_proof(events)
    events.drop_step(lead.step)
    note(events, lead)


@lie(LIES, "request-extra", UNCITED)
def a_note_denies_a_request(events):
    events.change(
        events.find(Lead, lambda lead: lead.step.endswith("/witness") and lead.script and not lead.calls), script=None
    )


@lie(LIES, "request-not-planned", UNCITED)
def the_noted_witnesses_are_not_those_that_were_tried(events):
    events.change(witnesses(events), calls=Blob.of(json.dumps(2 * json.loads(witnesses(events).calls.data)).encode()))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_a_lie_is_refused(shop, told, tmp_path):
    assert_refused(shop.folder, told, tmp_path)


def report_after(shop, tell, scratch):
    return audit(forge(shop.folder, tell, scratch / "forged.sqlite"))


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda _: b"\xff[", id="no JSON"),
        pytest.param(lambda _: b'[{"operation": 9999}]', id="no such operation"),
        pytest.param(lambda _: b'[{"operation": -1, "value": "abort()"}]', id="no call"),
        pytest.param(lambda _: b'[{"operation":0,"arguments":' * 2000 + b"[]" + b"}]" * 2000, id="too deep"),
        pytest.param(lambda calls: json.dumps(json.loads(calls) * 5000).encode(), id="too many"),
    ],
)
def test_witnesses_that_are_unfit_are_made_again(shop, spoil, tmp_path):
    def tell(events):
        events.change(witnesses(events), calls=Blob.of(spoil(witnesses(events).calls.data)))

    assert [finding.code for finding in report_after(shop, tell, tmp_path).findings] == ["claim-unsupported"]


@pytest.mark.parametrize("reason", ["x" * 201, "\x1b[2JEQUIVALENT", "two\nlines"])
def test_a_reason_that_is_unfit_reaches_no_report(shop, reason, tmp_path):
    report = report_after(shop, lambda events: events.change(failed_proof(events), reason=reason), tmp_path)
    assert [finding.code for finding in report.findings] == ["claim-unsupported"]
    assert not [mutant for mutant in report.mutants if reason in (mutant.triage_reason or "")]


def test_notes_that_deny_every_question_only_lose_results(shop, monkeypatch, tmp_path):
    with monkeypatch.context() as signer:
        signer.setattr(solving, "ask", lambda *_: Questions(None, reason="it is equivalent"))
        forged = forge(shop.folder, lambda events: events.retell(), tmp_path / "forged.sqlite")
    honest, report = audit(shop.folder / "ledger.sqlite"), audit(forged)
    assert report.ok
    pairs = {(old.triage, new.triage) for old, new in zip(honest.mutants, report.mutants, strict=True)}
    changed = {(old, new) for old, new in pairs if new not in (old, "UNKNOWN")}
    assert changed == {("EQUIVALENT", "EQUIVALENT_UNDER_DECLARED_CONTRACT")}
    assert ("EQUIVALENT", "EQUIVALENT") not in pairs


def test_only_the_scripts_of_proofs_are_made_again_and_the_results_are_the_same(shop, monkeypatch, tmp_path):
    def drop_notes(events):
        events[:] = [body for body in events if not isinstance(body, Lead)]

    asked, ask = [], solving.ask
    monkeypatch.setattr(solving, "ask", lambda program, mutant: asked.append(mutant.id) or ask(program, mutant))
    noted = audit(shop.folder / "ledger.sqlite")
    assert sorted(asked) == sorted(mutant.id for mutant in noted.mutants if mutant.triage == "EQUIVALENT")
    asked.clear()
    bare = report_after(shop, drop_notes, tmp_path)
    without_a_test = {mutant.id for mutant in noted.mutants if mutant.triage not in (None, "KILLABLE")}
    assert without_a_test <= {each.partition("/")[0] for each in asked}
    assert bare.ok and noted.ok
    assert bare.mutants == noted.mutants
