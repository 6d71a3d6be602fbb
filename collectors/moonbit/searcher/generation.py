"""Makes terms, and varies those that came near. Values of the user's types come from calls that the original takes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from collectors.moonbit.searcher.expressions import Callee, Expression, ValueType, call, listed, literal
from collectors.moonbit.searcher.literals import Literals

_STOCK_ROUNDS = 5
_TRIES_IN_A_ROUND = 5
_LARGEST_IN_STOCK = 16
_MOST_GIVEN = 300  # of one type

Stock = dict[ValueType, list[Expression]]  # smallest first


@dataclass
class Generator:
    """Makes random expressions of the operations that are allowed.

    A method gives None where some argument cannot be made.
    """

    dice: Literals
    stock: Stock
    forbidden: int  # a bit for each operation that may not be used

    def fill_stock(
        self,
        types: Sequence[ValueType],
        accepted: Callable[[list[Expression]], list[Expression]],
        given: Sequence[Expression] = (),
    ) -> None:
        """Gathers values of each type for use as arguments. `given` are values that the project's tests use."""
        self.stock.update({type: [] for type in types})
        for term in given:
            if term.size <= 2 * _LARGEST_IN_STOCK and len(self.stock[term.type]) < _MOST_GIVEN:
                self.stock[term.type].append(term)
        for number in range(_STOCK_ROUNDS):
            made = (term for type in types if not type.is_written for term in self._for_stock(type, number))
            distinct = {term.wire: term for term in made if term and term.size <= _LARGEST_IN_STOCK}
            for term in accepted(list(distinct.values())):
                self.stock[term.type].append(term)
        for terms in self.stock.values():
            terms[:] = sorted({term.wire: term for term in terms}.values(), key=lambda term: term.size)

    def call(
        self, operation: Callee, keep: int = -1, depth: int = 0, given: Expression | None = None
    ) -> Expression | None:
        """A call of the operation with random arguments. `given` is passed as the first argument of its type."""
        if self.forbidden >> operation.number & 1:
            return None
        example = self.dice.pick(operation.examples) if operation.examples and self.dice.one_in(2) else None
        items = []
        for position, type in enumerate(operation.parameters):
            if given and given.type is type:
                item: Expression | None = given
                given = None
            else:
                item = (example[position] if example else None) or self.value(type, depth)
            if item is None:
                return None
            items.append(item)
        return call(operation, items, keep)

    def value(self, type: ValueType, depth: int = 0) -> Expression | None:
        dice = self.dice
        if type.name:
            return dice.fresh(type)
        if item := type.item:
            if item.bits and dice.one_in(2):
                return listed(type, [literal(item, dice.below(40)) for _ in range(dice.count())])
            items = (self.value(item, depth + 1) for _ in range(dice.count() if item.name else dice.below(4)))
            return listed(type, [each for each in items if each])
        if not self.stock[type]:
            return None
        stocked = dice.pick(self.stock[type])
        assert stocked.operation
        is_made_anew = not dice.one_in(3) if stocked.operation.role in ("make", "convert") else dice.one_in(4)
        if depth < 3 and is_made_anew:
            return self.call(stocked.operation, stocked.keep, depth + 1)
        return stocked

    def used(self, term: Expression) -> Expression | None:
        """Passes the term's value on to something that may make a difference in it visible."""
        return self._around(term, term.type.users, -1)

    def varied(self, term: Expression, whole: Expression) -> Expression:
        """Changes one part, on a random path that more often leads into the larger ones."""
        if term.operation and term.operation.longer and self.dice.one_in(4):
            return self.with_options(term)
        if not term.items:
            return term
        one, other = self.dice.below(len(term.items)), self.dice.below(len(term.items))
        position = one if term.items[one].size >= term.items[other].size else other
        item = term.items[position]
        if item.items and not self.dice.one_in(4 if item.size > 4 else 3):
            return term.with_item(position, self.varied(item, whole))
        return term.with_item(position, self._changed(item, whole) or self.value(item.type) or item)

    def with_options(self, term: Expression) -> Expression:
        """The same call with its optional arguments too, if it has any."""
        longer = term.operation and term.operation.longer
        if not (longer and longer.shorter and (made := self.call(longer))):
            return term
        items, required = list(made.items), longer.shorter[1]
        for position, item in zip(required, term.items, strict=True):
            items[position] = item
        return call(longer, items, required[term.keep] if term.keep >= 0 else -1)

    def _for_stock(self, type: ValueType, round: int) -> Iterator[Expression | None]:
        stock = self.stock[type]
        # Filling in private fields may break what a type promises, so it is the last resort.
        is_raw_allowed = round > 1 and all(term.operation and term.operation.is_raw for term in stock)
        for maker in type.makers:
            if (is_raw_allowed or not maker.is_raw) and (maker.role != "part" or len(stock) < 50):
                is_basic = all(parameter.is_written for parameter in maker.parameters)
                yield from (self.call(maker) for _ in range(_TRIES_IN_A_ROUND * (3 if is_basic else 1)))
        for _ in range(_TRIES_IN_A_ROUND * len(type.changers) if stock else 0):
            yield self._around(self.dice.pick(stock), type.changers, 0)

    def _around(self, term: Expression, operations: Sequence[Callee], keep: int) -> Expression | None:
        return self.call(self.dice.pick(operations), keep, given=term) if operations else None

    def _changed(self, term: Expression, whole: Expression) -> Expression | None:
        dice, type = self.dice, term.type
        choice = dice.below(8)
        if choice < 1:  # so that two are equal
            return dice.pick([part for part in whole.parts() if part.type is type])
        if choice < 3:
            return None
        if term.value is not None:
            return dice.near(term)
        if term.operation is None:
            return self._resized(term)
        if not type.changers:
            return self._around(term, [maker for maker in type.makers if type in maker.parameters], -1)
        changers = [dice.pick(type.changers)] if dice.one_in(2) else type.changers
        for _ in range(1 + dice.below(6)):
            term = self._around(term, changers, 0) or term
        return term

    def _resized(self, term: Expression) -> Expression:
        assert term.type.item
        dice, items = self.dice, list(term.items)
        at = dice.below(len(items) + 1)
        if dice.one_in(3):
            del items[at : at + 1 + dice.below(3)]
        else:
            items[at:at] = items[at : at + 8] if dice.one_in(3) else filter(None, [self.value(term.type.item)])
        return term.with_items(items)
