"""Which mutants and tests a campaign on a MoonBit module has."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from profiles.model.facts.mutation import Inventory
from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.settings.mutation import ExcludedTest, MutationProfile
from profiles.model.source import Source
from profiles.model.tests import Test
from profiles.moonbit.module import Module, Package, module_manifest
from profiles.moonbit.mutants.affected import affected_files
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.changes import changes_since
from profiles.moonbit.mutants.narrowing import module_of, narrowed
from profiles.moonbit.mutants.scope import allowed_scope, discovered
from profiles.moonbit.mutants.since import changed_lines, selected_mutants
from profiles.moonbit.mutants.unread import IN_OTHER_FENCES, UNPARSED_END, tests_in_other_fences, unparsed_ends
from profiles.moonbit.testlist import ASYNC_RUNTIME, DeclaredTest, declared_tests
from profiles.mutation.inventory import Omissions, exclusions_in, only_chosen, path_of, without_excluded

_NOT_RUN = {
    "skipped": "marked #skip",
    "benchmark": "benchmarks",
    "implementation": "moon never runs the tests of a virtual package's implementation",
}


def take_inventory(
    profile: MutationProfile, options: Options, source: Source, default_groups: Sequence[str] | None = None
) -> tuple[ModuleCampaign, Inventory]:
    """Chooses the mutants and tests of a campaign, and lists what is left out.

    `default_groups` are those of an earlier release, when an audit lists the mutants of its run.
    """
    if profile.toolchain == "native" and options.toolchain != "native":
        raise Blocked("The profile asks for the project's own toolchain, but the run has the embedded one.")
    omissions = Omissions()
    whole = module_of(source, options, profile)
    module = narrowed(whole, profile, omissions)
    packages, paths, operators = allowed_scope(module, profile, options, module.files, default_groups, omissions)
    selected = {package.name: package for package in packages}
    changed = None
    if options.since is None:
        excluded = exclusions_in(paths, profile.exclude_mutant) if options.files else profile.exclude_mutant
        mutants = without_excluded(discovered(module, paths, operators, omissions), "mutants", excluded, omissions)
    elif source.base is None:
        raise Blocked("The run has --since, but its source has no merge base.")
    else:
        changes = changes_since(whole, source.base)
        affected = affected_files(whole, source.base, profile, changes.retested)
        mutants = selected_mutants(module, changes, affected, paths, operators, profile.exclude_mutant, omissions)
        changed = changed_lines(whole, source.base, changes, affected, options, mutants, default_groups)
        mutated = {mutant.path for mutant in mutants}
        omissions.omit(
            "packages", "no change to mutate", (each.name for each in packages if mutated.isdisjoint(each.sources))
        )
        packages = [package for package in packages if not mutated.isdisjoint(package.sources)]
    if options.only is not None:
        mutants = only_chosen(mutants, options.only, omissions)
    names = tuple(package.name for package in packages)
    passed_over = tuple(name for name in selected if name not in names) if changed else ()
    tested = _tested_packages(module, names + passed_over, selected, omissions)
    declared = [found for package in tested for found in declared_tests(module, package.name)]
    tests = _tests(module, tested, declared, options, omissions)
    is_part = source.base or options.files
    exclusions = exclusions_in({test.path for test in tests}, profile.exclude_test) if is_part else profile.exclude_test
    tests = without_excluded(tests, "tests", _as_spelled(declared, exclusions), omissions)
    linked = {package.name: module.tested_with(package) for package in module.own_packages}
    noticing = {name for name, used in linked.items() if not set(names).isdisjoint(used)}
    campaign = ModuleCampaign(
        profile=profile,
        options=options,
        module=module if options.toolchain == "embedded" else whole,  # moon compiles all that a package has
        files=module.files,
        packages=names,
        mutants=tuple(mutants),
        tests=tuple(test for test in tests if test.package in noticing),
        passed_over=passed_over,
        other_tests=tuple(test for test in tests if test.package not in noticing),
        packages_by_path={path: package.name for package in packages for path in package.sources},
        linked=linked,
    )
    inventory = Inventory(
        module.name,
        module.target,
        names,
        operators,
        campaign.mutants,
        tuple(omissions.left_out),
        tuple(omissions.unmatched),
        changed,
        None if options.target or profile.target else _other_preference(module),
    )
    return campaign, inventory


def _other_preference(module: Module) -> str | None:
    preferred = module_manifest(module.files).preferred_target
    return None if preferred == module.target else preferred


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


def _tests(
    module: Module, tested: Sequence[Package], declared: Sequence[DeclaredTest], options: Options, omissions: Omissions
) -> list[Test]:
    runs_async = options.toolchain == "native" and module.target != "wasm-gc"
    runnable = (None, "async") if runs_async else (None,)
    lacking = f"do not import {ASYNC_RUNTIME}" if module.target == "js" else f"are not run on {module.target}"
    for why, reason in (_NOT_RUN | {"async": f"async tests, which {lacking}"}).items():
        omissions.omit(
            "tests", reason, (found.test for found in declared if found.not_run == why and why not in runnable)
        )
    omissions.omit(
        "tests", IN_OTHER_FENCES, (place for each in tested for place in tests_in_other_fences(module, each))
    )
    omissions.omit("files", UNPARSED_END, (place for each in tested for place in unparsed_ends(module, each)))
    if options.toolchain == "embedded":
        _omit_build_steps(module, tested, omissions)
    return [found.test for found in declared if found.not_run in runnable]


def _as_spelled(declared: Sequence[DeclaredTest], exclusions: Sequence[ExcludedTest]) -> list[ExcludedTest]:
    """The exclusions with each test's name as the source spells it. The user may have decoded its escapes."""
    spellings: dict[tuple[str, str | None], str]
    spellings = {(found.test.path, found.node.name): found.test.name for found in declared if found.node.name}
    spellings |= {(found.test.path, found.test.name): found.test.name for found in declared}
    return [replace(each, name=spellings.get((path_of(each), each.name), each.name)) for each in exclusions]


def _omit_build_steps(module: Module, tested: Sequence[Package], omissions: Omissions) -> None:
    manifests = {each.name: each.manifest for each in module.linked_by_tests(package.name for package in tested)}
    pre_built = (name for name, manifest in manifests.items() if manifest.pre_build)
    omissions.omit("steps", "pre-build commands are not run; their output is taken as it is on disk", pre_built)
    omissions.omit(
        "steps", "C stubs are not built", (name for name, manifest in manifests.items() if manifest.native_stub)
    )
