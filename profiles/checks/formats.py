"""Test counts, coverage and JSON values, read from what a command wrote.

The messages here end up in signed verdicts that another Python must derive again, so they never quote a library's own.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from profiles.reading import strict_json

MAX_REPORT_BYTES = 32 << 20
MAX_DEPTH = 100

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MOON_TESTS = re.compile(r"Total tests: ([0-9]{1,9}), passed: ([0-9]{1,9}), failed: ([0-9]{1,9})\.(?: \[([\w-]+)\])?")
_MOON_POINTS = re.compile(r"(.*\S):\s+([0-9]{1,9})/([0-9]{1,9})")
_NAME_FIELD = re.compile(rb'("name"\s*:\s*")([^"\n]*)"')
_NUMBER = re.compile(r"[0-9]{1,20}")


class Unreadable(Exception):
    """Completes a sentence that begins with the file's name."""


@dataclass(frozen=True)
class TestCounts:
    passed: int
    failed: int
    skipped: int = 0


@dataclass(frozen=True)
class Tally:
    covered: int
    total: int


@dataclass
class Coverage:
    files: dict[str, Tally] = field(default_factory=dict)
    unlisted: int = 0  # covered points that a summary's total counts, of files that it does not name


def plain(data: bytes) -> str:
    """Text as a terminal shows it."""
    return _COLOUR.sub("", data.decode("utf-8-sig", errors="replace")).replace("\r\n", "\n")


def moon_tests(data: bytes) -> TestCounts:
    """The sum of the summaries that `moon test` prints, one for each backend."""
    rows = [_MOON_TESTS.fullmatch(line.rstrip()) for line in plain(data).split("\n") if line.startswith("Total tests:")]
    summaries = [row for row in rows if row]
    if not rows:
        raise Unreadable('has no line "Total tests: ...", which `moon test -q` hides')
    if len(summaries) < len(rows) or any(int(row[1]) != int(row[2]) + int(row[3]) for row in summaries):
        raise Unreadable("has a malformed test summary")
    backends = [row[4] for row in summaries]
    if len(backends) > 1 and (None in backends or len(set(backends)) < len(backends)):
        raise Unreadable("has more than one test summary for a backend")  # a test may have printed one
    if len(backends) > 1 and (idle := [row[4] for row in summaries if int(row[1]) == 0]):
        raise Unreadable(f"shows no test for the backend {idle[0]}")
    return TestCounts(sum(int(row[2]) for row in summaries), sum(int(row[3]) for row in summaries))


def junit_tests(data: bytes) -> TestCounts:
    """Counts the test cases themselves. A suite's own totals can only add failures."""
    cases: list[str] = []
    stray_failures = 0
    declared_failures = 0

    def visit(tag: str, attributes: dict[str, str], parents: list[str]) -> None:
        nonlocal stray_failures, declared_failures
        in_case = "testcase" in parents
        if tag in ("testsuite", "testsuites"):
            declared = _count(attributes.get("failures") or "0") + _count(attributes.get("errors") or "0")
            declared_failures = max(declared_failures, declared)
        elif tag == "testcase" and in_case:
            raise Unreadable("has a test case inside another")
        elif tag == "testcase":
            cases.append(_STATUS.get(attributes.get("status", "").lower(), "passed"))
        elif tag in ("failure", "error") and not in_case:
            stray_failures += 1
        elif tag in ("failure", "error"):
            cases[-1] = "failed"
        elif tag == "skipped" and in_case and cases[-1] == "passed":
            cases[-1] = "skipped"

    _walk_xml(data, ("testsuites", "testsuite"), visit)
    counts = Counter(cases)
    return TestCounts(counts["passed"], max(counts["failed"] + stray_failures, declared_failures), counts["skipped"])


# GoogleTest and CTest tell of a test that did not run, or did not pass, in an attribute.
_STATUS = {
    **dict.fromkeys(("notrun", "disabled", "skipped"), "skipped"),
    **dict.fromkeys(("fail", "failed", "error"), "failed"),
}


def moon_summary(data: bytes) -> Coverage:
    files: dict[str, Tally] = {}
    for line in plain(data).split("\n"):
        row = _MOON_POINTS.fullmatch(line.strip())
        if row and (row[1] == "Total" or row[1].endswith((".mbt", ".mbt.md"))):
            _add(files, row[1], Tally(int(row[2]), int(row[3])))
        elif re.search(r"\.mbt:\s*[0-9/]*$|^Total:", line.strip()):
            raise Unreadable("has a malformed coverage line")
    if (total := files.pop("Total", None)) is None:
        return Coverage(files)
    unlisted = total.total - sum(tally.total for tally in files.values())
    if unlisted < 0 or total.covered != unlisted + sum(tally.covered for tally in files.values()):
        raise Unreadable("has a total that its lines do not add up to")
    return Coverage(files, unlisted)


