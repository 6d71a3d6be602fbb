"""Test counts from JUnit XML."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from profiles.checks.formats.counting import COUNTING, Counting
from profiles.checks.formats.documents import (
    whole_number,
    xml_document,
)
from profiles.checks.formats.results import TestCounts, Unreadable

_NODE_TOTAL = re.compile(rb"<!-- (pass|fail|cancelled) ([0-9]{1,9}) -->")
_SUITES = ("testsuites", "testsuite")
_FAILURES = ("failure", "error")
_WORST_FIRST = ("failed", "skipped", "flaky", "passed")


def junit_tests(data: bytes, counting: Counting = COUNTING) -> TestCounts:
    """Counts the test cases of a JUnit report. The report's totals can only add failures, or take passes away."""
    root = xml_document(data, _SUITES)
    suites = (element for element in root.iter() if element.tag in _SUITES)
    declared = (
        whole_number(suite.get("failures") or "0") + whole_number(suite.get("errors") or "0") for suite in suites
    )
    node = {name: int(count) for name, count in _NODE_TOTAL.findall(data[-1000:])}  # its last lines, as comments

    def status_of(case: Element) -> str | None:
        return counting.correct(case, _status(case), bool(node))

    counts = Counter(status for parent in root.iter() for status in _statuses_in(parent, status_of))
    passed = counts["passed"] + counts["flaky"]
    return TestCounts(
        min(passed, node.get(b"pass", passed)),
        max(counts["failed"], *declared, node.get(b"fail", 0) + node.get(b"cancelled", 0)),
        counts["skipped"],
        counts["flaky"],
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
