"""The last stages, for one edit: the helpers' oracle, the production oracle, the proof, and what they say together."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from profiles.model.citations import cite
from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import HelperVerdict, Regression
from profiles.model.facts.triage import Triage
from profiles.model.plan import Blocked, Plan, state
from profiles.model.results import Built, Refused
from profiles.moonbit.proof.withdrawal import under_the_test_of
from profiles.moonbit.reviewed.benches import GuardedToolchain
from profiles.moonbit.reviewed.goals import GoalAnswers, solve_goals
from profiles.moonbit.reviewed.helper_module import MODELS, property_test
from profiles.moonbit.reviewed.preparation import Edit, Preparation
from profiles.moonbit.reviewed.qualification import fault_of
from profiles.moonbit.reviewed.regression import replay_witness
from profiles.mutation.alone import judge_alone
from profiles.mutation.toolchain import Oracle

_WITNESS = re.compile(r"QuickCheck falsified[^\n]*\ncounterexample: ([^\n]+)\nsize: ")
_DECIDED = ("KILLED", "SURVIVED", "UNVIABLE")
_EQUIVALENT = (
    "Both oracles survive, and it meets a contract that allows one result only. Other inputs may tell it apart."
    " It was tried on no generated input: a reviewed profile runs only its own tests and properties."
)


@dataclass(frozen=True)
class Judges:
    toolchain: GuardedToolchain  # on production
    production: Oracle
    helpers: Oracle | Mapping[str, HelperVerdict]  # or what turtles has found
    builtin_proofs: Mapping[str, MutantProof]  # they ask what the reviewed goals leave open, such as overflow


def evaluate(prepared: Preparation, judges: Judges, edit: Edit) -> Plan[Triage | str | None]:
    """States what is found of the mutant. Gives the label that this earns, or the reason why it does not qualify."""
    mutant, step = edit.production, f"mutant/{edit.production.id}"
    if isinstance(judges.helpers, Oracle):
        helper = yield from _judge_extracted(prepared, judges.helpers, edit)
    else:
        helper = judges.helpers[mutant.id]
    yield from state(helper)
    verdict = yield from judge_alone(prepared.production, judges.production, mutant, step)
    yield from state(verdict)

    proof = yield from _prove(prepared, judges, edit, verdict)
    if proof:
        yield from _state_if_consistent(proof, judges.builtin_proofs[mutant.id], mutant, helper, verdict)

    regression = None
    if helper.outcome == "KILLED" and verdict.outcome in ("KILLED", "SURVIVED"):
        regression = yield from replay_witness(prepared, judges.toolchain, mutant, helper)
        yield from state(regression)
    doubt = _doubt(verdict, helper, proof, regression)
    if proof and proof.equivalent_if_survived and helper.outcome == verdict.outcome == "SURVIVED":
        return Triage(mutant.id, "EQUIVALENT_UNDER_DECLARED_CONTRACT", _EQUIVALENT, proof.steps, inputs=0)
    return doubt and f"{mutant}: {doubt}"


def _state_if_consistent(
    proof: MutantProof, builtin: MutantProof, mutant: Mutant, helper: HelperVerdict, verdict: Verdict
) -> Plan[None]:
    killer = "helper" if helper.outcome == "KILLED" else "production" if verdict.outcome == "KILLED" else None
    if proof.proof == "PROVED" and killer:
        reason, advice = f"every goal is UNSAT, yet a {killer} test kills it", "The contract or the test is wrong"
    elif between_lowerings := disagreement(proof, builtin):
        reason, advice = between_lowerings, "A lowering or the solver is wrong"
    else:
        return (yield from state(proof))
    yield from state(voided(proof, reason))
    raise Blocked(f"The evidence contradicts itself on {mutant}: {reason}. {advice}.")


def disagreement(proof: MutantProof, builtin: MutantProof) -> str | None:
    """How the reviewed goals contradict Proofmark's own, if they do."""
    if {proof.proof, builtin.proof} == {"PROVED", "COUNTEREXAMPLE"}:
        return f"the reviewed goals give {proof.proof}, and Proofmark's own give {builtin.proof}"
    return None


