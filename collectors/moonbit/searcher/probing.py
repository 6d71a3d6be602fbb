"""Finds the bytes of an input that matter at the mutant, by changing each in turn, and then varies those alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from collectors.moonbit.searcher.expressions import Expression, literal, replaced
from collectors.moonbit.searcher.literals import Dice

_SHORTEST, _LONGEST = 8, 400
_MOST_SWEPT = 2


@dataclass
class Probing:
    dice: Dice
    _sweep: Iterator[Expression] = field(default_factory=lambda: iter(()))
    _swept: int = 0
    _made: dict[Expression, tuple[Expression, int]] = field(default_factory=dict)  # from which term, at which byte
    _telling: dict[int, list[int]] = field(default_factory=dict)  # the offsets that matter, by the input's length

    def next(self, parent: Expression) -> Expression | None:
        """An input with one byte changed, or None if there is nothing to probe. `parent` reaches the mutant."""
        if term := next(self._sweep, None):
            return term
        data = _data_in(parent)
        if data is None:
            return None
        if (length := len(data.value)) not in self._telling and self._swept < _MOST_SWEPT:
            self._swept += 1
            self._telling[length] = []
            self._sweep = (self._poked(parent, data, offset) for offset in range(length))
            return next(self._sweep)
        offsets = self._telling.get(length)
        return self._poked(parent, data, self.dice.pick(offsets)) if offsets else None

    def parent_of(self, term: Expression) -> Expression | None:
        return self._made[term][0] if term in self._made else None

    def note_telling(self, term: Expression) -> None:
        """The one byte in which this term differs from its parent changed what the mutant's place saw."""
        data, (_, offset) = _data_in(term), self._made[term]
        if data and offset not in (offsets := self._telling[len(data.value)]):
            offsets.append(offset)

    def _poked(self, parent: Expression, data: Expression, offset: int) -> Expression:
        dice, old = self.dice, ord(data.value[offset])
        new = dice.pick(
            (old + 1, old - 1, old ^ 1 << dice.below(8), old ^ 1 << dice.below(8), old + 1 + dice.below(255))
        )
        term = replaced(
            parent, {data: literal(data.type, data.value[:offset] + chr(new % 256) + data.value[offset + 1 :])}
        )
        self._made[term] = parent, offset
        return term


def _data_in(term: Expression) -> Expression | None:
    found = (part for part in term.parts() if part.type.name == "Bytes" and part.value)
    return next((part for part in found if _SHORTEST <= len(part.value) <= _LONGEST), None)
