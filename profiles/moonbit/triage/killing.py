"""Looks for a test that kills each of a package's survivors: search, the solver's witnesses, then replay."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import get_args

from profiles.model.citations import Citation
from profiles.model.facts.mutation import shorten
from profiles.model.phrases import plural, printable
from profiles.model.plan import Plan, together
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.triage.replay import Candidate, Replayed, Replayer
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.harness import Harness
from profiles.moonbit.triage.search.job import Nearness
from profiles.moonbit.triage.search.recording import Recordable
from profiles.moonbit.triage.search.running import InnerDifference, Searched, Searcher, SearchTarget
from profiles.moonbit.triage.solving import EquivalenceAnswer, find_ways_in, find_witnesses
from profiles.moonbit.triage.testfile import TestFile, in_one_line, write_test

_FIRST_INPUTS = 2500
_SECOND_INPUTS = 800  # with the solver's witnesses, and the constants in them
_INPUTS_AGAINST_A_PROOF = 300  # beside the edge values
_LONGEST_EXAMPLE = 200

_OUTSIDE = "it may reach an extern, a file, the clock or the network, so it is given no generated input"
_NEAREST = {
    "uncalled": "no arguments could be made for a function that reaches it",
    "unreached": "no generated input reached it",
    "same": "{reaching} reached it, and none gave it another value or path than the original's",
    "inside": "{reaching} reached it, and it differs inside but never in a result",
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


class Hunt:
    """The search for tests that kill one package's survivors.

    Generated inputs come first, since the solver's answers cost far more.
    """

    def __init__(self, replayer: Replayer, harness: Harness, tests: Recordable) -> None:
        self._replayer, self._catalogue, self._step = replayer, harness.catalogue, f"triage/{replayer.package.name}"
        self._outside = [site for site in harness.sites if harness.reach.may_leave(harness.place_of(site))]
        self._sites = [site for site in harness.sites if site not in self._outside]
        self._searcher = Searcher(harness, replayer.toolchain.node_version, tests)
        self._searched: dict[str, Searched] = {}

    def begin(self, proved: Collection[str]) -> Plan[set[str]]:
        """Tries generated inputs on those that are not `proved` yet. Gives the survivors that one tells apart."""
        targets = [SearchTarget(site, _FIRST_INPUTS) for site in self._sites if site.mutant.id not in proved]
        self._searched = yield from self._searcher.search(f"{self._step}/search/first", targets)
        return {mutant for mutant, searched in self._searched.items() if searched.difference}

    def finish(self, solved: Mapping[str, EquivalenceAnswer], proved: Collection[str]) -> Plan[dict[str, KillAttempt]]:
        """Tries the solver's witnesses on the rest, puts each proof to the test, and replays what was found."""
        catalogue, first = self._catalogue, self._searched
        left = [site for site in self._sites if not (site.mutant.id in first and first[site.mutant.id].difference)]
        targets = yield from together(_with_witnesses(catalogue, site, solved, proved) for site in left)
        targets = [each for each in targets if each.witnesses or each.is_proved]
        again = yield from self._searcher.search(f"{self._step}/search/second", targets)
        searched = first | {
            mutant: found
            for mutant, found in again.items()
            if mutant in proved or mutant not in first or _rank(found) >= _rank(first[mutant])
        }
        files = {
            site: write_test(catalogue, site.mutant, difference)
            for site in self._sites
            if (difference := searched.setdefault(site.mutant.id, Searched("failed")).difference)
        }
        replayed = yield from self._replayer.replay(f"{self._step}/replay", list(starmap(Candidate, files.items())))
        return {site.mutant.id: KillAttempt(None, _OUTSIDE) for site in self._outside} | {
            site.mutant.id: _attempt(catalogue, searched[site.mutant.id], files.get(site), replayed.get(site.mutant.id))
            for site in self._sites
        }


def _attempt(catalogue: Catalogue, searched: Searched, file: TestFile | None, replayed: Replayed | None) -> KillAttempt:
    if replayed and replayed.kills:
        return KillAttempt(file, "", (searched.step, *replayed.steps), replayed.cites)
    if file is None:
        reaching = plural(searched.reaching, "input")
        reason = _NEAREST["hidden" if searched.differs else searched.nearest].format(reaching=reaching)
        if searched.nearest == "inside" and searched.inside:
            reason += _example(catalogue, searched.inside)
    elif replayed and replayed.clashes:
        reason = "an input showed a difference, but the package's tests do not all pass with its test among them"
    else:
        fault = "did not bear that out" if replayed else "could not be built, or might reach the host"
        reason = f"an input seemed to show a difference, but its test {fault}"
    differs = searched.differs or bool(replayed and replayed.tells_apart)
    return KillAttempt(None, reason, (searched.step,), alike=searched.alike, differs=differs)


def _example(catalogue: Catalogue, inside: InnerDifference) -> str:
    original, mutated = (printable(shorten(text, 40)) for text in inside.values or ("", ""))
    what = f"gives {mutated} where the original gives {original}" if inside.values else "takes another path"
    code = in_one_line(catalogue, inside.term)
    code = code if len(code) <= _LONGEST_EXAMPLE else f"...{code[3 - _LONGEST_EXAMPLE :]}"  # the call comes last
    return f": in `{printable(shorten(code, _LONGEST_EXAMPLE))}` it {what}"


def _with_witnesses(
    catalogue: Catalogue, site: Site, solved: Mapping[str, EquivalenceAnswer], proved: Collection[str]
) -> Plan[SearchTarget]:
    witnesses = yield from find_witnesses(catalogue, site.mutant, solved[site.mutant.id])
    if site.mutant.id not in proved:
        return SearchTarget(site, _SECOND_INPUTS, witnesses)
    ways_in = yield from find_ways_in(catalogue, site)
    return SearchTarget(site, _INPUTS_AGAINST_A_PROOF, witnesses + ways_in, is_proved=True)


def _rank(searched: Searched) -> tuple[bool, int]:
    return bool(searched.difference), get_args(Nearness).index(searched.nearest)
