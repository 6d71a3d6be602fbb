"""One search for one mutant. Counts of inputs and of steps bound it, so it finds the same on any machine."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from collectors.moonbit.searcher.comparison import Comparison, Divergence
from collectors.moonbit.searcher.edges import at_the_edges
from collectors.moonbit.searcher.evaluator import TWIN, Evaluation
from collectors.moonbit.searcher.expressions import Callee, Expression
from collectors.moonbit.searcher.generation import Generator
from collectors.moonbit.searcher.shrinking import shrink

NEARNESS = ("uncalled", "unreached", "same", "hidden", "endless", "unsteady")

_STEPS_FOR_AN_INPUT = 600
_INPUTS_AFTER_A_WEAK_FIND = 400
_FIRST_BATCH, _LARGEST_BATCH = 20, 100
_LARGEST_TERM = 50
_KEPT = 200
_TAKEN_TO_THE_EDGES = 2


@dataclass
class Exploration:
    """Tries generated inputs on one mutant. An input that takes a new branch is kept, to be varied."""

    generator: Generator
    comparison: Comparison
    entries: Sequence[Callee]  # those that may reach the mutant, nearest first
    reaching: list[Expression] = field(default_factory=list)
    _others: list[Expression] = field(default_factory=list)
    _hidden: list[Expression] = field(default_factory=list)
    _is_unsteady: bool = False
    _branches: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))

    @property
    def nearness(self) -> int:
        signs = (True, self.entries, self.reaching, self._hidden, self.comparison.is_endless, self._is_unsteady)
        return max(position for position, sign in enumerate(signs) if sign)

    def run(self, starts: Sequence[Expression], inputs: int) -> Divergence | None:
        best: Divergence | None = None
        tried, steps_left, batch = 0, inputs * _STEPS_FOR_AN_INPUT, starts
        while tried < inputs and steps_left > 0:
            ran = self.comparison.run(batch)
            for term, evaluation in ran:
                steps_left -= evaluation.steps
                self._note(term, evaluation)
            found = self.comparison.differences(ran)[:3]
            better = (each for each in found if (best is None or each.cost < best.cost) and self._is_repeatable(each))
            if chosen := next(better, None):
                best, inputs = chosen, min(inputs, tried + _INPUTS_AFTER_A_WEAK_FIND if chosen.is_weak else 0)
            while self.comparison.changed:
                self._keep(self._hidden, self.comparison.changed.pop())
            count = min(max(_FIRST_BATCH, tried), _LARGEST_BATCH, inputs - tried)
            made = (self._next() for _ in range(count))
            tried, batch = tried + max(count, 0), [term for term in made if term and term.size <= _LARGEST_TERM]
        shrunk = best and shrink(best, self.comparison, self.generator.stock)
        return shrunk if shrunk and self._is_repeatable(shrunk) else best

    def run_at_the_edges(self) -> Divergence | None:
        """Puts edge values into calls that reached the mutant, and into new calls of the nearest entries."""
        calls = [*self.reaching[:_TAKEN_TO_THE_EDGES], *map(self.generator.call, self.entries[:_TAKEN_TO_THE_EDGES])]
        return self.run([term for each in calls if each for term in at_the_edges(each, self.generator.dice)], 1)

    def _next(self) -> Expression | None:
        dice = self.generator.dice
        if self._hidden and dice.one_in(3):
            return self.generator.used(dice.pick(self._hidden))
        parents = self.reaching if self.reaching and not dice.one_in(6) else self._others
        if not parents or dice.one_in(5):
            nearer = self.entries[: 1 + dice.below(len(self.entries))]
            return self.generator.call(dice.pick(nearer)) if nearer else None
        term = dice.pick(parents)
        for _ in range(dice.pick((1, 1, 1, 1, 2, 2, 3, 5))):
            term = self.generator.varied(term, term)
        return term

    def _note(self, term: Expression, evaluation: Evaluation) -> None:
        assert term.operation
        is_reaching = evaluation.original is not None
        known = self._branches[is_reaching]
        is_new = ~term.operation.number not in known or not known.issuperset(evaluation.branches)
        if evaluation.mutated[0] != "refused" and (
            is_new or (is_reaching and term.size < 20 and self.generator.dice.one_in(20))
        ):
            known.update(evaluation.branches, [~term.operation.number])
            self._keep(self.reaching if is_reaching else self._others, term)

    def _keep(self, terms: list[Expression], term: Expression) -> None:
        if len(terms) < _KEPT:
            terms.append(term)
        else:
            terms[self.generator.dice.below(_KEPT)] = term

    def _is_repeatable(self, found: Divergence) -> bool:
        """Whether the original always gives the same here.

        A test must not depend on what ran before it, or on the seed of hashes.
        """
        twin = Comparison(self.comparison.evaluator, TWIN, self.comparison.forbidden)
        calls = [part for part in (*found.term.parts(), found.term) if part.operation]
        is_repeatable = not twin.differences(twin.run(calls)) and not twin.is_endless
        self._is_unsteady |= not is_repeatable
        return is_repeatable
