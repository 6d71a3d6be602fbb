"""The plan of a recheck under a reviewed profile: its fixture, its controls and each mutant that has a proof."""

from collections.abc import Collection

from msgspec.structs import replace

from profiles.model.body import Fact
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.proof import Goal, MutantProof
from profiles.model.options import Options
from profiles.model.plan import Plan, both, identify, state, together
from profiles.model.recheck import ControlProof, needs_moonc
from profiles.model.settings.reviewed import AnyReviewed, Control
from profiles.model.source import Source
from profiles.moonbit.proof import why3
from profiles.moonbit.proof.withdrawal import recorded_tests
from profiles.moonbit.recheck import label_by_contract
from profiles.moonbit.reviewed.goals import GoalAnswers, solve_goals
from profiles.moonbit.reviewed.mutants import disagreement, mutant_proof, voided
from profiles.moonbit.reviewed.preparation import Edit, Preparation, prepare_review
from profiles.moonbit.reviewed.procedure import procedure_of
from profiles.moonbit.reviewed.qualification import also_assuming, builtin_proofs, pristine_proof


def plan_recheck(written: AnyReviewed, options: Options, source: Source, claims: Collection[Fact]) -> Plan[None]:
    """Solves the goals again. If the reviewed ones need moonc, Proofmark's own are held against the claims."""
    prepared = prepare_review(procedure_of(written, options, source).profile, options, source)
    has_goals = not needs_moonc(written, options)
    labels = {claim.mutant: claim.proof for claim in claims if isinstance(claim, MutantProof)}

    def goals(step: str, edit: Mutant | None, false_goal: str | None) -> Plan[GoalAnswers]:
        return (yield from solve_goals(prepared, step, edit)) if has_goals else _supposed(prepared, false_goal)

    def of_control(control: Control) -> Plan[None]:
        goal = prepared.goals[control.helper]
        solved = yield from goals(f"control/{control.name}/goals", prepared.controls[control], goal)
        yield from state(ControlProof(control.name, solved.label(goal)[0]))

    def of_edit(edit: Edit) -> Plan[MutantProof]:
        name = edit.production.id
        false_goal = edit.goal if labels[name] == "COUNTEREXAMPLE" else None
        solved = yield from goals(f"mutant/{name}/goals", edit.in_fixture, false_goal)
        proof = mutant_proof(edit, solved, builtin[name])
        reason = disagreement(proof, builtin[name])
        return replace(voided(proof, reason), goals=proof.goals + builtin[name].goals) if reason else proof

    yield from identify("proof/tools", *why3.TOOLS)
    fixture, (functions, mutants) = yield from both(
        goals("fixture/goals", None, None), builtin_proofs(prepared, recorded_tests(claims))
    )
    pristine = [pristine_proof(prepared, fixture, proof) for proof in functions]
    builtin = also_assuming(mutants, pristine)
    edits = [edit for edit in prepared.edits if edit.production.id in labels]
    proofs, _ = yield from both(together(map(of_edit, edits)), together(map(of_control, prepared.controls)))
    yield from state(*pristine, *proofs)
    yield from label_by_contract(proofs, claims)


def _supposed(prepared: Preparation, false_goal: str | None) -> GoalAnswers:
    names = prepared.profile.fixture.goals
    return GoalAnswers((), tuple(Goal(name, "correct", "sat" if name == false_goal else "unsat", "") for name in names))
