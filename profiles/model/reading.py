"""The one reader of the TOML and JSON files that users write: profiles and policies."""

import json
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import PurePath
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from ledger.errors import ProofmarkError
from profiles.model.phrases import plural

T = TypeVar("T")

MAX_BYTES = 1 << 20
MAX_KEY_PARTS = 100  # tomllib's time and memory grow with the square of a dotted key's length

_MAX_LISTED = 20
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_KEY = re.compile(rf"(?<![\w\\-])(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_KEY_PARTS}}}")


class SettingsError(ProofmarkError):
    """A mistake in a profile or a policy."""


def read_settings(data: bytes, name: str, shape: type[T], defaults: Mapping[str, object] = {}) -> T:
    """The file called `name` as a `shape`. `defaults` stand in for top-level keys that the file lacks."""
    document = _parse(data, name)
    if not isinstance(document, dict):
        raise SettingsError(f"{name}: expected a table of keys, not {_shown(document)}.")
    document = {**defaults, **document}
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        # msgspec stops at the first mistake and suggests nothing. It has the last word on what only a struct's own
        # `__post_init__` knows.
        mistakes = list(_mistakes(document, inspect.type_info(shape), "")) or [str(error)]
    lines = [f"{name}: {mistake}" for mistake in mistakes[:_MAX_LISTED]]
    if len(mistakes) > _MAX_LISTED:
        lines.append(f"{name}: and {plural(len(mistakes) - _MAX_LISTED, 'more mistake')}.")
    raise SettingsError("\n".join(lines))


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the closest valid word, or all of them when none is close."""
    choices = list(valid)
    if close := get_close_matches(word[:100].lower(), choices, n=1, cutoff=0.55):
        return f"Did you mean {_shown(close[0])}?"
    return f"Valid here: {', '.join(choices[:40]) or 'none'}."


def _parse(data: bytes, name: str) -> object:
    suffix = PurePath(name).suffix.lower()
    if suffix not in (".toml", ".json"):
        raise SettingsError(f"{name}: the name must end in .toml or .json, which tells how to read it.")
    if len(data) > MAX_BYTES:
        raise SettingsError(f"{name}: the file is larger than the limit of {MAX_BYTES >> 20} MiB.")
    try:
        text = data.decode("utf-8-sig")
        if suffix == ".toml":
            if _LONG_KEY.search(text):
                raise SettingsError(f"{name}: a dotted key has more than {MAX_KEY_PARTS} parts.")
            return tomllib.loads(text, parse_float=_finite)
        document = strict_json(text)
        msgspec.json.encode(document)  # refuses half of a surrogate pair, which `json` lets through
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SettingsError(f"{name}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    except json.JSONDecodeError as error:
        place = f"(at line {error.lineno}, column {error.colno})"
        raise SettingsError(f"{name}: {error.msg} {place}.{_found_at(text, place)}") from None
    except RecursionError:
        raise SettingsError(f"{name}: the values are nested too deeply.") from None
    except ValueError as error:
        last_line = f"at line {text.rstrip().count(chr(10)) + 1}, the end of the file"
        message = str(error).replace("at end of document", last_line)
        raise SettingsError(f"{name}: {message}.{_found_at(text, message)}") from None
    return document


def _found_at(text: str, message: str) -> str:
    """Shows the place that a parser's message ends with: the cause is often a character that looks like another."""
    place = re.search(r"at line (\d+), column (\d+)\)$", message)
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :].removesuffix("\r") if place else ""
    if not rest:
        return ""
    if rest[0].isascii() and rest[0].isprintable():
        return f" Found {rest[:30]!r}."
    return f" Found {rest[0]!r} ({unicodedata.name(rest[0], 'control character').lower()})."


def strict_json(text: str) -> Any:
    """Parses JSON. Raises ValueError also for what `json` allows: NaN, infinity, and a key that is given twice."""
    return json.loads(text, object_pairs_hook=_unique_keys, parse_float=_finite, parse_constant=_finite)


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table: dict[str, object] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {_shown(key)} is given twice")
        table[key] = value
    return table


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number


