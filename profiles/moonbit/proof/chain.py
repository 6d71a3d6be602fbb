"""Proves the functions under contract on pristine source, and then each of their mutants."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from profiles.model.facts.mutation import Mutant
from profiles.model.facts.proof import FunctionProof, MutantProof, Question
from profiles.model.plan import Plan, state, together
from profiles.moonbit.module import positions
from profiles.moonbit.proof.attempts import ProofAttempt, also_asked, first_tries, further_tries, prepare
from profiles.moonbit.proof.labels import ProofJudgement, judge_mutant, judge_pristine
from profiles.moonbit.proof.unread import unproved, why_unread
from profiles.moonbit.proof.whyml import modules
from profiles.moonbit.proof.whyml.modules import Query
from profiles.moonbit.proof.whyml.theory import OutOfReach
from profiles.moonbit.proof.withdrawal import NO_TESTS, Tester, put_to_the_test
from profiles.moonbit.typed.program import Program

_Questions = dict[Question, Query]


def prove_packages(
    program: Program, packages: Sequence[str], mutants: Sequence[Mutant], tester: Tester = NO_TESTS
) -> Plan[dict[str, MutantProof]]:
    unread = {name: reason for name in packages if (reason := why_unread(program, name))}
    read = [name for name in packages if name not in unread]
    mutants = [mutant for mutant in mutants if program.module.package_of(mutant.path).name not in unread]
    functions, proofs = yield from proofs_of(program, read, mutants, tester)
    yield from state(*functions, *proofs, *(proof for each in unread.items() for proof in unproved(program, *each)))
    return {proof.mutant: proof for proof in proofs}


def proofs_of(
    program: Program, packages: Sequence[str], mutants: Sequence[Mutant], tester: Tester = NO_TESTS
) -> Plan[tuple[list[FunctionProof], list[MutantProof]]]:
    """The proofs of the packages' functions and of their mutants, not yet stated."""
    by_package = yield from together(_pristine(program, package) for package in packages)
    pristine = {attempt.function: attempt for attempts in by_package for attempt in attempts}
    judged = {name: judge_pristine(program, attempt, pristine) for name, attempt in pristine.items()}

    proofs, attempts = [], []
    for mutant in mutants:
        signature = program.enclosing(mutant.path, mutant.offset)
        if signature is None or signature.name not in pristine:
            continue
        if judged[signature.name].label == "PROVED":
            attempts.append(prepare(program, signature.name, mutant))
        else:
            refused = ProofJudgement(
                "INCONCLUSIVE", f"the pristine function is not proved: {judged[signature.name].reason}"
            )
            proofs.append(MutantProof(mutant=mutant.id, **_fields(ProofAttempt(signature.name), refused)))

    lemmas = {package: _usable_lemmas(program, tried) for package, tried in zip(packages, by_package, strict=True)}
    attempts = yield from first_tries("proof/mutants", attempts)
    attempts = yield from together(
        further_tries(program, attempt, lemmas[program.signature(attempt.function).package]) for attempt in attempts
    )
    for attempt in (yield from also_asked("proof/mutants/more", attempts, map(_about_mutant, attempts))):
        assert attempt.edit is not None
        judgement = judge_mutant(program, attempt, pristine)
        is_equivalent = (
            all(map(_is_unconditional, (judgement, judged[attempt.function])))
            and pristine[attempt.function].said("one_result") == "unsat"
            and _writes_no_more(attempt, pristine[attempt.function])
        )
        proofs.append(
            MutantProof(mutant=attempt.edit.id, equivalent_if_survived=is_equivalent, **_fields(attempt, judgement))
        )
    functions = [_function_proof(program, pristine[name], judgement) for name, judgement in judged.items()]
    return (yield from put_to_the_test(tester, program, [*pristine.values(), *attempts], functions, proofs))


