"""Tests and coverage as 0.1.0 counted them, so that its ledgers keep their results."""

import re
from collections.abc import Sequence

from profiles.checks.formats import NOT_A_COUNT, Counting, Part, Tally, Unreadable, relative


def _is_hit(hits: str | float) -> bool:
    if not isinstance(hits, int) and not re.fullmatch("[0-9]{1,20}", str(hits)):
        raise Unreadable(NOT_A_COUNT)
    return int(hits) > 0


def _each_part_apart(parts: Sequence[Part], _: bool) -> dict[str, Tally]:
    files: dict[str, Tally] = {}
    for part in parts:
        before = files.get(relative(part.name), Tally(0, 0))
        files[relative(part.name)] = Tally(before.covered + len(part.hit), before.total + len(part.hit | part.missed))
    return files


FIRST_COUNTING = Counting(_is_hit, _each_part_apart, lambda _case, status, _is_nodes: status)
