"""The first stage: the pristine fixture proves, and each control shows that the fixture can fail."""

from collections.abc import Sequence

from msgspec.structs import replace

from profiles.model.citations import cite
from profiles.model.facts.mutation import shorten
from profiles.model.facts.proof import FunctionProof, MutantProof, is_refuted
from profiles.model.facts.reviewed import ControlPassed
from profiles.model.plan import Blocked, Plan, both, state, together
from profiles.model.results import Broken, Built, Refused
from profiles.model.settings.reviewed import Control
from profiles.moonbit.contract_tests.tester import tester_on
from profiles.moonbit.proof.chain import proofs_of
from profiles.moonbit.proof.labels import INPUT_EXISTS
from profiles.moonbit.proof.withdrawal import Tester
from profiles.moonbit.reviewed.benches import GuardedToolchain, baseline_of
from profiles.moonbit.reviewed.goals import GoalAnswers, solve_goals
from profiles.moonbit.reviewed.preparation import Preparation, goal_name
from profiles.mutation.toolchain import Oracle
from profiles.mutation.verdicts import describe_halt


def qualify(prepared: Preparation, toolchain: GuardedToolchain) -> Plan[dict[str, MutantProof]]:
    """Proves the fixture and tries the controls. Gives Proofmark's own proof of each mutant, by its id."""
    solved = yield from solve_goals(prepared, "fixture/goals", None)
    label, reason = solved.label(None)
    if label != "PROVED":
        raise Blocked(f"The pristine fixture does not prove: {reason}.")
    oracle, (functions, mutants) = yield from both(
        baseline_of("fixture", prepared.fixture, toolchain), builtin_proofs(prepared, tester_on(toolchain.inner))
    )
    pristine = [pristine_proof(prepared, solved, builtin) for builtin in functions]
    for proof in (proof for proof in pristine if proof.proof != "PROVED"):
        raise Blocked(f"The pristine fixture does not prove {proof.function}: {proof.reason}.")
    yield from state(*pristine)
    yield from together(_control(prepared, oracle, control) for control in prepared.controls)
    return also_assuming(mutants, pristine)


def builtin_proofs(prepared: Preparation, tester: Tester) -> Plan[tuple[list[FunctionProof], list[MutantProof]]]:
    """Proofmark's own proofs of the fixture and of each edit, which ask more than the reviewed goals do."""
    return proofs_of(prepared.program, prepared.fixture.packages, [edit.in_fixture for edit in prepared.edits], tester)


def also_assuming(mutants: Sequence[MutantProof], pristine: Sequence[FunctionProof]) -> dict[str, MutantProof]:
    """By mutant id, each proof with the assumptions of its pristine function added."""
    assumed = {proof.function: proof.assumptions for proof in pristine}
    return {
        builtin.mutant: replace(
            builtin, assumptions=tuple(dict.fromkeys(builtin.assumptions + assumed[builtin.function]))
        )
        for builtin in mutants
    }


def fault_of(build: Refused | Broken) -> str:
    return build.reason if isinstance(build, Broken) else str(build.diagnostics[0])


def pristine_proof(prepared: Preparation, solved: GoalAnswers, builtin: FunctionProof) -> FunctionProof:
    """What the fixture's reviewed goals and Proofmark's own proof say together of one function."""
    name = goal_name(prepared.program.signature(builtin.function))
    reviewed = tuple(goal for goal in solved.goals if goal.name == name)
    path = f"{prepared.profile.fixture.folder}/{builtin.path}"
    proof = replace(builtin, path=path, goals=reviewed + builtin.goals, steps=solved.steps + builtin.steps)
    label, reason = solved.label(None)
    if label != "PROVED":
        return replace(proof, proof="INCONCLUSIVE", reason=reason)
    if builtin.proof != "PROVED":
        if is_refuted(builtin) or not reviewed or prepared.fixture.options.toolchain == "embedded":
            return proof
        # `moonc prove` lowers more than Proofmark does.
        proof = replace(proof, assumptions=(*builtin.assumptions, INPUT_EXISTS))
    return replace(proof, proof="PROVED", reason="its reviewed goal is UNSAT")


def _control(prepared: Preparation, oracle: Oracle, control: Control) -> Plan[None]:
    def unqualified(fault: str) -> Blocked:
        return Blocked(f"The control {control.name} does not qualify: {fault.removesuffix('.')}.")

    fixture, edit, step = prepared.fixture, prepared.controls[control], f"control/{control.name}"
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
    solved = yield from solve_goals(prepared, f"{step}/goals", edit)
    label, reason = solved.label(prepared.goals[control.helper])
    if label != "COUNTEREXAMPLE":
        raise unqualified(f"it must be SAT on its own goal alone, but {reason}")
    steps = (*built.steps, run.step, *solved.steps)
    yield from state(ControlPassed(control.name, str(run.failures[0].test), solved.goals, steps, cite("run", run.rows)))
