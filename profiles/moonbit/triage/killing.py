"""Looks for a test that kills each of a package's survivors: search, the solver's witnesses, then replay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from profiles.model.citations import Citation
from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Plan, together
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.triage.replay import Candidate, Replayed, Replayer
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.harness import Harness
from profiles.moonbit.triage.search.running import Searched, Searcher, SearchTarget
from profiles.moonbit.triage.solving import EquivalenceAnswer, find_ways_in, find_witnesses
from profiles.moonbit.triage.testfile import TestFile, write_test

_FIRST_INPUTS = 2500
_SECOND_INPUTS = 800  # with the solver's witnesses, and the constants in them
_INPUTS_AGAINST_A_PROOF = 300  # beside the edge values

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
    alike: int = 0  # see `Tally`
    differs: bool = False


def find_tests(
    replayer: Replayer,
    harness: Harness | None,
    survivors: Sequence[Mutant],
    solved: Mapping[str, EquivalenceAnswer],
    proved: Collection[str],
) -> Plan[dict[str, KillAttempt]]:
    """Seeks a killing test for each survivor. For those `proved` equivalent, that puts the proof to the test."""
    attempts = {mutant.id: KillAttempt(None, "it could not be built for the search") for mutant in survivors}
    if harness is None:
        return attempts
    outside = [site for site in harness.sites if harness.reach.may_leave(harness.place_of(site))]
    attempts |= {site.mutant.id: KillAttempt(None, _OUTSIDE) for site in outside}
    sites = [site for site in harness.sites if site not in outside]
    step, catalogue = f"triage/{replayer.package.name}", harness.catalogue
    searcher = Searcher(harness, replayer.toolchain.node_version)
    searched = yield from _search(searcher, f"{step}/search", catalogue, sites, solved, proved)
    files = {
        site: write_test(catalogue, site.mutant, difference)
        for site in sites
        if (difference := searched[site.mutant.id].difference)
    }
    candidates = [Candidate(site, file) for site, file in files.items()]
    replayed = yield from replayer.replay(f"{step}/replay", candidates)
    return attempts | {
        site.mutant.id: _attempt(searched[site.mutant.id], files.get(site), replayed.get(site.mutant.id))
        for site in sites
    }


def _attempt(searched: Searched, file: TestFile | None, replayed: Replayed | None) -> KillAttempt:
    if replayed and replayed.kills:
        return KillAttempt(file, "", (searched.step, *replayed.steps), replayed.cites)
    if file is None:
        reason = _NEAREST["hidden" if searched.differs else searched.nearest]
    elif replayed and replayed.clashes:
        reason = "an input showed a difference, but the package's tests do not all pass with its test among them"
    else:
        fault = "did not bear that out" if replayed else "could not be built"
        reason = f"an input seemed to show a difference, but its test {fault}"
    differs = searched.differs or bool(replayed and replayed.tells_apart)
    return KillAttempt(None, reason, (searched.step,), alike=searched.alike, differs=differs)


def _search(
    searcher: Searcher,
    step: str,
    catalogue: Catalogue,
    sites: Sequence[Site],
    solved: Mapping[str, EquivalenceAnswer],
    proved: Collection[str],
) -> Plan[dict[str, Searched]]:
    """Tries generated inputs, and where they show nothing the solver's witnesses, which cost far more.

    A proof is put to both at once.
    """
    first = [SearchTarget(site, _FIRST_INPUTS) for site in sites if site.mutant.id not in proved]
    searched = yield from searcher.search(f"{step}/first", first)

    def with_witnesses(site: Site) -> Plan[SearchTarget]:
        witnesses = yield from find_witnesses(catalogue, site.mutant, solved[site.mutant.id])
        if site.mutant.id not in proved:
            return SearchTarget(site, _SECOND_INPUTS, witnesses)
        ways_in = yield from find_ways_in(catalogue, site)
        return SearchTarget(site, _INPUTS_AGAINST_A_PROOF, witnesses + ways_in, is_proved=True)

    left = [site for site in sites if site.mutant.id in proved or not searched[site.mutant.id].difference]
    second = [each for each in (yield from together(map(with_witnesses, left))) if each.witnesses or each.is_proved]
    return searched | (yield from searcher.search(f"{step}/second", second))
