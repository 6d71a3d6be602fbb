"""Holds the proofs of a ledger that is not replayed to the contracts in its source.

A solver's answers show neither which functions have contracts nor what a proof rests on. Today's lowering does.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import cast, get_args

from auditor.corrections import Mark
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.verdicts.case import Case
from auditor.verdicts.proofs import has_proof, has_refutation
from profiles.campaigns import Outline
from profiles.moonbit.typed.program import Program
from profiles.mutation.facts import Mutant, Verdict
from profiles.proof.asking import Reply
from profiles.proof.attempts import Attempt, prepare
from profiles.proof.facts import Answer, FunctionProof, Goal, MutantProof, Proof, Question
from profiles.proof.labels import judge_mutant, judge_pristine
from profiles.proof.whyml.modules import lower, under_contract
from profiles.proof.whyml.theory import OutOfReach
from profiles.release import GENERATORS

_REMEDY = "Audit it with --recheck, or run the campaign again."
_HAS_INPUT = "its precondition can be met"  # what a proof by `moonc prove` alone assumes


def compare_contracts(evidence: Evidence, case: Case, outline: Outline, is_whole: bool) -> Iterator[Finding | Mark]:
    """With today's lowering a difference is a lie. With another it may be that one's fault, and is only marked."""
    for kind, subject, fault in _faults(case, outline, is_whole):
        claim = evidence.claims.get((kind.kind, subject))
        if evidence.started.generators.get("whyml") != GENERATORS["whyml"]:
            yield Mark(f"By today's lowering, {fault}.", _REMEDY, kind.kind, (subject,))
        elif claim:
            yield Finding(kind.if_false, claim.seq, f"The source does not support {kind.kind} {subject}: {fault}.")
        else:
            yield Finding(kind.if_missing, None, f"The ledger lacks {kind.kind} {subject}.")


def _faults(case: Case, outline: Outline, is_whole: bool) -> Iterator[tuple[type[Proof], str, str]]:
    assert outline.proved
    program, campaign = Program(outline.proved.module), outline.proved
    names = [each.signature.name for package in campaign.packages for each in under_contract(program, package)]
    functions = {name: claim for name in names if (claim := case.claim(FunctionProof, name))}
    for name in names if is_whole else ():
        if name not in functions:
            yield FunctionProof, name, "it has a contract that the run did not try"
    for kind, name in case.claims:
        if kind == FunctionProof.kind and name not in functions:
            yield FunctionProof, name, "it has no contract"
    pristine = {name: _attempt(case, program, name, None) for name in names}
    for name, claim in functions.items():
        signature = program.signature(name)
        if not claim.path.endswith(signature.path) or claim.is_lemma != (signature.kind == "lemma"):
            yield FunctionProof, name, "it stands elsewhere"
        yield from ((FunctionProof, name, fault) for fault in _hidden(program, claim, pristine[name], pristine))
    for mutant in campaign.mutants:
        enclosing, proof = program.enclosing(mutant.path, mutant.offset), case.claim(MutantProof, mutant.id)
        verdict, function = case.claim(Verdict, mutant.id), enclosing.name if enclosing else None
        if proof and proof.function != function:
            yield MutantProof, mutant.id, "the mutant is in another function"
        elif proof and proof.proof == "PROVED":
            attempt = _attempt(case, program, proof.function, mutant)
            yield from ((MutantProof, mutant.id, fault) for fault in _hidden(program, proof, attempt, pristine))
        elif is_whole and not proof and function in pristine and verdict and verdict.outcome != "UNVIABLE":
            yield MutantProof, mutant.id, "its function has a contract that the run did not try on it"


def _attempt(case: Case, program: Program, function: str, edit: Mutant | None) -> Attempt:
    """Today's lowering, with the solver's own answers. The goals that a claim lists could be a chosen few."""
    subject, signature = edit.id if edit else function, program.signature(function)
    answers, attempt = case.answers.get(subject, {}), prepare(program, function, edit)
    if attempt.lowered and any(asked.endswith("/helped") and said == "unsat" for asked, said in answers.items()):
        stated = [each for each in under_contract(program, signature.package) if each.signature.kind == "lemma"]
        usable = takewhile(lambda lemma: lemma.signature.name != function, stated)  # for a lemma, those before it
        with suppress(OutOfReach):
            axioms = [each.signature.name for each in usable if each.axiomatized]
            attempt = replace(attempt, lowered=lower(program, function, edit, axioms))
    answer: Answer = "unsat" if has_proof(case, subject) else "sat" if has_refutation(answers) else "unknown"
    goals = (Goal("", asked, cast(Answer, answers[asked]), "") for asked in get_args(Question) if asked in answers)
    return replace(attempt, answer=answer, replies=tuple(Reply(goal, ()) for goal in goals))


def _hidden(program: Program, claim: Proof, attempt: Attempt, pristine: Mapping[str, Attempt]) -> Iterator[str]:
    """What limits a proof, and is not in its claim."""
    if claim.proof != "PROVED":
        return
    if not any(goal.question == "correct" for goal in claim.goals):
        yield "it lacks its goals"
    if attempt.lowered is None or attempt.answer != "unsat":  # only a reviewed profile's goals can bear it out
        return
    needs_input = isinstance(claim, FunctionProof) and _HAS_INPUT not in claim.assumptions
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
