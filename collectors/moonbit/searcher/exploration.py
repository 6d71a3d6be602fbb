"""One search for one mutant. Counts of inputs and of steps bound it, so it finds the same on any machine."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from collectors.moonbit.searcher.carving import LARGEST_TERM
from collectors.moonbit.searcher.comparison import Comparison, Divergence
from collectors.moonbit.searcher.edges import at_the_edges
from collectors.moonbit.searcher.evaluator import MOST_STEPS, TWIN, USUAL_STEPS, Evaluation
from collectors.moonbit.searcher.expressions import Callee, Expression
from collectors.moonbit.searcher.generation import Generator
from collectors.moonbit.searcher.probing import Probing
from collectors.moonbit.searcher.shrinking import shrink
from collectors.moonbit.searcher.steering import steered
from profiles.moonbit.triage.search.job import Nearness

_STEPS_FOR_AN_INPUT, _MOST_STEPS_FOR_AN_INPUT = 3000, 8000  # on average
_INPUTS_AFTER_A_WEAK_FIND = 400
_MOST_IN_VAIN = 300  # inputs that differ inside: if none of so many shows it, more seldom will
_FIRST_BATCH, _LARGEST_BATCH = 20, 100
_LARGEST_MADE = 50  # beyond the size of the term that it is made from
_KEPT = 200
_TAKEN_TO_THE_EDGES = 2
_UNREACHED, _REACHED, _DIFFERENT = range(3)


@dataclass
class Exploration:
    """Tries generated inputs on one mutant. An input is kept, to be varied, if it gets nearer in a new way.

    That is to reach the mutant, then to give it another value, then to give another result.
    """

    generator: Generator
    comparison: Comparison
    entries: Sequence[Callee]  # those that may reach the mutant, nearest first
    reaching_count: int = 0
    inside: tuple[Expression, list[str]] | None = None  # the plainest input that differs inside, with its values
    _kept: tuple[list[Expression], ...] = field(default_factory=lambda: ([], [], []))  # by how near they came
    _ways: tuple[set[Hashable], ...] = field(default_factory=lambda: (set(), set(), set()))  # in which they did
    _seen: dict[Expression, Evaluation] = field(default_factory=dict)  # of those that are kept
    _hidden: list[Expression] = field(default_factory=list)
    _is_unsteady: bool = False
    _differing_inside: int = 0

    @cached_property
    def _probing(self) -> Probing:
        return Probing(self.generator.dice)

    @property
    def reaching(self) -> list[Expression]:
        return self._kept[_DIFFERENT] + self._kept[_REACHED]

    @property
    def nearness(self) -> Nearness:
        signs: dict[Nearness, object] = {
            "unsteady": self._is_unsteady,
            "endless": self.comparison.is_endless,
            "hidden": self._hidden,
            "inside": self.inside,
            "same": self.reaching_count,
            "unreached": self.entries,
        }
        return next((name for name, sign in signs.items() if sign), "uncalled")

    def run(self, starts: Sequence[Expression], inputs: int) -> Divergence | None:
        best: Divergence | None = None
        self._differing_inside = 0
        ran, usual_steps = self._start(starts)
        tried, steps_left = 0, inputs * min(max(usual_steps, _STEPS_FOR_AN_INPUT), _MOST_STEPS_FOR_AN_INPUT)
        while True:
            for term, evaluation in ran:
                self._note(term, evaluation)
            found = self.comparison.differences(ran)[:3]
            better = (each for each in found if (best is None or each.cost < best.cost) and self._is_repeatable(each))
            if chosen := next(better, None):
                best, inputs = chosen, min(inputs, tried + _INPUTS_AFTER_A_WEAK_FIND if chosen.is_weak else 0)
            while self.comparison.changed:
                self._keep(self._hidden, self.comparison.changed.pop())
            count = min(max(_FIRST_BATCH, tried), _LARGEST_BATCH, inputs - tried)
            if count <= 0 or steps_left <= 0 or (self._differing_inside > _MOST_IN_VAIN and not self._hidden):
                break
            ran = self.comparison.run([made for _ in range(count) if (made := self._next())])
            tried, steps_left = tried + count, steps_left - sum(evaluation.steps for _, evaluation in ran)
        shrunk = best and shrink(best, self.comparison, self.generator.stock)
        return shrunk if shrunk and self._is_repeatable(shrunk) else best

    def _start(self, starts: Sequence[Expression]) -> tuple[list[tuple[Expression, Evaluation]], int]:
        """Runs the first inputs, which set the limit of steps. Gives those of a usual one that reaches the mutant."""
        evaluator = self.comparison.evaluator
        evaluator.steps = MOST_STEPS
        ran = self.comparison.run(starts)
        steps = sorted(each.steps for _, each in ran if each.original and each.mutated[0] != "endless") or [0]
        evaluator.steps = min(max(USUAL_STEPS, 2 * steps[-1]), MOST_STEPS)
        return ran, steps[len(steps) // 2]

    def run_at_the_edges(self) -> Divergence | None:
        """Puts edge values into calls that reached the mutant, and into new calls of the nearest entries."""
        calls = [*self.reaching[:_TAKEN_TO_THE_EDGES], *map(self.generator.call, self.entries[:_TAKEN_TO_THE_EDGES])]
        return self.run([term for each in calls if each for term in at_the_edges(each, self.generator.dice)], 0)

    def _next(self) -> Expression | None:
        dice = self.generator.dice
        if self._hidden and dice.one_in(3):
            return self.generator.used(dice.pick(self._hidden))
        ranks = [terms for terms in self._kept if terms]
        while len(ranks) > 1 and dice.one_in(3 if ranks[-1] is self._kept[_DIFFERENT] else 6):
            ranks.pop()
        if not ranks or dice.one_in(8):
            nearer = self.entries[: 1 + dice.below(len(self.entries))]
            return self.generator.call(dice.pick(nearer)) if nearer else None
        term = parent = min(dice.pick(ranks[-1]), dice.pick(ranks[-1]), key=self._cost)
        seen = self._seen[parent]
        if seen.original and dice.one_in(2) and (probe := self._probing.next(parent)):
            return probe
        if seen.compared and dice.one_in(3):
            return steered(parent, dice.pick(seen.compared)[1], dice)
        for _ in range(dice.pick((1, 1, 1, 1, 2, 2, 3, 5))):
            term = self.generator.varied(term, term)
        return term if term.size <= min(parent.size + _LARGEST_MADE, LARGEST_TERM) else None

    def _cost(self, term: Expression) -> int:
        """What it costs to run an input. It is rough, so that inputs of a like size get a like share."""
        return (self._seen[term].steps // 100 + len(term.wire)).bit_length()

    def _note(self, term: Expression, evaluation: Evaluation) -> None:
        assert term.operation
        if evaluation.mutated[0] == "refused":
            return
        rank = _UNREACHED if not evaluation.original else _REACHED if evaluation.inside is None else _DIFFERENT
        self.reaching_count += rank != _UNREACHED
        self._differing_inside += rank == _DIFFERENT
        if evaluation.inside is not None and (self.inside is None or len(term.wire) < len(self.inside[0].wire)):
            self.inside = term, evaluation.inside
        if rank and (parent := self._probing.parent_of(term)):
            before = self._seen[parent]
            if (evaluation.compared, evaluation.inside) != (before.compared, before.inside):
                self._probing.note_telling(term)
        gaps = [
            (place, left < right, int(abs(left - right)).bit_length()) for place, (left, right) in evaluation.compared
        ]
        ways, known = [*evaluation.branches, ~term.operation.number, *gaps], self._ways[rank]
        if not known.issuperset(ways) or (rank and term.size < 20 and self.generator.dice.one_in(20)):
            known.update(ways)
            self._keep(self._kept[rank], term)
            self._seen[term] = evaluation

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
