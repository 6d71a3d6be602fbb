"""Why mutants do not compile, gathered from the compiler's answers to several type checks."""

from collections.abc import Iterable

from profiles.model.plan import Plan, together
from profiles.model.results import Broken, Build, Built, Refused
from profiles.moonbit.switched.sites import Site

# By mutant id. Those that compile are absent; Broken means that only a separate build can tell.
Objections = dict[str, Refused | Broken]


def objections_to(sites: Iterable[Site], answer: Build) -> Objections:
    """One answer of the compiler, taken for each of these mutants."""
    return {} if isinstance(answer, Built) else {site.mutant.id: answer for site in sites}


def gather_objections(plans: Iterable[Plan[Objections]]) -> Plan[Objections]:
    """Runs the plans side by side, and merges what they find."""
    found = yield from together(plans)
    return {mutant: why for objections in found for mutant, why in objections.items()}
