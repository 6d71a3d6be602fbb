"""Which mutants compile, as the compiler would say of each alone, from a few checks of many copies at once.

A copy is the whole mutated body, behind a switch in the original function, so it has the function's own parameters and
nothing of the original's inference. Most swaps keep every type and need no copy: their switch compiles or it does not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from profiles.model.citations import Legend
from profiles.model.plan import Plan, together
from profiles.model.results import Broken, Built, Refused
from profiles.moonbit.module import Package
from profiles.moonbit.switched.deletions import Objections, assigns, check_deletions
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.switched.splicing import (
    SWITCH_DEFINITION,
    Insertion,
    Rank,
    Spliced,
    copy_at,
    mutated,
    splice,
    switch,
)
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.compiling import check, has_fatal_warnings

_MOST_COPIES = 500
_MOST_BYTES = 1_000_000
_OPERATOR_TRAITS = ("Add", "Sub", "Mul", "Div", "Neg")


@dataclass(frozen=True, eq=False)
class _Copy:
    applied: tuple[Site, ...]
    decides: tuple[Site, ...]


def check_viability(bench: Bench, package: Package, sites: Sequence[Site]) -> Plan[Objections]:
    strict = has_fatal_warnings(bench, package)
    has_operators = any(
        isinstance(node, tree.Impl) and node.trait.name in _OPERATOR_TRAITS
        for path in package.sources
        for node in bench.module.tree(path).declarations
    )
    apart = {site: _reaches_beyond_its_body(site, strict, has_operators) for site in sites}
    copies = list(_copies([site for site in sites if not apart[site]], strict))
    step = f"viability/{package.name}"
    found = yield from together(
        [
            *(_check_copies(bench, f"{step}/{n}", package, chunk) for n, chunk in enumerate(_chunks(copies))),
            check_deletions(bench, f"{step}/deletions", package, [s for s in sites if apart[s] and s.deletes]),
            *(_check_alone(bench, package, site) for site in sites if apart[site] and not site.deletes),
        ]
    )
    return {mutant: why for objections in found for mutant, why in objections.items()}


def _reaches_beyond_its_body(site: Site, strict: bool, has_operators: bool) -> bool:
    """Whether the original, which stays beside a copy, could hide what the mutant alone would cause elsewhere."""
    if site.deletes:  # perhaps the last use of something
        return strict or assigns(site)
    if site.const or (isinstance(site.declaration, tree.Value) and site.declaration.type is None):
        return site.mutant.group == "arithmetic"  # a constant is evaluated, and may divide by zero in another
    is_generic = isinstance(site.declaration, tree.Function | tree.Impl) and bool(site.declaration.type_parameters)
    may_orphan_a_trait = site.mutant.group == "arithmetic" and (has_operators or is_generic)
    return strict and (site.binds or may_orphan_a_trait)


def _copies(sites: Sequence[Site], strict: bool) -> Iterator[_Copy]:
    swaps: dict[tree.Node, list[Site]] = defaultdict(list)
    conditions: dict[tree.Node, list[Site]] = defaultdict(list)
    for site in sites:
        if isinstance(site.declaration, tree.Value) and (site.const or site.declaration.type is None):
            continue
        if site.mutant.group == "condition":
            conditions[site.changed].append(site)  # `true` and `false` have one type
        elif site.mutant.group == "arithmetic" and isinstance(site.changed, tree.Binary) and not strict:
            swaps[site.region].append(site)  # each keeps its type or is an error, so they can share a copy
        elif strict or site.binds or site.mutant.group in ("arithmetic", "body"):
            yield _Copy((site,), (site,))
    yield from (_Copy((pair[0],), tuple(pair)) for pair in conditions.values())
    yield from (_Copy(tuple(group), tuple(group)) for group in swaps.values())


def _chunks(copies: Sequence[_Copy]) -> Iterator[list[_Copy]]:
    chunk: list[_Copy] = []
    size = 0
    for copy in copies:
        chunk.append(copy)
        size += copy.applied[0].region.end - copy.applied[0].region.start
        if len(chunk) == _MOST_COPIES or size > _MOST_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _check_alone(bench: Bench, package: Package, site: Site) -> Plan[Objections]:
    mutant = site.mutant
    overlay = {mutant.path: mutant.applied_to(bench.module.files[mutant.path])}
    answer = yield from check(bench, f"mutant/{mutant.id}/check", overlay, package.name)
    return {} if isinstance(answer, Built) else {mutant.id: answer}


def _check_copies(bench: Bench, step: str, package: Package, copies: list[_Copy]) -> Plan[Objections]:
    """One error can hide another, so a copy counts as viable only in a check with no error at all."""
    files = _with_copies(bench, copies)
    overlay = {path: spliced.text for path, spliced in files.items()}
    legend = Legend(
        copies={
            site.mutant.id: copy_at(spliced.text, start, end)
            for spliced in files.values()
            for copy, start, end in spliced.insertions()
            for site in copy.decides
            if len(copy.applied) == 1
        }
    )
    answer = yield from check(bench, step, overlay, package.name, legend=legend)
    if isinstance(answer, Built):
        return {}
    refusals: dict[_Copy, Refused] = {}
    for diagnostic in answer.diagnostics if isinstance(answer, Refused) else ():
        copy = files[diagnostic.path].origin(diagnostic)[1] if diagnostic.path in files else None
        if copy is not None:
            refusals.setdefault(copy, Refused(answer.steps, (replace(diagnostic, loc=""),)))
    if not refusals:
        undecided = Broken(answer.steps, "Its copy could not be checked.")
        return {site.mutant.id: undecided for copy in copies for site in copy.decides}
    objections: Objections = {
        site.mutant.id: refusal for copy, refusal in refusals.items() if len(copy.applied) == 1 for site in copy.decides
    }
    parted = [_Copy((site,), (site,)) for copy in refusals if len(copy.applied) > 1 for site in copy.applied]
    remaining = _chunks([copy for copy in copies if copy not in refusals] + parted)
    later = yield from together(
        _check_copies(bench, f"{step}.{n}", package, chunk) for n, chunk in enumerate(remaining)
    )
    return objections | {mutant: why for found in later for mutant, why in found.items()}


def _with_copies(bench: Bench, copies: Sequence[_Copy]) -> dict[str, Spliced[_Copy]]:
    regions: dict[tuple[str, tree.Node], list[_Copy]] = defaultdict(list)
    for copy in copies:
        regions[copy.applied[0].mutant.path, copy.applied[0].region].append(copy)
    insertions: dict[str, list[Insertion[_Copy]]] = defaultdict(list)
    for (path, region), group in regions.items():
        source = bench.module.files[path]
        branches = [(0, mutated(source, (site.mutant for site in copy.applied), region), copy) for copy in group]
        insertions[path] += switch(source, region, branches)
    first = min(insertions)
    insertions[first].append(Insertion(len(bench.module.files[first]), (Rank.DEFINITION,), b"\n" + SWITCH_DEFINITION))
    return {path: splice(bench.module.files[path], found) for path, found in insertions.items()}