def _mistakes(value: object, shape: inspect.Type, path: str) -> Iterator[str]:
    options = [_bare(option) for option in _options(shape)]
    structs = [option for option in options if isinstance(option, inspect.StructType)]
    if structs and isinstance(value, dict):
        yield from _table_mistakes(value, structs, path)
        return
    fitting = next((option for option in options if _fits(value, option)), None)
    if fitting is None:
        words = [str(word) for option in options if isinstance(option, inspect.LiteralType) for word in option.values]
        if words and isinstance(value, str):
            yield f"{path}: unknown value {_shown(value)}. {nearest(value, words)}"
        else:
            yield f"{path}: expected {_expected(shape)}, not {_shown(value)}."
    elif isinstance(fitting, inspect.CollectionType) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _mistakes(item, fitting.item_type, f"{path}[{index}]")
    elif isinstance(fitting, inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            yield from _mistakes(key, fitting.key_type, _join(path, key))
            yield from _mistakes(item, fitting.value_type, _join(path, key))


def _table_mistakes(table: dict[str, Any], structs: list[inspect.StructType], path: str) -> Iterator[str]:
    struct, tag_field = structs[0], structs[0].tag_field
    if tag_field and (tag_field in table or len(structs) > 1):
        tags = {str(option.tag): option for option in structs}
        tag = table.get(tag_field)
        if not isinstance(tag, str) or tag not in tags:
            problem = f"unknown value {_shown(tag)}" if tag_field in table else "this key is required"
            yield f"{_join(path, tag_field)}: {problem}. {nearest(str(tag), tags)}"
            return
        struct = tags[tag]
    fields = {field.encode_name: field for field in struct.fields}
    for key, value in table.items():
        if key in fields:
            yield from _mistakes(value, fields[key].type, _join(path, key))
        elif key != tag_field and struct.forbid_unknown_fields:
            owner = next((other for other in structs if any(f.encode_name == key for f in other.fields)), None)
            valid = [*fields, tag_field] if tag_field else fields
            advice = f"It belongs to {tag_field} = {_shown(owner.tag)}." if owner else nearest(key, valid)
            yield f"{_join(path, key)}: unknown key. {advice}"
    for key, field in fields.items():
        if field.required and key not in table:
            yield f"{_join(path, key)}: this key is required."


def _bare(shape: inspect.Type) -> inspect.Type:
    return shape.type if isinstance(shape, inspect.Metadata) else shape


def _options(shape: inspect.Type) -> tuple[inspect.Type, ...]:
    bare = _bare(shape)
    return bare.types if isinstance(bare, inspect.UnionType) else (shape,)


def _fits(value: Any, shape: inspect.Type) -> bool:
    """Whether the value itself fits, whatever it holds."""
    match shape:
        case inspect.IntType() | inspect.FloatType():
            return (
                type(value) in ((int,) if isinstance(shape, inspect.IntType) else (int, float))
                and (shape.gt is None or value > shape.gt)
                and (shape.ge is None or value >= shape.ge)
                and (shape.lt is None or value < shape.lt)
                and (shape.le is None or value <= shape.le)
            )
        case inspect.StrType():
            return isinstance(value, str) and _long_enough(value, shape) and bool(re.search(shape.pattern or "", value))
        case inspect.CollectionType():
            return isinstance(value, list) and _long_enough(value, shape)
        case inspect.DictType():
            return isinstance(value, dict) and _long_enough(value, shape)
        case inspect.LiteralType():
            return any(type(value) is type(word) and value == word for word in shape.values)
        case inspect.BoolType():
            return isinstance(value, bool)
        case inspect.NoneType():
            return value is None
    return not isinstance(shape, inspect.StructType)


def _long_enough(value: Any, shape: inspect.StrType | inspect.CollectionType | inspect.DictType) -> bool:
    return len(value) >= (shape.min_length or 0) and (shape.max_length is None or len(value) <= shape.max_length)


def _expected(shape: inspect.Type) -> str:
    match shape:
        case inspect.Metadata():
            return (shape.extra_json_schema or {}).get("description") or _expected(shape.type)
        case inspect.UnionType():
            named = (_expected(option) for option in shape.types if not isinstance(option, inspect.NoneType))
            return " or ".join(dict.fromkeys(named))
        case inspect.IntType() | inspect.FloatType():
            bounds = {"above": shape.gt, "at least": shape.ge, "below": shape.lt, "at most": shape.le}
            limits = " and ".join(f"{word} {bound:.15g}" for word, bound in bounds.items() if bound is not None)
            kind = "a whole number" if isinstance(shape, inspect.IntType) else "a number"
            return f"{kind} that is {limits}" if limits else kind
        case inspect.StrType():
            return _sized("a string", shape) + (f" that matches {shape.pattern}" if shape.pattern else "")
        case inspect.CollectionType():
            return _sized("a list", shape)
        case inspect.DictType():
            return _sized("a table", shape)
        case inspect.LiteralType():
            return " or ".join(map(_shown, shape.values))
        case inspect.BoolType():
            return "true or false"
    return "a table"


def _sized(kind: str, shape: inspect.StrType | inspect.CollectionType | inspect.DictType) -> str:
    if shape.max_length is not None:
        return f"{kind} of length {shape.min_length or 0} to {shape.max_length}"
    if (shape.min_length or 0) > 1:
        return f"{kind} of length {shape.min_length} or more"
    return f"{kind} that is not empty" if shape.min_length else kind


def _join(path: str, key: str) -> str:
    key = key if re.fullmatch(r"[\w-]{1,60}", key) else _shown(key)
    return f"{path}.{key}" if path else key


def _shown(value: object) -> str:
    """A value for a message: short, and with control characters escaped."""
    if value and isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    text = json.dumps(value, default=str)
    return text if len(text) <= 80 else text[:77] + "..."
