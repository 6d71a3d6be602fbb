"""JSON that every reader reads alike. Of a key that stands twice, some readers take the first and some the last."""

import json
import re

import msgspec

# Decoded, hostile JSON takes 25 times its size.
_MAX_DECODED_BYTES = 4 * 2**20
_BRACE_OR_STRING = re.compile(r'[{}]|("(?:[^"\\]++|\\.)*+")\s*+(:)?')
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode
_skip = msgspec.json.Decoder(msgspec.Raw).decode


def require_strict_json(document: bytes) -> None:
    """Raises `msgspec.DecodeError`, a `ValueError`, unless this is JSON in UTF-8 in which no object repeats a key."""
    if _is_as_encoded(document):
        return
    try:
        text = document.decode()
        _skip(text)
    except (ValueError, RecursionError):
        raise msgspec.DecodeError("not JSON in UTF-8") from None
    if (key := _repeated_key(text)) is not None:
        raise msgspec.DecodeError(f"JSON with the key {key[:100]!a} twice")


def _is_as_encoded(document: bytes) -> bool:
    """Settles the usual case quickly: the encoding of a dict has no key twice."""
    try:
        return len(document) <= _MAX_DECODED_BYTES and _encode(_decode(document)) == document
    except (ValueError, RecursionError):
        return False


def _repeated_key(text: str) -> str | None:
    """A key that stands twice in one object, if there is one.

    `text` is valid JSON. Only the keys of the objects that are still open are kept.
    """
    open_objects: list[set[str]] = []
    for token in _BRACE_OR_STRING.finditer(text):
        string, colon = token.groups()
        if colon:
            key: str = json.loads(string) if "\\" in string else string[1:-1]
            if key in open_objects[-1]:
                return key
            open_objects[-1].add(key)
        elif token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
    return None
