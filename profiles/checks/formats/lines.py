"""Coverage of lines: Coveralls, Cobertura and LCOV."""

import json
import re
from collections.abc import Iterable

from profiles.checks.formats.counting import COUNTING, Counting
from profiles.checks.formats.documents import (
    json_document,
    plain,
    refuse_oversized,
    whole_number,
    xml_document,
)
from profiles.checks.formats.results import Coverage, Part, Tally, Unreadable, add_file

_NAME_FIELD = re.compile(rb'("name"\s*:\s*")([^"\n]*)"')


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
                add_file(files, name, Tally(sum(counted), len(counted)))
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
    root, parts = xml_document(data, ("coverage",)), []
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
    declared = whole_number(root.get("lines-valid", "0")) - whole_number(root.get("lines-covered", "0"))
    if "lines-covered" in root.attrib and declared > sum(len(part.missed) for part in parts):
        raise Unreadable("counts uncovered lines that it does not list, perhaps of two files with one name")
    return Coverage(counting.tally(parts, len(root.findall("sources/source")) > 1))


def lcov(data: bytes, counting: Counting = COUNTING) -> Coverage:
    refuse_oversized(data)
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
    counted = [(whole_number(number), counting.is_hit(hits)) for number, hits in lines]
    hit = frozenset(number for number, is_hit in counted if is_hit)
    return Part(name, label, hit, frozenset(number for number, _ in counted) - hit)
