"""Which mutants and tests a campaign on a MoonBit module has."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from profiles.model.facts.mutation import Inventory, Mutant, Omission
from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.reading import nearest
from profiles.model.settings.mutation import DEFAULT_GROUPS, TURTLES_FILE, ExcludedMutant, MutationProfile
from profiles.model.source import Source
from profiles.model.tests import Test
from profiles.moonbit.module import TARGETS, Module, Package, load_module, module_manifest
from profiles.moonbit.mutants import turtles_config
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.changes import changes_since, is_on_changed_line
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.testlist import declared_tests
from profiles.mutation.inventory import MAX_MUTANTS, Omissions, exclusions_in, only_chosen, without_excluded

_NOT_RUN = {
    "skipped": "marked #skip",
    "benchmark": "benchmarks",
    "async": "async tests, which the embedded toolchain does not run",
}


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
) -> tuple[ModuleCampaign, Inventory]:
    """Chooses the mutants and tests of a campaign, and lists what is left out.

    `default_groups` are those of an earlier release, when an audit lists the mutants of its run.
    """
    module = module_of(source, options)
    omissions = Omissions()
    packages = _selected_packages(module, options.packages or profile.packages, omissions)
    selected = {package.name for package in packages}
    config = turtles_config.parse_turtles_config(module.files.get(TURTLES_FILE, b""))
    operators = _operators(profile.operators or config.operators or default_groups or DEFAULT_GROUPS)
    paths = [path for package in packages for path in package.sources]
    omissions.omit("files", f"excluded by {TURTLES_FILE}", (path for path in paths if not config.selects(path)))
    paths = sorted(filter(config.selects, paths))
    if options.since is None:
        mutants = without_excluded(
            _discovered(module, paths, operators, omissions), "mutants", profile.exclude_mutant, omissions
        )
    else:
        mutants = _changed(module, source, paths, operators, profile.exclude_mutant, omissions)
        mutated = {mutant.path for mutant in mutants}
        omissions.omit(
            "packages", "no change to mutate", (each.name for each in packages if mutated.isdisjoint(each.sources))
        )
        packages = [package for package in packages if not mutated.isdisjoint(package.sources)]
    if options.only is not None:
        mutants = only_chosen(mutants, options.only, omissions)
    names = tuple(package.name for package in packages)
    tests = _tests(module, _tested_packages(module, names, selected, omissions), options, omissions)
    exclusions = (
        exclusions_in({test.path for test in tests}, profile.exclude_test) if source.base else profile.exclude_test
    )
    tests = without_excluded(tests, "tests", exclusions, omissions)
    campaign = ModuleCampaign(
        profile=profile,
        options=options,
        module=module,
        files=module.files,
        packages=names,
        mutants=tuple(mutants),
        tests=tuple(tests),
        packages_by_path={path: package.name for package in packages for path in package.sources},
        linked={package.name: module.tested_with(package) for package in module.own_packages},
    )
    inventory = Inventory(
        module.name,
        module.target,
        names,
        operators,
        campaign.mutants,
        tuple(omissions.left_out),
        tuple(omissions.unmatched),
    )
    return campaign, inventory


def _selected_packages(module: Module, wanted: Sequence[str], omissions: Omissions) -> list[Package]:
    packages = module.own_packages
    if not packages:
        raise Blocked(f"The module {module.name} has no package: no folder of its source holds a moon.pkg.")
    spellings = {
        spelling: package.name
        for package in packages
        for spelling in (package.directory or ".", package.name.removeprefix(f"{module.name}/"), package.name)
    }
    chosen = set()
    for name in wanted:
        spelling = name.replace("\\", "/").removeprefix("./").rstrip("/") or "."
        if spelling not in spellings:
            raise Blocked(f"The module {module.name} has no package {name!r}. {nearest(spelling, spellings)}")
        chosen.add(spellings[spelling])
    if chosen:
        omissions.omit("packages", "not selected", (package.name for package in packages if package.name not in chosen))
        packages = [package for package in packages if package.name in chosen]
    elif any(package.is_supported for package in packages):
        unsupported = (package.name for package in packages if not package.is_supported)
        omissions.omit("packages", f"they do not support the {module.target} target", unsupported)
        packages = [package for package in packages if package.is_supported]
    omissions.omit(
        "files", f"not built for {module.target}", (path for package in packages for path in package.inactive)
    )
    return packages


def _operators(names: Iterable[str]) -> tuple[str, ...]:
    wanted = set(names)
    for name in sorted(wanted.difference(GROUPS)):
        raise Blocked(f"There is no operator group {name!r}. {nearest(name, GROUPS)}")
    return tuple(group for group in GROUPS if group in wanted)


def _discovered(module: Module, paths: Iterable[str], operators: Sequence[str], omissions: Omissions) -> list[Mutant]:
    mutants: list[Mutant] = []
    left_out: Counter[str] = Counter()
    for path in paths:
        found = discover(path, module.files[path], module.tree(path), operators, module.target, module.platform)
        mutants += found.mutants
        left_out.update(found.left_out)
        if len(mutants) > MAX_MUTANTS:
            raise Blocked(f"There are over {MAX_MUTANTS:,} mutants. Run fewer packages at a time, with --package.")
    omissions.left_out += [Omission("mutants", count, reason) for reason, count in sorted(left_out.items())]
    return mutants


def _changed(
    module: Module,
    source: Source,
    paths: Sequence[str],
    operators: Sequence[str],
    exclusions: Sequence[ExcludedMutant],
    omissions: Omissions,
) -> list[Mutant]:
    """The mutants that `--since` selects. Unchanged files are not parsed, so they count as files left out."""
    if source.base is None:
        raise Blocked("The run has --since, but its source has no merge base.")
    changes = changes_since(module, source.base)
    whole = {path for name in changes.retested for path in module.packages[name].sources}
    touched = [path for path in paths if path in whole or path in changes.lines]
    found = _discovered(module, touched, operators, omissions)
    found = without_excluded(found, "mutants", exclusions_in(set(touched), exclusions), omissions)
    mutants = [mutant for mutant in found if mutant.path in whole or is_on_changed_line(module, changes, mutant)]
    untouched = Omission("files", len(paths) - len(touched), "unchanged")
    elsewhere = Omission("mutants", len(found) - len(mutants), "on unchanged lines of changed files")
    omissions.left_out += (omission for omission in (untouched, elsewhere) if omission.count)
    return mutants


def _tested_packages(
    module: Module, mutated: Sequence[str], selected: Container[str], omissions: Omissions
) -> list[Package]:
    """The packages whose tests are linked with a mutated package.

    One that lacks a dependency is left out, unless the user selected it: then it stays, and stops the run.
    """
    affected = [package for package in module.own_packages if set(module.tested_with(package)).intersection(mutated)]
    affected = [package for package in affected if package.is_supported or package.name in mutated]
    lacking = [package.name for package in affected if package.name not in selected and module.missing_for(package)]
    omissions.omit("packages", "their tests are not run either, since they import a package that is missing", lacking)
    return [package for package in affected if package.name not in lacking]


def _tests(module: Module, tested: Sequence[Package], options: Options, omissions: Omissions) -> list[Test]:
    declared = [found for package in tested for found in declared_tests(module, package.name)]
    runs_async = options.toolchain == "native" and module.target != "wasm-gc"
    runnable = (None, "async") if runs_async else (None,)
    for why, reason in _NOT_RUN.items():
        omissions.omit(
            "tests", reason, (found.test for found in declared if found.not_run == why and why not in runnable)
        )
    if options.toolchain == "embedded":
        _omit_build_steps(module, tested, omissions)
    return [found.test for found in declared if found.not_run in runnable]


def _omit_build_steps(module: Module, tested: Sequence[Package], omissions: Omissions) -> None:
    manifests = {each.name: each.manifest for each in module.linked_by_tests(package.name for package in tested)}
    pre_built = (name for name, manifest in manifests.items() if manifest.pre_build)
    omissions.omit("steps", "pre-build commands are not run; their output is taken as it is on disk", pre_built)
    omissions.omit(
        "steps", "C stubs are not built", (name for name, manifest in manifests.items() if manifest.native_stub)
    )
