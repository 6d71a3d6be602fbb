"""A log's two kinds of entry. Each is one line of words, and is a leaf of the tree without its line end."""

import re
from typing import NamedTuple

from ledger.chain import NAME

NOTHING = "-"  # stands for a word that the run does not have

_HASH = "[0-9a-f]{64}"
_OBJECT = "[0-9a-f]{40}|[0-9a-f]{64}"
_SHARD = "[1-9][0-9]{0,3}/[1-9][0-9]{0,3}"
_RESULT = "passed|failed|done|inconclusive|blocked|rejected"
_START = re.compile(
    f"start ({NAME}) ({NAME}) (-|{_SHARD}) ({_HASH}) (-|{_HASH}) (-|{_HASH}) (-|{_OBJECT}) (-|{_OBJECT})"
)
_SEAL = re.compile(rf"seal ({NAME}) ({_HASH}) ({_RESULT}) (-|[0-9]{{1,3}}\.[0-9][0-9])")


class Start(NamedTuple):
    run: str
    profile: str
    shard: str
    # The rest names the source, in ways that outlast different changes.
    files: str
    committed: str
    code: str
    commit: str
    tree: str


class Seal(NamedTuple):
    run: str
    head: str
    result: str
    score: str


def line_of(entry: Start | Seal) -> bytes:
    return " ".join(("start" if isinstance(entry, Start) else "seal", *entry)).encode()


def parse_entry(line: bytes) -> Start | Seal | None:
    text = line.decode("latin-1")
    if found := _START.fullmatch(text):
        return Start(*found.groups())
    return Seal(*found.groups()) if (found := _SEAL.fullmatch(text)) else None
