"""The ways of counting that have changed since the first release."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from profiles.checks.formats.documents import (
    NOT_A_COUNT,
)
from profiles.checks.formats.results import Part, Tally, Unreadable, relative

_HITS = re.compile(r"[0-9]+(?:\.[0-9]+)?(?:[eE]\+?[0-9]+)?")  # JavaScript prints 1e+21, and Java 1.0E7
_ABSOLUTE = re.compile(r"\{\w+\}|[/\\]|[A-Za-z]:")
# Node lists a file without tests as a test that passed, under the file's name.
NODE_SCRIPT = re.compile(r"(?:\S*|(?:\{\w+\}|/|[A-Za-z]:\\).*)\.[cm]?[jt]sx?")
_CTEST_COULD_NOT_RUN = ("Unable to find executable", "Required Files Missing", "Fixture dependency failed")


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
        return _corrected_pass(case, is_nodes) if status == "passed" else status
    if is_nodes and skipped.get("type") == "todo":
        return "skipped"
    return "failed" if skipped.get("message") in _CTEST_COULD_NOT_RUN else status


def _corrected_pass(case: Element, is_nodes: bool) -> str | None:
    attempts = {child.tag for child in case}  # Surefire and nextest list the failed ones
    if attempts & {"rerunFailure", "rerunError"}:
        return "failed"
    is_file = is_nodes and NODE_SCRIPT.fullmatch(case.get("name", ""))
    if is_file or case.get("classname", "").startswith("@setup-script:"):  # the second is nextest's
        return None
    return "flaky" if attempts & {"flakyFailure", "flakyError"} else "passed"


class Counting(NamedTuple):
    """How the tests and lines of a report are counted. A ledger is read as its own release counted."""

    is_hit: Callable[[str | float], bool] = _is_hit
    tally: Callable[[Sequence[Part], bool], dict[str, Tally]] = _each_line_once
    correct: Callable[[Element, str, bool], str | None] = _corrected


COUNTING = Counting()
