"""Holds the start of each switched program to that of the pristine one, on any target."""

from collections.abc import Collection, Mapping, Sequence

from profiles.model.blob import Blob
from profiles.model.plan import Plan, both, together
from profiles.model.results import Built
from profiles.moonbit.effects.linked import read_program
from profiles.moonbit.effects.other_targets import has_a_twin_on_js, may_compute_at_start
from profiles.moonbit.effects.spelling import leading_to_an_acting_value
from profiles.moonbit.effects.state import acting_at_start
from profiles.moonbit.switched.linking import StartDoubts, computes_more, doubts_about_the_start
from profiles.moonbit.switched.selection import Reach
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.trials import Session

Programs = Mapping[tuple[str, str], Blob]  # by package and suite


def doubts_in_any_program(
    session: Session, step: str, pristine: Built, reach: Reach | None, sites: Sequence[Site]
) -> Plan[StartDoubts]:
    """The switches whose mutants might start in another state in a build of their own."""
    unlinking = {site.mutant.id: site for site in sites if site.may_unlink or site.const}
    numbers = {number: unlinking[mutant] for number, mutant in session.switches.items() if mutant in unlinking}
    suites = _computing(session) if numbers else []
    switched = yield from _as_javascript(session, f"{step}/switched", session.built, suites)
    changeable = reach.changeable if reach else {}
    acting = [suite for suite in switched if acting_at_start(read_program(switched[suite]), changeable.get(suite))]
    before = yield from _as_javascript(session, f"{step}/pristine", pristine, acting)
    found = [
        doubts_about_the_start(read_program(program), read_program(switched[suite]), changeable.get(suite), numbers)
        for suite, program in before.items()
    ]
    unread = [suite for suite in suites if suite not in switched or (suite in acting and suite not in before)]
    blind = {n for name in dict(unread) for n, site in numbers.items() if _is_in_doubt(session.bench, name, site)}
    has_changed = bool(blind) or any(each.has_changed for each in found)
    return StartDoubts(blind.union(*(each.switches for each in found)), has_changed)


def _is_in_doubt(bench: Bench, tested: str, site: Site) -> bool:
    """Whether the site's mutant may change the start of a package's test programs, where those cannot be read."""
    if bench.links_unread_code(tested):
        return any(site.mutant.path in package.sources for package in bench.module.linked_by_tests([tested]))
    return site.declaration in leading_to_an_acting_value(bench.module, tested)


def computes_the_same(session: Session, step: str, pristine: Built) -> Plan[bool]:
    """Whether the switched programs are known to compute no more values at their start than the pristine ones."""
    suites = _computing(session)
    before, after = yield from both(
        _as_javascript(session, f"{step}/pristine", pristine, suites),
        _as_javascript(session, f"{step}/switched", session.built, suites),
    )
    return all(
        suite in before
        and suite in after
        and not computes_more(read_program(before[suite]), read_program(after[suite]))
        for suite in suites
    )


def _computing(session: Session) -> list[tuple[str, str]]:
    bench, module = session.bench, session.bench.module
    return [
        (name, suite)
        for name, suite in session.built.programs
        if module.target == "js" or bench.links_unread_code(name) or may_compute_at_start(module, name)
    ]


def _as_javascript(session: Session, step: str, built: Built, suites: Collection[tuple[str, str]]) -> Plan[Programs]:
    """The programs of these suites, built now if they were not kept, or their twins on js. Some may be absent."""
    module = session.bench.module
    if module.target == "js" and built.programs:
        return _understood({suite: built.programs[suite] for suite in suites})
    bench = session.bench.on_js()
    tests = [test for test in session.tests if (test.package, test.suite) in suites]
    builds = yield from together(
        building.build(bench, f"{step}/{name}", built.overlay, (), [t for t in tests if t.package == name])
        for name in dict.fromkeys(test.package for test in tests)
        if module.target == "js" or (has_a_twin_on_js(module, name) and not bench.links_unread_code(name))
    )
    return _understood({key: each for twin in builds if isinstance(twin, Built) for key, each in twin.programs.items()})


def _understood(programs: Programs) -> Programs:
    return {suite: program for suite, program in programs.items() if read_program(program).is_understood}
