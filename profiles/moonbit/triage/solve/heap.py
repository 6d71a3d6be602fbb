"""The world: all that is mutable, and the record of every abstracted call so far.

A world is a term: writes and allocations on top of the last abstracted call, which took the world before it as an
argument. So such calls keep their order and count, and each may change anything.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.formulas import OBJECT, SmtBuilder, SmtTerm, Sort

ITEM, LENGTH, CELL = "item", "length", "cell"


@dataclass(frozen=True)
class Place:
    """Where a mutable value lives. Families (`ITEM`, `LENGTH`, `CELL`, or one member of a type) never overlap."""

    family: Hashable
    owner: SmtTerm
    index: SmtTerm | None = None  # of an `ITEM`; writing with none fills the array


class Heap:
    def __init__(self, smt: SmtBuilder, is_optimistic: bool) -> None:
        """An optimistic heap is for witnesses only: it takes objects to be distinct, and calls to change none."""
        self.smt = smt
        self.is_optimistic = is_optimistic
        self._writes: dict[SmtTerm, tuple[Place, SmtTerm]] = {}
        self._reads: dict[tuple[SmtTerm, Place, Sort], SmtTerm] = {}
        self._bases: dict[SmtTerm, SmtTerm] = {}
        self._indexes = count()

    def written(self, world: SmtTerm, place: Place, value: SmtTerm) -> SmtTerm:
        after = self.smt.symbol(("write", place.family), OBJECT, world, *_address(place), value)
        self._writes[after] = place, value
        self._bases[after] = self._base(world)
        return after

    def allocated(self, world: SmtTerm) -> tuple[SmtTerm, SmtTerm]:
        """The world after an allocation, and the new object's identity."""
        identity = self.smt.symbol(("new",), OBJECT, self._base(world))
        after = self.smt.symbol(("allocate",), OBJECT, world)
        self._bases[after] = self.smt.symbol(("allocate",), OBJECT, self._base(world))
        return after, identity

    def chosen(self, condition: SmtTerm, then: SmtTerm, otherwise: SmtTerm) -> SmtTerm:
        world = self.smt.choice(condition, then, otherwise)
        self._bases.setdefault(world, self.smt.choice(condition, self._base(then), self._base(otherwise)))
        return world

    def _base(self, world: SmtTerm) -> SmtTerm:
        """The world without the writes since the last abstracted call."""
        return self._bases.get(world, world)

    def read(self, world: SmtTerm, place: Place, sort: Sort, depth: int = 0) -> SmtTerm:
        key = world, place, sort
        if key not in self._reads:
            self._reads[key] = self._read(world, place, sort, depth + 1)
        return self._reads[key]

    def _read(self, world: SmtTerm, place: Place, sort: Sort, depth: int) -> SmtTerm:
        smt = self.smt
        while depth < values.MAX_DEPTH:
            if world in self._writes:
                other, value = self._writes[world]
                if (overlap := self._overlap(place, other)) is not smt.false:
                    value = values.coerced(smt, value, sort)
                    before = value if overlap is smt.true else self.read(world.arguments[0], place, sort, depth)
                    return smt.choice(overlap, value, before)
            elif world.kind == "ite":
                condition, then, otherwise = world.arguments
                return smt.choice(
                    condition, self.read(then, place, sort, depth), self.read(otherwise, place, sort, depth)
                )
            elif world.role != "allocate" and not (self.is_optimistic and world.role == "effect"):
                break
            world = world.arguments[0]
        if place.family == LENGTH:
            return values.natural(smt, smt.symbol(("read", LENGTH), 31, world, place.owner))
        return smt.symbol(("read", place.family), sort, world, *_address(place))

    def _overlap(self, read: Place, written: Place) -> SmtTerm:
        smt = self.smt
        if read.family != written.family:
            return smt.false
        same_index = smt.equal(read.index, written.index) if read.index and written.index else smt.true
        return smt.both(self.identical(read.owner, written.owner), same_index)

    def identical(self, left: SmtTerm, right: SmtTerm) -> SmtTerm:
        smt = self.smt
        if not self.is_optimistic:
            return smt.equal(left, right)

        def is_right(leaf: SmtTerm) -> SmtTerm | None:
            return values.through(smt, ("identical", leaf), right, lambda other: smt.truth(leaf is other))

        return values.through(smt, ("among", right), left, is_right) or smt.false

    def same(self, left: SmtTerm, right: SmtTerm, since: SmtTerm, lenient: bool = False) -> SmtTerm:
        """Whether two worlds that both followed `since` are alike. Only its negation may be asserted."""
        if left is right:
            return self.smt.true
        smt = self.smt
        alike = [] if lenient else [smt.equal(self._base(left), self._base(right))]
        for place, sort in self._changed([left, right], since):
            if place.family == ITEM and place.index is None:
                place = Place(ITEM, place.owner, smt.symbol(("some index", next(self._indexes)), 32))
            alike.append(values.same(smt, self.read(left, place, sort), self.read(right, place, sort), lenient))
        return smt.all(alike)

    def _changed(self, pending: list[SmtTerm], since: SmtTerm) -> list[tuple[Place, Sort]]:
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


def _address(place: Place) -> tuple[SmtTerm, ...]:
    return (place.owner, place.index) if place.index else (place.owner,)
