"""Judges all mutants from one build, with the verdicts that a build for each would give."""

from dataclasses import dataclass, replace

from profiles.model.facts.mutation import Verdict
from profiles.model.plan import Inconclusive, Plan, both, state, together
from profiles.model.results import Built, Refused
from profiles.moonbit.effects.host import reaches_the_host
from profiles.moonbit.effects.shared_state import changeable_values, tests_that_mention
from profiles.moonbit.effects.start_up import acting_values, deciding_the_start
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.switched.instrument import Switchboard, build_switchboard
from profiles.moonbit.switched.linking import computes_more, may_change_the_start
from profiles.moonbit.switched.objections import Objections, gather_objections
from profiles.moonbit.switched.selection import Reach, record_reach
from profiles.moonbit.switched.sites import Site, find_site
from profiles.moonbit.switched.trials import CoveredMutant, judge_covered
from profiles.moonbit.switched.viability import check_viability
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded import compiling
from profiles.moonbit.toolchains.embedded.testing import Session, Trial
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.mutation.alone import judge_each_alone
from profiles.mutation.baseline import run_baseline, state_baseline
from profiles.mutation.toolchain import Oracle
from profiles.mutation.verdicts import unbuilt


@dataclass(frozen=True)
class _Prepared:
    """What is found out and built while the baseline runs."""

    objections: Objections
    changeable: frozenset[str]
    sites: list[Site]  # of the viable mutants
    unlinking: set[Site]  # those of them that, by the source, could change which acting values are linked
    switchboard: Switchboard | None


def judge_switched(campaign: ModuleCampaign, toolchain: Embedded) -> Plan[tuple[Oracle, list[Verdict]]]:
    oracle, prepared = yield from both(
        run_baseline(campaign, replace(toolchain, merge=True)), _prepare(campaign, toolchain.bench)
    )
    oracle = replace(oracle, toolchain=toolchain)
    yield from state_baseline(campaign, oracle)
    verdicts = [unbuilt(mutant, why) for mutant, why in prepared.objections.items() if isinstance(why, Refused)]
    yield from state(*verdicts)
    if switchboard := (yield from _with_the_pristine_start(campaign, toolchain.bench, oracle, prepared)):
        verdicts += yield from _judge_by_switch(campaign, toolchain, oracle, prepared.changeable, switchboard)
    judged = {verdict.mutant for verdict in verdicts}
    rest = [mutant for mutant in campaign.mutants if mutant.id not in judged]
    return oracle, verdicts + (yield from judge_each_alone(campaign, oracle, rest))


def _prepare(campaign: ModuleCampaign, bench: Bench) -> Plan[_Prepared]:
    module = campaign.module
    sites = [find_site(module, mutant) for mutant in campaign.mutants]
    objections = yield from gather_objections(
        check_viability(bench, module.packages[name], [s for s in sites if campaign.package_of(s.mutant) == name])
        for name in campaign.packages
    )
    sites = [site for site in sites if site.mutant.id not in objections]
    try:
        changeable = frozenset(value for name in campaign.tested_packages for value in changeable_values(module, name))
        deciding = {each for name in campaign.tested_packages for each in deciding_the_start(module, name)}
    except Inconclusive:  # a dependency does not parse, so no such edit is known to leave the start as it is
        changeable, deciding, sites = frozenset(), set(), [site for site in sites if not site.may_unlink]
    if deciding:  # a constant is folded wherever it is used
        sites = [site for site in sites if not site.const]
    switchboard = yield from build_switchboard(bench, "switched/build", sites, campaign.tests, changeable, merge=True)
    unlinking = {site for site in sites if site.declaration in deciding and site.may_unlink}
    return _Prepared(objections, changeable, sites, unlinking, switchboard)


def _with_the_pristine_start(
    campaign: ModuleCampaign, bench: Bench, oracle: Oracle, prepared: _Prepared
) -> Plan[Switchboard | None]:
    """The switchboard, without the mutants that might start in another state if they were built alone."""
    switchboard = prepared.switchboard
    if switchboard is None or not prepared.unlinking:
        return switchboard
    numbers = dict(switchboard.numbers)
    doubtful = {numbers[site.mutant.id]: site for site in prepared.unlinking if site.mutant.id in numbers}
    for (package, suite), program in switchboard.built.programs.items():
        acting = [value.name for value in acting_values(campaign.module, package)]
        pristine = oracle.pristine.programs[package, suite]
        found = may_change_the_start(pristine.text, program.text, acting, doubtful) if acting else set()
        if found is None:
            sites = [site for site in prepared.sites if site not in prepared.unlinking]
            step, tests = "switched/rebuild", campaign.tests
            return (yield from build_switchboard(bench, step, sites, tests, prepared.changeable, merge=True))
        for number in found:
            del numbers[doubtful.pop(number).mutant.id]
    return replace(switchboard, numbers=numbers)


