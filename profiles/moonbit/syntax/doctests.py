"""Takes the checked code out of doc comments and .mbt.md files."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.syntax.lexer import decode
from profiles.moonbit.syntax.positions import Positions

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CHECKED = (["mbt", "check"], ["moonbit", "check"])
_COMPILED_ONLY = ["mbt"]


class Fence(Struct, frozen=True):
    line: int  # of the first line of code, from 1
    code: list[str]
    gives_tests: bool


class DocCode(Struct, frozen=True):
    """A file's fences that the compiler reads, in order. They are built as a black-box test file."""

    fences: list[Fence]

    @property
    def text(self) -> bytes:
        """The code of all fences, each line at the number that it has in the file. Empty if there is none."""
        lines: list[str] = []
        for fence in self.fences:
            lines += [""] * (fence.line - 1 - len(lines)) + fence.code
        return "".join(f"{line}\n" for line in lines).encode()

    def gives_test(self, line: int) -> bool:
        """Whether a `test` block that starts on this line is run."""
        following = bisect_right(self.fences, line, key=lambda fence: fence.line)
        fence = self.fences[following - 1] if following else None
        return fence is not None and fence.gives_tests and line - fence.line < len(fence.code)


def from_markdown(source: bytes) -> DocCode:
    """The code of a .mbt.md file. Raises `ParseError` if it is not UTF-8."""
    return DocCode(list(_fences(decode(source).removeprefix("\ufeff"), 1)))


def from_comments(source: bytes, file: tree.SourceFile, target: str, platform: str) -> DocCode:
    """The doc tests of a source file. Those of a declaration that `#cfg` turns off go with it."""
    if not any("check" in comment.text for comment in file.comments):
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
    return DocCode([fence for fence in fences if fence.gives_tests])


def _is_in_code(comment: tree.Comment, declaration: tree.Declaration) -> bool:
    match declaration:
        case tree.Function(body=code) | tree.Impl(method=tree.Function(body=code)):
            return code is not None and comment.start > code.start
        case tree.Test(body=value) | tree.Value(value=value):
            return value is not None and comment.start > value.start
    return False


def _fences(markdown: str, first_line: int) -> Iterator[Fence]:
    if "mbt" not in markdown and "moonbit" not in markdown:
        return
    for token in _markdown_reader().parse(markdown):
        words = token.info.split()
        if token.type == "fence" and token.map and (words[:2] in _CHECKED or words == _COMPILED_ONLY):
            code = token.content.removesuffix("\n").split("\n")
            yield Fence(first_line + token.map[0] + 1, code, gives_tests=words != _COMPILED_ONLY)


@cache
def _markdown_reader() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most files need none

    return MarkdownIt("commonmark").disable("inline")
