"""A contract as the stored source spells it. It is only shown, so brackets are enough to find its ends."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from profiles.model.blob import Blob
from profiles.model.facts.proof import FunctionProof

_MOST_DEFINITIONS = 10
_LINE_END = re.compile(r"\r\n?")
_BRACKET = re.compile(r"""//.*|[#$]\|.*|"(?:[^"\\\n]|\\.)*+"|'\\?.'|(?P<open>[({\[])|(?P<close>[)}\]])""")
_DEFINITION = re.compile(r"^(?:pub +)?(?:predicate|fn)(?:\[.*?\])? +(?:\w+::)?(\w+)", re.MULTILINE)
_CALL = re.compile(r"\b(\w+)\(")


def contract_text(proof: FunctionProof, files: Mapping[str, Blob]) -> str:
    """The signature with its `where` block, then the definitions in the package's .mbtp files that it uses."""
    if proof.path not in files:
        return ""
    declaration = _text(files[proof.path]).split("\n", max(proof.line - 1, 0))[-1]
    parts, unused = [_through_first_block(declaration)], dict(_definitions(posixpath.dirname(proof.path), files))
    for part in parts:  # it grows on the way
        parts += (_through_first_block(unused.pop(name)) for name in _CALL.findall(part) if name in unused)
    return "\n\n".join(list(dict.fromkeys(parts))[: 1 + _MOST_DEFINITIONS])


def _definitions(folder: str, files: Mapping[str, Blob]) -> Iterator[tuple[str, str]]:
    for path, blob in files.items():
        if path.endswith(".mbtp") and posixpath.dirname(path) == folder:
            text = _text(blob)
            found = list(_DEFINITION.finditer(text))
            ends = [each.start() for each in found[1:]] + [len(text)]
            yield from ((each[1], text[each.start() : end]) for each, end in zip(found, ends, strict=False))


def _through_first_block(text: str) -> str:
    """Up to the brace that closes a `where` block or, without one, the body."""
    depth = 0
    for found in _BRACKET.finditer(text):
        depth += bool(found["open"]) - bool(found["close"])
        if depth == 0 and found["close"] == "}":
            return text[: found.end()]
    return text.partition("\n")[0]


def _text(file: Blob) -> str:
    return _LINE_END.sub("\n", file.text)
