"""The arguments that make `moon test` run some tests and no others."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from profiles.model.requests import escape
from profiles.model.tests import Test
from profiles.moonbit.module import Module
from profiles.moonbit.testlist import declared_tests


@dataclass(frozen=True)
class Selection:
    """The arguments of one `moon test` command, and the tests that it runs."""

    arguments: tuple[str, ...]
    tests: tuple[Test, ...]


def as_argument(path: str) -> str:
    """A path in a form that is taken for neither an option nor a placeholder."""
    return escape(f"./{path}") if path else "."


def package_arguments(module: Module, names: Iterable[str]) -> list[str]:
    return [as_argument(module.packages[name].directory) for name in dict.fromkeys(names)]


def selections(module: Module, tests: Sequence[Test]) -> list[Selection]:
    """The commands that together run exactly these tests.

    Whole packages and files share one command. moon takes only one range of one file at a time.
    """
    wanted = set(tests)
    whole: list[str] = []
    partial: set[str] = set()
    for name in dict.fromkeys(test.package for test in tests):
        runnable = _runnable(module, name)
        # A failure row does not tell a file's own test from a doc test with the same number and name.
        alike = Counter((test.path, test.index, test.name) for test in runnable)
        cut = {test.path for test in runnable if test not in wanted or alike[test.path, test.index, test.name] > 1}
        # moon still builds the files that the profile leaves out, and would run them with their package.
        cut |= {path for path in module.without.tests if posixpath.dirname(path) == module.packages[name].directory}
        partial |= cut
        files = dict.fromkeys(test.path for test in runnable if test.path not in cut)
        whole += map(as_argument, files) if cut else package_arguments(module, [name])
    together = Selection(tuple(whole), tuple(test for test in tests if test.path not in partial))
    ranges = list(_ranges(module, [test for test in tests if test.path in partial]))
    return [together, *ranges] if whole else ranges


def _runnable(module: Module, package: str) -> list[Test]:
    runnable = (None,) if module.target == "wasm-gc" else (None, "async")
    return [found.test for found in declared_tests(module, package) if found.not_run in runnable]


def _ranges(module: Module, tests: Sequence[Test]) -> Iterator[Selection]:
    for _, numbered in groupby(enumerate(tests), lambda item: (item[1].path, item[1].suite, item[1].index - item[0])):
        adjacent = tuple(test for _, test in numbered)
        first, path = adjacent[0], as_argument(adjacent[0].path)
        if first.suite == "blackbox" and first.path in module.packages[first.package].sources:
            yield from (Selection((path, "--doc-index", str(test.index)), (test,)) for test in adjacent)
        else:
            yield Selection((path, "--index", f"{first.index}-{adjacent[-1].index + 1}"), adjacent)
