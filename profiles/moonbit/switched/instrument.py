"""One build that holds many mutants, each behind a switch with a number."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from profiles.model.plan import Plan
from profiles.model.results import Built, Diagnostic, Refused
from profiles.model.tests import Test
from profiles.moonbit.module import Module, Package, positions
from profiles.moonbit.switched import constants, context
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.switched.splicing import Insertion, Rank, Spliced, mutated, splice, switch, switch_definition
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.bench import Bench

_CITED_POSITION = re.compile(rb"([\w.-]+\.mbt):(\d+):\d+(?:-(\d+):)?")

Owners = tuple[Site, ...]


@dataclass(frozen=True)
class Switchboard:
    """A build with mutants behind switches, and the number that turns each on."""

    built: Built
    numbers: Mapping[str, int]  # by mutant id; a mutant that could not be switched is absent

    @property
    def probes(self) -> int:
        return max(self.numbers.values(), default=0) + 1

    @property
    def switches(self) -> dict[int, str]:
        return {number: mutant for mutant, number in self.numbers.items()}


def build_switchboard(
    bench: Bench, step: str, sites: Sequence[Site], tests: Sequence[Test], *, merge: bool
) -> Plan[Switchboard | None]:
    """Builds the tests with a switch at each site, dropping the switches that do not compile.

    That does not tell whether a mutant compiles alone: see `viability`.
    """
    module, bench = bench.module, replace(bench, ignore_warnings=True)
    hindered = hindrances(module, sites)
    sites = [site for site in sites if site.mutant.id not in hindered]
    attempt = 0
    while sites:
        attempt += 1
        numbers = {site.mutant.id: number for number, site in enumerate(sites, 1)}
        files = instrument(module, sites, numbers, runs_apart=bench.runs_apart)
        overlay = {path: spliced.text for path, spliced in files.items()}
        packages = list(dict.fromkeys(module.package_of(site.mutant.path).name for site in sites))
        build = yield from building.build(bench, f"{step}/{attempt}", overlay, packages, tests, merge=merge)
        if isinstance(build, Built):
            return Switchboard(build, numbers)
        diagnostics = build.diagnostics if isinstance(build, Refused) else ()
        blamed = {site.mutant.id for found in diagnostics for site in _blame(found, files, sites)}
        sites = [site for site in sites if site.mutant.id not in blamed] if blamed else []
    return None


def instrument(
    module: Module, sites: Sequence[Site], numbers: Mapping[str, int], *, runs_apart: bool = False
) -> dict[str, Spliced[Owners]]:
    """The files that change when the switches and the twins of constants are inserted."""
    definition = switch_definition(len(numbers), runs_apart=runs_apart)
    by_path: dict[str, list[Site]] = defaultdict(list)
    for site in sites:
        by_path[site.mutant.path].append(site)
    files: dict[str, Spliced[Owners]] = {}
    for package in {package.name: package for package in map(module.package_of, by_path)}.values():
        in_package = [site for path in package.sources for site in by_path.get(path, ())]
        insertions: dict[str, list[Insertion[Owners]]] = defaultdict(list)
        for path in package.sources:
            in_code = [site for site in by_path.get(path, ()) if not site.const]
            insertions[path] += _switches(module.files[path], in_code, numbers)
        for path, insertion in _twins(module, package, [site for site in in_package if site.const], numbers):
            insertions[path].append(insertion)
        if touched := [path for path, found in insertions.items() if found]:
            insertions[touched[0]].append(Insertion(len(module.files[touched[0]]), (Rank.DEFINITION,), definition))
        files |= {path: splice(module.files[path], insertions[path]) for path in touched}
    return files


def _switches(source: bytes, sites: Sequence[Site], numbers: Mapping[str, int]) -> Iterator[Insertion[Owners]]:
    by_node: dict[tree.Node, list[Site]] = defaultdict(list)
    for site in sites:
        by_node[site.switched].append(site)
    for node, group in by_node.items():
        branches: list[tuple[int, bytes, Owners]] = [
            (numbers[site.mutant.id], mutated(source, [site.mutant], node), (site,)) for site in group
        ]
        branched_on = any(site.is_branched_on for site in group)
        yield from switch(source, node, branches, braced=group[0].is_else_if, branched_on=branched_on)
    for value in dict.fromkeys(site.declaration for site in sites):
        if isinstance(value, tree.Value) and value.value and not (value.type or value.is_const):
            equals_sign = source.rindex(b"=", value.start, value.value.start)
            yield Insertion(equals_sign, (Rank.WITHIN,), b": %s " % (constants.twin_type(source, value) or b"_"))


def _twins(
    module: Module, package: Package, sites: Sequence[Site], numbers: Mapping[str, int]
) -> Iterator[tuple[str, Insertion[Owners]]]:
    """Declares a twin for each mutated constant and for those computed from it, and makes their uses read it."""
    if not sites:
        return
    declared = constants.constants(module, package)
    names = constants.with_dependents(declared, (site.const.name for site in sites if site.const))
    every_site = tuple(sites)
    by_const: dict[tree.Value | None, list[Site]] = defaultdict(list)
    for site in sites:
        by_const[site.const].append(site)

    def renamed(node: tree.Node) -> list[Insertion[Owners]]:
        return [
            Insertion(use.start, (Rank.WITHIN,), constants.TWIN_PREFIX, every_site)
            for use in constants.uses(node, names)
        ]

    for path in package.sources + package.whitebox:
        for node in module.partial_tree(path).declarations:
            if not (isinstance(node, tree.Value) and node.is_const):
                yield from ((path, insertion) for insertion in renamed(node))
    for name in sorted(names):
        path, value = declared[name]
        source, in_value = module.files[path], tuple(by_const[value])
        assert value.value is not None
        insertions = [*_switches(source, in_value, numbers), *renamed(value.value)]
        text = splice(source, insertions, value.value.start, value.value.end).text
        twin = b"\nlet %s%s : %s = %s\n" % (
            constants.TWIN_PREFIX,
            name.encode(),
            constants.twin_type(source, value),
            text,
        )
        yield path, Insertion(len(source), (Rank.TWIN,), twin, in_value or every_site)


def hindrances(module: Module, sites: Sequence[Site]) -> dict[str, str]:
    """By mutant id, why a switch could change the unmutated program's behaviour, or could not be compiled."""
    cited: dict[str, set[int]] = defaultdict(set)
    for data in module.files.values():
        for name, first, last in _CITED_POSITION.findall(data) if b".mbt:" in data else ():
            cited[name.decode()].update((int(first[:9]), int(last[:9] or first[:9])))
    fixed: set[tree.Value] = set()
    for name in dict.fromkeys(module.package_of(site.mutant.path).name for site in sites if site.const):
        declared = constants.constants(module, module.packages[name])
        no_twin = constants.without_twins(module, module.packages[name])
        no_twin |= context.needed_as_constants(module, module.packages[name])
        fixed.update(declared[const][1] for const in constants.with_dependencies(declared, no_twin))
    crowded = context.crowded(site.switched for site in sites)
    reasons = {}
    for site in sites:
        if site.switched in crowded:
            reasons[site.mutant.id] = "Too many mutants would share its switch."
        elif site.const in fixed:
            reasons[site.mutant.id] = "It is in a `const` whose value the compiler must know."
        elif _moves_a_cited_position(module, site, cited):
            reasons[site.mutant.id] = "A switch would move code whose position a test may expect."
    return reasons


def _moves_a_cited_position(module: Module, site: Site, cited: Mapping[str, set[int]]) -> bool:
    """Whether the switch would move code whose position a test may expect in a failure's message."""
    lines = cited.get(posixpath.basename(site.mutant.path))
    if not lines:
        return False
    locate = positions(module.files[site.mutant.path]).locate
    (first, _), (last, _) = locate(site.switched.start), locate(site.switched.end)
    return first in lines or (first < last and first < max(lines))


def _blame(diagnostic: Diagnostic, files: Mapping[str, Spliced[Owners]], sites: Sequence[Site]) -> Sequence[Site]:
    """The fewest switches that may have caused an error."""
    offset, owners = files[diagnostic.path].origin(diagnostic) if diagnostic.path in files else (-1, None)
    in_file = [site for site in sites if site.mutant.path == diagnostic.path]
    directory = posixpath.dirname(diagnostic.path)
    in_package = [site for site in sites if posixpath.dirname(site.mutant.path) == directory]
    return (
        owners
        or [site for site in in_file if site.declaration.start <= offset <= site.declaration.end]
        or [site for site in in_package if site.const]
        or in_package
    )
