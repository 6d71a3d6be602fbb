"""Keeping the user's secrets and folder names out of stored output."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from urllib.parse import quote

# Masking a shorter value, or one of these words, would hide nothing and spoil counts and JSON.
_SHORTEST_SECRET = 4
_PLAIN_VALUES = {"true", "false", "null"}
_SHORTEST_UNSUSPECTED_SECRET = 8
_SUSPECT_NAME = re.compile("TOKEN|SECRET|PASS|KEY|AUTH|CREDENTIAL|PIN", re.IGNORECASE)
_HARMLESS_NAME = re.compile(
    r"_|(OLD)?PWD|HOME|USER(NAME)?|LOGNAME|SHELL|(COLOR)?TERM(_PROGRAM)?|LANG(UAGE)?|LC_\w+|TZ|PATH|TMPDIR|EDITOR|PAGER"
)


def possible_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    """The part of a whole environment that is worth masking. A secret need not have a telling name."""
    return {
        name: value
        for name, value in environment.items()
        if not _HARMLESS_NAME.fullmatch(name)
        and (len(value) >= _SHORTEST_UNSUSPECTED_SECRET or _SUSPECT_NAME.search(name))
    }


@lru_cache(maxsize=1024)
def _spellings(text: str) -> Collection[bytes]:
    """The ways in which a value may appear in output: as it is, inside a JSON string, and inside a URL."""
    raw = os.fsencode(text)
    escaped = (json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))
    return {raw, quote(raw).encode(), quote(raw, safe="").encode(), *map(os.fsencode, escaped)}


class Mask:
    """Replaces each secret by `{env:NAME}` and each place by `{name}`. Of two equal places, the first one names it."""

    def __init__(self, secrets: Mapping[str, str], places: Sequence[tuple[str, str]]) -> None:
        self._secrets = {
            spelling: os.fsencode(f"{{env:{name}}}")
            for name, value in secrets.items()
            if len(value.strip()) >= _SHORTEST_SECRET and value.lower() not in _PLAIN_VALUES
            for spelling in _spellings(value.strip())
        }
        self._places = {
            spelling: f"{{{name}}}".encode()
            for name, path in reversed(places)
            if path.strip("/")
            for spelling in _spellings(path)
        }
        self._names = self._secrets | self._places
        self.has_secrets = bool(self._secrets)
        self.longest = max(map(len, self._names), default=0)

    def holds_secret(self, data: bytes) -> bool:
        return any(secret in data for secret in self._secrets if secret not in self._places)

    def apply(self, data: bytes) -> bytes:
        pattern = self._pattern(data)
        return pattern.sub(lambda match: self._names[match[0]], data) if pattern else data

    def around(self, data: bytes, cut: int) -> tuple[int, int]:
        """The nearest places, before and after `cut`, at which cutting `data` leaves no part of a secret."""
        pattern = self._pattern(data)
        for match in pattern.finditer(data) if pattern else ():
            if match.start() < cut < match.end():
                return match.span()
        return cut, cut

    def _pattern(self, data: bytes) -> re.Pattern[bytes] | None:
        present = sorted((text for text in self._names if text in data), key=len, reverse=True)
        return re.compile(b"|".join(map(self._expression, present))) if present else None

    def _expression(self, text: bytes) -> bytes:
        if text not in self._places:
            return re.escape(text)
        # A top-level folder, such as /root or /src, is also the end of many unrelated paths.
        before = rb"(?<![\w.-])" if text.count(b"/") == 1 else b""
        return before + re.escape(text) + rb"(?![\w-])"
