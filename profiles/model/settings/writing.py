"""Writes parts of a profile as TOML. Whatever a value holds, it stays text, also on a terminal."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from profiles.model.body import Record

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def value(given: object) -> str:
    match given:
        case str():
            return '"' + "".join(map(_escaped, given)) + '"'
        case Mapping():
            return "{ " + ", ".join(f"{key} = {value(each)}" for key, each in given.items()) + " }"
        case Sequence():
            return f"[{', '.join(map(value, given))}]"
    return str(given).lower()


def _escaped(letter: str) -> str:
    if "\ud800" <= letter <= "\udfff":  # a byte of a file's name that is not UTF-8, which TOML cannot hold
        return "\ufffd"
    return _ESCAPES.get(letter) or (letter if letter.isprintable() else f"\\U{ord(letter):08x}")


def table(name: str, entry: Record) -> str:
    """One entry of an array of tables, with its reason last."""
    keys = sorted(asdict(entry).items(), key=lambda item: item[0] == "reason")
    return f"[[{name}]]\n" + "".join(f"{key} = {value(each)}\n" for key, each in keys if each not in (None, False))
