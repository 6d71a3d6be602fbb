"""The source files whose mutants a changed test, manifest or setting can affect. `--since` selects all of those."""

import posixpath
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from ledger.errors import ProofmarkError
from profiles.model.settings.mutation import TURTLES_FILE, MutationProfile
from profiles.model.source import Base
from profiles.moonbit.module import Module, load_module, module_manifest
from profiles.moonbit.mutants.turtles_config import parse_turtles_config
from profiles.mutation.inventory import path_of


def files_at(module: Module, base: Base) -> Mapping[str, bytes]:
    """The module's files as they were at the merge base."""
    unchanged = {path: data for path, data in module.files.items() if path not in base.files}
    return unchanged | {path: blob.data for path, blob in base.files.items() if blob}


def affected_files(module: Module, base: Base, profile: MutationProfile, retested: Collection[str]) -> set[str]:
    """The source files all of whose mutants are selected. `retested` are the packages whose tests have changed."""
    if base.profile is None:  # a run of 0.1.0, whose selection ended at those packages
        return _sources(module, retested)
    try:
        earlier = load_module(files_at(module, base), module.target, module.platform)
        if _module_settings(earlier, base.profile) == _module_settings(module, profile):
            changed = {
                *retested,
                *_reconfigured(earlier, module),
                *_with_excluded_tests(module, base.profile, profile),
            }
            reached = {
                name
                for version in (earlier, module)
                for package in version.own_packages
                if package.name in changed
                for name in version.tested_with(package)
            }
            exclusions = set(base.profile.exclude_mutant).symmetric_difference(profile.exclude_mutant)
            return _sources(module, reached) | set(map(path_of, exclusions))
    except ProofmarkError:  # the merge base has no module that can be read, so anything may have changed
        pass
    return _sources(module, module.packages)


def _sources(module: Module, names: Collection[str]) -> set[str]:
    """These packages' source files, also those for other targets: the merge base's profile may name another."""
    return {path for each in module.own_packages if each.name in names for path in each.sources + each.inactive}


def _module_settings(module: Module, profile: MutationProfile) -> tuple[object, ...]:
    """All that bears on every package alike. A version number or a comment is not among it."""
    return (
        module_manifest(module.files),
        parse_turtles_config(module.files.get(TURTLES_FILE, b"")),
        replace(profile, pins={}, exclude_test=(), exclude_mutant=(), exclude_file=(), accept_survivor=()),
    )


def _reconfigured(earlier: Module, module: Module) -> Iterator[str]:
    """The packages that are gone or have another manifest, and those whose tests use a dependency that changed."""
    for package in earlier.own_packages:
        if package.name not in module.packages or _inputs(earlier, package.name) != _inputs(module, package.name):
            yield package.name


def _inputs(module: Module, name: str) -> list[object]:
    """A package's manifest, and the dependencies that its tests are linked with."""
    used = [each for each in module.linked_by_tests([name]) if each.is_dependency]
    sources = [module.files[path] for each in used for path in each.sources]
    return [module.packages[name].manifest, *(each.manifest for each in used), *sources]


def _with_excluded_tests(module: Module, earlier: MutationProfile, profile: MutationProfile) -> Iterator[str]:
    """The packages with a test that only one of the two profiles excludes."""
    tests = set(earlier.exclude_test).symmetric_difference(profile.exclude_test)
    files = set(earlier.exclude_file).symmetric_difference(profile.exclude_file)
    folders = set(map(posixpath.dirname, (*map(path_of, tests), *map(path_of, files))))
    return (package.name for package in module.own_packages if package.directory in folders)
