"""Checks the proofs of a ledger that is not replayed against its source.

A solver's answers show neither which functions have contracts nor what a proof rests on. This release's lowering does.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import cast, get_args

from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.facts.proof import Answer, FunctionProof, Goal, MutantProof, Proof, Question
from profiles.model.kind import ProofFault, RecordedProofs
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.proof.asking import Reply
from profiles.moonbit.proof.attempts import ProofAttempt, prepare
from profiles.moonbit.proof.labels import INPUT_EXISTS, judge_mutant, judge_pristine
from profiles.moonbit.proof.whyml.modules import lower, under_contract
from profiles.moonbit.proof.whyml.theory import OutOfReach
from profiles.moonbit.proof.withdrawal import failure_beneath
from profiles.moonbit.typed.program import Program


def proof_faults(campaign: ModuleCampaign, recorded: RecordedProofs) -> Iterator[ProofFault]:
    program, is_whole = Program(campaign.module), recorded.is_whole
    names = [each.signature.name for package in campaign.packages for each in under_contract(program, package)]
    functions = {name: claim for name in names if (claim := recorded.claim(FunctionProof, name))}
    for name in names if is_whole else ():
        if name not in functions:
            yield FunctionProof, name, "it has a contract that the run did not try"
    for kind, name in recorded.claims:
        if kind == FunctionProof.kind and name not in functions:
            yield FunctionProof, name, "it has no contract"
    pristine = {name: _attempt(recorded, program, name, None) for name in names}
    failed = {name for name, claim in functions.items() if claim.tested and claim.tested.failure}
    for name, claim in functions.items():
        if claim.proof == "PROVED" and failure_beneath(claim, pristine, failed):
            yield FunctionProof, name, "it rests on a proof that is withdrawn"
        signature = program.signature(name)
        if not claim.path.endswith(signature.path) or claim.is_lemma != (signature.kind == "lemma"):
            yield FunctionProof, name, "it stands elsewhere"
        yield from (
            (FunctionProof, name, fault) for fault in _unstated_limits(program, claim, pristine[name], pristine)
        )
    for mutant in campaign.mutants:
        enclosing, proof = program.enclosing(mutant.path, mutant.offset), recorded.claim(MutantProof, mutant.id)
        verdict, function = recorded.claim(Verdict, mutant.id), enclosing.name if enclosing else None
        if proof and proof.function != function:
            yield MutantProof, mutant.id, "the mutant is in another function"
        elif proof and proof.proof == "PROVED":
            attempt = _attempt(recorded, program, proof.function, mutant)
            yield from (
                (MutantProof, mutant.id, fault) for fault in _unstated_limits(program, proof, attempt, pristine)
            )
        elif is_whole and not proof and function in pristine and verdict and verdict.outcome != "UNVIABLE":
            yield MutantProof, mutant.id, "its function has a contract that the run did not try on it"


def _attempt(recorded: RecordedProofs, program: Program, function: str, edit: Mutant | None) -> ProofAttempt:
    """This release's lowering, with the solver's own answers. The goals that a claim lists could be a chosen few."""
    subject, signature = edit.id if edit else function, program.signature(function)
    answers, attempt = recorded.answers.get(subject, {}), prepare(program, function, edit)
    if attempt.lowered and any(asked.endswith("/helped") and said == "unsat" for asked, said in answers.items()):
        stated = [each for each in under_contract(program, signature.package) if each.signature.kind == "lemma"]
        usable = takewhile(lambda lemma: lemma.signature.name != function, stated)  # for a lemma, those before it
        with suppress(OutOfReach):
            axioms = [each.signature.name for each in usable if each.axiomatized]
            attempt = replace(attempt, lowered=lower(program, function, edit, axioms))
    goals = (Goal("", asked, cast(Answer, answers[asked]), "") for asked in get_args(Question) if asked in answers)
    return replace(attempt, answer=recorded.correctness(subject), replies=tuple(Reply(goal, ()) for goal in goals))


def _unstated_limits(
    program: Program, claim: Proof, attempt: ProofAttempt, pristine: Mapping[str, ProofAttempt]
) -> Iterator[str]:
    """What limits a proof, and is not in its claim."""
    if claim.proof != "PROVED":
        return
    if not any(goal.question == "correct" for goal in claim.goals):
        yield "it lacks its goals"
    if attempt.lowered is None or attempt.answer != "unsat":  # only a reviewed profile's goals can bear it out
        return
    needs_input = isinstance(claim, FunctionProof) and INPUT_EXISTS not in claim.assumptions
    today = (judge_pristine if needs_input else judge_mutant)(program, attempt, pristine)
    original = pristine[claim.function].lowered
    if today.label != "PROVED":
        yield today.reason
    yield from (f"it also assumes that {each}" for each in today.assumptions if each not in claim.assumptions)
    if claim.overflow_ruled_out and not today.overflow_ruled_out:
        yield "overflow is not ruled out"
    is_equivalent = isinstance(claim, MutantProof) and claim.equivalent_if_survived
    if is_equivalent and original and not attempt.lowered.writes <= original.writes:
        yield "the mutant assigns to more than the original"
