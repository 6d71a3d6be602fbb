"""Users' text as Markdown that shows it and does nothing else."""

import re
from collections.abc import Iterable

from auditor.render.text import harmless

# Besides markup: what would become a link on GitHub, a template tag on a static site, or a list at the start of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|:(?=//)|(?<=www)\.|(?<=\{)[{%]|^[-+=]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^([0-9]+)([.)])(?= |$)")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")  # GitHub would notify the owner of a name such as @json, escaped or not


def text(words: str) -> str:
    escaped = _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", _flat(words)))
    return _MENTION.sub("@&#8203;", escaped)


def code(words: str) -> str:
    fence, space = _fence(words, 1), " " if "`" in words else ""
    return f"{fence}{space}{_flat(words)}{space}{fence}"


def block(lines: str, language: str) -> str:
    fence, shown = _fence(lines, 3), harmless(lines.replace("\r\n", "\n").removesuffix("\n"))
    return f"{fence}{language}\n{shown}\n{fence}"


def items(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _flat(words: str) -> str:
    return harmless(" ".join(words.split()))


def _fence(words: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", words))])
