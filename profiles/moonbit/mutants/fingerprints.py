"""Names for mutants that outlast edits elsewhere, a move within the package, and another layout.

A name is made of the package's folder, the function, the edit and the statement around it, without layout or comments.
Twins are told apart by the statement or condition before them, and failing that by their order and number.
"""

import posixpath
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from itertools import accumulate

from profiles.model.kind import EditPlace
from profiles.moonbit.module import parse_file_partly
from profiles.moonbit.mutants.discovery import Edit, edits_by_declaration, name_of
from profiles.moonbit.syntax import tree

_MEANINGFUL = re.compile(rb"[^\s(){},;]+")  # a formatter adds and removes the rest
_NEIGHBOURHOOD = 200  # how much of a long statement counts, on each side of the edit
_NAMELESS = ("init", "_")  # a package may have several of each

_Key = tuple[object, ...]


@lru_cache(maxsize=256)
def fingerprints(path: str, source: bytes) -> dict[EditPlace, str]:
    """The fingerprint of every edit that the file has, whichever of them a run selects."""
    if not path.endswith(".mbt"):
        return {}
    file = parse_file_partly(path, source)
    text, alike = _PlainText(source, file), defaultdict[_Key, list[tuple[Edit, bytes]]](list)
    for declaration, edits in edits_by_declaration(file, source):
        name, statements = name_of(declaration, source), _statements(declaration)
        trait = declaration.trait.name if isinstance(declaration, tree.Impl) else ""
        home = path if name in _NAMELESS else posixpath.dirname(path)
        for edit in edits:
            around, before = text.around(edit, statements) if edit.group != "body" else ((), b"")
            alike[home, trait, name, edit.group, edit.replacement, *around].append((edit, before))
    return {
        (edit.start, edit.end, edit.replacement): f"f-{sha256(ascii(key).encode()).hexdigest()[:16]}"
        for common, twins in alike.items()
        for edit, key in _told_apart(common, twins)
    }


def _told_apart(common: _Key, twins: list[tuple[Edit, bytes]]) -> Iterator[tuple[Edit, _Key]]:
    """A key of its own for each twin. It holds their number, so none takes over the name of one that is deleted."""
    counts, seen = Counter(before for _, before in twins), Counter[bytes]()
    for edit, before in sorted(twins):
        seen[before] += 1
        yield edit, common if len(twins) == 1 else (*common, before, seen[before], counts[before])


def _statements(declaration: tree.Declaration) -> list[tuple[int, int]]:
    """The spans of the largest parts with no block or case in them: statements, conditions and patterns."""
    branching: set[tree.Node] = set()
    spans = []
    for node in reversed(list(tree.walk(declaration))):  # so inner nodes come first
        inner = tree.children(node)
        if isinstance(node, tree.Block | tree.Case | tree.Declaration) or not branching.isdisjoint(inner):
            branching.add(node)
            spans += [(each.start, each.end) for each in inner if each not in branching]
    return sorted(spans)


class _PlainText:
    """A file without comments and layout."""

    def __init__(self, source: bytes, file: tree.SourceFile) -> None:
        blanked = bytearray(source)
        for comment in file.comments:
            blanked[comment.start : comment.end] = b" " * (comment.end - comment.start)
        runs = list(_MEANINGFUL.finditer(bytes(blanked)))
        self._text = b"".join(run[0] for run in runs)
        self._ends = [run.end() for run in runs]
        self._starts = [*(run.start() for run in runs), len(source)]
        self._lengths = [0, *accumulate(len(run[0]) for run in runs)]

    def around(self, edit: Edit, statements: list[tuple[int, int]]) -> tuple[tuple[bytes, ...], bytes]:
        """The edit's statement, cut at the edit; and the statement before."""
        number = max(bisect_right(statements, edit.start, key=lambda span: span[0]) - 1, 0)
        first, last, start, end = map(self._place, (*statements[number], edit.start, edit.end))
        first, last = max(first, start - _NEIGHBOURHOOD), min(last, end + _NEIGHBOURHOOD)
        earlier, until = map(self._place, statements[number - 1]) if number else (0, 0)
        text = self._text
        return (text[first:start], text[start:end], text[end:last]), text[max(earlier, until - _NEIGHBOURHOOD) : until]

    def _place(self, offset: int) -> int:
        run = bisect_right(self._ends, offset)
        return self._lengths[run] + max(offset - self._starts[run], 0)
