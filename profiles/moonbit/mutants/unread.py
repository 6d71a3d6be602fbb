"""Names the code that a campaign does not read: what does not parse, and the fences that the compiler passes over."""

from collections.abc import Iterator
from typing import NamedTuple

from profiles.model.facts.mutation import shorten
from profiles.moonbit.module import Module, Package, parse_file_partly, positions
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.testlist import doc_code, files_by_suite, is_documentation, text_in
from profiles.mutation.inventory import CANNOT_PARSE

UNPARSED = f"{CANNOT_PARSE} them, so they have no mutants"
UNPARSED_END = f"{CANNOT_PARSE} them from this line on, so no test there is run"
IN_OTHER_FENCES = "in fences that are not marked `check` or `test`"


class Unparsed(NamedTuple):
    path: str
    first: int  # lines, from 1
    last: int
    heading: str  # how it starts, which holds its name

    def __str__(self) -> str:
        return f"{self.path}:{self.first} {self.heading}"


def unparsed_in(module: Module, path: str) -> Iterator[Unparsed]:
    """The declarations of a source file that might have had mutants."""
    for node in module.partial_tree(path).declarations:
        is_opaque = isinstance(node, tree.Opaque) and node.test is None
        if is_opaque and (_is_rest(node) or is_active(node, module.target, module.platform)):
            yield _described(path, module.files[path], node)


def unparsed_ends(module: Module, package: Package) -> Iterator[Unparsed]:
    """The ends of files in which the tests cannot be told apart."""
    for suite, paths in files_by_suite(package).items():
        for path in paths:
            code = text_in(module, package, suite, path)
            for node in filter(_is_rest, parse_file_partly(path, code).declarations[-1:]):
                yield _described(path, code, node)


def tests_in_other_fences(module: Module, package: Package) -> Iterator[str]:
    for path in files_by_suite(package)["blackbox"]:
        fences = doc_code(module, path).passed_over if is_documentation(package, "blackbox", path) else ()
        yield from (f"{path}:{line}" for fence in fences for line in fence.test_lines)


def _is_rest(node: tree.Declaration) -> bool:
    return isinstance(node, tree.Opaque) and node.is_rest


def _described(path: str, source: bytes, node: tree.Declaration) -> Unparsed:
    (first, _), (last, _) = (positions(source).locate(offset) for offset in (node.start, node.end))
    text = source[node.attributes[-1].end if node.attributes else node.start : node.end].lstrip()
    return Unparsed(path, first, last, shorten(text.partition(b"\n")[0].decode().rstrip("{( \r"), 80))