def _pristine(program: Program, package: str) -> Plan[list[ProofAttempt]]:
    step = f"proof/{package}"
    prepared = [prepare(program, function.signature.name) for function in modules.under_contract(program, package)]
    attempts = yield from first_tries(f"{step}/pristine", prepared)
    # A lemma may lean on those before it, and a function on all.
    is_lemma = [program.signature(attempt.function).kind == "lemma" for attempt in attempts]
    for number in (number for number, lemma in enumerate(is_lemma) if lemma):
        attempts[number] = yield from further_tries(
            program, attempts[number], _usable_lemmas(program, attempts[:number])
        )
    lemmas = _usable_lemmas(program, attempts)
    functions = [number for number, lemma in enumerate(is_lemma) if not lemma]
    further = yield from together(further_tries(program, attempts[number], lemmas) for number in functions)
    for number, attempt in zip(functions, further, strict=True):
        attempts[number] = attempt

    attempts = yield from also_asked(f"{step}/more", attempts, (_about_pristine(program, each) for each in attempts))
    witnesses = (
        _query(program, each, "has_input", modules.has_input) if each.said("no_input") == "unknown" else {}
        for each in attempts
    )
    return (yield from also_asked(f"{step}/inputs", attempts, witnesses))


def _usable_lemmas(program: Program, attempts: Sequence[ProofAttempt]) -> list[str]:
    """The axioms, and the proved lemmas that rest only on usable ones. So no lemma can come to rest on itself."""
    lemmas = [attempt for attempt in attempts if program.signature(attempt.function).kind == "lemma"]
    usable = {attempt.function for attempt in lemmas if program.function(attempt.function).axiomatized}
    rests_on = {each.function: set(each.lowered.callees) for each in lemmas if each.lowered and each.answer == "unsat"}
    while more := {name for name, callees in rests_on.items() if callees <= usable} - usable:
        usable |= more
    return [attempt.function for attempt in lemmas if attempt.function in usable]


def _about_any(attempt: ProofAttempt) -> _Questions:
    """The questions that a finished proof leaves open: overflow, termination, and whether its axioms can all hold."""
    lowered, questions = attempt.lowered, _Questions()
    if lowered and attempt.answer == "unsat":
        if lowered.obligations.of("overflow"):
            questions["no_overflow"] = lowered.no_overflow()
        if set(lowered.obligations.of("termination")) - set(lowered.correctness):
            questions["terminates"] = lowered.terminates()
        if lowered.contradiction:
            questions["contradiction"] = lowered.contradiction
    return questions


def _about_pristine(program: Program, attempt: ProofAttempt) -> _Questions:
    function, questions = program.function(attempt.function), _about_any(attempt)
    if attempt.answer == "unsat" and not function.signature.is_logic:
        questions |= _query(program, attempt, "one_result", modules.one_result)
        if function.requires:
            questions |= _query(program, attempt, "no_input", modules.no_input)
    return questions


def _about_mutant(attempt: ProofAttempt) -> _Questions:
    if attempt.lowered and attempt.answer == "sat" and attempt.lowered.obligations.of("invariant", "assertion"):
        return {"contract": attempt.lowered.contract()}
    return _about_any(attempt)


def _query(
    program: Program, attempt: ProofAttempt, question: Question, make: Callable[[Program, str], Query]
) -> _Questions:
    """The question with its query, or nothing where it cannot be lowered."""
    with suppress(OutOfReach):
        return {question: make(program, attempt.function)}
    return {}


def _is_unconditional(judgement: ProofJudgement) -> bool:
    return judgement.label == "PROVED" and judgement.overflow_ruled_out and not judgement.assumptions


def _writes_no_more(mutant: ProofAttempt, pristine: ProofAttempt) -> bool:
    """Whether the mutant assigns only to what the pristine function does, which is all that `one_result` covers."""
    return bool(mutant.lowered and pristine.lowered and mutant.lowered.writes <= pristine.lowered.writes)


def _function_proof(program: Program, attempt: ProofAttempt, judgement: ProofJudgement) -> FunctionProof:
    signature = program.signature(attempt.function)
    line, _ = positions(program.module.files[signature.path]).locate(signature.start)
    return FunctionProof(
        path=signature.path, line=line, is_lemma=signature.kind == "lemma", **_fields(attempt, judgement)
    )


def _fields(attempt: ProofAttempt, judgement: ProofJudgement) -> Mapping[str, Any]:
    return {
        "function": attempt.function,
        "proof": judgement.label,
        "reason": judgement.reason,
        "goals": tuple(reply.goal for reply in attempt.replies),
        "assumptions": judgement.assumptions,
        "integer_model": "unbounded",
        "overflow_ruled_out": judgement.overflow_ruled_out,
        "steps": attempt.steps,
    }
