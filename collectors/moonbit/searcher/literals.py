"""Seeded numbers and texts: small ones, the edges of each type, and constants of the code with their neighbours."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from collectors.moonbit.searcher.expressions import Expression, ValueType, literal, number_of
from profiles.moonbit.triage.search.job import Json

T = TypeVar("T")

_LETTERS = '0019aAzZ -+.:_/=\n"\\\xe9\0\U0001f600'
REALS = (0.0, -0.0, 0.5, -0.5, 0.1, 1.5, 2.5, 1e-7, 1e21, 1e308, -1e308, 5e-324, math.inf, -math.inf, math.nan)
LONGEST_TEXT = 4000
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
_BYTES = "\0\1\2\x7f\x80\xff"
_DIGITS = re.compile(r"[0-9]{1,40}")


@dataclass
class ConstantPool:
    integers: list[int]
    reals: list[float]
    texts: list[str]

    @classmethod
    def read(cls, row: Json) -> "ConstantPool":
        numbers = [number_of(text) for text in row["numbers"]]
        return cls([each for each in numbers if isinstance(each, int)], [*map(float, numbers)], row["texts"])

    def learn(self, term: Expression) -> None:
        if term.value is not None:
            known = self.texts if term.type.is_text else self.reals if term.type.is_real else self.integers
            known.append(term.value)


class Dice:
    def __init__(self, seed: str) -> None:
        self.source = Random(seed)
        self.roll = self.source.random

    def below(self, limit: int) -> int:
        return int(self.roll() * limit)

    def one_in(self, count: int) -> bool:
        return self.roll() * count < 1

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.roll() * len(items))]


class Literals(Dice):
    """Makes random numbers and texts.

    `nearby` are the constants of the mutated function, and `everywhere` those of its package and its tests.
    """

    def __init__(self, seed: str, nearby: ConstantPool, everywhere: ConstantPool) -> None:
        super().__init__(seed)
        self.nearby = nearby
        self._everywhere = everywhere

    def fresh(self, type: ValueType) -> Expression:
        if type.is_text:
            if self.one_in(3):
                return literal(type, "".join(self._letter(type) for _ in range(self.count())))
            return literal(type, self._text() if self.one_in(2) else self._edited(type, self._text()))
        if type.is_real:
            return literal(type, self._real())
        if type.name == "Bool":
            return literal(type, self.below(2))
        if type.name == "Char":
            return literal(type, self._integer(17) if self.one_in(3) else ord(self._letter(type)))
        return literal(type, self._integer(type.bits or 100))

    def near(self, term: Expression) -> Expression:
        type, value = term.type, term.value
        if type.is_text:
            return literal(type, self._edited(type, value))
        if type.is_real:
            return literal(type, self.pick((value + 1, value - 1, -value, value / 2, value * 10, value // 1)))
        if self.one_in(6):
            return literal(type, self.pick((-value, value // 2, value * 2)))
        step = self._constant() if self.one_in(4) else 1 if self.one_in(2) else 1 + self.below(8)
        return literal(type, value + step if self.one_in(2) else value - step)

    def count(self) -> int:
        """A length: of a text in letters, or of a list in items."""
        if self.one_in(6):
            return abs(self._constant() + self._nudge()) % 130
        return self.below(18 if self.one_in(3) else 5)

    def _known(self, nearby: Sequence[T], everywhere: Sequence[T], otherwise: T) -> T:
        items = nearby if nearby and not self.one_in(3) else everywhere
        return self.pick(items) if items else otherwise

    def _constant(self) -> int:
        return self._known(self.nearby.integers, self._everywhere.integers, 1)

    def _text(self) -> str:
        return self._known(self.nearby.texts, self._everywhere.texts, "")

    def _nudge(self) -> int:
        return self.pick((-1, 0, 0, 0, 0, 1))

    def _integer(self, bits: int) -> int:
        choice, sign = self.below(16), self.pick((-1, 1, 1))
        if choice < 3:
            return self.below(4) - 1
        if choice < 6:
            return self.below(self.pick((13, 70))) * self.pick((-1, 1, 1, 1, 1))
        if choice < 11:
            return self._constant() * sign + self._nudge()
        if choice < 12:
            return (1 << bits - 1) - self.below(2) + self._nudge()
        if choice < 13:
            powers = (1 << self.pick((8, 16, 31, 32)), 1 << self.below(bits), int(10 ** self.below(bits // 3)))
            return self.pick(powers) * sign + self._nudge()
        if choice < 14:
            return self._constant() * self.below(40) * sign + self._nudge()
        return self.source.getrandbits(1 + self.below(bits)) * sign

    def _real(self) -> float:
        if self.one_in(4):
            return self.pick(REALS)
        if self.one_in(3):
            return self._known(self.nearby.reals, self._everywhere.reals, 1.0) * self.pick((-1, 1, 1))
        return self._integer(64) / self.pick((1, 1, 2, 10, 1000))

    def _letter(self, type: ValueType) -> str:
        if self.one_in(3):
            return self.pick(self._text() or "0")
        if self.one_in(3):
            return self.pick(_LETTERS)
        if self.one_in(2) and 0 <= (code := self._constant() + self._nudge()) < 0xD800:
            return chr(code)
        return chr(self.below(256) if type.name == "Bytes" else 32 + self.below(95))

    def _edited(self, type: ValueType, text: str) -> str:
        start = end = self.below(len(text) + 1)
        choice, added = self.below(14), ""
        if choice >= 9:
            return self._overwritten(text, start) if type.name == "Bytes" else self._reworded(text)
        if choice < 3:
            added, end = self._letter(type), start + (choice < 2)
        elif choice < 4:
            end += 1 if self.one_in(2) else 1 + self.below(8)
        elif choice < 5:
            end = len(text)
        elif choice < 6:
            added, end = self._text(), start + self.below(2)
        elif choice < 7:
            added = text[start : start + 1 + self.below(8)]
        elif number := _DIGITS.search(text, start) or _DIGITS.search(text):
            other = self._integer(64) if self.one_in(2) else int(number[0]) + self.below(3) - 1
            added, (start, end) = str(other).zfill(len(number[0]) * self.below(2)), number.span()
        else:
            added, start, end = self._letter(type), len(text), len(text)
        return (text[:start] + added + text[end:])[:LONGEST_TEXT]

    def _overwritten(self, text: str, start: int) -> str:
        """Keeps the length, and with it the offsets in a binary format."""
        if self.one_in(2):
            added = self.pick(_BYTES) * self.pick((1, 1, 2, 4))
        else:
            step = self.pick((-1, 1, self.below(32), self.below(256)))
            added = "".join(chr((ord(letter) + step) % 256) for letter in text[start : start + 1])
        return (text[:start] + added + text[start + len(added) :])[: len(text)]

    def _reworded(self, text: str) -> str:
        """Puts some words of another text, or of this one, in the place of some of its own."""
        words, others = _WORD.findall(text), _WORD.findall(text if self.one_in(4) else self._text())
        start, first = self.below(len(words) + 1), self.below(len(others))
        words[start : start + self.pick((0, 1, 1, 1, 2, 4))] = others[first : first + self.pick((0, 1, 1, 1, 3, 9))]
        return "".join(words)[:LONGEST_TEXT]
