"""Reads constants and decodes their values."""

import re
import sys

from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cursor import Cursor
from profiles.moonbit.syntax.errors import ParseError

CONSTANTS = frozenset({"INT", "FLOAT", "STRING", "CHAR", "BYTE", "BYTES", "REGEX", "true", "false"})

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]+)\}|o([0-3][0-7]{2})|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {c: c for c in "\\'\"/` "}
_BASES = {"0x": 16, "0o": 8, "0b": 2}
_DIGITS_AT_ONCE = sys.int_info.str_digits_check_threshold  # `int` may refuse a longer decimal


def constant(cursor: Cursor) -> tree.Constant:
    """A literal without holes; a number may have a minus sign."""
    start = cursor.start
    sign = -1 if cursor.kind == "-" and cursor.peek() in ("INT", "FLOAT") and cursor.take() else 1
    kind = cursor.kind
    if kind not in CONSTANTS:
        raise cursor.unexpected("a constant")
    text, end = cursor.take(), cursor.end
    match kind:
        case "INT":
            digits = text.rstrip("ULN")
            return tree.IntLiteral(sign * _integer(digits), text[len(digits) :], start=start, end=end)
        case "STRING":
            return tree.StringLiteral(unescape(text[1:-1], start), start=start, end=end)
        case "FLOAT":
            value, suffix = _float(text)
            return tree.FloatLiteral(sign * value, suffix, start=start, end=end)
        case "CHAR":
            return tree.CharLiteral(_character(text[1:-1], start), start=start, end=end)
        case "BYTE":
            return tree.ByteLiteral(_character(text[2:-1], start), start=start, end=end)
        case "BYTES":
            return tree.BytesLiteral(_bytes(text[2:-1], start), start=start, end=end)
        case "REGEX":
            return tree.RegexLiteral(text[3:-1], start=start, end=end)
    return tree.BoolLiteral(kind == "true", start=start, end=end)


def string(cursor: Cursor) -> str:
    start = cursor.start
    return unescape(cursor.expect("STRING")[1:-1], start)


def unescape(text: str, offset: int) -> str:
    if "\\" not in text:
        return text
    units = _ESCAPE.sub(lambda escape: _escaped(escape, offset), text)
    # Two escaped surrogates in a row are one character.
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _escaped(escape: re.Match[str], offset: int) -> str:
    hexadecimal = escape[1] or escape[2] or escape[3]
    if hexadecimal and int(hexadecimal, 16) <= sys.maxunicode:
        return chr(int(hexadecimal, 16))
    if escape[4]:
        return chr(int(escape[4], 8))
    if escape[5] not in _ESCAPED:
        raise ParseError(offset, f"unknown escape {escape[0][:40]!r} in this literal")
    return _ESCAPED[escape[5]]


def _character(text: str, offset: int) -> int:
    value = unescape(text, offset)
    if len(value) != 1:
        raise ParseError(offset, "single quotes hold one character")
    return ord(value)


def _bytes(text: str, offset: int) -> bytes:
    value = bytearray()
    position = 0
    for escape in _ESCAPE.finditer(text):
        encoding = "latin-1" if escape[1] or escape[4] else "utf-8"
        value += text[position : escape.start()].encode() + _escaped(escape, offset).encode(encoding, "surrogatepass")
        position = escape.end()
    return bytes(value) + text[position:].encode()


def _integer(text: str) -> int:
    digits = text.replace("_", "")
    if base := _BASES.get(digits[:2].lower()):
        return int(digits, base)
    if len(digits) <= _DIGITS_AT_ONCE:
        return int(digits)
    half = len(digits) // 2
    shift: int = 10**half
    return _integer(digits[:-half]) * shift + _integer(digits[-half:])


def _float(text: str) -> tuple[float, str]:
    digits = text.replace("_", "").lower()
    is_hex = digits.startswith("0x")
    # Before a hexadecimal number's exponent, F is a digit.
    suffix = "F" if text.endswith("F") and (not is_hex or "p" in digits) else ""
    digits = digits.removesuffix(suffix.lower())
    try:
        return float.fromhex(digits) if is_hex else float(digits), suffix
    except OverflowError:
        return float("inf"), suffix