def coveralls(data: bytes) -> Coverage:
    # On Windows moon writes `"name": "src\new.mbt"`, which is either not JSON or JSON with a newline in the name.
    document = json_document(_NAME_FIELD.sub(lambda name: name[1] + _forward_slashes(name[2]) + b'"', data))
    entries = document.get("source_files") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise Unreadable('has no list "source_files"')
    files: dict[str, Tally] = {}
    for entry in entries:
        match entry:
            case {"name": str(name), "coverage": list(lines)} if all(
                hits is None or (type(hits) is int and hits >= 0) for hits in lines
            ):
                _add(files, name, Tally(sum(1 for hits in lines if hits), len(lines) - lines.count(None)))
            case _:
                raise Unreadable('has a malformed entry in "source_files"')
    return Coverage(files)


def _forward_slashes(name: bytes) -> bytes:
    try:
        # What a correct writer makes of a path. Anything else has bare separators.
        if re.fullmatch(rb"(?:[^\\]|\\[\\/]|\\u[0-9a-fA-F]{4})*+", name):
            return json.dumps(json.loads(b'"' + name + b'"').replace("\\", "/")).encode()[1:-1]
    except ValueError:
        return name
    return name.replace(b"\\", b"/")


def cobertura(data: bytes) -> Coverage:
    """Counts each line of each file once, although methods and inner classes repeat it."""
    hit: dict[str, dict[int, bool]] = {}
    lines: dict[int, bool] = {}

    def visit(tag: str, attributes: dict[str, str], parents: list[str]) -> None:
        nonlocal lines
        if tag == "class":
            if not attributes.get("filename"):
                raise Unreadable("has a class without a file name")
            lines = hit.setdefault(attributes["filename"].replace("\\", "/"), {})
        elif tag == "line":
            if "class" not in parents:
                raise Unreadable("has a line outside any class")
            number = _count(attributes.get("number", ""))
            lines[number] = _count(attributes.get("hits", "")) > 0 or lines.get(number, False)

    _walk_xml(data, ("coverage",), visit)
    return Coverage({name: Tally(sum(lines.values()), len(lines)) for name, lines in hit.items()})


def json_document(data: bytes) -> Any:
    _refuse_oversized(data)
    try:
        document = strict_json(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise Unreadable(_NOT_JSON) from None
    # Where Python's recursion gives up differs from one release to the next, so the limit is a fixed one below that.
    level = [document]
    for _ in range(MAX_DEPTH):
        children = (value.values() if isinstance(value, dict) else value for value in level if _is_nested(value))
        level = [child for values in children for child in values if _is_nested(child)]
    if level:
        raise Unreadable(_NOT_JSON)
    return document


_NOT_JSON = f"is not one JSON value with unique keys, finite numbers and at most {MAX_DEPTH} levels"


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


def _walk_xml(data: bytes, roots: tuple[str, ...], visit: Callable[[str, dict[str, str], list[str]], None]) -> None:
    """Calls `visit` with each element and its ancestors. No entity is expanded and nothing outside `data` is read."""
    _refuse_oversized(data)
    parents: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if not parents and tag not in roots:
            raise Unreadable(f"does not begin with <{roots[0]}>")
        if len(parents) >= MAX_DEPTH:
            raise Unreadable(f"is nested more than {MAX_DEPTH} levels deep")
        visit(tag, attributes, parents)
        parents.append(tag)

    def doctype(_name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise Unreadable("declares XML entities or defaults, which are refused")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: parents.pop()
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, ValueError, LookupError):  # the last two for an encoding that expat lacks
        raise Unreadable("is not well-formed XML") from None


def _refuse_oversized(data: bytes) -> None:
    if len(data) > MAX_REPORT_BYTES:
        raise Unreadable(f"is larger than the limit of {MAX_REPORT_BYTES >> 20} MiB")


def _count(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise Unreadable("has a count that is not a whole number")
    return int(text)


def _add(files: dict[str, Tally], name: str, tally: Tally) -> None:
    name = name.replace("\\", "/")
    if name in files:
        raise Unreadable("lists a file twice")
    if tally.covered > tally.total:
        raise Unreadable("counts more as covered than there is")
    files[name] = tally
