"""The stored source of the mutated files, as lines that end in a line feed, which is how other tools count them."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from auditor.audit import Audit
from auditor.report import MutantResult
from profiles.model.facts.reviewed import Regression
from profiles.model.facts.triage import Triage

_CONTEXT = 3
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f"\\\x7f]')


class ShownFile:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._starts = [0, *(found.end() for found in re.finditer(rb"\n", data))]

    def locate(self, offset: int) -> tuple[int, str]:
        """The line of a byte offset, from 1, and that line's text before it."""
        line = bisect_right(self._starts, offset)
        return line, self.data[self._starts[line - 1] : offset].decode()

    def patch(self, mutant: MutantResult) -> bytes:
        """A unified diff that `git apply` and `patch -p1` take in the source root."""
        first, after = bisect_right(self._starts, mutant.offset) - 1, bisect_right(self._starts, mutant.end)
        opening = max(first - _CONTEXT, 0)
        old = self._between(first, after)
        start = self._starts[first]
        new = old[: mutant.offset - start] + mutant.replacement.encode() + old[mutant.end - start :]
        before, removed, added, behind = map(
            _LINE.findall, (self._between(opening, first), old, new, self._between(after, after + _CONTEXT))
        )
        kept = len(before) + len(behind)
        return b"".join(
            [
                b"--- %s\n+++ %s\n" % (_patch_name(f"a/{mutant.path}"), _patch_name(f"b/{mutant.path}")),
                b"@@ -%d,%d +%d,%d @@\n" % (opening + 1, kept + len(removed), opening + 1, kept + len(added)),
                *(
                    sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
                    for sign, lines in ((b" ", before), (b"-", removed), (b"+", added), (b" ", behind))
                    for line in lines
                ),
            ]
        )

    def _between(self, first: int, after: int) -> bytes:
        start, end = (self._starts[line] if line < len(self._starts) else len(self.data) for line in (first, after))
        return self.data[start:end]


def source_files(audit: Audit, mutants: Iterable[MutantResult]) -> dict[str, ShownFile]:
    contents = audit.evidence.source.contents if audit.evidence and audit.evidence.source else {}
    return {path: ShownFile(contents[path].data) for path in dict.fromkeys(mutant.path for mutant in mutants)}


def generated_tests(audit: Audit) -> dict[str, str]:
    """The text of each generated test, by the mutant that it kills."""
    made: list[Triage | Regression] = [*audit.facts.all(Triage), *audit.facts.all(Regression)]
    return {each.mutant: each.test.text for each in made if each.test}


def _patch_name(path: str) -> bytes:
    name = path.encode()
    if _NEEDS_QUOTES.search(name):
        return b'"%s"' % _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name + b"\t" if b" " in name else name
