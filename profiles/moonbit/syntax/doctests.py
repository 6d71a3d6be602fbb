"""Takes the checked code out of doc comments and .mbt.md files."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.syntax.lexer import decode
from profiles.moonbit.syntax.positions import Positions

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LANGUAGES = ("mbt", "moonbit")
_HEADINGS = {"test": "test {", "test(async)": "async test {"}  # these fences hold the body of one test
_TEST = re.compile(r"\s*(?:async\s+)?test\b")
_FRONT_MATTER = re.compile(r"\A-{3,}[ \t]*\r?\n(?:.*\n)*?-{3,}[ \t]*\r?$", re.MULTILINE)


class Fence(Struct, frozen=True):
    line: int  # of the first line of code, from 1
    code: list[str]  # with the `test` block that the compiler puts around it, if it does
    words: list[str]  # those after the opening marks: the language, and then how it is used

    @property
    def use(self) -> str:
        return "".join(self.words[1:2])

    @property
    def is_compiled(self) -> bool:
        return self.use == "check" or self.use in _HEADINGS

    @property
    def test_lines(self) -> list[int]:
        """The lines that look like the start of a test."""
        return [number for number, line in enumerate(self.code, self.line) if _TEST.match(line)]


class DocCode(Struct, frozen=True):
    """A file's fences of MoonBit, in order."""

    fences: list[Fence]  # those that the compiler reads; they are built as a black-box test file
    passed_over: list[Fence] = []

    @property
    def text(self) -> bytes:
        """The code of all fences, each line at the number that it has in the file. Empty if there is none."""
        lines: list[str] = []
        for fence in self.fences:
            lines += [""] * (fence.line - 1 - len(lines)) + fence.code
        return "".join(f"{line}\n" for line in lines).encode()


def from_markdown(source: bytes) -> DocCode:
    """The code of a .mbt.md file. Raises `ParseError` if it is not UTF-8."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), decode(source).removeprefix("\ufeff"))
    return _sorted_out(map(_wrapped, _fences(text, 1)))


def from_comments(source: bytes, file: tree.SourceFile, target: str, platform: str) -> DocCode:
    """The doc tests of a source file. Those of a declaration that `#cfg` turns off go with it."""
    if not any("```" in comment.text or "~~~" in comment.text for comment in file.comments):
        return DocCode([])
    positions = Positions(source)
    ends = [declaration.end for declaration in file.declarations]
    docstrings: list[tuple[int, list[str]]] = []
    for comment in file.comments:
        following = bisect_right(ends, comment.start)
        if not comment.is_doc or following == len(ends):
            continue
        declaration = file.declarations[following]
        if _is_in_code(comment, declaration) or not is_active(declaration, target, platform):
            continue
        line, _ = positions.locate(comment.start)
        if not docstrings or docstrings[-1][0] + len(docstrings[-1][1]) != line:
            docstrings.append((line, []))
        docstrings[-1][1].append(comment.text[3:].removeprefix("|").removeprefix(" "))
    fences = (fence for line, lines in docstrings for fence in _fences("\n".join(lines), line))
    return _sorted_out(fence if _has_declarations(fence) else _wrapped(fence) for fence in fences)


def _sorted_out(fences: Iterable[Fence]) -> DocCode:
    found = DocCode([], [])
    for fence in fences:
        (found.fences if fence.is_compiled else found.passed_over).append(fence)
    return found


def _has_declarations(fence: Fence) -> bool:
    """How the compiler tells that a comment's `test` fence has whole tests, and not the body of one."""
    return any(line.startswith(("test ", "///")) for line in fence.code)


def _wrapped(fence: Fence) -> Fence:
    """The body of a test gets its heading on the line of the opening marks."""
    heading = _HEADINGS.get(fence.use)
    return Fence(fence.line - 1, [heading, *fence.code, "}"], fence.words) if heading else fence


def _is_in_code(comment: tree.Comment, declaration: tree.Declaration) -> bool:
    match declaration:
        case tree.Function(body=code) | tree.Impl(method=tree.Function(body=code)):
            return code is not None and comment.start > code.start
        case tree.Test(body=value) | tree.Value(value=value):
            return value is not None and comment.start > value.start
        case tree.Opaque():
            return comment.start > declaration.start
    return False


def _fences(markdown: str, first_line: int) -> Iterator[Fence]:
    if "mbt" not in markdown and "moonbit" not in markdown:
        return
    for token in _markdown_reader().parse(markdown):
        words = token.info.split()
        if token.type == "fence" and token.map and words and words[0] in _LANGUAGES:
            code = token.content.removesuffix("\n").split("\n")
            yield Fence(first_line + token.map[0] + 1, code, words)


@cache
def _markdown_reader() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most files need none

    return MarkdownIt("commonmark").disable("inline")
