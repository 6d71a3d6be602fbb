"""Withdraws each proof that a real call contradicts, and all that rests on it."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from msgspec.structs import replace

from profiles.model.body import Fact
from profiles.model.facts.proof import ContractTest, FunctionProof, MutantProof, Proof
from profiles.model.plan import Plan
from profiles.moonbit.proof.attempts import ProofAttempt
from profiles.moonbit.proof.whyml.names import short
from profiles.moonbit.traversal import reachable
from profiles.moonbit.typed.program import Program

P = TypeVar("P", bound=Proof)


@dataclass(frozen=True)
class Proved:
    """A function or a mutant whose goals the solver has proved."""

    proof: Proof
    attempt: ProofAttempt

    @property
    def subject(self) -> str:
        return self.proof.subject

    @property
    def function(self) -> str:
        return self.proof.function


Tester: TypeAlias = Callable[[Program, Sequence[Proved]], Plan[Mapping[str, ContractTest]]]


def recorded_tests(claims: Iterable[Fact]) -> Tester:
    """A tester that answers from the claims, for a recheck, which runs no code.

    The checker has held these tests to their output, and none can add a proof.
    """
    tests = {each.subject: replace(each.tested, step="") for each in claims if isinstance(each, Proof) and each.tested}

    def answer(program: Program, proved: Sequence[Proved]) -> Plan[Mapping[str, ContractTest]]:
        yield from ()
        return tests

    return answer


NO_TESTS = recorded_tests(())


def put_to_the_test(
    tester: Tester,
    program: Program,
    attempts: Iterable[ProofAttempt],
    functions: Sequence[FunctionProof],
    mutants: Sequence[MutantProof],
) -> Plan[tuple[list[FunctionProof], list[MutantProof]]]:
    """The proofs as they may be stated: each with its test, and withdrawn if a test speaks against it."""
    by_subject = {attempt.edit.id if attempt.edit else attempt.function: attempt for attempt in attempts}
    proofs: list[Proof] = [*functions, *mutants]
    tests = yield from tester(
        program, [Proved(each, by_subject[each.subject]) for each in proofs if each.proof == "PROVED"]
    )
    failed = {subject for subject, test in tests.items() if test.failure}

    def tested(proof: P) -> P:
        proof = _with_test(proof, tests.get(proof.subject))
        if proof.subject in failed:
            cause = "an assumption of the proof is false, or this" if proof.assumptions else "this"
            fault = f"{tests[proof.subject].failure}: {cause} is a fault of Proofmark's model"
            return _withdrawn(proof, f"the proof is withdrawn, since {fault}")
        if proof.proof != "INCONCLUSIVE" and (name := failure_beneath(proof, by_subject, failed)):
            return _withdrawn(proof, f"it rests on the proof of `{short(name)}`, which is withdrawn")
        return proof

    # A function's equivalences all rest on one goal, that its contract allows one result.
    loose = {each.function for each in mutants if each.subject in tests and tests[each.subject].difference}
    mutants = [replace(each, equivalent_if_survived=False) if each.function in loose else each for each in mutants]
    return list(map(tested, functions)), list(map(tested, mutants))


def failure_beneath(proof: Proof, attempts: Mapping[str, ProofAttempt], failed: Container[str]) -> str | None:
    """A function that failed its test, and on whose proof this one rests. A mutant's rests on its function's."""

    def callees(subject: str) -> Sequence[str]:
        lowered = attempts[subject].lowered if subject in attempts else None
        return lowered.callees if lowered else ()

    return next((name for name in reachable([proof.function, proof.subject], callees) if name in failed), None)


def under_the_test_of(builtin: MutantProof, reviewed: MutantProof) -> MutantProof:
    """The proof by a reviewed profile's goals, with the test of Proofmark's own. A failure withdraws both."""
    proof = _with_test(reviewed, builtin.tested)
    return _withdrawn(proof, builtin.reason) if builtin.tested and builtin.proof != "PROVED" else proof


def _with_test(proof: P, test: ContractTest | None) -> P:
    return replace(proof, tested=test, steps=(*proof.steps, test.step) if test and test.step else proof.steps)


def _withdrawn(proof: P, reason: str) -> P:
    changes = {"equivalent_if_survived": False} if isinstance(proof, MutantProof) else {}
    return replace(proof, proof="INCONCLUSIVE", reason=reason, assumptions=(), overflow_ruled_out=False, **changes)
