"""The module that a campaign builds: for which target, and without which packages, test files and suites."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.reading import nearest
from profiles.model.settings.mutation import ExcludedPath, MutationProfile
from profiles.model.source import Source
from profiles.model.tests import Suite
from profiles.moonbit.module import STANDARD_LIBRARY, TARGETS, Module, Package, Without, load_module, module_manifest
from profiles.moonbit.testlist import doc_code
from profiles.mutation.inventory import BY_PROFILE, Omissions, path_of

EMBEDDED_TARGETS = ("js", "wasm")  # the first that the module supports is the default

_SUITE_WORDS: Mapping[Suite, str] = {"whitebox": "white-box", "blackbox": "black-box"}


def module_of(source: Source, options: Options, profile: MutationProfile | None = None) -> Module:
    """The whole module, for the run's target."""
    files = {path: blob.data for path, blob in source.contents.items()}
    return on_target(files, options, profile or MutationProfile())


def on_target(files: Mapping[str, bytes], options: Options, profile: MutationProfile) -> Module:
    target = options.target or profile.target
    if options.toolchain == "native":
        target = target or module_manifest(files).preferred_target or "wasm"
    if target is None:
        modules = (load_module(files, each, "") for each in EMBEDDED_TARGETS)
        supported = (module for module in modules if any(each.is_supported for each in module.own_packages))
        return next(supported, None) or load_module(files, EMBEDDED_TARGETS[0], "")
    if target not in TARGETS:
        raise Blocked(f"There is no target {target!r}. {nearest(target, TARGETS)}")
    return load_module(files, target, options.platform if options.toolchain == "native" else "")


def require_testable(source: Source) -> None:
    """Refuses the standard library, whose tests would all pass whatever became of its source."""
    name = module_manifest({path: blob.data for path, blob in source.contents.items()}).name
    if f"{name}/" == STANDARD_LIBRARY:
        raise Blocked(
            f"{name} is the standard library. Proofmark links every test with the toolchain's own copy of that, so no "
            "test would run a mutant of this one. To test a package of it, copy it into a module with another name, "
            "and give its folder another name too."
        )


def narrowed(whole: Module, profile: MutationProfile, omissions: Omissions) -> Module:
    """The module without what the profile excludes from the build, and without the suites that cannot be built."""
    causes = _excluded_packages(whole, profile.exclude_package, omissions)
    tests = _excluded_files(whole, profile.exclude_file, omissions)
    suites: set[tuple[str, Suite]] = set()
    for package in whole.own_packages:
        if package.name in causes or not _is_buildable(whole, package.name):
            continue
        for suite in _SUITE_WORDS:
            reason = _obstacle(whole, package, suite, causes)
            if reason or any(posixpath.dirname(path) == package.directory for path in tests):
                remaining = [path for path in _files_of(whole, package, suite) if path not in tests]
                if reason:
                    omissions.omit("files", reason, remaining)
                    tests.update(remaining)
                if reason or not remaining:
                    suites.add((package.name, suite))
    without = Without(frozenset(causes), frozenset(tests), frozenset(suites))
    return whole if without == whole.without else load_module(whole.files, whole.target, whole.platform, without)


def _excluded_packages(whole: Module, exclusions: Sequence[ExcludedPath], omissions: Omissions) -> dict[str, str]:
    """The packages that are not built, each with the excluded one that it is or needs."""
    by_folder = {package.directory or ".": name for name, package in whole.packages.items()}
    causes: dict[str, str] = {}
    for exclusion in exclusions:
        name = by_folder.get(path_of(exclusion))
        if name is None:
            omissions.unmatched.append(f"exclude_package with path = {path_of(exclusion)!r}")
        elif name not in causes:
            causes[name] = name
            omissions.omit("packages", f"{BY_PROFILE}: {exclusion.reason}", [name])
    for excluded in list(causes):
        lost = [excluded]
        for name in lost:  # it grows as importers are found
            found = [each.name for each in whole.packages.values() if name in each.needs and each.name not in causes]
            causes |= dict.fromkeys(found, excluded)
            lost += found
        own = sorted(name for name in lost[1:] if not whole.packages[name].is_dependency)
        omissions.omit("packages", f"{BY_PROFILE}: they need {excluded}", own)
    return causes


def _excluded_files(whole: Module, exclusions: Sequence[ExcludedPath], omissions: Omissions) -> set[str]:
    """The test files that are not compiled, and the source files whose doc tests are not."""
    sources = {path for package in whole.own_packages for path in package.sources}
    test_files = {path for package in whole.own_packages for path in package.whitebox + package.blackbox}
    excluded: set[str] = set()
    for exclusion in exclusions:
        path = path_of(exclusion)
        if path not in test_files and not (path in sources and doc_code(whole, path).fences):
            omissions.unmatched.append(f"exclude_file with path = {path!r}")
        elif path not in excluded:
            excluded.add(path)
            part = ", doc tests only" if path in sources else ""
            omissions.omit("files", f"{BY_PROFILE}{part}: {exclusion.reason}", [path])
    return excluded


def _obstacle(whole: Module, package: Package, suite: Suite, causes: Mapping[str, str]) -> str | None:
    """Why a suite cannot be built though its package can."""
    imported, tests = package.imports_of(suite).values(), f"their {_SUITE_WORDS[suite]} tests"
    for name in imported:
        if name in causes:
            return f"{BY_PROFILE}: {tests} need {causes[name]}"
    for name in imported:
        if not _is_buildable(whole, name):
            return f"{tests} import {name}, which cannot be built for {whole.target}"
    return None


def _is_buildable(whole: Module, name: str) -> bool:
    """Whether the package and all that it imports support the target. One that is missing is another fault."""
    return all(whole.packages[each].is_supported for each in whole.closure([name]) if each in whole.packages)


def _files_of(whole: Module, package: Package, suite: Suite) -> Iterator[str]:
    if suite == "whitebox":
        yield from package.whitebox
    else:
        yield from package.blackbox
        yield from (path for path in package.sources if doc_code(whole, path).fences)
