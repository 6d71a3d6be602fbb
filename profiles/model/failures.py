"""A failed test's message as what it expected and what it got. The driver and `moon` both pass on the test's own."""

import re
from collections.abc import Callable
from os.path import commonprefix
from typing import NamedTuple

from profiles.model.facts.mutation import shorten

SNAPSHOT_FOLDER = "__snapshot__"

_BEFORE_DIFFERENCE = 30
_VALUE_LENGTH = 90
# A long message was cut when it was recorded, so a string may lack its end, and all that follows may be missing.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_INSPECTED = re.compile(
    rf'@(?P<kind>EXPECT_FAILED|SNAPSHOT_TESTING) .*?"expect": ?(?P<expected>{_STRING})'
    rf'(?:, ?"actual": ?(?P<actual>{_STRING})(?P<rest>.*))?',
    re.DOTALL,
)
_INSPECTED_AT = re.compile(r'"loc": ?\{[^{}]*?"filename":"([^"]*)","start_line":(\d{1,9})')
_ASSERTED = re.compile(r"([^\n]{,500}?):(\d{1,9}):\d+-\d+:\d+\S{,500} FAILED: (.*)", re.DOTALL)
_UNEQUAL = re.compile(rf"`((?:(?! != )(?:{_STRING}|'\\?.'|.))++) != (.*?)(`\ndiff:.*|`)?", re.DOTALL)
_UNTRUE = re.compile(r"`(true|false)` is not (true|false)")
_PANIC = re.compile(r"^(\$PanicError:|Error\s+at \$panic\b.*)")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": ""}  # snapshots are compared without \r

Snapshots = Callable[[str], bytes | None]  # by its name, a file beside the test in the folder of snapshots


class Mismatch(NamedTuple):
    """Two values, each on one line. Long ones start just before they first differ."""

    expected: str
    actual: str


def explain_failure(message: str, snapshots: Snapshots = lambda _: None) -> str:
    """One line about a failure, with the place of the assertion where the message has it."""
    asserted = _ASSERTED.fullmatch(message)
    if values := mismatch(message, snapshots):
        text = f"expected {values.expected}, and got {values.actual}"
    elif _INSPECTED.match(message) or (asserted and _UNEQUAL.fullmatch(asserted[3])):
        text = "a long value differs, in a part that was not recorded"
    else:
        text = shorten(asserted[3] if asserted else _PANIC.sub("it panicked", message), 200)
    place = asserted or _INSPECTED_AT.search(message)
    return f"{text} (at {shorten(place[1], 200)}:{place[2]})" if place else text


def mismatch(message: str, snapshots: Snapshots = lambda _: None) -> Mismatch | None:
    """The values of an `inspect`, a snapshot or an assertion. Of `assert_eq`, the second counts as the expected one."""
    if inspected := _INSPECTED.match(message):
        return _of_inspection(inspected, snapshots)
    said = asserted[3] if (asserted := _ASSERTED.fullmatch(message)) else ""
    if untrue := _UNTRUE.fullmatch(said):
        return Mismatch(untrue[2], untrue[1])
    if unequal := _UNEQUAL.fullmatch(said):
        return _where_they_differ(_unwrapped(unequal[2]), _unwrapped(unequal[1]), is_cut=not unequal[3])
    return None


def _of_inspection(found: re.Match[str], snapshots: Snapshots) -> Mismatch | None:
    expected, actual, rest = found.group("expected", "actual", "rest")
    if actual is None:
        return None
    if found["kind"] == "SNAPSHOT_TESTING":
        name = _unquoted(expected)
        if (kept := snapshots(name)) is None:
            return Mismatch(f"the text of {SNAPSHOT_FOLDER}/{shorten(name, 200)}", _excerpt(actual, 0))
        expected = f'"{kept.decode(errors="replace").translate(str.maketrans(_ESCAPES))}"'
        actual = re.sub(r"(\\\\)|\\r", r"\1", actual)
    elif '"mode": "json"' in rest:
        expected, actual = _unquoted(expected), _unquoted(actual)
    return _where_they_differ(expected, actual, is_cut=len(rest) < 2 and rest != "}")


def _where_they_differ(expected: str, actual: str, *, is_cut: bool) -> Mismatch | None:
    alike = len(commonprefix([expected, actual]))  # noqa: RUF071  these are no paths
    if is_cut and alike == min(len(expected), len(actual)):
        return None
    start = max(alike - _BEFORE_DIFFERENCE, 0) if max(len(expected), len(actual)) > _VALUE_LENGTH else 0
    return Mismatch(_excerpt(expected, start), _excerpt(actual, start))


def _excerpt(value: str, start: int) -> str:
    end = start + _VALUE_LENGTH
    return ("..." if start else "") + value[start:end] + ("..." if value[end:] else "")


def _unquoted(string: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", string[1:-1])


def _unwrapped(value: str) -> str:
    """The value on one line. `assert_eq` lays a long value out over several lines."""
    return re.sub(r"\n *", " ", value)
