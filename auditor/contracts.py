"""Holds the proofs of a ledger that is not replayed to the contracts in its source.

A solver's answers show neither which functions have contracts nor what a proof rests on. Today's lowering does.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from auditor.corrections import Mark
from auditor.evidence import Evidence
from auditor.findings import Finding
from profiles.campaigns import Outline
from profiles.moonbit.typed.program import Program
from profiles.mutation.facts import Mutant, Verdict
from profiles.proof.asking import Reply
from profiles.proof.attempts import Attempt, prepare
from profiles.proof.facts import Answer, FunctionProof, MutantProof, Proof
from profiles.proof.labels import judge_mutant
from profiles.proof.whyml.modules import lower, under_contract
from profiles.proof.whyml.theory import OutOfReach
from profiles.release import GENERATORS

_REMEDY = "Audit it with --recheck, or run the campaign again."


def compare_contracts(evidence: Evidence, outline: Outline, is_whole: bool) -> Iterator[Finding | Mark]:
    """With today's lowering a difference is a lie. With another it may be that one's fault, and is only marked."""
    for kind, subject, fault in _faults(evidence, outline, is_whole):
        claim = evidence.claims.get((kind.kind, subject))
        if evidence.started.generators.get("whyml") != GENERATORS["whyml"]:
            yield Mark(f"By today's lowering, {fault}.", _REMEDY, kind.kind, (subject,))
        elif claim:
            yield Finding(kind.if_false, claim.seq, f"The source does not support {kind.kind} {subject}: {fault}.")
        else:
            yield Finding(kind.if_missing, None, f"The ledger lacks {kind.kind} {subject}.")


def _faults(evidence: Evidence, outline: Outline, is_whole: bool) -> Iterator[tuple[type[Proof], str, str]]:
    assert outline.proved
    program, campaign = Program(outline.proved.module), outline.proved
    names = [each.signature.name for package in campaign.packages for each in under_contract(program, package)]
    functions = {name: claim for name in names if (claim := evidence.claim(FunctionProof, name))}
    for name in names if is_whole else ():
        if name not in functions:
            yield FunctionProof, name, "it has a contract that the run did not try"
    for kind, name in evidence.claims:
        if kind == FunctionProof.kind and name not in functions:
            yield FunctionProof, name, "it has no contract"
    if len(functions) < len(names):  # what the others rest on cannot be told
        return
    pristine = {name: _attempt(program, claim, None) for name, claim in functions.items()}
    for name, claim in functions.items():
        signature = program.signature(name)
        if not claim.path.endswith(signature.path) or claim.is_lemma != (signature.kind == "lemma"):
            yield FunctionProof, name, "it stands elsewhere"
        yield from ((FunctionProof, name, fault) for fault in _hidden(program, claim, pristine[name], pristine))
    for mutant in campaign.mutants:
        enclosing, proof = program.enclosing(mutant.path, mutant.offset), evidence.claim(MutantProof, mutant.id)
        verdict, function = evidence.claim(Verdict, mutant.id), enclosing.name if enclosing else None
        if proof and proof.function != function:
            yield MutantProof, mutant.id, "the mutant is in another function"
        elif proof and proof.proof == "PROVED":
            attempt = _attempt(program, proof, mutant)
            yield from ((MutantProof, mutant.id, fault) for fault in _hidden(program, proof, attempt, pristine))
        elif is_whole and not proof and function in pristine and verdict and verdict.outcome != "UNVIABLE":
            yield MutantProof, mutant.id, "its function has a contract that the run did not try on it"


def _attempt(program: Program, claim: Proof, edit: Mutant | None) -> Attempt:
    """Today's lowering, with the recorded answers."""
    goals = [goal for goal in claim.goals if goal.step.startswith("proof/")]  # a reviewed profile has others too
    answers = {goal.answer for goal in goals if goal.question == "correct"}
    answer: Answer = "unsat" if answers == {"unsat"} else "sat" if "sat" in answers else "unknown"
    attempt = prepare(program, claim.function, edit)
    signature = program.signature(claim.function)
    if attempt.lowered and signature.kind != "lemma" and any(goal.step.endswith("/helped") for goal in goals):
        stated = (each for each in under_contract(program, signature.package) if each.signature.kind == "lemma")
        with suppress(OutOfReach):
            axioms = [each.signature.name for each in stated if each.axiomatized]
            attempt = replace(attempt, lowered=lower(program, claim.function, edit, axioms))
    return replace(attempt, answer=answer, replies=tuple(Reply(goal, ()) for goal in goals))


def _hidden(program: Program, claim: Proof, attempt: Attempt, pristine: Mapping[str, Attempt]) -> Iterator[str]:
    """What limits a proof, and is not in its claim."""
    if claim.proof != "PROVED" or attempt.lowered is None:
        return
    if attempt.answer != "unsat":
        yield from ["it lacks its goals"] if not claim.goals else ()
        return
    today, original = judge_mutant(program, attempt, pristine), pristine[claim.function].lowered
    if today.label != "PROVED":
        yield today.reason
    yield from (f"it also assumes that {each}" for each in today.assumptions if each not in claim.assumptions)
    if claim.overflow_ruled_out and not today.overflow_ruled_out:
        yield "overflow is not ruled out"
    is_equivalent = isinstance(claim, MutantProof) and claim.equivalent_if_survived
    if is_equivalent and original and not attempt.lowered.writes <= original.writes:
        yield "the mutant assigns to more than the original"
