"""Text, JSON and XML, read within fixed limits."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from profiles.checks.formats.results import Unreadable
from profiles.model.reading import strict_json

MAX_REPORT_BYTES = 32 << 20
MAX_DEPTH = 100
NOT_A_COUNT = "has a count that is not a whole number"
_UNSEEN = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B)")  # colours, erasures, links
_NUMBER = re.compile(r"[0-9]{1,20}")
_NOT_JSON = f"is not one JSON value with unique keys, finite numbers and at most {MAX_DEPTH} levels"


def plain(data: bytes) -> str:
    """Text as a terminal shows it."""
    return _UNSEEN.sub("", data.decode("utf-8-sig", errors="replace")).replace("\r\n", "\n")


def holds_text(streams: Sequence[bytes], text: str) -> bool:
    """Whether a text is in any of the streams, with or without their colours."""
    raw = text.encode(errors="surrogateescape")
    return any(raw in data for data in streams) or any(text in plain(data) for data in streams)


def json_document(data: bytes) -> Any:
    refuse_oversized(data)
    try:
        document = strict_json(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise Unreadable(_NOT_JSON) from None
    # Where Python's recursion gives up differs from one release to the next, so the limit is a fixed one below that.
    level = [document]
    for _ in range(MAX_DEPTH):
        children = (value.values() if isinstance(value, dict) else value for value in level if _is_nested(value))
        level = [child for values in children for child in values if _is_nested(child)]
        if not level:
            return document
    raise Unreadable(_NOT_JSON)


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def value_at(document: Any, pointer: str) -> Any:
    """Follows a JSON Pointer (RFC 6901)."""
    for token in pointer.split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
        if isinstance(document, dict) and key in document:
            document = document[key]
        elif isinstance(document, list) and re.fullmatch(r"0|[1-9][0-9]{0,9}", key) and int(key) < len(document):
            document = document[int(key)]
        else:
            raise Unreadable(f"has no value at {pointer}")
    return document


def xml_document(data: bytes, roots: tuple[str, ...]) -> Element:
    """The elements and their attributes. No entity is expanded and nothing outside `data` is read."""
    refuse_oversized(data)
    builder, parents = TreeBuilder(), list[Element]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        if not parents and tag not in roots:
            raise Unreadable(f"does not begin with <{roots[0]}>")
        if len(parents) >= MAX_DEPTH:
            raise Unreadable(f"is nested more than {MAX_DEPTH} levels deep")
        parents.append(builder.start(tag, attributes))

    def doctype(_name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise Unreadable("declares XML entities or defaults, which are refused")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(parents.pop().tag)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, ValueError, LookupError):  # the last two for an encoding that expat lacks
        raise Unreadable("is not well-formed XML") from None
    return builder.close()


def refuse_oversized(data: bytes) -> None:
    if len(data) > MAX_REPORT_BYTES:
        raise Unreadable(f"is larger than the limit of {MAX_REPORT_BYTES >> 20} MiB")


def whole_number(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise Unreadable(NOT_A_COUNT)
    return int(text)