def voided(proof: MutantProof, reason: str) -> MutantProof:
    return replace(proof, proof="INCONCLUSIVE", reason=reason, equivalent_if_survived=False)


def _doubt(verdict: Verdict, helper: HelperVerdict, proof: MutantProof | None, made: Regression | None) -> str | None:
    if verdict.outcome not in _DECIDED:
        return f"its production outcome is {verdict.outcome}. {verdict.reason}"
    if helper.outcome not in _DECIDED:
        return f"its helper outcome is {helper.outcome}. {helper.reason}"
    if proof and proof.proof == "INCONCLUSIVE":
        return f"its proof is INCONCLUSIVE: {proof.reason}."
    if made and made.status == "failed":
        return f"its regression test did not replay. {made.reason}"
    return None


def _judge_extracted(prepared: Preparation, oracle: Oracle, edit: Edit) -> Plan[HelperVerdict]:
    campaign, mutant, step = prepared.helpers, edit.extracted, f"helpers/{edit.production.id}"
    verdict = yield from judge_alone(campaign, oracle, mutant, step)
    judged = HelperVerdict(edit.production.id, verdict.outcome, verdict.reason, verdict.steps, cites=verdict.cites)
    # The verdict stops at the first failure, which may come before the properties.
    names = {property_test(each): each.name for each in prepared.profile.properties if each.helper == mutant.function}
    tests = [test for test in campaign.tests if test.path == MODELS and test.name in names]
    if verdict.outcome != "KILLED" or not tests:
        return judged
    built = yield from oracle.toolchain.build(
        f"{step}/witness/build", campaign.overlay(mutant), campaign.packages, tests
    )
    if not isinstance(built, Built):
        return replace(judged, outcome="INCONCLUSIVE", reason=f"It compiled only once: {fault_of(built)}")
    run = yield from oracle.toolchain.test(f"{step}/witness/test", built, tests, oracle.seconds, thorough=True)
    witnesses = {names[each.test.name]: found[1] for each in run.failures if (found := _WITNESS.search(each.message))}
    steps, cites = (*judged.steps, *built.steps, run.step), judged.cites + cite("witness", run.rows)
    return replace(judged, steps=steps, witnesses=witnesses, cites=cites)


def _prove(prepared: Preparation, judges: Judges, edit: Edit, verdict: Verdict) -> Plan[MutantProof | None]:
    """The mutant's proof, or None for an edit that compiles nowhere."""
    fixture, mutant, step = prepared.fixture, edit.in_fixture, f"mutant/{edit.production.id}/goals"
    if verdict.outcome == "UNVIABLE":  # which may be for a warning only
        toolchain = judges.toolchain.alone(fixture)
        built = yield from toolchain.build(f"{step}/check", fixture.overlay(mutant), fixture.packages, [])
        if isinstance(built, Refused):
            return None
    solved = yield from solve_goals(prepared, step, mutant)
    return mutant_proof(edit, solved, judges.builtin_proofs[mutant.id])


def mutant_proof(edit: Edit, solved: GoalAnswers, builtin: MutantProof) -> MutantProof:
    """The reviewed goals give the label, and Proofmark's own proof adds what they leave open."""
    label, reason = solved.label(edit.goal)
    proof = MutantProof(
        mutant=builtin.mutant,
        function=builtin.function,
        proof=label,
        reason=reason,
        goals=solved.goals,
        assumptions=builtin.assumptions if label == "PROVED" else (),
        integer_model="unbounded",
        steps=solved.steps,
    )
    if label == builtin.proof == "PROVED":
        return replace(builtin, reason=reason, goals=proof.goals + builtin.goals, steps=proof.steps + builtin.steps)
    return under_the_test_of(builtin, proof)
