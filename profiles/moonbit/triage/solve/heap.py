"""The world: all that is mutable, and the record of every abstracted call so far.

A world is a term: writes and allocations on top of the last abstracted call, which took the world before it as an
argument. So such calls keep their order and count, and each may change anything.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.terms import OBJECT, Sort, Term, Terms

ITEM, LENGTH, CELL = "item", "length", "cell"


@dataclass(frozen=True)
class Place:
    """Places of different families never overlap. A family is `ITEM`, `LENGTH`, `CELL`, or one member of a type."""

    family: Hashable
    owner: Term
    index: Term | None = None  # of an `ITEM`; writing with none fills the array


class Heap:
    def __init__(self, terms: Terms, is_optimistic: bool) -> None:
        """An optimistic heap, which proves nothing, takes objects to be distinct and unknown calls to change none."""
        self.terms = terms
        self.is_optimistic = is_optimistic
        self._writes: dict[Term, tuple[Place, Term]] = {}
        self._reads: dict[tuple[Term, Place, Sort], Term] = {}
        self._bases: dict[Term, Term] = {}
        self._indexes = count()

    def written(self, world: Term, place: Place, value: Term) -> Term:
        after = self.terms.symbol(("write", place.family), OBJECT, world, *_address(place), value)
        self._writes[after] = place, value
        self._bases[after] = self._base(world)
        return after

    def allocated(self, world: Term) -> tuple[Term, Term]:
        """The world after an allocation, and the new object's identity."""
        identity = self.terms.symbol(("new",), OBJECT, self._base(world))
        after = self.terms.symbol(("allocate",), OBJECT, world)
        self._bases[after] = self.terms.symbol(("allocate",), OBJECT, self._base(world))
        return after, identity

    def chosen(self, condition: Term, then: Term, otherwise: Term) -> Term:
        world = self.terms.choice(condition, then, otherwise)
        self._bases.setdefault(world, self.terms.choice(condition, self._base(then), self._base(otherwise)))
        return world

    def _base(self, world: Term) -> Term:
        """The world without the writes since the last abstracted call."""
        return self._bases.get(world, world)

    def read(self, world: Term, place: Place, sort: Sort, depth: int = 0) -> Term:
        key = world, place, sort
        if key not in self._reads:
            self._reads[key] = self._read(world, place, sort, depth + 1)
        return self._reads[key]

    def _read(self, world: Term, place: Place, sort: Sort, depth: int) -> Term:
        terms = self.terms
        while depth < values.MAX_DEPTH:
            if world in self._writes:
                other, value = self._writes[world]
                if (overlap := self._overlap(place, other)) is not terms.false:
                    value = values.coerced(terms, value, sort)
                    before = value if overlap is terms.true else self.read(world.arguments[0], place, sort, depth)
                    return terms.choice(overlap, value, before)
            elif world.kind == "ite":
                condition, then, otherwise = world.arguments
                return terms.choice(
                    condition, self.read(then, place, sort, depth), self.read(otherwise, place, sort, depth)
                )
            elif world.role != "allocate" and not (self.is_optimistic and world.role == "effect"):
                break
            world = world.arguments[0]
        if place.family == LENGTH:
            return values.natural(terms, terms.symbol(("read", LENGTH), 31, world, place.owner))
        return terms.symbol(("read", place.family), sort, world, *_address(place))

    def _overlap(self, read: Place, written: Place) -> Term:
        terms = self.terms
        if read.family != written.family:
            return terms.false
        same_index = terms.equal(read.index, written.index) if read.index and written.index else terms.true
        return terms.both(self.identical(read.owner, written.owner), same_index)

    def identical(self, left: Term, right: Term) -> Term:
        terms = self.terms
        if not self.is_optimistic:
            return terms.equal(left, right)

        def is_right(leaf: Term) -> Term | None:
            return values.through(terms, ("identical", leaf), right, lambda other: terms.truth(leaf is other))

        return values.through(terms, ("among", right), left, is_right) or terms.false

    def same(self, left: Term, right: Term, since: Term, lenient: bool = False) -> Term:
        """Whether two worlds that both followed `since` are alike. Only its negation may be asserted."""
        if left is right:
            return self.terms.true
        terms = self.terms
        alike = [] if lenient else [terms.equal(self._base(left), self._base(right))]
        for place, sort in self._changed([left, right], since):
            if place.family == ITEM and place.index is None:
                place = Place(ITEM, place.owner, terms.symbol(("some index", next(self._indexes)), 32))
            alike.append(values.same(terms, self.read(left, place, sort), self.read(right, place, sort), lenient))
        return terms.all(alike)

    def _changed(self, pending: list[Term], since: Term) -> list[tuple[Place, Sort]]:
        """The places written since the last abstracted call, or since `since` if that came later."""
        seen = {since}
        places: dict[tuple[Place, Sort], None] = {}
        while pending:
            world = pending.pop()
            if world in seen:
                continue
            seen.add(world)
            if world in self._writes:
                place, value = self._writes[world]
                places[place, value.sort] = None
            if world.kind == "ite":
                pending += world.arguments[1:]
            elif world.role in ("write", "allocate") or (self.is_optimistic and world.role == "effect"):
                pending.append(world.arguments[0])
        return list(places)


def _address(place: Place) -> tuple[Term, ...]:
    return (place.owner, place.index) if place.index else (place.owner,)
