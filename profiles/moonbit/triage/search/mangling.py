"""What the name of a function in linked JavaScript says: whose it is, and for which types it was made."""

import re
from dataclasses import dataclass
from functools import lru_cache

from profiles.moonbit.typed.library import TYPES
from profiles.moonbit.typed.types import TUPLE, UNKNOWN, Type

_PLAIN = {"i": "Int", "j": "UInt", "l": "Int64", "m": "UInt64", "y": "Byte", "k": "UInt16", "d": "Double"}
_PLAIN |= {"f": "Float", "b": "Bool", "c": "Char", "s": "String", "z": "Bytes", "u": "Unit"}
_HOLDERS = {"A": "FixedArray", "O": "Option"}
_LENGTH = re.compile(r"\d+")
_ESCAPE = re.compile(r"_(_|[0-9a-f]{2})")


@dataclass(frozen=True)
class Demangled:
    packages: frozenset[str]  # of the function, its type and its trait; the standard library's are left out
    name: str  # without its owner
    types: tuple[Type, ...]  # for its type parameters
    is_inner: bool  # the part of a function that gets its optional arguments with their defaults filled in


@lru_cache(maxsize=1 << 14)
def demangle(symbol: str) -> Demangled | None:
    """Reads the name of a function, a method or an implementation. None for any other, or one with an unknown type."""
    if not symbol.startswith(("_M0F", "_M0M", "_M0I")):
        return None
    reader, packages, name = _Reader(symbol, 4), set(), ""
    try:
        while reader.next not in ("", "G"):
            if reader.next == "P":
                packages.add(reader.package())
            else:
                name = reader.word()
        types = reader.arguments()
    except (ValueError, RecursionError):
        return None
    if reader.next or not all(type.is_known for type in types):
        return None
    return Demangled(frozenset(packages - {""}), name.removesuffix(".inner"), types, name.endswith(".inner"))


@dataclass
class _Reader:
    text: str
    at: int

    @property
    def next(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self) -> str:
        self.at += 1
        return self.text[self.at - 1 : self.at]

    def word(self) -> str:
        if not (length := _LENGTH.match(self.text, self.at)):
            raise ValueError
        self.at = length.end() + int(length[0])
        written = self.text[length.end() : self.at]
        return _ESCAPE.sub(lambda found: "_" if found[1] == "_" else chr(int(found[1], 16)), written)

    def package(self) -> str:
        """Reads a package's name. It is empty for the standard library's.

        `PB` is the library's `builtin`. After `PC` for its others, or `P`, one digit counts the parts of a name.
        """
        self.take()
        home = self.take() if self.next in ("B", "C") else ""
        parts = [] if home == "B" else [self.word() for _ in range(int(self.take()))]
        return "" if home else "/".join(parts)

    def arguments(self, opener: str = "G") -> tuple[Type, ...]:
        found = []
        if self.next == opener:
            self.take()
            while self.next != "E":
                found.append(self.type())
            self.take()
        return tuple(found)

    def type(self) -> Type:
        if self.next == "U":
            return Type(TUPLE, self.arguments("U"))
        letter = self.take()
        if letter in _PLAIN:
            return Type(_PLAIN[letter])
        if letter in _HOLDERS:
            return Type(_HOLDERS[letter], (self.type(),))
        if letter != "R":
            raise ValueError
        package, name, arguments = self.package(), self.word(), self.arguments()
        return Type(f"{package}.{name}", arguments) if package else Type(name, arguments) if name in TYPES else UNKNOWN
