"""Test counts from the Test Anything Protocol, up to version 14."""

import re
from dataclasses import dataclass, field

from profiles.checks.formats.counting import COUNTING, NODE_SCRIPT, Counting
from profiles.checks.formats.documents import MAX_DEPTH, plain, refuse_oversized, whole_number
from profiles.checks.formats.results import TestCounts, Unreadable

_INDENT = 4  # of a subtest
_POINT = re.compile(r"(?:(not )ok\b|ok(?!\S))(?: +([0-9]+)(?!\S))?(?: +-)? *(.*)")
_PLAN = re.compile(r"1\.\.([0-9]+)\s*(?:#.*)?")
_ESCAPED = re.compile(r"\\[\\#]")
# Harnesses differ on what a directive is. So any likeness of one takes a pass away, and only a plain one excuses.
_DIRECTIVE = re.compile(r"#\s*+(?:skip|todo)", re.IGNORECASE)
_PLAIN_TODO = re.compile(r"[^#]*+(?<!\S)#\s*+todo\b", re.IGNORECASE)
_NODE_ENDING = re.compile(rb"# todo [0-9]+\s+# duration_ms ")


@dataclass(slots=True)
class _Point:
    """A line `ok` or `not ok`."""

    is_ok: bool
    text: str
    subtests: TestCounts | None = None

    def counts(self) -> TestCounts:
        """A test that has subtests counts as those, and itself only adds a failure that none of them shows."""
        text, inner = _ESCAPED.sub("_", self.text), self.subtests
        if "#" in text:
            is_todo = _PLAIN_TODO.match(text)
            if is_todo or (self.is_ok and _DIRECTIVE.search(text) and not (inner and inner.failed)):
                return TestCounts(0, 0, max(1, inner.passed + inner.failed + inner.skipped) if inner else 1)
        if inner is None:
            return TestCounts(1, 0) if self.is_ok else TestCounts(0, 1)
        return inner if self.is_ok or inner.failed else inner + TestCounts(0, 1)


@dataclass
class _Level:
    """The whole stream, or one subtest."""

    planned: int | None = None
    has_ended: bool = False  # by a plan that follows its tests
    is_strict: bool = False
    numbers: set[int] = field(default_factory=set)
    last: _Point | None = None  # not yet in `earlier`, since the lines after it may say more of it
    earlier: TestCounts = field(default_factory=lambda: TestCounts(0, 0))

    def add(self, point: _Point, written_number: str | None) -> None:
        number = whole_number(written_number) if written_number else len(self.numbers) + 1
        if self.has_ended:
            raise Unreadable("has a test after its closing plan")
        if number in self.numbers:
            raise Unreadable(f"has two tests with the number {number}")
        self.numbers.add(number)
        self.earlier, self.last = self._so_far(), point

    def plan(self, count: int) -> None:
        if self.planned is not None:
            raise Unreadable("has more than one plan")
        self.planned, self.has_ended = count, bool(self.numbers)

    def total(self) -> TestCounts:
        if self.planned is None:
            raise Unreadable('lacks a plan such as "1..3", so it may be cut short')
        if len(self.numbers) != self.planned:
            raise Unreadable(f"has the plan 1..{self.planned}, but reports {len(self.numbers)}")
        if self.numbers and (min(self.numbers), max(self.numbers)) != (1, self.planned):
            raise Unreadable("has a test whose number is outside its plan")
        return self._so_far()

    def _so_far(self) -> TestCounts:
        return self.earlier + self.last.counts() if self.last else self.earlier


def tap_tests(data: bytes, _: Counting = COUNTING) -> TestCounts:
    """Counts the innermost tests. Each level must meet its plan."""
    refuse_oversized(data)
    stream = _Stream(is_nodes=bool(_NODE_ENDING.search(data[-1000:])))
    for line in plain(data).split("\n"):
        if text := line.rstrip().lstrip(" "):
            stream.take(text, len(line) - len(line.lstrip(" ")))
    return stream.total()


@dataclass
class _Stream:
    is_nodes: bool
    levels: list[_Level] = field(default_factory=lambda: [_Level()])
    yaml_indent: int | None = None  # while in a YAML block
    follows_point: bool = False

    def take(self, text: str, indent: int) -> None:
        """Reads a line that is not blank."""
        if self.yaml_indent is not None:
            self._yaml(text, indent, self.yaml_indent)
        elif text == "---" and self.follows_point and indent > _INDENT * (len(self.levels) - 1):
            self.yaml_indent, self.follows_point = indent, False
        elif not text.startswith("#"):
            self.follows_point = False
            self._statement(text, indent)

    def total(self) -> TestCounts:
        if self.yaml_indent is not None:
            raise Unreadable("has a YAML block that does not end")
        return self._level(0).total()

    def _yaml(self, text: str, indent: int, own_indent: int) -> None:
        if indent < own_indent:
            raise Unreadable("has a YAML block that does not end")
        if indent == own_indent and text == "...":
            self.yaml_indent = None
        elif indent == own_indent and text == "type: 'suite'" and (point := self.levels[-1].last):
            point.subtests = point.subtests or TestCounts(0, 0)  # Node's `describe` is no test, even if it is empty

    def _statement(self, text: str, indent: int) -> None:
        depth, is_askew = divmod(indent, _INDENT)
        point = _POINT.match(text)
        if point and not is_askew:
            self._point(_Point(not point[1], point[3]), point[2], depth)
        elif point and point[1]:
            raise Unreadable('has a line "not ok" that is indented like no subtest')
        elif text[:9].lower() == "bail out!":
            raise Unreadable('says "Bail out!", so its tests were given up')
        elif not is_askew and (plan := _PLAN.fullmatch(text)):
            self._level(depth).plan(whole_number(plan[1]))
        elif text.startswith("TAP version "):
            if text not in ("TAP version 13", "TAP version 14"):
                raise Unreadable("is of another version of TAP than 13 or 14")
        elif not is_askew and text.startswith("pragma "):
            if text in ("pragma +strict", "pragma -strict"):
                self._level(depth).is_strict = "+" in text
        elif text == "}" and not is_askew and (opener := self._opener(depth)):
            opener.subtests = self._subtests(depth) or TestCounts(0, 0)
        elif self.levels[-1].is_strict:
            raise Unreadable("has a line that is not TAP, after `pragma +strict`")

    def _point(self, point: _Point, number: str | None, depth: int) -> None:
        point.subtests = self._subtests(depth)
        if self.is_nodes and depth == 0 and not point.subtests and NODE_SCRIPT.fullmatch(point.text):
            # Such a line has the file's place among the files as its number, which a test may have too.
            point.subtests, number = TestCounts(0, 0), None
        self._level(depth).add(point, number)
        self.follows_point = True

    def _opener(self, depth: int) -> _Point | None:
        """Test2 and Vitest print a test first, and then its subtests in braces."""
        last = self.levels[depth].last if depth < len(self.levels) else None
        return last if last and last.text.endswith("{") and not last.subtests else None

    def _subtests(self, depth: int) -> TestCounts | None:
        """Ends the level below `depth`, if one is open."""
        return self.levels.pop().total() if len(self.levels) == depth + 2 else None

    def _level(self, depth: int) -> _Level:
        if depth >= MAX_DEPTH:
            raise Unreadable(f"is nested more than {MAX_DEPTH} levels deep")
        if len(self.levels) > depth + 1:
            raise Unreadable("has subtests that belong to no test, so it may be cut short")
        while len(self.levels) <= depth:
            self.levels.append(_Level())
        return self.levels[depth]
