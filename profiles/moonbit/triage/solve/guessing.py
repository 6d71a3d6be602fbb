"""Looks for a model by trying likely numbers, many at a time.

That takes the solver's place where it is weakest, in long chains of division and in floating point, and it gives
smaller inputs. It only proposes: nothing here can make a mutant equivalent.
"""

import math
import operator
from collections.abc import Sequence
from random import Random
from typing import Any

from profiles.moonbit.triage.solve.arithmetic import from_bits, to_bits
from profiles.moonbit.triage.solve.formulas import BOOLEAN, MAX_BITS, OBJECT, SYMBOL, SmtTerm, subterms
from profiles.moonbit.triage.solve.models import MAX_EXPONENT
from profiles.moonbit.triage.solve.operators import Meaning, meaning_of
from profiles.moonbit.typed.machine import SCALARS, Integer, quotient

Row = tuple[int, ...]  # a number for each leaf

_BUDGET = 400_000  # terms times rows
_ROWS = range(96, 1500)
_SHRINKING_ROUNDS = 4
_SMALL = (1, 1, -1, -1, 2, -2, 3, 4, 5, 7, 10, 12, -13, 25, 31, 60, -61, 100, 1000, 2000)
_DOUBLES = (0.0, 1.0, -1.0, 0.5, -0.5, 1.5, -2.5, 100.0, -0.0, 1e19, -1e19, math.inf, -math.inf, math.nan)


class Leaf:
    """An input's symbol, and the numbers to try for it."""

    def __init__(self, term: SmtTerm, type_name: str, within: range | None = None) -> None:
        self.term = term
        self.is_double = type_name == "Double"
        self.integer = SCALARS.get(type_name)
        self.within = range(2) if term.sort == BOOLEAN else within
        self.plainest = self.within[0] if self.within else 0

    def draw(self, random: Random, constants: Sequence[int], earlier: list[int], boldness: float) -> int:
        chance = random.random()
        if self.is_double:
            return to_bits(random.choice(_DOUBLES))
        if self.within:
            near = random.choice(constants) + random.randint(-1, 1)
            return near if near in self.within and chance < 0.7 else random.choice(self.within)
        if chance > boldness:
            value = 0
        elif (chance := random.random()) < 0.45:
            value = random.choice(_SMALL)
        elif chance < 0.8:
            value = (random.choice(constants) + random.randint(-1, 1)) * random.choice((1, 1, -1))
        elif chance < 0.88 and earlier:
            value = random.choice(earlier)
        elif chance < 0.94 and self.integer:
            value = random.choice((self.integer.low, self.integer.high))
        else:
            value = random.getrandbits(random.randint(1, 64)) * random.choice((1, -1))
        return self.integer.wrap(value) if self.integer else value

    def simpler(self, value: int) -> list[int]:
        if self.within or self.is_double:
            return [self.plainest]
        return [0, 1, quotient(value, 2), quotient(value, 16), quotient(value, 65536)]


