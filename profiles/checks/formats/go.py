"""Test counts from `go test -json`, and coverage from Go's cover profile."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from profiles.checks.formats.counting import COUNTING, Counting
from profiles.checks.formats.documents import json_document, plain, refuse_oversized
from profiles.checks.formats.results import Coverage, Tally, TestCounts, Unreadable, add_file
from profiles.checks.wording import quoted

_WORST_FIRST = ("fail", "skip", "pass")  # the actions that end a test or a package
_CACHED = re.compile(r"ok\s+\S+\s+\(cached\)")
_MODES = ("mode: set", "mode: count", "mode: atomic")
_BLOCK = re.compile(r"([0-9]+\.[0-9]+,[0-9]+\.[0-9]+) ([0-9]{1,9}) ([0-9]{1,20})")


@dataclass
class _Package:
    has_ended: bool = False
    has_failed: bool = False
    running: set[str] = field(default_factory=set)
    endings: dict[str, str] = field(default_factory=dict)  # each test's worst, since -count runs it again

    def note_test(self, action: str, name: str) -> None:
        if action == "run":
            self.running.add(name)
        elif action in _WORST_FIRST:
            if action == "pass" and name not in self.running:
                raise Unreadable("has a test that passes without having started")
            self.running.discard(name)
            self.endings[name] = min(action, self.endings.get(name, action), key=_WORST_FIRST.index)

    def end(self, action: str) -> None:
        self.has_ended = True
        self.has_failed |= action == "fail"
        # A timeout or an exit leaves a test without an ending. So does a benchmark that went well.
        self.endings |= {name: "fail" for name in self.running if not name.startswith("Benchmark")}
        self.running.clear()

    def counts(self) -> TestCounts:
        """A test or a package counts as the tests in it, and itself only adds a failure that none of them shows."""
        innermost = Counter(self.endings[name] for name in _innermost(self.endings))
        failed = _innermost(name for name, ending in self.endings.items() if ending == "fail")
        return TestCounts(innermost["pass"], max(len(failed), int(self.has_failed)), innermost["skip"])


def _innermost(names: Iterable[str]) -> list[str]:
    ordered = sorted(f"{name}/" for name in names)  # so a test's subtests come right after it
    return [name[:-1] for name, following in pairwise([*ordered, ""]) if not following.startswith(name)]


def go_tests(data: bytes, _: Counting = COUNTING) -> TestCounts:
    """Counts the innermost tests. Each package must have ended, and none may come from Go's cache."""
    refuse_oversized(data)
    packages: dict[str, _Package] = defaultdict(_Package)
    failed_builds = 0
    for action, name, test, output in _events(data):
        if action.startswith("build-"):
            failed_builds += action == "build-fail"
            continue
        package = packages[name]
        package.has_ended = False
        if test:
            package.note_test(action, test)
        elif action in _WORST_FIRST:
            package.end(action)
        elif _CACHED.match(output):
            raise Unreadable(f"has a cached result for {quoted(name)}, whose tests did not run. Use -count=1")
    for name, package in packages.items():
        if not package.has_ended:
            raise Unreadable(f"has no result for the package {quoted(name)}, so it may be cut short")
    total = sum((package.counts() for package in packages.values()), TestCounts(0, 0))
    return total if total.failed else total + TestCounts(0, failed_builds)


def _events(data: bytes) -> Iterator[list[str]]:
    for number, line in enumerate(data.split(b"\n"), 1):
        if not line.strip():
            continue
        try:
            event = json_document(line)
        except Unreadable:
            event = None
        fields = [event.get(key, "") for key in ("Action", "Package", "Test", "Output")] if type(event) is dict else []
        if set(map(type, fields)) != {str} or not fields[0]:
            raise Unreadable(f"has something other than an event of `go test -json` on line {number}")
        yield fields


def go_cover(data: bytes, _: Counting = COUNTING) -> Coverage:
    """Counts statements. Under -coverpkg each test program lists a block again, and any of them may cover it."""
    refuse_oversized(data)
    mode, *rows = (row.strip() for row in plain(data).split("\n"))
    if mode not in _MODES:
        raise Unreadable('does not begin with "mode: set", "mode: count" or "mode: atomic"')
    sizes: dict[str, dict[str, int]] = defaultdict(dict)  # by file, and by the block's place in it
    reached: dict[str, set[str]] = defaultdict(set)
    for row in filter(None, rows):
        name, _colon, rest = row.rpartition(":")
        if not name or not (block := _BLOCK.fullmatch(rest)):
            raise Unreadable("has a malformed coverage line")
        place, statements = block[1], int(block[2])
        if sizes[name].setdefault(place, statements) != statements:
            raise Unreadable("gives one block two numbers of statements")
        if int(block[3]):
            reached[name].add(place)
    files: dict[str, Tally] = {}
    for name, blocks in sizes.items():
        add_file(files, name, Tally(sum(blocks[place] for place in reached[name]), sum(blocks.values())))
    return Coverage(files)
