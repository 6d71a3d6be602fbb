"""Which mutants compile, as the compiler would say of each alone, from a few checks of many copies at once.

A copy is the whole mutated body, or a self-contained branch of it, behind a switch in the original function. So it has
the function's own parameters and nothing of the original's inference. Most swaps keep every type and need no copy:
their switch compiles or it does not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from profiles.model.citations import Legend
from profiles.model.plan import Plan
from profiles.model.results import Broken, Built, Refused
from profiles.moonbit.module import Package, positions
from profiles.moonbit.switched.batches import batches
from profiles.moonbit.switched.deletions import assigns, check_deletions
from profiles.moonbit.switched.objections import Objections, gather_objections, objections_to
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.switched.splicing import (
    NEVER_ON,
    Insertion,
    Rank,
    Spliced,
    copy_at,
    is_reportable,
    mutated,
    overlay_with,
    splice,
    switch,
)
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.building import check
from profiles.moonbit.toolchains.embedded.compiling import has_fatal_warnings

_MOST_COPIES = 500
_MOST_BYTES = 1_000_000
_OPERATOR_TRAITS = ("Add", "Sub", "Mul", "Div", "Neg")


@dataclass(frozen=True, eq=False)
class _BodyCopy:
    """A copy of one body or branch with the `applied` edits. It compiles only if those that it `decides` do."""

    applied: tuple[Site, ...]
    decides: tuple[Site, ...]


def check_viability(bench: Bench, package: Package, sites: Sequence[Site]) -> Plan[Objections]:
    """Finds the mutants of one package that do not compile."""
    strict = has_fatal_warnings(bench, package)
    has_operators = any(
        isinstance(node, tree.Opaque) or (isinstance(node, tree.Impl) and node.trait.name in _OPERATOR_TRAITS)
        for path in package.sources
        for node in bench.module.partial_tree(path).declarations
    )
    apart = {site: _reaches_beyond_its_body(site, strict, has_operators) for site in sites}
    copies = list(_copies([site for site in sites if not apart[site]], strict))
    step = f"viability/{package.name}"
    return (
        yield from gather_objections(
            [
                *(_check_copies(bench, f"{step}/{n}", package, chunk) for n, chunk in enumerate(_chunks(copies))),
                check_deletions(bench, f"{step}/deletions", package, [s for s in sites if apart[s] and s.deletes]),
                *(_check_alone(bench, package, site) for site in sites if apart[site] and not site.deletes),
            ]
        )
    )


def _reaches_beyond_its_body(site: Site, strict: bool, has_operators: bool) -> bool:
    """Whether the original, which stays beside a copy, could hide what the mutant alone would cause elsewhere."""
    if site.deletes:  # perhaps the last use of something
        return strict or assigns(site)
    if site.const or (isinstance(site.declaration, tree.Value) and site.declaration.type is None):
        return site.mutant.group == "arithmetic"  # a constant is evaluated, and may divide by zero in another
    is_generic = isinstance(site.declaration, tree.Function | tree.Impl) and bool(site.declaration.type_parameters)
    may_orphan_a_trait = site.mutant.group == "arithmetic" and (has_operators or is_generic)
    return strict and (site.binds or may_orphan_a_trait)


def _copies(sites: Sequence[Site], strict: bool) -> Iterator[_BodyCopy]:
    swaps: dict[tree.Node, list[Site]] = defaultdict(list)
    conditions: dict[tree.Node, list[Site]] = defaultdict(list)
    for site in sites:
        if isinstance(site.declaration, tree.Value) and (site.const or site.declaration.type is None):
            continue
        if site.mutant.group == "condition":
            conditions[site.changed].append(site)  # `true` and `false` have one type
        elif site.mutant.group == "arithmetic" and isinstance(site.changed, tree.Binary) and not strict:
            swaps[site.copied].append(site)  # each keeps its type or is an error, so they can share a copy
        elif strict or site.binds or site.mutant.group in ("arithmetic", "body"):
            yield _BodyCopy((site,), (site,))
    yield from (_BodyCopy((pair[0],), tuple(pair)) for pair in conditions.values())
    yield from (_BodyCopy(tuple(group), tuple(group)) for group in swaps.values())


def _chunks(copies: Sequence[_BodyCopy]) -> Iterator[list[_BodyCopy]]:
    def size(copy: _BodyCopy) -> int:
        return copy.applied[0].copied.end - copy.applied[0].copied.start

    return batches(copies, size, _MOST_COPIES, _MOST_BYTES)


def _check_alone(bench: Bench, package: Package, site: Site) -> Plan[Objections]:
    overlay = overlay_with(bench.module, [site.mutant])
    answer = yield from check(bench, f"mutant/{site.mutant.id}/check", overlay, package.name)
    return objections_to([site], answer)


def _check_copies(bench: Bench, step: str, package: Package, copies: list[_BodyCopy]) -> Plan[Objections]:
    """Type-checks many copies at once, and again without those that were refused.

    One error can hide another, so a copy counts as viable only in a check with no error at all.
    """
    files = _with_copies(bench, copies)
    ends = (positions(spliced.text).locate(end) for spliced in files.values() for _, _, end in spliced.insertions())
    if not all(map(is_reportable, ends)):  # an error would be blamed on the wrong copy
        return (yield from _check_in_halves(bench, step, package, copies))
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
    refusals: dict[_BodyCopy, Refused] = {}
    for diagnostic in answer.diagnostics if isinstance(answer, Refused) else ():
        copy = files[diagnostic.path].origin(diagnostic)[1] if diagnostic.path in files else None
        if copy is not None:
            refusals.setdefault(copy, Refused(answer.steps, (replace(diagnostic, loc=""),)))
    if not refusals:
        undecided = Broken(answer.steps, "Its copy could not be checked.")
        return objections_to((site for copy in copies for site in copy.decides), undecided)
    objections: Objections = {
        site.mutant.id: refusal for copy, refusal in refusals.items() if len(copy.applied) == 1 for site in copy.decides
    }
    parted = [_BodyCopy((site,), (site,)) for copy in refusals if len(copy.applied) > 1 for site in copy.applied]
    remaining = _chunks([copy for copy in copies if copy not in refusals] + parted)
    later = yield from gather_objections(
        _check_copies(bench, f"{step}.{n}", package, chunk) for n, chunk in enumerate(remaining)
    )
    return objections | later


def _check_in_halves(bench: Bench, step: str, package: Package, copies: list[_BodyCopy]) -> Plan[Objections]:
    if len(copies) == 1:
        return gather_objections(_check_alone(bench, package, site) for site in copies[0].decides)
    halves = copies[: len(copies) // 2], copies[len(copies) // 2 :]
    return gather_objections(_check_copies(bench, f"{step}.{n}", package, half) for n, half in enumerate(halves))


def _with_copies(bench: Bench, copies: Sequence[_BodyCopy]) -> dict[str, Spliced[_BodyCopy]]:
    regions: dict[tuple[str, tree.Node], list[_BodyCopy]] = defaultdict(list)
    for copy in copies:
        regions[copy.applied[0].mutant.path, copy.applied[0].copied].append(copy)
    insertions: dict[str, list[Insertion[_BodyCopy]]] = defaultdict(list)
    for (path, region), group in regions.items():
        source = bench.module.files[path]
        branches = [(0, mutated(source, (site.mutant for site in copy.applied), region), copy) for copy in group]
        insertions[path] += switch(source, region, branches)
    first = min(insertions)
    insertions[first].append(Insertion(len(bench.module.files[first]), (Rank.DEFINITION,), NEVER_ON))
    return {path: splice(bench.module.files[path], found) for path, found in insertions.items()}
