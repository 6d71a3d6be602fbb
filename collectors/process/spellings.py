"""Which texts may be secrets, and the forms in which a program may print one."""

import base64
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

# Masking a shorter value, or one of these words, would hide nothing and spoil counts and JSON.
_SHORTEST = 4
_SHORTEST_UNSUSPECTED = 8
_PLAIN_VALUES = {"", "0", "1", "true", "false", "null", "yes", "no", "on", "off"}
_SUSPECT_NAME = re.compile("TOKEN|SECRET|PASS|PWD|KEY|AUTH|CREDENTIAL|PIN", re.IGNORECASE)
_HARMLESS_NAME = re.compile(
    r"_|(OLD)?PWD|HOME|USER(NAME)?|LOGNAME|SHELL|(COLOR)?TERM(_PROGRAM)?|LANG(UAGE)?|LC_\w+|TZ|PATH|TMPDIR|EDITOR|PAGER"
    r"|GITHUB_(REF\w*|SHA|JOB|WORKFLOW)|CI_(COMMIT_(SHA|TAG|BRANCH|REF_NAME)|JOB_NAME)"
)
_TELLING = r"(?:password|passwd|passphrase|secret|token|(?:api|access|account|private|secret)[_-]?key|[_-]pwd|_pass)"
_TELLING_NAME = re.compile(rf"(?:{_TELLING}|(?:^|_)(?:pass|pin|key))(?: [0-9]+)?\Z", re.IGNORECASE)
# The last group that matched is the secret.
_LABELLED = re.compile(
    r"://[^/:@\s]*:([^/\s]+)@|://([^/:@\s]{16,})@"  # a password or a token in a URL
    r"|authorization: *(?:\w+ +)?([^\s\"']+)|\bbearer +([\w.~+/=-]{8,})"
    rf"|(?:{_TELLING}|\bpwd)(?:\" *: *|=)(?:\"((?:[^\"\\]|\\.)+)\"|'([^']+)'|([^\s;&,\"'$`{{][^\s;&\"']*))"
    rf"|(?:-{_TELLING}|(?:x-[\w-]*){_TELLING}:) +([^\s\"'$`-][^\s\"']*)",
    re.IGNORECASE,
)
_PEM_FRAME = re.compile("-----[A-Z ]+-----")


def possible_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    """The part of a whole environment that is worth masking. A secret need not have a telling name."""
    return {
        name: value
        for name, value in environment.items()
        if not _HARMLESS_NAME.fullmatch(name) and (len(value) >= _SHORTEST_UNSUSPECTED or _SUSPECT_NAME.search(name))
    }


def labelled_secrets(text: str) -> Iterator[str]:
    """What `text` itself calls a secret: a URL's password, an Authorization header, the value in `token=...`."""
    for found in _LABELLED.finditer(text):
        yield found[found.lastindex or 0]


def argument_secrets(argv: Sequence[str]) -> dict[str, str]:
    """The secrets that a command line labels as such, each under a name such as `secret 1`."""
    found: list[str] = []
    for option, word in pairwise(("", *argv)):
        found += labelled_secrets(word)
        if re.fullmatch(rf"-(?!-no-)[\w-]*{_TELLING}", option, re.IGNORECASE) and not word.startswith("-"):
            found.append(word)
        elif option in ("-u", "--user") and (login := re.fullmatch(r"[^:]*[^:0-9][^:]*:(.+)", word)):  # no uid:gid
            found.append(login[1])
        elif Path(argv[0]).name.startswith(("mysql", "mariadb")) and word.startswith("-p"):
            found.append(word[2:])
    return {f"secret {number}": secret for number, secret in enumerate(dict.fromkeys(found), 1)}


@lru_cache(maxsize=1024)
def secret_spellings(name: str, value: str) -> frozenset[bytes]:
    """All by which a variable's value may show in output: whole, line by line or by its password; plain or encoded."""
    whole, labelled = value.strip(), list(labelled_secrets(value))
    shortest_line = _SHORTEST if _SUSPECT_NAME.search(name) else _SHORTEST_UNSUSPECTED
    lines = (line.strip() for line in re.split(r"\n|\\n", whole))
    pieces = {line for line in lines if len(line) >= shortest_line and not _PEM_FRAME.fullmatch(line)}
    pieces |= {*labelled, *map(unquote, labelled)}
    if len(whole) >= _SHORTEST or _TELLING_NAME.search(name):
        pieces.add(whole)
    secrets = (piece for piece in pieces if piece.lower() not in _PLAIN_VALUES)
    return frozenset(form for secret in secrets for form in (*escaped(secret), *_encoded(_bytes_of(secret))))


@lru_cache(maxsize=1024)
def escaped(text: str) -> frozenset[bytes]:
    """A text as it is, and as it stands in a URL, JSON, XML, a shell's trace and a Python string."""
    raw = _bytes_of(text)
    in_urls = [quote_plus(raw), *(quote(raw, safe) for safe in ("/", "", "!*'()"))]
    in_urls += [re.sub("%..", lambda code: code[0].lower(), form) for form in in_urls]
    in_json = [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    in_json += [in_json[0].replace("/", "\\/"), re.sub("[&<>]", lambda sign: f"\\u{ord(sign[0]):04x}", in_json[1])]
    in_xml = [text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")]
    in_xml += (in_xml[0].replace('"', "&quot;").replace("'", sign) for sign in ("'", "&apos;", "&#39;", "&#x27;"))
    quoted = [text.replace("'", "'\\''"), repr(text)[1:-1]]
    return frozenset(map(_bytes_of, (text, *in_urls, *in_json, *in_xml, *quoted)))


def _bytes_of(text: str) -> bytes:
    """As `os.fsencode`, which on Windows cannot give back arbitrary bytes, such as a key's."""
    try:
        return text.encode(sys.getfilesystemencoding(), "surrogateescape")
    except UnicodeEncodeError:
        return os.fsencode(text)


def _encoded(raw: bytes) -> Iterator[bytes]:
    """In hexadecimal and in base64, also as a part of a longer text, where three alignments are possible."""
    if len(raw) >= _SHORTEST:
        yield from (raw.hex().encode(), raw.hex().upper().encode())
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield from (encode(raw), encode(raw + b"\n"))
        for before in range(3):
            # The characters at both ends also depend on the bytes around it.
            core = encode(bytes(before) + raw)[(8 * before + 5) // 6 : 8 * (before + len(raw)) // 6]
            if len(core) >= _SHORTEST:
                yield core
