"""A virtual package's .mbti file as source, so that its users can be compiled where no implementation is chosen.

The embedded compiler reads no .mbti. But the two languages differ only in how they give functions, values and impls.
"""

import re

_HEADING = re.compile(r'^package ".*"|^import\s*[{(][^})]*[})]', re.MULTILINE)
_FUNCTION = re.compile(r"^(?:pub )?((?:async )?fn\b[^(\n]*)\((.*)", re.MULTILINE)
_VALUE = re.compile(r"^(?:pub )?(let [^=\n]*)$", re.MULTILINE)
_TYPE_OR_IMPL = re.compile(r"^(?:pub )?(impl\b.*|(?<!pub )type [^=(\n]*)$", re.MULTILINE)
_LABELLED = re.compile(r"\s*\w+[~?]?\s*:(?!:)")


def declarations(interface: bytes) -> bytes:
    """The interface as source, with each declaration on the line that it had."""
    text = interface.decode(errors="replace").replace("\r", "")
    text = _HEADING.sub(lambda heading: "\n" * heading[0].count("\n"), text)
    text = _FUNCTION.sub(lambda function: f"declare pub {function[1]}({_with_names(function[2])}", text)
    text = _VALUE.sub(r"pub \1 = panic()", text)
    return _TYPE_OR_IMPL.sub(r"declare pub \1", text).encode()


def _with_names(signature: str) -> str:
    """Calls each unnamed parameter `_`. `signature` starts after the opening bracket."""
    parameters, start, depth = [], 0, 0
    for at, letter in enumerate(signature):
        if depth == 0 and letter in ",)":
            text, start = signature[start:at], at + 1
            parameters.append(f"_ : {text}" if text.strip() and not _LABELLED.match(text) else text)
            if letter == ")":
                return ",".join(parameters) + signature[at:]
        depth += (letter in "([") - (letter in ")]")
    return signature
