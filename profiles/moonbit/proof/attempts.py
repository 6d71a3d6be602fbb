"""Tries to prove one function, pristine or mutated, against the contracts of those that it calls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from profiles.model.facts.mutation import Mutant
from profiles.model.facts.proof import Answer, Question
from profiles.model.plan import Inconclusive, Plan
from profiles.moonbit.proof.asking import MODELS_ONLY, Reply, answered, asked, exported
from profiles.moonbit.proof.whyml.modules import Lowered, Query, lower
from profiles.moonbit.proof.whyml.theory import OutOfReach
from profiles.moonbit.typed.program import Program

# Matching on arithmetic is what usually sends Z3 round in circles on a goal with quantifiers.
_NO_ARITHMETIC_PATTERNS = ("pi.arith=0",)


@dataclass(frozen=True)
class ProofAttempt:
    """How far the proof of one function, pristine or with an edit, has come."""

    function: str
    edit: Mutant | None = None
    lowered: Lowered | None = None
    answer: Answer | None = None  # for the function as a whole; None where the solver was not asked
    problem: str = ""  # why it was not, or the obligation that did not prove
    replies: tuple[Reply, ...] = ()  # those that count; an "unknown" that a later try settled does not
    tried: tuple[str, ...] = ()  # the steps of the others

    @property
    def step(self) -> str:
        return f"proof/{self.edit.id if self.edit else self.function}"

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.tried, *(step for reply in self.replies for step in reply.steps))))

    def said(self, question: Question) -> Answer | None:
        return next((reply.answer for reply in self.replies if reply.goal.question == question), None)


def prepare(program: Program, function: str, edit: Mutant | None = None) -> ProofAttempt:
    if program.function(function).axiomatized:
        return ProofAttempt(function, edit, problem="its contract is axiomatized: assumed, and not proved")
    try:
        lowered = lower(program, function, edit)
    except (OutOfReach, Inconclusive) as error:  # the second: a callee does not parse
        return ProofAttempt(function, edit, problem=str(error))
    if not lowered.correctness:
        return ProofAttempt(
            function, edit, problem="there is nothing to prove: no postcondition, and nothing that could fail"
        )
    return ProofAttempt(function, edit, lowered)


def also_asked(
    step: str, attempts: Sequence[ProofAttempt], questions: Iterable[dict[Question, Query]]
) -> Plan[list[ProofAttempt]]:
    """The attempts, each with the replies to its own questions added."""
    wanted = list(questions)
    pairs = list(zip(attempts, wanted, strict=True))
    queries = [(attempt.step, question, query) for attempt, its in pairs for question, query in its.items()]
    replies = iter((yield from asked(step, queries)))
    return [replace(attempt, replies=(*attempt.replies, *(next(replies) for _ in its))) for attempt, its in pairs]


def first_tries(step: str, attempts: Sequence[ProofAttempt]) -> Plan[list[ProofAttempt]]:
    """Tries each function as one goal, with no lemma but those that it calls. This settles nearly all."""
    questions: list[dict[Question, Query]] = [{"correct": a.lowered.correct()} if a.lowered else {} for a in attempts]
    return [
        replace(attempt, answer=attempt.replies[0].answer, problem=attempt.replies[0].problem or "")
        if attempt.replies
        else attempt
        for attempt in (yield from also_asked(step, attempts, questions))
    ]


def further_tries(program: Program, attempt: ProofAttempt, lemmas: Sequence[str]) -> Plan[ProofAttempt]:
    """Goes on where the first try was undecided, and finds the obligation at which pristine source fails."""
    if attempt.lowered is None or not (attempt.answer == "unknown" or (attempt.answer == "sat" and not attempt.edit)):
        return attempt
    try:
        helped = lower(program, attempt.function, attempt.edit, lemmas)
    except OutOfReach:
        helped = attempt.lowered
    if attempt.answer == "unknown":
        attempt = yield from _as_a_whole(attempt, attempt.lowered, helped)
    if attempt.lowered and (attempt.answer == "unknown" or (attempt.answer == "sat" and not attempt.edit)):
        by_parts = yield from _by_parts(attempt, attempt.lowered, helped)
        # A goal that is SAT stays so, whatever is said of its parts.
        is_settled = attempt.answer == "sat" and by_parts.answer != "sat"
        attempt = replace(attempt, tried=by_parts.steps) if is_settled else by_parts
    return attempt


def _as_a_whole(attempt: ProofAttempt, plain: Lowered, helped: Lowered) -> Plan[ProofAttempt]:
    step = f"{attempt.step}/whole"
    short, with_lemmas = yield from exported(step, [plain.on_short_arrays(), helped.correct()])
    for name, task, settings in (("short", short, ()), ("helped", with_lemmas, ()), ("model", short, MODELS_ONLY)):
        reply = yield from answered(f"{step}/{name}", task, "correct", "", *settings)
        if reply.answer == "sat":
            return replace(attempt, answer="sat", replies=(reply,), tried=attempt.steps)
        if reply.answer == "unsat" and task is with_lemmas:
            return replace(attempt, lowered=helped, answer="unsat", replies=(reply,), tried=attempt.steps)
        attempt = replace(attempt, tried=attempt.tried + reply.steps)
    return attempt


def _by_parts(attempt: ProofAttempt, plain: Lowered, helped: Lowered) -> Plan[ProofAttempt]:
    """Tries the obligations one by one, up to the first that does not prove."""
    tasks = yield from exported(f"{attempt.step}/parts", [plain.part(obligation) for obligation in plain.correctness])
    attempt = replace(attempt, answer="unsat", replies=(), tried=attempt.steps)
    for obligation, task in zip(plain.correctness, tasks, strict=True):
        step, description = f"{attempt.step}/part/{obligation}", plain.obligations.listed[obligation].description
        tries = [(yield from answered(step, task, "correct", description))]
        if tries[-1].answer == "unknown":
            tries.append((yield from answered(f"{step}/again", task, "correct", description, *_NO_ARITHMETIC_PATTERNS)))
        if tries[-1].answer == "unknown":
            (with_lemmas,) = yield from exported(f"{step}/helped", [helped.part(obligation)])
            tries.append((yield from answered(f"{step}/helped", with_lemmas, "correct", description)))
            attempt = replace(attempt, lowered=helped)
        *earlier, reply = tries
        tried = attempt.tried + tuple(step for each in earlier for step in each.steps)
        attempt = replace(attempt, replies=(*attempt.replies, reply), tried=tried)
        if reply.answer != "unsat":
            return replace(attempt, answer=reply.answer, problem=reply.problem or description)
    return attempt
