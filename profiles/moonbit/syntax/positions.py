"""Converts between byte offsets and the lines and columns that the compiler shows."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise

from profiles.moonbit.syntax.errors import ParseError
from profiles.moonbit.syntax.lexer import tokenize

_LINE_END = re.compile(rb"\r\n?|\n")
_WIDE_LINE_END = re.compile("\u2028|\u2029".encode())
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")


class Positions:
    """The lines and columns of one file. Both start at 1. A column counts Unicode scalars, a BOM among them."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        endings = sorted([*(ending.span() for ending in _LINE_END.finditer(source)), *_wide_line_ends(source)])
        self._starts = [0, *(end for _, end in endings)]
        self._ends = [*(start for start, _ in endings), len(source)]
        self._continuations = [] if source.isascii() else [byte.start() for byte in _CONTINUATION_BYTE.finditer(source)]

    def with_newlines(self) -> bytes:
        """The file with `\\n` in place of each line ending."""
        return b"\n".join(self._source[start:end] for start, end in zip(self._starts, self._ends, strict=True))

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and column of a byte offset."""
        line = bisect_right(self._starts, offset)
        start, offset = self._starts[line - 1], min(offset, len(self._source))
        inner_bytes = bisect_left(self._continuations, offset) - bisect_left(self._continuations, start)
        return line, offset - start - inner_bytes + 1

    def offset(self, line: int, column: int) -> int:
        """The byte offset of a line and column. One that lies past its line, or the file, gives the end of that."""
        if line > len(self._starts):
            return len(self._source)
        index = max(line, 1) - 1
        text = self._source[self._starts[index] : self._ends[index]].decode()
        return self._starts[index] + len(text[: max(column, 1) - 1].encode())


def _wide_line_ends(source: bytes) -> list[tuple[int, int]]:
    """The spans of each U+2028 and U+2029 that ends a line: between tokens, but not in a comment or a string."""
    if not _WIDE_LINE_END.search(source):
        return []
    try:
        tokens, comments = tokenize(source)
    except ParseError:
        return []
    spans = sorted([(0, 0), *(token[2:] for token in tokens), *((comment.start, comment.end) for comment in comments)])
    gaps = ((before[1], after[0]) for before, after in pairwise(spans))
    return [ending.span() for start, end in gaps for ending in _WIDE_LINE_END.finditer(source, start, end)]
