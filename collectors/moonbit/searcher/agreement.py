"""Counts the inputs on which a mutant that was proved equivalent behaved like the original."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile

from collectors.moonbit.searcher.evaluator import MOST_STEPS, POSITION, End, Evaluation, Evaluator
from collectors.moonbit.searcher.expressions import Expression

_MOST_REPEATED = 200


@dataclass
class Agreement:
    """The inputs on which the two versions behaved alike, and those on which they did not.

    Any difference counts here, also one that no test can display.
    """

    alike: set[str] = field(default_factory=set)
    _unlike: dict[str, Expression] = field(default_factory=dict)

    def note(self, term: Expression, evaluation: Evaluation) -> None:
        if not _is_compared(evaluation):
            return
        if _differs(evaluation):
            self._unlike[term.wire] = term
        else:
            self.alike.add(term.wire)

    def is_broken(self, evaluator: Evaluator, mutant: int) -> bool:
        """Whether a difference shows again in new programs, where both versions have had the same calls before."""
        if not self._unlike:
            return False
        with closing(Evaluator(evaluator.argv)) as fresh:
            fresh.steps = MOST_STEPS
            evaluations = fresh.run(mutant, list(self._unlike.values())[:_MOST_REPEATED])
        return any(map(_differs, takewhile(_is_compared, evaluations)))


def _is_compared(evaluation: Evaluation) -> bool:
    """Whether the input met the precondition and reached the edit, and both versions ended."""
    original, mutated = evaluation.original, evaluation.mutated
    return original is not None and original[0] not in ("refused", "endless", "undefined") and mutated[0] != "endless"


def _differs(evaluation: Evaluation) -> bool:
    assert evaluation.original
    return bool(evaluation.differing) or _ending(End(*evaluation.original)) != _ending(End(*evaluation.mutated))


def _ending(end: End) -> tuple[str, str, int]:
    error = POSITION.sub("", end.text or "") if end.how == "raised" else ""
    return "panicked" if end.how == "undefined" else end.how, error, end.calls
