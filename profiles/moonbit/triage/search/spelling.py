"""Types and values as MoonBit source."""

import math
from collections.abc import Mapping
from typing import TypeVar

from profiles.moonbit.syntax import ParseError, parse
from profiles.moonbit.triage.search.job import is_scalar_value
from profiles.moonbit.typed.machine import INTEGERS
from profiles.moonbit.typed.types import FUNCTION, TUPLE, Type

T = TypeVar("T")

PACKAGE_PREFIX = "\0"  # stands before the package's own names, which only a black-box test qualifies

# The types whose values are written as one literal. The search holds each as text: see `literal`.
LITERALS = frozenset({*INTEGERS, "BigInt", "Bool", "Char", "Double", "Float", "String", "Bytes"})

_SUFFIXES = {"Int": "", "UInt": "U", "Int64": "L", "UInt64": "UL", "BigInt": "N"}
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def type_name(type: Type, prefixes: Mapping[str, str]) -> str | None:
    """A type as MoonBit source. `prefixes` has what stands before the names of each package that can be named here."""
    inner = [name for argument in type.arguments if (name := type_name(argument, prefixes))]
    package, _, name = type.name.rpartition(".")
    if len(inner) < len(type.arguments) or type.name[0] in "?'&" or type.name == FUNCTION:
        return None
    if type.name == TUPLE:
        return f"({', '.join(inner)})"
    if type.name == "Option" and not inner[0].endswith("?"):
        return f"{inner[0]}?"
    if package and package not in prefixes:
        return None
    return prefixes.get(package, "") + name + (f"[{', '.join(inner)}]" if inner else "")


def literal(type: Type, value: str) -> str:
    """A value as MoonBit source.

    Numbers, truth values and characters come as decimal numbers, and bytes as the characters with those numbers.
    """
    match type.name:
        case "String":
            return quoted(value)
        case "Bytes":
            return 'b"' + "".join(_escaped(letter, '"', "\\x{:02x}") for letter in value) + '"'
        case "Bool":
            return "true" if int(value) else "false"
        case "Char" if not is_scalar_value(int(value)):
            return f"Int::unsafe_to_char({int(value)})"
        case "Char":
            return "'" + _escaped(chr(int(value)), "'", "\\u{{{:x}}}") + "'"
        case "Byte":
            return f"b'\\x{int(value):02x}'"
        case "Double":
            return _double(float(value))
        case "Float":
            return f"({_double(float(value))} : Float)"
    return f"{int(value)}{_SUFFIXES[type.name]}" if type.name in _SUFFIXES else f"({int(value)} : {type.name})"


def is_literal(type: Type, value: str) -> bool:
    try:
        return type.name in LITERALS and bool(literal(type, value))
    except (ValueError, OverflowError):
        return False


def parses(code: str) -> bool:
    """Whether generated code parses. Code that does not would stop the whole run, and should cost only itself."""
    try:
        parse(code.encode())
    except ParseError:
        return False
    return True


def quoted(text: str) -> str:
    return '"' + "".join(_escaped(letter, '"', "\\u{{{:x}}}") for letter in text) + '"'


def _escaped(letter: str, quote: str, by_number: str) -> str:
    if letter == quote:
        return f"\\{quote}"
    return _ESCAPES.get(letter) or (letter if " " <= letter <= "~" else by_number.format(ord(letter)))


def _double(value: float) -> str:
    if not math.isfinite(value):
        return f"({0.0 if math.isnan(value) else math.copysign(1, value)} / 0.0)"
    digits, separator, exponent = repr(value).partition("e")
    return (digits if "." in digits else f"{digits}.0") + separator + exponent


def spread(items: list[T], most: int) -> list[T]:
    """At most so many, evenly spaced."""
    return items[:: -(-len(items) // most) or 1]
