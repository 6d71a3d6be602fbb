"""Tells whether a mutant differs from the original on a term, in a way that a test can show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from collectors.moonbit.searcher.agreement import Agreement
from collectors.moonbit.searcher.evaluator import POSITION, End, Evaluation, Evaluator
from collectors.moonbit.searcher.expressions import Expression, call, literal

_MOST_ROUNDS = 12
_LOOKED_INTO = 4
_INDEXES = 4


@dataclass(frozen=True)
class Divergence:
    term: Expression
    original: str  # how it ends
    mutated: str
    text: str = ""  # what a test should expect of the original
    is_part: bool = False  # of an error, after a position, which no test should pin

    @property
    def is_weak(self) -> bool:
        """Whether its test would expect a panic or the words of an error, which says least about the code."""
        return self.original == "panicked" or self.original == self.mutated == "raised"

    @property
    def cost(self) -> float:
        asserts_nothing = self.original == "returned" and not (self.term.operation and self.term.operation.is_text)
        return weight(self.term) + (1000 if self.is_weak else 0) + (20 if asserts_nothing else 0)


def weight(term: Expression) -> float:
    """How hard an expression is to read."""
    value, operation = term.value, term.operation
    if value is None:
        return (
            sum(map(weight, term.items)) + len(term.items) + ((10 if operation.is_public else 40) if operation else 0)
        )
    if isinstance(value, str):
        return sum(1 if letter in "a0" else 1.1 if " " <= letter <= "~" else 1.6 for letter in value)
    if term.type.name == "Char":
        return float(value != ord("a"))
    return len(str(value)) / 2 + math.log2(1 + abs(value)) / 8 if abs(value) < 1e300 else 200


@dataclass
class Comparison:
    evaluator: Evaluator
    mutant: int
    forbidden: int  # a bit for each operation that may not be used
    agreement: Agreement | None = None  # is told of every evaluation
    changed: list[Expression] = field(default_factory=list)  # terms whose values differ, whether or not their texts do
    is_endless: bool = False
    _unseen: list[Expression] = field(default_factory=list)  # those of them that have not been looked into

    def run(self, terms: Sequence[Expression]) -> list[tuple[Expression, Evaluation]]:
        allowed = list({term.wire: term for term in terms if not term.uses & self.forbidden}.values())
        ran = list(zip(allowed, self.evaluator.run(self.mutant, allowed), strict=True)) if allowed else []
        if self.agreement:
            for term, evaluation in ran:
                self.agreement.note(term, evaluation)
        return ran

    def differences(self, ran: Sequence[tuple[Expression, Evaluation]]) -> list[Divergence]:
        """The differences that these evaluations show, cheapest first.

        The expression of one may be a part of one that was run, or a text of its value.
        """
        found: list[Divergence] = []
        for _ in range(_MOST_ROUNDS):
            judged = [each for term, evaluation in ran if evaluation.original for each in self._judge(term, evaluation)]
            found += [each for each in judged if isinstance(each, Divergence)]
            following = [each for each in judged if isinstance(each, Expression)]
            if self._unseen and not (found or following):
                following = [look for term in sorted(self._unseen, key=weight)[:_LOOKED_INTO] for look in _looks(term)]
                self._unseen.clear()
            if not (ran := self.run(following)):
                break
        self._unseen.clear()
        return sorted(found, key=lambda difference: difference.cost)

    def _judge(self, term: Expression, evaluation: Evaluation) -> Iterator[Divergence | Expression]:
        """The differences that one evaluation shows, and the expressions to try next."""
        assert evaluation.original
        assert term.operation
        if evaluation.original == evaluation.mutated and not evaluation.differing:
            return
        original, mutated = End(*evaluation.original), End(*evaluation.mutated)
        how = "panicked" if mutated.how == "undefined" else mutated.how
        if original.how in ("refused", "endless", "undefined") or how == "refused":
            return
        inner = [part for part in term.parts() if part.operation] if original.how != "returned" else []
        if original.calls <= len(inner):
            yield inner[original.calls - 1]  # the original went no further
        elif how == "endless":
            self.is_endless = True
        elif original.how != "returned":
            yield from _of_failures(term, original, End(how, mutated.text, mutated.calls))
        elif term.operation.is_text:
            is_pinnable = original.text is not None and not POSITION.search(original.text)
            if is_pinnable and (how, mutated.text) != ("returned", original.text):
                yield Divergence(term, "returned", how, original.text or "")
        elif how != "returned":
            yield Divergence(term, "returned", how)
            yield from (call(text, [term]) for text in term.type.texts)
        else:
            for kept in evaluation.differing:
                if kept < 0 or term.operation.parameters[kept].changes:
                    view = term if kept < 0 else call(term.operation, term.items, kept, term.is_witness)
                    self.changed.append(view)
                    self._unseen.append(view)
                    yield from (call(text, [view]) for text in view.type.texts)


def _looks(term: Expression) -> Iterator[Expression]:
    """The ways to get something out of a value that need no other, but an index."""
    for user in term.type.users:
        if len(user.parameters) == 1 and user.result is not term.type:
            yield call(user, [term])
        elif user.role == "part" and len(user.parameters) == 2 and user.parameters[0] is term.type:
            yield from (call(user, [term, literal(user.parameters[-1], index)]) for index in range(_INDEXES))


def _of_failures(term: Expression, original: End, mutated: End) -> Iterator[Divergence]:
    if original.how != mutated.how:
        yield Divergence(term, original.how, mutated.how)
    elif original.how == "raised" and original.text is not None:
        (*before, expected), (*_, other) = POSITION.split(original.text), POSITION.split(mutated.text or "")
        if expected != other:
            yield Divergence(term, "raised", "raised", expected.removesuffix(")") if before else expected, bool(before))
