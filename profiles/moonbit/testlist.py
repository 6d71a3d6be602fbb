"""The tests of a package, in the order in which `moon test` runs them.

In each suite, those with a parameter follow those without, and async ones come last. Within each of these groups, the
files come in descending order of their names.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from profiles.model.plan import Inconclusive
from profiles.model.tests import Suite, Test
from profiles.moonbit.module import Module, Package, parse_file_partly, positions
from profiles.moonbit.syntax import ParseError, doctests, tree
from profiles.moonbit.syntax.cfg import is_active

ASYNC_RUNTIME = "moonbitlang/async"

NotRun = Literal["skipped", "benchmark", "async", "implementation"]


@dataclass(frozen=True)
class DeclaredTest:
    """A `test` block, with the reason why it is not run, if there is one."""

    test: Test
    node: tree.Test
    not_run: NotRun | None  # "async" where only moon's own runner can run it, or none


@lru_cache(maxsize=1024)
def declared_tests(module: Module, package_name: str) -> tuple[DeclaredTest, ...]:
    package = module.packages[package_name]
    declared: list[DeclaredTest] = []
    for suite, paths in files_by_suite(package).items():
        in_suite = (found for path in reversed(paths) for found in _in_file(module, package, suite, path))
        declared += sorted(in_suite, key=lambda found: (found.node.is_async, bool(found.node.parameters)))
    return tuple(declared)


def files_by_suite(package: Package) -> dict[Suite, tuple[str, ...]]:
    """The files from which each suite takes its tests."""
    blackbox = tuple(sorted(package.blackbox + package.sources))
    return {"internal": package.sources, "whitebox": package.whitebox, "blackbox": blackbox}


@lru_cache(maxsize=4096)
def doc_code(module: Module, path: str) -> doctests.DocCode:
    """The checked fences of a source file's comments or of a .mbt.md file."""
    if path in module.without.tests:
        return doctests.DocCode([])
    if not path.endswith(".md"):
        return doctests.from_comments(module.files[path], module.partial_tree(path), module.target, module.platform)
    try:
        return doctests.from_markdown(module.files[path])
    except ParseError as error:
        raise Inconclusive(f"{path} does not parse: {error.message}") from error


def is_documentation(package: Package, suite: Suite, path: str) -> bool:
    """Whether this suite takes only the doc tests from the file, and not its code."""
    return suite == "blackbox" and (path in package.sources or path.endswith(".md"))


def texts_of(module: Module, package: Package) -> Iterator[tuple[str, bytes]]:
    """The package's code with its tests and doc tests, each part with the path of its file."""
    for path in package.sources + package.whitebox + package.blackbox:
        if not path.endswith(".md"):
            yield path, module.files[path]
        if not package.is_dependency and is_documentation(package, "blackbox", path):
            yield path, doc_code(module, path).text


def text_in(module: Module, package: Package, suite: Suite, path: str) -> bytes:
    """The code that this suite takes from the file."""
    return doc_code(module, path).text if is_documentation(package, suite, path) else module.files[path]


def _in_file(module: Module, package: Package, suite: Suite, path: str) -> Iterator[DeclaredTest]:
    code = text_in(module, package, suite, path)
    found = (
        each.test if isinstance(each, tree.Opaque) else each for each in parse_file_partly(path, code).declarations
    )
    nodes = (node for node in found if isinstance(node, tree.Test) and is_active(node, module.target, module.platform))
    for index, node in enumerate(nodes):
        line, _ = positions(code).locate(_keyword_offset(code, node))
        test = Test(package.name, suite, path, index, line, node.spelling)
        yield DeclaredTest(test, node, _why_not_run(module, package, suite, node))


def _keyword_offset(code: bytes, node: tree.Test) -> int:
    return code.index(b"test", node.attributes[-1].end if node.attributes else node.start)


def _why_not_run(module: Module, package: Package, suite: Suite, node: tree.Test) -> NotRun | None:
    if package.manifest.implement:
        return "implementation"
    if any(attribute.name == "skip" for attribute in node.attributes):
        return "skipped"
    match node.parameters:
        case [tree.Parameter(type=tree.NamedType(name=name))] if name != "Test":
            return "benchmark"
    return "async" if node.is_async and not _runs_async_tests(module, package.name, suite) else None


@lru_cache(maxsize=1024)
def _runs_async_tests(module: Module, package_name: str, suite: Suite) -> bool:
    """Whether the driver can run the suite's async tests.

    On js they need only their runtime, which the suite must import. On wasm they need moon's own host too.
    """
    imported = module.packages[package_name].imports_of(suite).values()
    return module.target == "js" and ASYNC_RUNTIME in module.closure([package_name, *imported])
