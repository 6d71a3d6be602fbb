"""Converts between byte offsets and the lines and columns that the compiler shows."""

import re
from bisect import bisect_right

# In a comment or a string, U+2028 and U+2029 are plain text, and they hardly occur anywhere else.
_LINE_END = re.compile(rb"\r\n?|\n")


class Positions:
    """Lines and columns start at 1; a column counts Unicode scalars, a BOM among them. `source` is valid UTF-8."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._line_starts = [0, *(ending.end() for ending in _LINE_END.finditer(source))]

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and column of a byte offset."""
        line = bisect_right(self._line_starts, offset)
        return line, len(self._source[self._line_starts[line - 1] : offset].decode()) + 1

    def offset(self, line: int, column: int) -> int:
        """The byte offset of a line and column. One that lies past its line, or the file, gives the end of that."""
        if line > len(self._line_starts):
            return len(self._source)
        start = self._line_starts[max(line, 1) - 1]
        ending = _LINE_END.search(self._source, start)
        text = self._source[start : ending.start() if ending else None].decode()
        return start + len(text[: max(column, 1) - 1].encode())
