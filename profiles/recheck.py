"""The plan of a recheck: the goals behind a ledger's claims, made again from its source and given to Why3 and Z3.

The claims only choose among the functions and mutants that this release finds in the source. So nothing that the
signer's tools wrote reaches a prover, and it does not matter which release planned the run.
"""

from collections.abc import Collection, Sequence
from typing import ClassVar, Final

from msgspec.structs import replace

from profiles.body import Fact
from profiles.events import RunStarted
from profiles.moonbit.typed.program import Program
from profiles.mutation.campaign import Campaign
from profiles.mutation.facts import Inventory, Mutant
from profiles.mutation.inventory import take_inventory
from profiles.mutation.schema import MutationProfile
from profiles.plan import Plan, both, identify, state, together
from profiles.proof import why3
from profiles.proof.chain import prove_packages
from profiles.proof.facts import FunctionProof, Goal, Label, MutantProof, Proof
from profiles.reviewed.facts import ControlPassed
from profiles.reviewed.goals import Solved, solve_goals
from profiles.reviewed.mutants import disagreement, mutant_proof, voided
from profiles.reviewed.qualification import also_assuming, own_proofs, pristine_proof
from profiles.reviewed.schema import AnyReviewed, Control
from profiles.reviewed.survey import Edit, Survey, take_survey
from profiles.reviewed.terms import terms_of
from profiles.source import Source
from profiles.triage.facts import Triage
from profiles.triage.solving import prove_equivalence

_UNDER_CONTRACT: Final = "EQUIVALENT_UNDER_DECLARED_CONTRACT"


class ControlProof(Fact, frozen=True):
    """What a control's goals give. It has the kind of the claim that it is compared with, and is never signed."""

    kind: ClassVar[str] = ControlPassed.kind

    name: str
    proof: Label

    @property
    def subject(self) -> str:
        return self.name


def rests_on_solver(claim: Fact) -> bool:
    """A killable survivor rests on its test instead."""
    if isinstance(claim, Triage):
        return claim.triage.startswith("EQUIVALENT")
    return isinstance(claim, Proof | ControlPassed)


def needs_moonc(started: RunStarted) -> bool:
    """Whether a native `moonc prove` wrote the run's goals, so that a recheck can refute claims and confirm none."""
    return isinstance(started.profile, AnyReviewed) and started.options.toolchain == "native"


def plan_recheck(started: RunStarted, source: Source, claims: Collection[Fact]) -> Plan[None]:
    """States, under each claim's kind and subject, what the provers give for it."""
    if not any(map(rests_on_solver, claims)):
        return
    profile, options = started.profile, replace(started.options, only=None)
    if isinstance(profile, MutationProfile):
        # A later release may have more operators by default.
        operators = next((claim.operators for claim in claims if isinstance(claim, Inventory)), profile.operators)
        campaign, _ = take_inventory(replace(profile, operators=operators), options, source)
        program = Program(campaign.module)
        yield from both(_contracts(campaign, program, claims), _equivalences(campaign, program, claims))
    elif isinstance(profile, AnyReviewed):
        survey = take_survey(terms_of(profile, options, source).profile, started.options, source)
        yield from _reviewed(survey, claims, has_goals=not needs_moonc(started))


def _labelled(claims: Collection[Fact], label: str) -> set[str]:
    return {claim.mutant for claim in claims if isinstance(claim, Triage) and claim.triage == label}


def _contracts(campaign: Campaign, program: Program, claims: Collection[Fact]) -> Plan[None]:
    claimed = {claim.mutant for claim in claims if isinstance(claim, MutantProof)}
    mutants = [mutant for mutant in campaign.mutants if mutant.id in claimed]
    # Only the packages that the run proved: a shard assumes the contracts of the others.
    proved = {claim.function.rpartition(".")[0] for claim in claims if isinstance(claim, FunctionProof)}
    proved.update(map(campaign.package_of, mutants))
    if packages := [name for name in campaign.packages if name in proved]:
        yield from identify("proof/tools", *why3.TOOLS)
        proofs = yield from prove_packages(program, packages, mutants)
        yield from _label_by_contract(list(proofs.values()), claims)


def _label_by_contract(proofs: Sequence[MutantProof], claims: Collection[Fact]) -> Plan[None]:
    claimed = _labelled(claims, _UNDER_CONTRACT)
    for proof in proofs:
        if proof.mutant in claimed:
            yield from state(Triage(proof.mutant, _UNDER_CONTRACT if proof.equivalent_if_survived else "UNKNOWN", ""))


def _equivalences(campaign: Campaign, program: Program, claims: Collection[Fact]) -> Plan[None]:
    def label(mutant: Mutant) -> Plan[None]:
        solved = yield from prove_equivalence(program, mutant)
        found = Triage(mutant.id, "EQUIVALENT" if solved.is_equivalent else "UNKNOWN", solved.reason, solved.steps)
        yield from state(found)

    if claimed := _labelled(claims, "EQUIVALENT"):
        yield from identify("triage/tools", "z3")
        yield from together(label(mutant) for mutant in campaign.mutants if mutant.id in claimed)


def _reviewed(survey: Survey, claims: Collection[Fact], *, has_goals: bool) -> Plan[None]:
    """Without the reviewed goals, Proofmark's own are still held against what the signer says that those gave."""
    labels = {claim.mutant: claim.proof for claim in claims if isinstance(claim, MutantProof)}

    def goals(step: str, edit: Mutant | None, false_goal: str | None) -> Plan[Solved]:
        return (yield from solve_goals(survey, step, edit)) if has_goals else _supposed(survey, false_goal)

    def of_control(control: Control) -> Plan[None]:
        goal = survey.goals[control.helper]
        solved = yield from goals(f"control/{control.name}/goals", survey.controls[control], goal)
        yield from state(ControlProof(control.name, solved.label(goal)[0]))

    def of_edit(edit: Edit) -> Plan[MutantProof]:
        name = edit.production.id
        false_goal = edit.goal if labels[name] == "COUNTEREXAMPLE" else None
        solved = yield from goals(f"mutant/{name}/goals", edit.in_fixture, false_goal)
        proof = mutant_proof(edit, solved, own[name])
        reason = disagreement(proof, own[name])
        return replace(voided(proof, reason), goals=proof.goals + own[name].goals) if reason else proof

    yield from identify("proof/tools", *why3.TOOLS)
    fixture, (functions, mutants) = yield from both(goals("fixture/goals", None, None), own_proofs(survey))
    pristine = [pristine_proof(survey, fixture, proof) for proof in functions]
    own = also_assuming(mutants, pristine)
    edits = [edit for edit in survey.edits if edit.production.id in labels]
    proofs, _ = yield from both(together(map(of_edit, edits)), together(map(of_control, survey.controls)))
    yield from state(*pristine, *proofs)
    yield from _label_by_contract(proofs, claims)


def _supposed(survey: Survey, false_goal: str | None) -> Solved:
    names = survey.profile.fixture.goals
    return Solved((), tuple(Goal(name, "correct", "sat" if name == false_goal else "unsat", "") for name in names))
