"""Which mutants that delete code compile, where a deletion may leave something unused anywhere in the package.

Where every warning is fatal, one check has many deletions, at most one in each declaration. Deleting more never makes a
thing used again, so a check with no objection clears them all. An objection in a mutated body, or to an unused
parameter, can have no other cause.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from profiles.model.citations import Copy, Legend
from profiles.model.plan import Inconclusive, Plan
from profiles.model.results import Broken, Built, Diagnostic, Overlay, Refused
from profiles.moonbit.module import Package, parse_file_partly, positions
from profiles.moonbit.switched.objections import Objections, gather_objections, objections_to
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.switched.splicing import copy_at, is_reportable, overlay_with
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.words import WORD
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.building import check
from profiles.moonbit.toolchains.diagnostics import UNUSED_VARIABLE
from profiles.moonbit.toolchains.embedded.compiling import denies_all_warnings

_Deletion = tuple[Site, ...]  # of the same code: a condition's `true` and `false` compile alike


def assigns(site: Site) -> bool:
    """Whether the changed code holds an assignment. The last one to a `mut` field that is read cannot be deleted."""
    return any(isinstance(node, tree.Assign) for node in tree.walk(site.changed))


def check_deletions(bench: Bench, step: str, package: Package, sites: Sequence[Site]) -> Plan[Objections]:
    """Finds the deletions that do not compile, with as few type checks as will tell them apart."""
    alike: dict[object, _Deletion] = defaultdict(tuple)
    for site in sites:
        alike[site.changed if site.mutant.group == "condition" else site] += (site,)
    # Elsewhere, a second deletion may turn the first one's error into a warning that does not count.
    can_share = denies_all_warnings(bench, package)
    alone: list[list[_Deletion]] = []
    by_declaration: dict[tree.Node, list[_Deletion]] = defaultdict(list)
    for deletion in alike.values():
        if can_share and not assigns(deletion[0]):
            by_declaration[deletion[0].declaration].append(deletion)
        else:
            alone.append([deletion])
    rounds = [list(filter(None, deletions)) for deletions in zip_longest(*by_declaration.values())]
    return _check_each(bench, step, package, rounds + alone)


def _check_each(bench: Bench, step: str, package: Package, groups: list[list[_Deletion]]) -> Plan[Objections]:
    return gather_objections(_check(bench, f"{step}.{n}", package, group) for n, group in enumerate(groups) if group)


def _check(bench: Bench, step: str, package: Package, group: list[_Deletion]) -> Plan[Objections]:
    """Type-checks a group of deletions at once, and then in smaller groups those that its errors leave open."""
    overlay = overlay_with(bench.module, (deletion[0].mutant for deletion in group))
    answer = yield from check(bench, step, overlay, package.name, legend=_legend(overlay, group))
    if isinstance(answer, Built) and package.whitebox and assigns(group[0][0]):
        with_tests = yield from check(bench, f"{step}/whitebox", overlay, package.name, "whitebox")
        if not isinstance(with_tests, Built):
            answer = Broken(with_tests.steps, "Its white-box tests, which may not be built, do not compile with it.")
    if isinstance(answer, Built) or len(group) == 1:
        return objections_to(group[0], answer)
    refused: dict[_Deletion, Refused] = {}
    suspects: dict[_Deletion, None] = {}
    for diagnostic in answer.diagnostics if isinstance(answer, Refused) else ():
        for deletion, is_certain in _causes(bench, overlay, group, diagnostic):
            if is_certain:
                refused.setdefault(deletion, Refused(answer.steps, (diagnostic,)))
            else:
                suspects[deletion] = None
    rest = [deletion for deletion in group if deletion not in refused and deletion not in suspects]
    groups = [rest, *([deletion] for deletion in suspects if deletion not in refused)]
    if len(rest) == len(group):
        groups = [group[: len(group) // 2], group[len(group) // 2 :]]
    later = yield from _check_each(bench, step, package, groups)
    return {site.mutant.id: why for deletion, why in refused.items() for site in deletion} | later


def _legend(overlay: Overlay, group: Sequence[_Deletion]) -> Legend:
    """Where each deletion's declaration has come to stand."""
    copies: dict[str, Copy | None] = {}
    shifts: dict[str, int] = defaultdict(int)
    for deletion in sorted(group, key=lambda deletion: deletion[0].mutant.offset):
        mutant, declaration = deletion[0].mutant, deletion[0].declaration
        start = declaration.start + shifts[mutant.path]
        shifts[mutant.path] += len(mutant.replacement.encode()) - (mutant.end - mutant.offset)
        copy = copy_at(overlay[mutant.path], start, declaration.end + shifts[mutant.path]) if group[1:] else None
        copies |= {site.mutant.id: copy for site in deletion}
    return Legend(copies=copies)


def _causes(
    bench: Bench, overlay: Overlay, group: Sequence[_Deletion], diagnostic: Diagnostic
) -> Iterator[tuple[_Deletion, bool]]:
    """The deletions that may have caused a diagnostic, each with whether it certainly did.

    Where none is certain, those that deleted a word of its message are suspected. A wrong guess only costs time.
    """
    if diagnostic.path in overlay and (place := _place_of(overlay[diagnostic.path], diagnostic)):
        index, is_local = place
        declaration = bench.module.partial_tree(diagnostic.path).declarations[index]
        for deletion in (deletion for deletion in group if deletion[0].declaration is declaration):
            yield deletion, is_local
            if is_local:
                return
    named = {
        word for quoted in re.findall(r"[`'\"]([^`'\"]+)[`'\"]", diagnostic.message) for word in WORD.findall(quoted)
    }
    yield from ((each, False) for each in group if not named.isdisjoint(WORD.findall(each[0].mutant.original)))


def _place_of(source: bytes, diagnostic: Diagnostic) -> tuple[int, bool] | None:
    """The index of the declaration that holds a diagnostic, and whether only that one can have caused it."""
    if not is_reportable(diagnostic.start):
        return None
    try:
        declarations = parse_file_partly(diagnostic.path, source).declarations
    except Inconclusive:
        return None
    offset = positions(source).offset(*diagnostic.start)
    index = max(bisect_right(declarations, offset, key=lambda node: node.start) - 1, 0)
    function = tree.function_of(declarations[index])
    if function is None or function.body is None:
        return index, False
    local = [function.body, *((function.parameters or ()) if diagnostic.error_code == UNUSED_VARIABLE else ())]
    return index, any(node.start <= offset < node.end for node in local)
