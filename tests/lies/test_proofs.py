"""Lies about proofs, each validly signed. The honest run is examples/contracts, on the real tools."""

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.requests import Command, Identified
from tests.support.forgery import OTHER_GOALS, OTHER_SETTINGS, assert_refused, lie
from tests.support.running import campaign, copy_example

LIES = []


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    root = copy_example("contracts", tmp_path_factory.mktemp("proofs") / "contracts")
    home = root.parent / "home"
    home.mkdir()
    (home / ".why3.conf").write_text("not a configuration")
    return campaign(root, "--no-triage", env={"WHY3CONFIG": str(home / ".why3.conf")})


def test_the_honest_run(honest):
    assert honest.process.returncode == 0, honest.process.stdout
    assert "crates: proved for unbounded integers only" in honest.process.stdout
    assert [proof["proof"] for proof in honest.report["proofs"]] == ["PROVED"] * 4
    tools = {tool["name"] for tool in honest.report["tools"]}
    assert {"why3", "why3_config", "why3_driver", "why3_plugins", "why3_loadpath", "why3_prelude", "z3"} <= tools

    def labels(*mutant):
        return tuple(honest.mutant(*mutant)[key] for key in ("outcome", "proof", "triage"))

    assert labels("room", "<", "<=") == ("SURVIVED", "PROVED", "EQUIVALENT_UNDER_DECLARED_CONTRACT")
    assert labels("order", "wanted < free", "false") == ("SURVIVED", "PROVED", None)
    assert labels("crates", "-", "+") == ("SURVIVED", "COUNTEREXAMPLE", None)


def refuted(events):
    return events.find(MutantProof, lambda proof: proof.proof == "COUNTEREXAMPLE")


def pristine(events, name):
    return events.find(FunctionProof, lambda proof: proof.function.endswith(name))


def command(events, step):
    return events.find(Command, lambda body: body.step == step)


@lie(LIES, "proof-unsupported")
def a_counterexample_is_called_proved(events):
    events.change(refuted(events), proof="PROVED")


@lie(LIES, "proof-unsupported")
def a_loose_contract_earns_equivalence(events):
    loose = events.find(MutantProof, lambda proof: proof.proof == "PROVED" and proof.function.endswith("order"))
    events.change(loose, equivalent_if_survived=True)


@lie(LIES, "pristine-proof-unsupported")
def overflow_is_called_ruled_out(events):
    events.change(pristine(events, "crates"), overflow_ruled_out=True)


@lie(LIES, "proof-missing")
def a_counterexample_is_dropped(events):
    events.remove(refuted(events))


@lie(LIES, "pristine-proof-missing")
def a_function_is_dropped(events):
    events.remove(pristine(events, "crates"))


@lie(LIES, "proof-unsupported")
def an_answer_is_borrowed_from_another_goal(events):
    proof = refuted(events)
    borrowed = events.result_of(pristine(events, "room").goals[0].step).stdout
    events.change(events.result_of(proof.goals[0].step), stdout=borrowed)
    events.change(proof, proof="PROVED", goals=(replace(proof.goals[0], answer="unsat"),))


@lie(LIES, "request-not-planned")
def the_solver_is_given_another_goal(events):
    true_goal = command(events, pristine(events, "room").goals[0].step)
    events.change_command(refuted(events).goals[0].step, overlay=true_goal.overlay)


@lie(LIES, "request-not-planned", OTHER_GOALS)
def the_contract_is_weakened_in_the_whyml(events):
    export = command(events, pristine(events, "room").steps[1])
    weakened = {name: Blob.of(blob.data.replace(b"assert", b"assume")) for name, blob in export.overlay.items()}
    events.change_command(export.step, overlay=weakened)


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def the_solver_gets_no_resources(events):
    step = refuted(events).goals[0].step
    events.change_command(step, argv=("{z3}", "-smt2", "rlimit=1", "ask.smt2"))


@lie(LIES, "step-skipped")
def the_precondition_is_not_checked(events):
    [step] = [goal.step for goal in pristine(events, "room").goals if goal.question == "no_input"]
    events.remove(events.result_of(step))
    events.remove(command(events, step))


@lie(LIES, "tool-unknown")
def the_driver_is_swapped(events):
    identified = events.find(Identified, lambda body: "why3_driver" in body.tools)
    driver = replace(identified.tools["why3_driver"], digest="0" * 64)
    events.change(identified, tools=identified.tools | {"why3_driver": driver})


@pytest.mark.parametrize("told", LIES, ids=str)
def test_the_lie_is_refused(honest, told, tmp_path):
    assert_refused(honest.folder, told, tmp_path)
