"""From the solver's answers about each function to the labels, with all that a proof rests on."""

from collections.abc import Mapping
from dataclasses import dataclass

from profiles.model.facts.proof import Answer, Label
from profiles.moonbit.proof.attempts import ProofAttempt
from profiles.moonbit.proof.whyml.names import short
from profiles.moonbit.proof.whyml.obligations import ObligationKind
from profiles.moonbit.traversal import reachable
from profiles.moonbit.typed.program import Program

UNDECIDED: dict[Answer, str] = {
    "unknown": "the solver could not decide {}",
    "timeout": "the solver ran out of time on {}",
    "error": "the solver's output for {} is not one clean answer",
}
INPUT_EXISTS = "its precondition can be met"  # what a proof by `moonc prove` alone assumes
_INDIRECTLY = "through a top-level value, a closure or a collection"


@dataclass(frozen=True)
class ProofJudgement:
    label: Label
    reason: str
    assumptions: tuple[str, ...] = ()
    overflow_ruled_out: bool = False


def judge_pristine(program: Program, attempt: ProofAttempt, others: Mapping[str, ProofAttempt]) -> ProofJudgement:
    if attempt.answer == "sat":
        return ProofJudgement("INCONCLUSIVE", f"{attempt.problem or 'the goal'} does not prove on pristine source")
    if attempt.answer != "unsat":
        return _undecided(attempt)
    if attempt.said("no_input") == "unsat":
        return ProofJudgement("INCONCLUSIVE", "no input meets the precondition, so the contract says nothing")
    needs_input = program.function(attempt.function).requires and not program.signature(attempt.function).is_logic
    if needs_input and attempt.said("no_input") != "sat" and attempt.said("has_input") != "unsat":
        assumed = _proved(program, attempt, others).assumptions  # a reviewed goal may yet stand on these
        return ProofJudgement("INCONCLUSIVE", "the solver found no input that meets the precondition", assumed)
    return _proved(program, attempt, others)


def judge_mutant(program: Program, attempt: ProofAttempt, pristine: Mapping[str, ProofAttempt]) -> ProofJudgement:
    """The label of a mutant whose pristine function is PROVED."""
    if attempt.answer == "sat":
        return ProofJudgement("COUNTEREXAMPLE", _what_fails(attempt))
    return _proved(program, attempt, pristine) if attempt.answer == "unsat" else _undecided(attempt)


def _undecided(attempt: ProofAttempt) -> ProofJudgement:
    wording = UNDECIDED.get(attempt.answer or "missing")
    return ProofJudgement("INCONCLUSIVE", wording.format(attempt.problem or "the goal") if wording else attempt.problem)


def _has(attempt: ProofAttempt, *kinds: ObligationKind) -> bool:
    return bool(attempt.lowered and attempt.lowered.obligations.of(*kinds))


def _what_fails(attempt: ProofAttempt) -> str:
    if attempt.said("contract") == "unsat":
        return "the proof broke: only an invariant or an assertion fails"
    if _has(attempt, "invariant", "assertion") and attempt.said("contract") != "sat":
        return "the proof broke, and the solver could not tell whether the contract itself fails"
    assert attempt.lowered is not None
    # The solver's state may be one that no execution reaches, where it knows a loop or a callee only by its summary.
    is_used = {"the loop invariants": attempt.lowered.has_loops, "the callees' contracts": attempt.lowered.callees}
    summaries = " and ".join(summary for summary in is_used if is_used[summary])
    return f"the contract fails in a state that {summaries} allow" if summaries else "the contract is violated"


def _contradictory(program: Program, name: str, rests_on: list[str]) -> str:
    trusted = [each for each in rests_on if program.signature(each).is_logic and program.function(each).axiomatized]
    causes = [*(f"`{short(lemma)}` is false" for lemma in trusted), "this is a fault of Proofmark's model"]
    return f"the axioms in the proof of `{short(name)}` contradict each other: {', or '.join(causes)}"


def _proved(program: Program, attempt: ProofAttempt, others: Mapping[str, ProofAttempt]) -> ProofJudgement:
    attempts = {**others, attempt.function: attempt}
    proved = {name: each.lowered for name, each in attempts.items() if each.lowered and each.answer == "unsat"}

    def callees(name: str) -> list[str]:
        return list(proved[name].callees) if name in proved else []

    names = reachable([attempt.function], callees)
    has_objects = any(proved[name].has_objects for name in names if name in proved)
    assumptions, overflow_ruled_out = list(proved[attempt.function].aliasing), True
    for name in names:
        is_logic, title = program.signature(name).is_logic, f"`{short(name)}`"
        if name in proved:
            found = attempts[name]
            if found.said("contradiction") == "unsat":
                return ProofJudgement("INCONCLUSIVE", _contradictory(program, name, reachable([name], callees)))
            assumptions += proved[name].assumptions
            overflow_ruled_out &= not _has(found, "overflow") or found.said("no_overflow") == "unsat"
            ends = not _has(found, "termination") or found.said("terminates") == "unsat"
            if not is_logic and (not ends or name in reachable(callees(name), callees)):
                assumptions.append(f"{title} terminates")
        elif name in attempts and attempts[name].answer == "sat":
            return ProofJudgement("INCONCLUSIVE", f"the proof rests on {title}, whose own goal is false")
        elif is_logic:
            assumptions.append(f"{title} holds")
        else:
            overflow_ruled_out = False
            assumptions.append(f"{title} keeps its contract")
            if has_objects:  # a contract is silent on that, and only a proof of it would tell
                assumptions.append(f"{title} reaches no array or mutable struct {_INDIRECTLY}")
    return ProofJudgement("PROVED", "every goal is UNSAT", tuple(dict.fromkeys(assumptions)), overflow_ruled_out)
