"""From builds that failed to the files and packages that are to blame."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from profiles.model.facts.mutation import shorten
from profiles.model.plan import Blocked, Plan, together
from profiles.model.results import Broken, Build, Built, Diagnostic, Refused
from profiles.moonbit.module import Module, Package
from profiles.moonbit.survey.draft import Finding, of_file, of_package
from profiles.moonbit.survey.halving import shortest
from profiles.moonbit.survey.obstacles import files_with_tests
from profiles.moonbit.testlist import doc_code

BuildWithout = Callable[[Package, Sequence[str]], Plan[Build]]  # builds a package without some of its files with tests

_LONGEST_MESSAGE = 240


def blame(module: Module, builds: Mapping[str, Build], build_without: BuildWithout) -> Plan[list[Finding]]:
    """Finds at least one thing to leave out, unless all were built. The next builds may show more."""
    failed = {name: build for name, build in builds.items() if not isinstance(build, Built)}
    found: list[Finding] = []
    to_try: list[Plan[Finding]] = []
    for name, build in failed.items():
        package = module.packages[name]
        if isinstance(build, Broken) and "ENOSPC" in build.reason:
            raise Blocked(f"{build.reason} Make room in the folder that TMPDIR names.")
        if _is_placed(module, package, build):
            assert isinstance(build, Refused)
            found += _placed(module, build.diagnostics)
        elif not any(_may_follow(module, package, other) for other in failed):
            to_try.append(_by_trial(module, package, build, build_without))
    return (yield from together(to_try)) + found


def _is_placed(module: Module, package: Package, build: Build) -> bool:
    """Whether the compiler's errors say what to leave out. One in the package's code may come of a white-box test."""
    if not isinstance(build, Refused):
        return False
    in_code = (each for each in build.diagnostics if each.path in package.sources and not _is_in_a_test(module, each))
    return not (package.whitebox and any(in_code))


def _may_follow(module: Module, package: Package, other: str) -> bool:
    """Whether the package's fault may be the other's. Two packages' tests may import each other, so one must lead."""
    rank = [(len(module.closure([name])), name) for name in (other, package.name)]
    return other in module.tested_with(package) and rank[0] < rank[1]


def _is_in_a_test(module: Module, diagnostic: Diagnostic) -> bool:
    """Whether it lies in a test file or a doc test."""
    path, (line, _) = diagnostic.path, diagnostic.start
    if path not in module.package_of(path).sources:
        return not path.endswith(".mbtp")
    return any(0 <= line - fence.line < len(fence.code) for fence in doc_code(module, path).fences)


def _placed(module: Module, diagnostics: Sequence[Diagnostic]) -> Iterator[Finding]:
    for diagnostic in diagnostics:
        package, message = module.package_of(diagnostic.path), shorten(str(diagnostic), _LONGEST_MESSAGE)
        if not _is_in_a_test(module, diagnostic):
            yield of_package(package, f"does not compile: {message}")
        elif diagnostic.path in package.sources:
            yield of_file(diagnostic.path, f"a doc test does not compile: {message}")
        else:
            has_lost = any(path.rpartition("/")[0] == package.directory for path in module.without.tests)
            perhaps = ", perhaps for want of a file that is left out" if has_lost and "unbound" in message else ""
            yield of_file(diagnostic.path, f"does not compile{perhaps}: {message}")


def _by_trial(module: Module, package: Package, build: Refused | Broken, build_without: BuildWithout) -> Plan[Finding]:
    """Finds a file without which the fault is gone. One that the fault names is tried first, and then the largest."""
    reason = build.reason if isinstance(build, Broken) else f"does not compile: {build.diagnostics[0]}"
    paths = sorted(files_with_tests(module, package), key=lambda path: (path not in reason, -len(module.files[path])))
    reason = shorten(reason, _LONGEST_MESSAGE)
    refused: dict[int, list[str]] = {}  # for each trial, the files that then did not compile

    def mends(count: int) -> Plan[bool]:
        """A refusal may hide the fault, so the refused files go too."""
        without = paths[:count]
        while isinstance(again := (yield from build_without(package, without)), Refused):
            named = {each.path for each in again.diagnostics if _is_in_a_test(module, each)}
            if not (more := [path for path in paths if path in named and path not in without]):
                break
            without += more
        refused[count] = without[count:]
        return isinstance(again, Built)

    if not (paths and (yield from mends(len(paths)))):
        return of_package(package, reason)
    count = 1 if len(paths) == 1 or (yield from mends(1)) else (yield from shortest(mends, 1, len(paths)))
    for path in refused[count]:  # the file that was found may only have helpers for the one that is to blame
        if isinstance((yield from build_without(package, [path])), Built):
            return of_file(path, reason)
    return of_file(paths[count - 1], reason)
