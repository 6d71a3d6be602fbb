"""The summaries of tests and of coverage that moon prints."""

import re

from profiles.checks.formats.counting import COUNTING, Counting
from profiles.checks.formats.documents import (
    plain,
)
from profiles.checks.formats.results import Coverage, Tally, TestCounts, Unreadable, add_file

_MOON_TESTS = re.compile(r"Total tests: ([0-9]{1,9}), passed: ([0-9]{1,9}), failed: ([0-9]{1,9})\.(?: \[([\w-]+)\])?")
_MOON_POINTS = re.compile(r"(.*\S):\s+([0-9]{1,9})/([0-9]{1,9})")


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


def moon_summary(data: bytes, _: Counting = COUNTING) -> Coverage:
    """Reads the coverage summary that moon prints."""
    files: dict[str, Tally] = {}
    for line in plain(data).split("\n"):
        row = _MOON_POINTS.fullmatch(line.strip())
        if row and (row[1] == "Total" or row[1].endswith((".mbt", ".mbt.md"))):
            add_file(files, row[1], Tally(int(row[2]), int(row[3])))
        elif re.search(r"\.mbt:\s*[0-9/]*$|^Total:", line.strip()):
            raise Unreadable("has a malformed coverage line")
    if (total := files.pop("Total", None)) is None:
        return Coverage(files)
    unlisted = total.total - sum(tally.total for tally in files.values())
    if unlisted < 0 or total.covered != unlisted + sum(tally.covered for tally in files.values()):
        raise Unreadable("has a total that its lines do not add up to")
    return Coverage(files, unlisted)
