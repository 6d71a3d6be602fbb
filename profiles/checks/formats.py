"""Test counts, coverage and JSON values, read from what a command wrote.

The messages here end up in signed verdicts that another Python must derive again, so they never quote a library's own.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from profiles.model.reading import strict_json

MAX_REPORT_BYTES = 32 << 20
MAX_DEPTH = 100
NOT_A_COUNT = "has a count that is not a whole number"

_UNSEEN = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B)")  # colours, erasures, links
_MOON_TESTS = re.compile(r"Total tests: ([0-9]{1,9}), passed: ([0-9]{1,9}), failed: ([0-9]{1,9})\.(?: \[([\w-]+)\])?")
_MOON_POINTS = re.compile(r"(.*\S):\s+([0-9]{1,9})/([0-9]{1,9})")
_NAME_FIELD = re.compile(rb'("name"\s*:\s*")([^"\n]*)"')
_NUMBER = re.compile(r"[0-9]{1,20}")
_HITS = re.compile(r"[0-9]+(?:\.[0-9]+)?(?:[eE]\+?[0-9]+)?")  # JavaScript prints 1e+21, and Java 1.0E7
_ABSOLUTE = re.compile(r"\{\w+\}|[/\\]|[A-Za-z]:")
_NODE_TOTAL = re.compile(rb"<!-- (pass|fail|cancelled) ([0-9]{1,9}) -->")
_SUITES = ("testsuites", "testsuite")
_FAILURES = ("failure", "error")
_CTEST_COULD_NOT_RUN = ("Unable to find executable", "Required Files Missing", "Fixture dependency failed")
_WORST_FIRST = ("failed", "skipped", "passed")


class Unreadable(Exception):
    """A report cannot be read. The message completes a sentence that begins with the file's name."""


@dataclass(frozen=True)
class TestCounts:
    passed: int
    failed: int
    skipped: int = 0


@dataclass(frozen=True)
class Tally:
    """The lines or points of one file: how many are covered, of how many."""

    covered: int
    total: int


@dataclass
class Coverage:
    files: dict[str, Tally] = field(default_factory=dict)
    unlisted: int = 0  # covered points that a summary's total counts, of files that it does not name


class Part(NamedTuple):
    """What one class or record of a report says of a file."""

    name: str
    label: str  # of the class or the test. Parts with one name and different labels are of one file.
    hit: frozenset[int]
    missed: frozenset[int]


def _is_hit(hits: str | float) -> bool:
    """Whether a line ran. A count may have any size, and an exponent."""
    if not _HITS.fullmatch(str(hits)) or (math.isfinite(number := float(str(hits))) and not number.is_integer()):
        raise Unreadable(NOT_A_COUNT)
    return number > 0