def _judge_by_switch(
    campaign: ModuleCampaign, toolchain: Embedded, oracle: Oracle, changeable: frozenset[str], switchboard: Switchboard
) -> Plan[list[Verdict]]:
    """Judges each switched mutant by the tests that reach it. None is judged if they fail with no switch on."""
    bench, tests = toolchain.bench, campaign.tests
    session = Session(
        bench,
        toolchain.node_version,
        switchboard.built,
        tests,
        oracle.seconds,
        switchboard.probes,
        switchboard.switches,
    )
    stateful = tests_that_mention(campaign.module, tests, changeable)
    whole = yield from record_reach(session, "switched/coverage", range(len(tests)), stateful)
    if whole is None:
        return []
    packages_on_host = {name for name in campaign.tested_packages if reaches_the_host(campaign.module, name)}
    tests_on_host = {number for number, test in enumerate(tests) if test.package in packages_on_host}

    def reach_of(package: str) -> Plan[Reach | None]:
        """What each test reaches when the tests run in the order used for this package's mutants.

        Through the host, that may depend on which other packages' tests ran before it.
        """
        order = campaign.tests_for(package)
        in_order = [number for number in order if number in tests_on_host]
        if in_order == sorted(tests_on_host)[: len(in_order)]:
            return whole
        return (yield from record_reach(session, f"switched/coverage/{package}", order, stateful))

    mutated = dict.fromkeys(map(campaign.package_of, campaign.mutants))
    reaches = dict(zip(mutated, (yield from together(map(reach_of, mutated))), strict=True))
    verdicts, covered = [], []
    for mutant in campaign.mutants:
        package, number = campaign.package_of(mutant), switchboard.numbers.get(mutant.id)
        if number is None or (reach := reaches[package]) is None:
            continue
        if covering := reach.covering(number, campaign.tests_for(package)):
            isolated = not tests_on_host.isdisjoint(covering)
            needed = reach.needed(covering, campaign.tests_for(package), tests_on_host if isolated else set())
            covered.append(CoveredMutant(mutant, covering, Trial(number, needed), isolated, reach.cites))
        else:
            evidence = (*switchboard.built.steps, reach.step)
            reason = "No test reaches it."
            verdicts.append(Verdict(mutant.id, "SURVIVED", reason, evidence, covered_by=(), cites=reach.cites))
    yield from state(*verdicts)
    session = replace(session, budgets=whole.budgets)
    judged = yield from judge_covered(session, "switched/trials", covered, whole.milliseconds, judges_starts=False)
    if unstarted := [each for each in judged if isinstance(each, CoveredMutant)]:
        judged += yield from _judge_starts(session, oracle.pristine, unstarted, whole)
    return verdicts + [each for each in judged if isinstance(each, Verdict)]


def _judge_starts(
    session: Session, pristine: Built, covered: list[CoveredMutant], reach: Reach
) -> Plan[list[Verdict | CoveredMutant]]:
    """Judges the mutants under which a program failed to start.

    A failed start counts only in programs that hold the same values as a build of the mutant alone.
    """
    programs, module = session.built.programs, session.bench.module
    covered = [each for each in covered if not find_site(module, each.mutant).const]
    if not covered or any(computes_more(pristine.programs[suite].text, programs[suite].text) for suite in programs):
        return []
    if len(set(programs.values())) < len(programs):  # suites share a program, which moon would link apart
        lenient = replace(session.bench, ignore_warnings=True)
        tests = [session.tests[number] for number in sorted({n for each in covered for n in each.trial.tests})]
        apart = yield from compiling.build(lenient, "switched/apart", session.built.overlay, (), tests)
        if not isinstance(apart, Built):
            return []
        session = replace(session, built=apart)
    return (yield from judge_covered(session, "switched/starts", covered, reach.milliseconds, judges_starts=True))
