"""Looks for a test that kills each of a package's survivors: search, the solver's witnesses, then replay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from profiles.model.citations import Citation
from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Inconclusive, Plan, together
from profiles.moonbit.effects.callgraph import call_graph
from profiles.moonbit.module import Package
from profiles.moonbit.switched.sites import Site, find_site
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.moonbit.triage.replay import replay
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.harness import build_harness
from profiles.moonbit.triage.search.running import Searched, Searcher, SearchTarget
from profiles.moonbit.triage.solving import EquivalenceAnswer, find_witnesses
from profiles.moonbit.triage.testfile import TestFile, write_test
from profiles.moonbit.typed.program import Program

_FIRST_INPUTS = 2500
_SECOND_INPUTS = 800  # with the solver's witnesses, and the constants in them
_INPUTS_AGAINST_A_PROOF = 100

_OUTSIDE = "it may reach an extern, a file, the clock or the network, so it is given no generated input"
_NEAREST = {
    "uncalled": "no arguments could be made for a function that reaches it",
    "unreached": "no generated input reached it",
    "same": "no generated input showed a difference",
    "hidden": "it changes a value that a short test cannot display",
    "endless": "it did not finish on some input, and running out of steps is no kill",
    "unsteady": "its results depend on earlier calls or on the seed of hashes",
    "failed": "the search did not finish",
}


@dataclass(frozen=True)
class KillAttempt:
    """How the search for a test that kills one survivor ended."""

    test: TestFile | None  # one that the real compiler has shown to kill the mutant
    reason: str = ""  # why there is none
    steps: tuple[str, ...] = ()
    cites: tuple[Citation, ...] = ()


def find_tests(
    toolchain: Embedded,
    program: Program,
    package: Package,
    survivors: Sequence[Mutant],
    solved: Mapping[str, EquivalenceAnswer],
    proved: Collection[str],
    seconds: float,
) -> Plan[dict[str, KillAttempt]]:
    """Seeks a killing test for each survivor. Those `proved` equivalent get a short search, to check the proof."""
    step = f"triage/{package.name}"
    try:
        graph = call_graph(program.module, package.name)
    except Inconclusive:  # a dependency that does not parse may do anything
        return {mutant.id: KillAttempt(None, _OUTSIDE) for mutant in survivors}
    sites = [find_site(program.module, mutant) for mutant in survivors]
    attempts = {
        site.mutant.id: KillAttempt(None, _OUTSIDE) for site in sites if graph.may_leave_the_program(site.declaration)
    }
    sites = [site for site in sites if site.mutant.id not in attempts]
    if all(site.mutant.id in proved for site in sites):
        return attempts
    declarations = dict.fromkeys(site.declaration for site in sites)
    catalogue = Catalogue(program, package, graph, {caller for each in declarations for caller in graph.callers(each)})
    harness = yield from build_harness(toolchain.bench, f"{step}/search", catalogue, sites)
    attempts |= {site.mutant.id: KillAttempt(None, "it could not be built for the search") for site in sites}
    if harness is None:
        return attempts
    sites = [site for site in sites if site.mutant.id in harness.switchboard.numbers]
    searcher = Searcher(harness, toolchain.node_version, catalogue, graph)
    searched = yield from _search(searcher, f"{step}/search", catalogue, sites, solved, proved)
    candidates = [
        (site, write_test(catalogue, site.mutant, difference))
        for site in sites
        if (difference := searched[site.mutant.id].difference)
    ]
    attempts |= {mutant: KillAttempt(None, _NEAREST[each.nearest], (each.step,)) for mutant, each in searched.items()}
    replayed = yield from replay(toolchain, f"{step}/replay", package, candidates, seconds)
    for site, file in candidates:
        found, steps = replayed.get(site.mutant.id), attempts[site.mutant.id].steps
        if found and found.kills:
            attempts[site.mutant.id] = KillAttempt(file, steps=steps + found.steps, cites=found.cites)
        else:
            reason = "did not bear that out" if found else "could not be built"
            attempts[site.mutant.id] = KillAttempt(
                None, f"an input seemed to show a difference, but its test {reason}", steps
            )
    return attempts


def _search(
    searcher: Searcher,
    step: str,
    catalogue: Catalogue,
    sites: Sequence[Site],
    solved: Mapping[str, EquivalenceAnswer],
    proved: Collection[str],
) -> Plan[dict[str, Searched]]:
    """Tries generated inputs, and where they show nothing the solver's witnesses, which cost far more."""
    first = [
        SearchTarget(site, _INPUTS_AGAINST_A_PROOF if site.mutant.id in proved else _FIRST_INPUTS) for site in sites
    ]
    searched = yield from searcher.search(f"{step}/first", first)

    def with_witnesses(site: Site) -> Plan[SearchTarget]:
        witnesses = yield from find_witnesses(catalogue, site.mutant, solved[site.mutant.id])
        return SearchTarget(site, _SECOND_INPUTS, witnesses)

    left = [site for site in sites if site.mutant.id not in proved and not searched[site.mutant.id].difference]
    second = yield from together(map(with_witnesses, left))
    return searched | (yield from searcher.search(f"{step}/second", [each for each in second if each.witnesses]))
