"""Keeping the user's secrets and folder names out of stored output."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from collectors.process.spellings import escaped, secret_spellings
from collectors.scan import printable

# What a program may put inside a secret that it folds, indents or colours.
_SPACES = b" \t\r\n"
_COLOUR = re.compile(rb"\x1b\[[0-9;]*+[mK]")
_FILLER = rb"(?:[ \t\r\n]|%s){0,80}+" % _COLOUR.pattern
_SHORTEST_FOLDED = 8
_SHORTEST_INSIDE_A_WORD = 3

Span = tuple[int, int, bytes]  # start, end, and what stands for it


class Mask:
    """Replaces each secret by `{env:NAME}` and each place by `{name}`. Of two equal places, the first one names it.

    A secret whose name has a space in it is no variable's, and becomes `{its name}`.
    """

    def __init__(self, secrets: Mapping[str, str], places: Sequence[tuple[str, str]]) -> None:
        self._places = {
            spelling: f"{{{name}}}".encode()
            for name, path in reversed(places)
            if path.strip("/")
            for spelling in escaped(path)
        }
        self._secrets = {
            spelling: os.fsencode(f"{{{name}}}" if " " in name else f"{{env:{name}}}")
            for name, value in secrets.items()
            for spelling in secret_spellings(name, value)
            if spelling not in self._places
        }
        self._variables = {f"{{env:{name}}}": value.strip() for name, value in secrets.items()}
        self.has_secrets = bool(self._secrets)
        self.longest = 4 * max(map(len, (*self._secrets, *self._places)), default=0)  # with room for filler

    def holds_secret(self, data: bytes) -> bool:
        return any(self._secrets_in(data))

    def apply(self, data: bytes) -> bytes:
        return _replaced(data, [*self._places_in(data), *self._secrets_in(data)])

    def text(self, text: str) -> str:
        """A name or a message, as an event can hold it."""
        return printable(os.fsdecode(self.apply(os.fsencode(text))))

    def name_places(self, data: bytes) -> bytes:
        """With the secrets left in, so it must not be stored."""
        return _replaced(data, list(self._places_in(data)))

    def names_a_place(self, text: str) -> bool:
        return any(name.decode() in text for name in self._places.values())

    def with_values(self, text: str) -> str:
        """A rule's text, with the value of each `{env:NAME}` that it spells out. It must not be stored."""
        return re.sub(r"\{env:\w+\}", lambda name: self._variables.get(name[0], name[0]), text)

    def around(self, data: bytes, cut: int) -> tuple[int, int]:
        """The nearest places, before and after `cut`, at which cutting `data` leaves no part of a secret."""
        first = last = 0
        for start, end, _ in sorted((*self._places_in(data), *self._secrets_in(data))):
            if start >= last:
                if start >= cut:
                    break
                first = start
            last = max(last, end)
        return (first, last) if first < cut < last else (cut, cut)

    def _places_in(self, data: bytes) -> Iterator[Span]:
        for text, name in self._places.items():
            if text in data:
                yield from ((*found.span(), name) for found in _place_pattern(text).finditer(data))

    def _secrets_in(self, data: bytes) -> Iterator[Span]:
        if not (data and self._secrets):
            return
        bare = _without_filler(data)
        for text, name in self._secrets.items():
            if _bare_secret(text) in bare:
                yield from ((*found.span(), name) for found in _secret_pattern(text).finditer(data))


def users_home() -> str:
    """Empty for a user who has none, where pathlib raises."""
    home = os.path.expanduser("~")  # noqa: PTH111
    return "" if home == "~" else home


def _without_filler(data: bytes) -> bytes:
    return _COLOUR.sub(b"", data).translate(None, _SPACES)


_bare_secret = lru_cache(maxsize=8192)(_without_filler)


@lru_cache(maxsize=1024)
def _secret_pattern(text: bytes) -> re.Pattern[bytes]:
    if len(bare := _bare_secret(text)) >= _SHORTEST_FOLDED:
        return re.compile(_FILLER.join(re.escape(bytes([byte])) for byte in bare))
    if len(text) >= _SHORTEST_INSIDE_A_WORD:
        return re.compile(re.escape(text))
    return re.compile(rb"(?<![A-Za-z0-9])%s(?![A-Za-z0-9])" % re.escape(text))


@lru_cache(maxsize=1024)
def _place_pattern(text: bytes) -> re.Pattern[bytes]:
    # A top-level folder, such as /root or /src, is also the end of many unrelated paths, and of XML elements.
    before = rb"(?<![\w.<-]%s)" % re.escape(text) if text.count(b"/") == 1 else b""
    return re.compile(re.escape(text) + before + rb"(?![\w-])")


def _replaced(data: bytes, spans: list[Span]) -> bytes:
    """Where spans overlap, nothing of either is left."""
    pieces: list[bytes] = []
    done = 0
    for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done:
            pieces += (data[done:start], name)
            done = end
    return b"".join((*pieces, data[done:]))
