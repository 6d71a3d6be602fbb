"""A proof's label and the solver's answers, in words. The same answer can mean yes to one goal and no to another."""

from typing import Literal, NamedTuple

from profiles.model.facts.proof import Answer, FunctionProof, Goal, MutantProof, Question, is_refuted

Tone = Literal["passed", "limited", "failed", "note"]


class Meaning(NamedTuple):
    label: str
    text: str
    tone: Tone


class _Asked(NamedTuple):
    question: str
    yes: Answer
    no: str
    tone_of_no: Tone


_HAS_INPUT = "Can some input meet the precondition?"
_QUESTIONS: dict[Question, _Asked] = {
    "correct": _Asked("Does the code keep its contract?", "unsat", "no", "failed"),
    "contract": _Asked("Does it keep the contract, leaving invariants and assertions aside?", "unsat", "no", "failed"),
    "no_overflow": _Asked("Does the precondition rule out overflow in its own code?", "unsat", "no", "limited"),
    "terminates": _Asked("Does it always end?", "unsat", "not shown", "limited"),
    "no_input": _Asked(_HAS_INPUT, "sat", "no", "failed"),
    "has_input": _Asked(_HAS_INPUT, "unsat", "not shown", "limited"),
    "one_result": _Asked("Does the contract allow only one result?", "unsat", "no, which is no fault", "note"),
    "contradiction": _Asked("Are the proof's axioms free of contradiction?", "sat", "no", "failed"),
}
_UNDECIDED: dict[Answer, str] = {
    "unknown": "undecided",
    "timeout": "undecided: out of time",
    "error": "undecided: no clean answer",
    "missing": "not asked",
}


def goal_meaning(goal: Goal) -> Meaning:
    """The goal as a question, and the answer to that."""
    asked = _QUESTIONS[goal.question]
    if goal.answer in _UNDECIDED:
        return Meaning(asked.question, _UNDECIDED[goal.answer], "note")
    if goal.answer == asked.yes:
        return Meaning(asked.question, "yes", "passed")
    return Meaning(asked.question, asked.no, asked.tone_of_no)


def function_meaning(proof: FunctionProof) -> Meaning:
    if proof.proof != "PROVED":
        if is_refuted(proof):
            return Meaning(
                "proof failed", "The solver showed that a goal is false, or that no input is allowed.", "failed"
            )
        return Meaning("not proved", "The contract is neither proved nor shown by the solver to be false.", "limited")
    holds = "The lemma holds" if proof.is_lemma else "The function keeps its contract"
    text = f"{holds} for every input that meets the precondition"
    limits = [] if proof.overflow_ruled_out else ["no integer overflows"]
    limits += ["its assumptions are true"] if proof.assumptions else []
    if limits:
        return Meaning("proved, with limits", f"{text}, as long as {' and '.join(limits)}.", "limited")
    return Meaning("proved", f"{text}.", "passed")


def mutant_meaning(proof: MutantProof) -> str:
    """A mutant that is proved is no success: its contract has not noticed it."""
    return {
        "PROVED": "It does not catch this mutant, which keeps the contract too.",
        "COUNTEREXAMPLE": "It catches this mutant: the function's proof fails with it. That is no kill.",
        "INCONCLUSIVE": "It is not known whether it catches this mutant.",
    }[proof.proof]