def _each_line_once(parts: Sequence[Part], may_share_names: bool) -> dict[str, Tally]:
    """Counts a file's line once, however many parts list it.

    Where a relative name comes again with the same label, it may be another file. Its hits then cover no line of the
    first, and add to the covered ones only if the report `may_share_names` among its source folders.
    """
    seen: Counter[tuple[str, str]] = Counter()
    candidates: dict[str, dict[int, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        name = relative(part.name)
        candidates[name][0 if _ABSOLUTE.match(part.name) else seen[name, part.label]].append(part)
        seen[name, part.label] += 1
    tallies = {}
    for name, groups in candidates.items():
        files = [(_union(p.hit for p in group), _union(p.missed for p in group)) for group in groups.values()]
        covered = sum(len(hit) for hit, _ in files) if may_share_names else len(_union(hit for hit, _ in files))
        uncovered = sum(len(missed - hit) for hit, missed in (files if may_share_names else set(files)))
        tallies[name] = Tally(covered, covered + uncovered)
    return tallies


def _union(sets: Iterable[frozenset[int]]) -> frozenset[int]:
    return frozenset[int]().union(*sets)


def _corrected(case: Element, status: str, is_nodes: bool) -> str | None:
    """A test case's status, where a tool is known to give a wrong one. None for a case that is no test."""
    skipped = case.find("skipped")
    if skipped is None:
        # Node lists a file without tests as a test that passed, under the file's name.
        is_file = is_nodes and re.fullmatch(r"(?:\S*|(?:\{\w+\}|/|[A-Za-z]:\\).*)\.[cm]?[jt]sx?", case.get("name", ""))
        return None if is_file and status == "passed" else status
    if is_nodes and skipped.get("type") == "todo":
        return "skipped"
    return "failed" if skipped.get("message") in _CTEST_COULD_NOT_RUN else status


class Counting(NamedTuple):
    """How the tests and lines of a report are counted. A ledger is read as its own release counted."""

    is_hit: Callable[[str | float], bool] = _is_hit
    tally: Callable[[Sequence[Part], bool], dict[str, Tally]] = _each_line_once
    correct: Callable[[Element, str, bool], str | None] = _corrected


COUNTING = Counting()


def plain(data: bytes) -> str:
    """Text as a terminal shows it."""
    return _UNSEEN.sub("", data.decode("utf-8-sig", errors="replace")).replace("\r\n", "\n")


def holds_text(streams: Sequence[bytes], text: str) -> bool:
    """Whether a text is in any of the streams, with or without their colours."""
    raw = text.encode(errors="surrogateescape")
    return any(raw in data for data in streams) or any(text in plain(data) for data in streams)


def moon_tests(data: bytes, _: Counting = COUNTING) -> TestCounts:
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


def junit_tests(data: bytes, counting: Counting = COUNTING) -> TestCounts:
    """Counts the test cases of a JUnit report. The report's totals can only add failures, or take passes away."""
    root = _xml(data, _SUITES)
    suites = (element for element in root.iter() if element.tag in _SUITES)
    declared = (_count(suite.get("failures") or "0") + _count(suite.get("errors") or "0") for suite in suites)
    node = {name: int(count) for name, count in _NODE_TOTAL.findall(data[-1000:])}  # its last lines, as comments

    def status_of(case: Element) -> str | None:
        return counting.correct(case, _status(case), bool(node))

    counts = Counter(status for parent in root.iter() for status in _statuses_in(parent, status_of))
    return TestCounts(
        min(counts["passed"], node.get(b"pass", counts["passed"])),
        max(counts["failed"], *declared, node.get(b"fail", 0) + node.get(b"cancelled", 0)),
        counts["skipped"],
    )


def _statuses_in(parent: Element, status_of: Callable[[Element], str | None]) -> Iterator[str]:
    if parent.tag != "testcase":
        yield from ("failed" for child in parent if child.tag in _FAILURES)
    cases = parent.findall("testcase")
    # pytest lists each attempt of a test that it ran again, the failed ones as passes, and counts the test once.
    has_attempts = parent.get("tests", str(len(cases))) != str(len(cases))
    tests: dict[object, list[str]] = {}
    for case in cases:
        if status := status_of(case):
            tests.setdefault((case.get("classname"), case.get("name")) if has_attempts else case, []).append(status)
    yield from (min(attempts, key=_WORST_FIRST.index) for attempts in tests.values())


def _status(case: Element) -> str:
    inside = {element.tag for child in case for element in child.iter()}
    status = case.get("status", "").lower()  # GoogleTest's and CTest's way
    if "testcase" in inside:
        raise Unreadable("has a test case inside another")
    if inside.intersection(_FAILURES) or status in ("fail", "failed", "error"):
        return "failed"
    return "skipped" if "skipped" in inside or status in ("notrun", "disabled", "skipped") else "passed"


def moon_summary(data: bytes, _: Counting = COUNTING) -> Coverage:
    """Reads the coverage summary that moon prints."""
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


def coveralls(data: bytes, counting: Counting = COUNTING) -> Coverage:
    # On Windows moon writes `"name": "src\new.mbt"`, which is either not JSON or JSON with a newline in the name.
    document = json_document(_NAME_FIELD.sub(lambda name: name[1] + _forward_slashes(name[2]) + b'"', data))
    entries = document.get("source_files") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise Unreadable('has no list "source_files"')
    files: dict[str, Tally] = {}
    for entry in entries:
        match entry:
            case {"name": str(name), "coverage": list(lines)} if all(
                hits is None or (type(hits) in (int, float) and hits >= 0) for hits in lines
            ):
                counted = [counting.is_hit(hits) for hits in lines if hits is not None]
                _add(files, name, Tally(sum(counted), len(counted)))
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


def cobertura(data: bytes, counting: Counting = COUNTING) -> Coverage:
    root, parts = _xml(data, ("coverage",)), []
    classes = list(root.iter("class"))
    if any(one.find(".//class") is not None for one in classes):
        raise Unreadable("has a class inside another")
    if len(root.findall(".//line")) > len(root.findall(".//class//line")):
        raise Unreadable("has a line outside any class")
    for one in classes:
        if not (name := one.get("filename")):
            raise Unreadable("has a class without a file name")
        lines = ((line.get("number", ""), line.get("hits", "")) for line in one.iter("line"))
        parts.append(_part(name, one.get("name", ""), lines, counting))
    # Of two files with one name, older releases of coverage.py list one and count both.
    declared = _count(root.get("lines-valid", "0")) - _count(root.get("lines-covered", "0"))
    if "lines-covered" in root.attrib and declared > sum(len(part.missed) for part in parts):
        raise Unreadable("counts uncovered lines that it does not list, perhaps of two files with one name")
    return Coverage(counting.tally(parts, len(root.findall("sources/source")) > 1))


def lcov(data: bytes, counting: Counting = COUNTING) -> Coverage:
    _refuse_oversized(data)
    parts, test, name = [], "", None
    lines: list[tuple[str, str]] = []
    for row in plain(data).split("\n"):
        key, _, value = row.strip().partition(":")
        if key == "TN":
            test = value
        elif key == "SF":
            if name is not None:
                break
            name, lines = value, []
        elif key in ("DA", "end_of_record"):
            if name is None:
                raise Unreadable("has a line outside any file's record")
            if key == "DA":
                number, hits, *_ = f"{value},".split(",")
                lines.append((number, hits))
            else:
                parts.append(_part(name, test, lines, counting))
                name = None
    if name is not None:
        raise Unreadable("has a record that is cut short")
    return Coverage(counting.tally(parts, False))


def _part(name: str, label: str, lines: Iterable[tuple[str, str]], counting: Counting) -> Part:
    """`lines` are pairs of a line's number and its hits."""
    counted = [(_count(number), counting.is_hit(hits)) for number, hits in lines]
    hit = frozenset(number for number, is_hit in counted if is_hit)
    return Part(name, label, hit, frozenset(number for number, _ in counted) - hit)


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


def _xml(data: bytes, roots: tuple[str, ...]) -> Element:
    """The elements and their attributes. No entity is expanded and nothing outside `data` is read."""
    _refuse_oversized(data)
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


def _refuse_oversized(data: bytes) -> None:
    if len(data) > MAX_REPORT_BYTES:
        raise Unreadable(f"is larger than the limit of {MAX_REPORT_BYTES >> 20} MiB")


def _count(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise Unreadable(NOT_A_COUNT)
    return int(text)


def _add(files: dict[str, Tally], name: str, tally: Tally) -> None:
    name = relative(name)
    if name in files:
        raise Unreadable("lists a file twice")
    if tally.covered > tally.total:
        raise Unreadable("counts more as covered than there is")
    files[name] = tally


def relative(name: str) -> str:
    """A report's file name, from the source root. An absolute path in the copy is stored as `{root}/...`."""
    return name.replace("\\", "/").removeprefix("{root}/")


# By the `format` of a rule.
_TEST_READERS: dict[str, Callable[[bytes, Counting], TestCounts]] = {"moon": moon_tests, "junit": junit_tests}
_COVERAGE_READERS: dict[str, Callable[[bytes, Counting], Coverage]] = {
    "moon-summary": moon_summary,
    "coveralls": coveralls,
    "cobertura": cobertura,
    "lcov": lcov,
}


def counts_reader(report_format: str, counting: Counting = COUNTING) -> Callable[[bytes], TestCounts]:
    return lambda data: _TEST_READERS[report_format](data, counting)


def coverage_reader(report_format: str, counting: Counting = COUNTING) -> Callable[[bytes], Coverage]:
    return lambda data: _COVERAGE_READERS[report_format](data, counting)
