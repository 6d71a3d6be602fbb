"""Makes a difference as short and as plain as it will go."""

import math
from collections.abc import Callable, Iterator, Sized
from itertools import islice

from collectors.moonbit.searcher.comparison import Comparison, Divergence, weight
from collectors.moonbit.searcher.expressions import Expression, call, literal
from collectors.moonbit.searcher.generation import Stock

_MOST_TRIES = 1200
_AT_ONCE = 12

_Put = Callable[[Expression], Expression]  # gives the whole, with this term in some place


def shrink(found: Divergence, comparison: Comparison, stock: Stock) -> Divergence:
    tried: set[str] = set()
    position = unchanged = 0
    places = list(_places(found.term, lambda whole: whole))
    while unchanged < len(places) and len(tried) < _MOST_TRIES:
        limit, cost, better = weight(found.term), found.cost, None
        candidates = _smaller(found.term, *places[position % len(places)], stock)
        candidates = (term for term in candidates if term.wire not in tried and weight(term) < limit)
        while better is None and len(tried) < _MOST_TRIES and (batch := list(islice(candidates, _AT_ONCE))):
            tried.update(term.wire for term in batch)
            better = next((each for each in comparison.differences(comparison.run(batch)) if each.cost < cost), None)
        if better:
            found, places, unchanged = better, list(_places(better.term, lambda whole: whole)), 0
        else:
            position, unchanged = position + 1, unchanged + 1
    return found


def _places(term: Expression, put: _Put) -> Iterator[tuple[Expression, _Put]]:
    yield term, put
    for position, item in enumerate(term.items):

        def put_inside(other: Expression, position: int = position) -> Expression:
            return put(term.with_item(position, other))

        yield from _places(item, put_inside)


def _smaller(whole: Expression, term: Expression, put: _Put, stock: Stock) -> Iterator[Expression]:
    if term is whole:
        yield from (part for part in term.parts() if part.operation)
    if term.value is not None:
        for other in (literal(term.type, value) for value in _plainer(term)):
            yield put(other)
            yield _replaced(whole, term, other)  # some differences need two values to be equal
    elif term.operation is None:
        yield from (put(term.with_items([*term.items[:start], *term.items[end:]])) for start, end in _cuts(term.items))
    else:
        yield from map(put, [*(part for part in term.parts() if part.type is term.type), *stock[term.type][:4]])
        if term.operation.shorter:
            operation, required = term.operation.shorter
            if term.keep < 0 or term.keep in required:
                keep = required.index(term.keep) if term.keep >= 0 else -1
                yield put(call(operation, [term.items[position] for position in required], keep))


def _cuts(items: Sized) -> Iterator[tuple[int, int]]:
    """Stretches to leave out, longest first."""
    length = len(items)
    while length:
        yield from ((start, start + length) for start in range(0, len(items), length))
        length //= 2


def _plainer(term: Expression) -> Iterator[str | float]:
    value = term.value
    if isinstance(value, str):
        yield from (value[:start] + value[end:] for start, end in _cuts(value))
        yield from (value[:at] + "0" + value[at + 1 :] for at in range(min(len(value), 40)))
    elif isinstance(value, float):
        yield from (0, 1, -1, 0.5, *((math.trunc(value), float(f"{value:.2g}")) if math.isfinite(value) else ()))
    else:
        sign = 1 if value > 0 else -1
        yield from (0, 1, 2, -1, ord("a"), -value, *(abs(value) // divisor * sign for divisor in (1000, 10, 2)))
        if abs(value) < 40:
            yield value - sign


def _replaced(term: Expression, old: Expression, other: Expression) -> Expression:
    if not term.items:
        return other if term.type is old.type and term.wire == old.wire else term
    return term.with_items([_replaced(item, old, other) for item in term.items])
