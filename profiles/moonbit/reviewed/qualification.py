"""The first step: the pristine fixture proves, and each control shows that the fixture can fail."""

from collections.abc import Sequence

from msgspec.structs import replace

from profiles.model.citations import cite
from profiles.model.facts.mutation import shorten
from profiles.model.facts.proof import FunctionProof, MutantProof, is_refuted
from profiles.model.facts.reviewed import ControlPassed
from profiles.model.plan import Blocked, Plan, both, state, together
from profiles.model.results import Broken, Built, Refused
from profiles.model.settings.reviewed import Control
from profiles.moonbit.proof.chain import proofs_of
from profiles.moonbit.proof.labels import INPUT_EXISTS
from profiles.moonbit.reviewed.benches import Watched, baseline_of
from profiles.moonbit.reviewed.goals import Solved, solve_goals
from profiles.moonbit.reviewed.survey import Survey, goal_name
from profiles.mutation.toolchain import Oracle
from profiles.mutation.verdicts import describe_halt


def qualify(survey: Survey, toolchain: Watched) -> Plan[dict[str, MutantProof]]:
    """Gives Proofmark's own proof of each mutant, with all that a proof of it would assume."""
    solved = yield from solve_goals(survey, "fixture/goals", None)
    label, reason = solved.label(None)
    if label != "PROVED":
        raise Blocked(f"The pristine fixture does not prove: {reason}.")
    oracle, (functions, mutants) = yield from both(
        baseline_of("fixture", survey.fixture, toolchain), own_proofs(survey)
    )
    pristine = [pristine_proof(survey, solved, own) for own in functions]
    for proof in (proof for proof in pristine if proof.proof != "PROVED"):
        raise Blocked(f"The pristine fixture does not prove {proof.function}: {proof.reason}.")
    yield from state(*pristine)
    yield from together(_control(survey, oracle, control) for control in survey.controls)
    return also_assuming(mutants, pristine)


def own_proofs(survey: Survey) -> Plan[tuple[list[FunctionProof], list[MutantProof]]]:
    """Proofmark's own proofs of the fixture and of each edit, which ask more than the reviewed goals do."""
    return proofs_of(survey.program, survey.fixture.packages, [edit.in_fixture for edit in survey.edits])


def also_assuming(mutants: Sequence[MutantProof], pristine: Sequence[FunctionProof]) -> dict[str, MutantProof]:
    """By mutant id, each proof with the assumptions of its pristine function added."""
    assumed = {proof.function: proof.assumptions for proof in pristine}
    return {
        own.mutant: replace(own, assumptions=tuple(dict.fromkeys(own.assumptions + assumed[own.function])))
        for own in mutants
    }


def fault_of(build: Refused | Broken) -> str:
    return build.reason if isinstance(build, Broken) else str(build.diagnostics[0])


def pristine_proof(survey: Survey, solved: Solved, own: FunctionProof) -> FunctionProof:
    """What the fixture's reviewed goals and Proofmark's own proof say together of one function."""
    name = goal_name(survey.program.signature(own.function))
    reviewed = tuple(goal for goal in solved.goals if goal.name == name)
    path = f"{survey.profile.fixture.folder}/{own.path}"
    proof = replace(own, path=path, goals=reviewed + own.goals, steps=solved.steps + own.steps)
    label, reason = solved.label(None)
    if label != "PROVED":
        return replace(proof, proof="INCONCLUSIVE", reason=reason)
    if own.proof != "PROVED":
        if is_refuted(own) or not reviewed or survey.fixture.options.toolchain == "embedded":
            return proof
        # `moonc prove` lowers more than Proofmark does.
        proof = replace(proof, assumptions=(INPUT_EXISTS,))
    return replace(proof, proof="PROVED", reason="its reviewed goal is UNSAT")


def _control(survey: Survey, oracle: Oracle, control: Control) -> Plan[None]:
    def unqualified(fault: str) -> Blocked:
        return Blocked(f"The control {control.name} does not qualify: {fault.removesuffix('.')}.")

    fixture, edit, step = survey.fixture, survey.controls[control], f"control/{control.name}"
    built = yield from oracle.toolchain.build(f"{step}/build", fixture.overlay(edit), fixture.packages, fixture.tests)
    if not isinstance(built, Built):
        raise unqualified(f"it does not compile: {fault_of(built)}")
    run = yield from oracle.toolchain.test(f"{step}/test", built, fixture.tests, oracle.seconds, thorough=True)
    if run.halt:
        raise unqualified(describe_halt(run.halt))
    if (failed := [failure.test.name for failure in run.failures]) != [control.test]:
        raise unqualified(f"it must fail {control.test!r} alone, and it fails {', '.join(map(repr, failed)) or 'none'}")
    if control.message not in (message := run.failures[0].message):
        raise unqualified(f"its test must say {control.message!r}, and it says {shorten(message, 300)!r}")
    solved = yield from solve_goals(survey, f"{step}/goals", edit)
    label, reason = solved.label(survey.goals[control.helper])
    if label != "COUNTEREXAMPLE":
        raise unqualified(f"it must be SAT on its own goal alone, but {reason}")
    steps = (*built.steps, run.step, *solved.steps)
    yield from state(ControlPassed(control.name, str(run.failures[0].test), solved.goals, steps, cite("run", run.rows)))
