"""Test counts, coverage, mutants and JSON values, read from what a command wrote.

The messages here end up in signed verdicts that another Python must derive again, so they never quote a library's own.
"""

from collections.abc import Callable

from profiles.checks.formats.counting import COUNTING, Counting
from profiles.checks.formats.documents import (
    MAX_DEPTH,
    MAX_REPORT_BYTES,
    NOT_A_COUNT,
    holds_text,
    json_document,
    plain,
    value_at,
)
from profiles.checks.formats.go import go_cover, go_tests
from profiles.checks.formats.junit import junit_tests
from profiles.checks.formats.lines import cobertura, coveralls, lcov
from profiles.checks.formats.moon import moon_summary, moon_tests
from profiles.checks.formats.results import Coverage, Part, Tally, TestCounts, Unreadable, relative
from profiles.checks.formats.stryker import stryker_mutants
from profiles.checks.formats.tap import tap_tests

__all__ = [
    "COUNTING",
    "MAX_DEPTH",
    "MAX_REPORT_BYTES",
    "NOT_A_COUNT",
    "Counting",
    "Coverage",
    "Part",
    "Tally",
    "TestCounts",
    "Unreadable",
    "counts_reader",
    "coverage_reader",
    "holds_text",
    "json_document",
    "moon_tests",
    "plain",
    "relative",
    "stryker_mutants",
    "value_at",
]

# By the `format` of a rule.
_TEST_READERS: dict[str, Callable[[bytes, Counting], TestCounts]] = {
    "moon": moon_tests,
    "junit": junit_tests,
    "tap": tap_tests,
    "go-test": go_tests,
}
_COVERAGE_READERS: dict[str, Callable[[bytes, Counting], Coverage]] = {
    "moon-summary": moon_summary,
    "coveralls": coveralls,
    "cobertura": cobertura,
    "lcov": lcov,
    "go-cover": go_cover,
}


def counts_reader(report_format: str, counting: Counting = COUNTING) -> Callable[[bytes], TestCounts]:
    return lambda data: _TEST_READERS[report_format](data, counting)


def coverage_reader(report_format: str, counting: Counting = COUNTING) -> Callable[[bytes], Coverage]:
    return lambda data: _COVERAGE_READERS[report_format](data, counting)
