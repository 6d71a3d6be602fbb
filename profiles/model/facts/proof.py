"""What the proofs of a campaign conclude."""

from typing import ClassVar, Literal

from profiles.model.body import Fact, Record
from profiles.model.phrases import plural

Label = Literal["PROVED", "COUNTEREXAMPLE", "INCONCLUSIVE"]
# "error" is any output but one clean answer, and "missing" a goal that Why3 did not list or export.
Answer = Literal["unsat", "sat", "unknown", "timeout", "error", "missing"]
Question = Literal[
    "correct",  # the contract, with every invariant and assertion; this one decides the label
    "contract",  # the same without the assertions
    "no_overflow",
    "terminates",
    "no_input",  # that nothing meets the precondition, so "sat" is the good answer
    "has_input",  # that something does, where the solver found no example itself
    "one_result",  # that the contract allows one result and final state only
    "contradiction",  # that the proof's axioms contradict each other, so "unsat" is the bad answer
]


class Goal(Record, frozen=True):
    name: str  # the official one; where one file holds many versions of a function, Why3's has a number in it
    question: Question
    answer: Answer
    step: str  # the command whose output gave the answer
    part: str = ""  # what a piece of a split goal is about


class ContractTest(Record, frozen=True):
    """What came of running a proved function, or a proved mutant, on generated inputs that meet its precondition."""

    inputs: int = 0  # the calls on which the contract was evaluated, with one that broke it
    why_none: str = ""
    failure: str = ""  # the call that broke the contract, and how
    difference: str = ""  # a call on which a mutant that was to be equivalent differs from the original
    step: str = ""  # the command whose output has a row about it


class Proof(Fact, frozen=True, kw_only=True):
    function: str  # `user/module/package.name`
    proof: Label
    reason: str
    goals: tuple[Goal, ...] = ()
    assumptions: tuple[str, ...] = ()  # what a proof rests on and nothing has proved
    integer_model: Literal["unbounded"]
    overflow_ruled_out: bool = False  # by the precondition, in this function and in all that it calls
    steps: tuple[str, ...] = ()
    tested: ContractTest | None = None  # None where the solver proved nothing, and in ledgers of 0.1.0


class FunctionProof(Proof, frozen=True, kw_only=True):
    """A function or a lemma, on pristine source. It is never a `COUNTEREXAMPLE`."""

    kind: ClassVar[str] = "function.proved"
    if_false: ClassVar[str] = "pristine-proof-unsupported"
    if_missing: ClassVar[str] = "pristine-proof-missing"

    path: str
    line: int
    is_lemma: bool = False

    @property
    def subject(self) -> str:
        return self.function


class MutantProof(Proof, frozen=True, kw_only=True):
    kind: ClassVar[str] = "mutant.proved"
    if_false: ClassVar[str] = "proof-unsupported"
    if_missing: ClassVar[str] = "proof-missing"

    mutant: str
    equivalent_if_survived: bool = False  # it is EQUIVALENT_UNDER_DECLARED_CONTRACT if every oracle survives

    @property
    def subject(self) -> str:
        return self.mutant


def is_refuted(proof: Proof) -> bool:
    """Whether the solver showed that the contract fails, or that no input meets it."""
    return any((goal.question, goal.answer) in (("correct", "sat"), ("no_input", "unsat")) for goal in proof.goals)


def describe(proof: Proof) -> str:
    """The text to show wherever a proof is shown, so that no view drops its limits."""
    if proof.proof != "PROVED":
        return f"{proof.proof.lower()}: {proof.reason}"
    text = "proved" if proof.overflow_ruled_out else "proved for unbounded integers only"
    if proof.assumptions:
        text += f", assuming that {'; and that '.join(proof.assumptions)}"
    return f"{text}; {_describe_test(proof.tested)}" if proof.tested else text


def _describe_test(test: ContractTest) -> str:
    if not test.inputs:
        return f"tried on no input: {test.why_none}"
    text = f"tried on {plural(test.inputs, 'input')}"
    if test.difference:
        text += f"; its equivalence is withdrawn, since {test.difference}: this is a fault of Proofmark's model"
    return text
