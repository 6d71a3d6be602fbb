"""Runs the solver's two questions about a survivor."""

from dataclasses import dataclass

from profiles.blob import Blob
from profiles.moonbit.typed.program import Program
from profiles.mutation.facts import Mutant
from profiles.plan import Inconclusive, Plan
from profiles.proof.solver import run_script
from profiles.triage.solve import Questions, Value, ask


@dataclass(frozen=True)
class Solved:
    questions: Questions
    is_equivalent: bool
    reason: str  # why that is not proved
    steps: tuple[str, ...] = ()


def prove_equivalence(program: Program, mutant: Mutant) -> Plan[Solved]:
    try:
        questions = ask(program, mutant)
    except Inconclusive as error:  # a dependency does not parse
        questions = Questions(None, reason=str(error))
    if questions.equivalence is None:
        return Solved(questions, False, questions.reason)
    step = f"triage/{mutant.id}/equivalence"
    transcript = yield from run_script(step, Blob.of(questions.equivalence.encode()))
    if transcript.fault:
        return Solved(questions, False, "the solver gave no clean answer", (step,))
    is_undecided = transcript.text.split()[-1:] == ["unknown"]
    reason = "the solver ran out of steps" if is_undecided else "the solver could not rule out a difference"
    return Solved(questions, questions.is_equivalent(transcript.text), reason, (step,))


def find_witnesses(mutant: Mutant, questions: Questions) -> Plan[list[tuple[Value, ...]]]:
    if questions.witness is None:
        return []
    transcript = yield from run_script(f"triage/{mutant.id}/witness", Blob.of(questions.witness.encode()))
    return questions.inputs(transcript.text)
