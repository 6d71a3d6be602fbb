"""The packages, files and operators that a campaign's settings allow, and their mutants."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from profiles.model.facts.mutation import Mutant, Omission
from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.reading import nearest
from profiles.model.settings.mutation import DEFAULT_GROUPS, TURTLES_FILE, MutationProfile
from profiles.moonbit.module import Module, Package, load_module
from profiles.moonbit.mutants import turtles_config
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.mutants.unread import UNPARSED, unparsed_in
from profiles.mutation.inventory import MAX_MUTANTS, SKIPPED, Omissions, as_listed


def allowed_scope(
    module: Module,
    profile: MutationProfile,
    options: Options,
    files: Mapping[str, bytes],
    default_groups: Sequence[str] | None,
    omissions: Omissions,
) -> tuple[list[Package], list[str], tuple[str, ...]]:
    """The packages, source files and operator groups that the profile and the turtles.toml among `files` allow."""
    packages = _selected_packages(module, options.packages or profile.packages, omissions)
    config = turtles_config.parse_turtles_config(files.get(TURTLES_FILE, b""))
    operators = _operators(profile.operators or config.operators or default_groups or DEFAULT_GROUPS)
    paths = [path for package in packages for path in package.sources]
    omissions.omit("files", f"excluded by {TURTLES_FILE}", (path for path in paths if not config.selects(path)))
    paths = sorted(filter(config.selects, paths))
    if options.files:
        packages, paths = _chosen_files(module, packages, paths, options.files, omissions)
    return packages, paths, operators


def _chosen_files(
    module: Module, packages: Sequence[Package], allowed: Sequence[str], wanted: Sequence[str], omissions: Omissions
) -> tuple[list[Package], list[str]]:
    """The files that `--file` names, and their packages."""
    chosen = set(map(as_listed, wanted))
    for path in sorted(chosen.difference(allowed)):
        if path in module.files:
            raise Blocked(f"{path} is no source file that this run's profile, packages and target let it mutate.")
        raise Blocked(f"The module {module.name} has no source file {path!r}. {nearest(path, allowed)}")
    omissions.omit("files", "not named by --file", (path for path in allowed if path not in chosen))
    return [package for package in packages if not chosen.isdisjoint(package.sources)], sorted(chosen)


def _selected_packages(module: Module, wanted: Sequence[str], omissions: Omissions) -> list[Package]:
    packages = module.own_packages
    declared = load_module(module.files, module.target, "").own_packages if module.without.packages else packages
    if not declared:
        raise Blocked(f"The module {module.name} has no package: no folder of its source holds a moon.pkg.")
    spellings = {
        spelling: package.name
        for package in declared
        for spelling in (package.directory or ".", package.name.removeprefix(f"{module.name}/"), package.name)
    }
    chosen = set()
    for name in wanted:
        spelling = as_listed(name)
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
    if not packages:
        raise Blocked("No package is left to mutate: the profile excludes each one, or a package that it needs.")
    omissions.omit(
        "files", f"not built for {module.target}", (path for package in packages for path in package.inactive)
    )
    return packages


def _operators(names: Iterable[str]) -> tuple[str, ...]:
    wanted = set(names)
    for name in sorted(wanted.difference(GROUPS)):
        raise Blocked(f"There is no operator group {name!r}. {nearest(name, GROUPS)}")
    return tuple(group for group in GROUPS if group in wanted)


def discovered(module: Module, paths: Sequence[str], operators: Sequence[str], omissions: Omissions) -> list[Mutant]:
    mutants: list[Mutant] = []
    left_out, skipped = Counter[str](), list[str]()
    for path in paths:
        found = discover(path, module.files[path], module.partial_tree(path), operators, module.target, module.platform)
        mutants += found.mutants
        left_out.update(found.left_out)
        skipped += found.skipped
        if len(mutants) > MAX_MUTANTS:
            raise Blocked(f"There are over {MAX_MUTANTS:,} mutants. Run fewer packages at a time, with --package.")
    for reason, count in sorted(left_out.items()):
        omissions.left_out.append(Omission("mutants", count, reason, tuple(skipped if reason == SKIPPED else ())))
    omissions.omit("declarations", UNPARSED, (each for path in paths for each in unparsed_in(module, path)))
    return mutants
