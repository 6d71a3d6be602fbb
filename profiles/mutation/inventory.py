"""Which mutants and tests a campaign has, and all that it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from profiles.moonbit.module import TARGETS, Module, Package, load_module, module_manifest
from profiles.moonbit.suites import Test
from profiles.moonbit.testlist import declared_tests
from profiles.mutation import turtles_config
from profiles.mutation.campaign import Campaign
from profiles.mutation.changes import changes_since, is_on_changed_line
from profiles.mutation.discovery import discover
from profiles.mutation.facts import Inventory, Mutant, Omission, OmittedKind
from profiles.mutation.operators import DEFAULT_GROUPS, GROUPS
from profiles.mutation.schema import ExcludedMutant, ExcludedTest, MutationProfile
from profiles.options import Options
from profiles.plan import Blocked
from profiles.reading import nearest
from profiles.source import Source

MAX_MUTANTS = 200_000

T = TypeVar("T", Mutant, Test)
E = TypeVar("E", ExcludedMutant, ExcludedTest)

_NOT_RUN = {
    "skipped": "marked #skip",
    "benchmark": "benchmarks",
    "async": "async tests, which the embedded toolchain does not run",
}


@dataclass
class _Scope:
    left_out: list[Omission] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)

    def omit(self, what: OmittedKind, reason: str, names: Iterable[object]) -> None:
        if listed := tuple(map(str, names)):
            self.left_out.append(Omission(what, len(listed), reason, listed))


def module_of(source: Source, options: Options) -> Module:
    files = {path: blob.data for path, blob in source.contents.items()}
    if options.toolchain == "embedded":
        return load_module(files, options.target or "js", platform="")
    target = options.target or module_manifest(files).preferred_target or "wasm"
    if target not in TARGETS:
        raise Blocked(f"There is no target {target!r}. {nearest(target, TARGETS)}")
    return load_module(files, target, options.platform)


def take_inventory(
    profile: MutationProfile, options: Options, source: Source, default_groups: Sequence[str] | None = None
) -> tuple[Campaign, Inventory]:
    """`default_groups` are those of an earlier release, when an audit lists the mutants of its run."""
    module = module_of(source, options)
    scope = _Scope()
    packages = _selected_packages(module, options.packages or profile.packages, scope)
    selected = {package.name for package in packages}
    config = turtles_config.parse_turtles_config(module.files.get(turtles_config.FILE_NAME, b""))
    operators = _operators(profile.operators or config.operators or default_groups or DEFAULT_GROUPS)
    paths = [path for package in packages for path in package.sources]
    scope.omit("files", f"excluded by {turtles_config.FILE_NAME}", (path for path in paths if not config.selects(path)))
    paths = sorted(filter(config.selects, paths))
    if options.since is None:
        mutants = _without(_discovered(module, paths, operators, scope), "mutants", profile.exclude_mutant, scope)
    else:
        mutants = _changed(module, source, paths, operators, profile.exclude_mutant, scope)
        mutated = {mutant.path for mutant in mutants}
        scope.omit(
            "packages", "no change to mutate", (each.name for each in packages if mutated.isdisjoint(each.sources))
        )
        packages = [package for package in packages if not mutated.isdisjoint(package.sources)]
    if options.only is not None:
        chosen = set(options.only)
        for unknown in sorted(chosen.difference(mutant.id for mutant in mutants)):
            raise Blocked(f"There is no mutant {unknown} here; any edit before it in its file changes a mutant's id.")
        scope.left_out.append(Omission("mutants", len(mutants) - len(chosen), "not chosen"))
        mutants = [mutant for mutant in mutants if mutant.id in chosen]
    names = tuple(package.name for package in packages)
    tests = _tests(module, _tested_packages(module, names, selected, scope), options, scope)
    exclusions = _about({test.path for test in tests}, profile.exclude_test) if source.base else profile.exclude_test
    tests = _without(tests, "tests", exclusions, scope)
    campaign = Campaign(profile, options, source, module, names, tuple(mutants), tuple(tests))
    inventory = Inventory(
        module.name, module.target, names, operators, campaign.mutants, tuple(scope.left_out), tuple(scope.unmatched)
    )
    return campaign, inventory


def _selected_packages(module: Module, wanted: Sequence[str], scope: _Scope) -> list[Package]:
    own = module.own_packages
    if not own:
        raise Blocked(f"The module {module.name} has no package: no folder of its source holds a moon.pkg.")
    spellings = {
        spelling: package.name
        for package in own
        for spelling in (package.directory or ".", package.name.removeprefix(f"{module.name}/"), package.name)
    }
    chosen = set()
    for name in wanted:
        spelling = name.replace("\\", "/").removeprefix("./").rstrip("/") or "."
        if spelling not in spellings:
            raise Blocked(f"The module {module.name} has no package {name!r}. {nearest(spelling, spellings)}")
        chosen.add(spellings[spelling])
    if chosen:
        scope.omit("packages", "not selected", (package.name for package in own if package.name not in chosen))
        own = [package for package in own if package.name in chosen]
    elif any(package.is_supported for package in own):
        unsupported = (package.name for package in own if not package.is_supported)
        scope.omit("packages", f"they do not support the {module.target} target", unsupported)
        own = [package for package in own if package.is_supported]
    scope.omit("files", f"not built for {module.target}", (path for package in own for path in package.inactive))
    return own


def _operators(names: Iterable[str]) -> tuple[str, ...]:
    wanted = set(names)
    for name in sorted(wanted.difference(GROUPS)):
        raise Blocked(f"There is no operator group {name!r}. {nearest(name, GROUPS)}")
    return tuple(group for group in GROUPS if group in wanted)


def _discovered(module: Module, paths: Iterable[str], operators: Sequence[str], scope: _Scope) -> list[Mutant]:
    mutants: list[Mutant] = []
    left_out: Counter[str] = Counter()
    for path in paths:
        found = discover(path, module.files[path], module.tree(path), operators, module.target, module.platform)
        mutants += found.mutants
        left_out.update(found.left_out)
        if len(mutants) > MAX_MUTANTS:
            raise Blocked(f"There are over {MAX_MUTANTS:,} mutants. Run fewer packages at a time, with --package.")
    scope.left_out += [Omission("mutants", count, reason) for reason, count in sorted(left_out.items())]
    return mutants


def _changed(
    module: Module,
    source: Source,
    paths: Sequence[str],
    operators: Sequence[str],
    exclusions: Sequence[ExcludedMutant],
    scope: _Scope,
) -> list[Mutant]:
    """Files that have not changed are not even parsed, so they are counted as files and not as mutants."""
    if source.base is None:
        raise Blocked("The run has --since, but its source has no merge base.")
    changes = changes_since(module, source.base)
    whole = {path for name in changes.retested for path in module.packages[name].sources}
    touched = [path for path in paths if path in whole or path in changes.lines]
    found = _discovered(module, touched, operators, scope)
    found = _without(found, "mutants", _about(set(touched), exclusions), scope)
    mutants = [mutant for mutant in found if mutant.path in whole or is_on_changed_line(module, changes, mutant)]
    untouched = Omission("files", len(paths) - len(touched), "unchanged")
    elsewhere = Omission("mutants", len(found) - len(mutants), "on unchanged lines of changed files")
    scope.left_out += (omission for omission in (untouched, elsewhere) if omission.count)
    return mutants


def _about(paths: Container[str], exclusions: Sequence[E]) -> list[E]:
    """An exclusion in a file that `--since` passes over is not one that matches nothing."""
    return [exclusion for exclusion in exclusions if _path_of(exclusion) in paths]


def _path_of(exclusion: ExcludedMutant | ExcludedTest) -> str:
    return exclusion.path.replace("\\", "/").removeprefix("./")


def _tested_packages(module: Module, mutated: Sequence[str], selected: Container[str], scope: _Scope) -> list[Package]:
    """A missing dependency stops the run, unless only packages that the user did not select need it."""
    affected = [package for package in module.own_packages if set(module.tested_with(package)).intersection(mutated)]
    affected = [package for package in affected if package.is_supported or package.name in mutated]
    lacking = [package.name for package in affected if package.name not in selected and module.missing_for(package)]
    scope.omit("packages", "their tests are not run either, since they import a package that is missing", lacking)
    return [package for package in affected if package.name not in lacking]


def _tests(module: Module, tested: Sequence[Package], options: Options, scope: _Scope) -> list[Test]:
    declared = [found for package in tested for found in declared_tests(module, package.name)]
    runs_async = options.toolchain == "native" and module.target != "wasm-gc"
    runnable = (None, "async") if runs_async else (None,)
    for why, reason in _NOT_RUN.items():
        scope.omit("tests", reason, (found.test for found in declared if found.not_run == why and why not in runnable))
    if options.toolchain == "embedded":
        _omit_build_steps(module, tested, scope)
    return [found.test for found in declared if found.not_run in runnable]


def _omit_build_steps(module: Module, tested: Sequence[Package], scope: _Scope) -> None:
    manifests = {each.name: each.manifest for each in module.linked_by_tests(package.name for package in tested)}
    pre_built = (name for name, manifest in manifests.items() if manifest.pre_build)
    scope.omit("steps", "pre-build commands are not run; their output is taken as it is on disk", pre_built)
    scope.omit("steps", "C stubs are not built", (name for name, manifest in manifests.items() if manifest.native_stub))


def _without(
    items: list[T], what: OmittedKind, exclusions: Sequence[ExcludedMutant | ExcludedTest], scope: _Scope
) -> list[T]:
    """An exclusion's keys are named after the fields that they match."""
    by_path: dict[str, list[T]] = defaultdict(list)
    for item in items if exclusions else ():
        by_path[item.path].append(item)
    excluded: set[T] = set()
    for exclusion in exclusions:
        given = {key: getattr(exclusion, key) for key in exclusion.__struct_fields__ if key != "reason"}
        wanted = {key: value for key, value in given.items() if value is not None}
        wanted["path"] = _path_of(exclusion)
        in_file = by_path[wanted["path"]]
        matched = [item for item in in_file if all(getattr(item, key) == value for key, value in wanted.items())]
        if not matched:
            keys = ", ".join(f"{key} = {value!r}" for key, value in wanted.items())
            scope.unmatched.append(f"exclude_{what.removesuffix('s')} with {keys}")
        scope.omit(
            what, f"excluded by the profile: {exclusion.reason}", (item for item in matched if item not in excluded)
        )
        excluded.update(matched)
    return [item for item in items if item not in excluded]