class Guesser:
    """Evaluates a formula on rows of numbers, to find a small row that satisfies it."""

    def __init__(self, formula: SmtTerm, leaves: Sequence[Leaf]) -> None:
        self._formula = formula
        inside = subterms(formula)
        used = set(inside)
        self.leaves = [leaf for leaf in leaves if leaf.term in used]
        known = {leaf.term for leaf in self.leaves}
        self._constants = [term for term in inside if term.is_constant]
        meanings = [(term, _meaning(term)) for term in inside if not term.is_constant and term not in known]
        self.is_exact = all(meaning or term.sort == OBJECT for term, meaning in meanings)
        names: dict[object, int] = {}
        self._operations = [
            (term, meaning or _arbitrary(term, names.setdefault(term.value, len(names)))) for term, meaning in meanings
        ]

    def find(self) -> Row | None:
        random = Random(0)
        numbers = (term for term in self._constants if term.sort != BOOLEAN)
        constants = list(map(_signed, numbers)) or [0]
        count = min(max(_BUDGET // (len(self._operations) + 20 * len(self.leaves) + 1), _ROWS.start), _ROWS.stop)
        best = None
        for batch in (_ROWS.start, count - _ROWS.start):  # most mutants differ on one of the first few
            if best is None:
                best = self._smallest([self._row(random, constants) for _ in range(batch)])
        for _ in range(_SHRINKING_ROUNDS):
            if best is None:
                break
            near = [
                (*best[:index], value, *best[index + 1 :])
                for index, leaf in enumerate(self.leaves)
                for value in leaf.simpler(best[index])
                if abs(value) < abs(best[index])
            ]
            smaller = self._smallest(near[:count])
            if smaller is None:
                break
            best = smaller
        return best

    def _row(self, random: Random, constants: Sequence[int]) -> Row:
        row: list[int] = []
        boldness = random.choice((0.3, 0.6, 0.9))
        for leaf in self.leaves:
            row.append(leaf.draw(random, constants, row, boldness))
        return tuple(row)

    def _smallest(self, rows: list[Row]) -> Row | None:
        rows = list(dict.fromkeys(rows))
        columns: dict[SmtTerm, list[Any]] = {term: [term.value] * len(rows) for term in self._constants}
        for index, leaf in enumerate(self.leaves):
            mask = (1 << leaf.term.sort) - 1 if isinstance(leaf.term.sort, int) else -1
            columns[leaf.term] = [row[index] & mask for row in rows]
        for term, function in self._operations:
            arguments = [columns[argument] for argument in term.arguments]
            columns[term] = list(map(function, *arguments)) if arguments else [function()] * len(rows)
        holding = (row for row, holds in zip(rows, columns[self._formula], strict=True) if holds)
        return min(holding, key=lambda row: sum(value.bit_length() + (value < 0) for value in row), default=None)


def _signed(number: SmtTerm) -> int:
    value: int = number.value
    return Integer(number.sort, signed=True).wrap(value) if isinstance(number.sort, int) else value


def _arbitrary(term: SmtTerm, name: int) -> Meaning:
    """An uninterpreted function: objects differ when their arguments do, and numbers are small."""
    mask = -1 if term.sort == OBJECT else 1 if term.sort == BOOLEAN else 3
    return lambda *arguments: hash((name, *arguments)) & mask


def _meaning(term: SmtTerm) -> Meaning | None:
    """What a term computes from its arguments, where that is known."""
    if term.kind == SYMBOL:
        return _LIBRARY.get(term.value[1]) if term.role == "call" else None
    return _bounded_product if term.kind == "*" else meaning_of(term.kind, term.arguments[0].sort, term.sort)


def _bounded_product(left: int, right: int) -> int:
    return left * right if left.bit_length() + right.bit_length() < MAX_BITS else 0


def _on_doubles(function: Meaning) -> Meaning:
    def computed(*operands: int) -> int:
        try:
            return to_bits(float(function(*map(from_bits, operands))))
        except (ArithmeticError, ValueError):  # Python raises where the result is not finite
            return to_bits(math.nan)

    return computed


def _saturated(integer: Integer) -> Meaning:
    def converted(bits: int) -> int:
        value = from_bits(bits)
        return 0 if math.isnan(value) else int(min(max(value, integer.low), integer.high)) % (1 << integer.bits)

    return converted


_INT, _INT64 = SCALARS["Int"], SCALARS["Int64"]
_LIBRARY: dict[str, Meaning] = {
    "Double::+": _on_doubles(operator.add),
    "Double::-": _on_doubles(operator.sub),
    "Double::*": _on_doubles(operator.mul),
    "Double::/": _on_doubles(operator.truediv),
    "Double::neg": _on_doubles(operator.neg),
    "Double::abs": _on_doubles(abs),
    "Double::floor": _on_doubles(math.floor),
    "Double::ceil": _on_doubles(math.ceil),
    "Double::trunc": _on_doubles(math.trunc),
    "Double::round": _on_doubles(lambda value: math.floor(value + 0.5)),
    "Double::to_int": _saturated(_INT),
    "Double::to_int64": _saturated(_INT64),
    "Int::to_double": lambda value: to_bits(float(_INT.wrap(value))),
    "Int64::to_double": lambda value: to_bits(float(_INT64.wrap(value))),
    "BigInt::from_int": _INT.wrap,
    "BigInt::from_int64": _INT64.wrap,
    "BigInt::to_int": lambda value: value % (1 << 32),
    "BigInt::to_int64": lambda value: value % (1 << 64),
    "BigInt::pow": lambda base, exponent: (
        base**exponent if 0 <= exponent <= MAX_EXPONENT and abs(base) < 1 << 64 else 0
    ),
}
