"""Judges all mutants from one build, with the verdicts that a build for each would give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.plan import Plan, both, state, together
from profiles.model.results import Built, Refused
from profiles.moonbit.effects.host import HostUse
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.switched.instrument import Switchboard, build_switchboard, hindrances
from profiles.moonbit.switched.objections import Objections, gather_objections
from profiles.moonbit.switched.selection import Reach, record_reach
from profiles.moonbit.switched.sites import Site, find_site
from profiles.moonbit.switched.starts import computes_the_same, doubts_in_any_program
from profiles.moonbit.switched.trials import CoveredMutant, judge_covered
from profiles.moonbit.switched.viability import check_viability
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.driven import Driven, merging
from profiles.moonbit.toolchains.halts import looking_past_halts
from profiles.moonbit.toolchains.trials import MACHINE_CODE, Session, Trial
from profiles.mutation.alone import judge_each_alone
from profiles.mutation.baseline import run_baseline, state_baseline
from profiles.mutation.toolchain import Oracle, Toolchain
from profiles.mutation.verdicts import unbuilt

NEVER_DIFFERENT = "In every test that reaches it, it gives the same value as the original."


@dataclass(frozen=True)
class _Prepared:
    """What is found out and built while the baseline runs."""

    objections: Objections
    sites: list[Site]  # of the viable mutants
    switchboard: Switchboard | None


def judge_switched(
    campaign: ModuleCampaign, reference: Toolchain, toolchain: Driven
) -> Plan[tuple[Oracle, list[Verdict]]]:
    """Runs the baseline and states each mutant's verdict.

    `reference` runs the baseline, and the mutants that get a build of their own.
    """
    oracle, prepared = yield from both(run_baseline(campaign, merging(reference)), _prepare(campaign, toolchain.bench))
    oracle = looking_past_halts(replace(oracle, toolchain=reference), toolchain)
    yield from state_baseline(campaign, oracle)
    verdicts = [unbuilt(mutant, why) for mutant, why in prepared.objections.items() if isinstance(why, Refused)]
    yield from state(*verdicts)
    if measured := (yield from _with_the_pristine_start(campaign, toolchain, oracle, prepared)):
        verdicts += yield from _judge_by_switch(campaign, oracle, *measured)
    judged = {verdict.mutant for verdict in verdicts}
    rest = [mutant for mutant in campaign.mutants if mutant.id not in judged]
    reasons = _why_alone(campaign, prepared, measured[0] if measured else None, rest)
    return oracle, verdicts + (yield from judge_each_alone(campaign, oracle, reasons))


def _why_alone(
    campaign: ModuleCampaign, prepared: _Prepared, session: Session | None, mutants: Sequence[Mutant]
) -> dict[Mutant, str]:
    """The first stage that each of these mutants did not pass."""
    hindered = hindrances(campaign.module, prepared.sites) if mutants else {}
    switched = set(session.switches.values()) if session else set()

    def why(mutant: str) -> str:
        if mutant in prepared.objections:
            return "Only a build of its own could tell whether it compiles."
        if mutant in hindered:
            return hindered[mutant]
        if prepared.switchboard is None or mutant not in prepared.switchboard.numbers:
            return "Its switch did not compile."
        if session is None:
            return "With every switch off, the program did not start or pass its tests as the unmutated one does."
        if mutant not in switched:
            return "It could change which top-level values the program computes as it starts."
        return "Behind a switch the program did not start, or the tests needed another order."

    return {mutant: why(mutant.id) for mutant in mutants}


def _prepare(campaign: ModuleCampaign, bench: Bench) -> Plan[_Prepared]:
    module = campaign.module
    sites = [find_site(module, mutant) for mutant in campaign.mutants]
    objections = yield from gather_objections(
        check_viability(bench, module.packages[name], [s for s in sites if campaign.package_of(s.mutant) == name])
        for name in campaign.packages
    )
    sites = [site for site in sites if site.mutant.id not in objections]
    switchboard = yield from build_switchboard(bench, "switched/build", sites, campaign.tests, merge=True)
    return _Prepared(objections, sites, switchboard)


def _with_the_pristine_start(
    campaign: ModuleCampaign, toolchain: Driven, oracle: Oracle, prepared: _Prepared
) -> Plan[tuple[Session, Reach] | None]:
    """The switched programs and what their tests reach, without the mutants that might start in another state alone.

    None if the switches do not compile, or the tests fail with all of them off.
    """
    tests, bench = campaign.tests, toolchain.bench

    def measure(step: str, switchboard: Switchboard) -> Plan[tuple[Session, Reach | None]]:
        built, probes, switches = switchboard.built, switchboard.probes, switchboard.switches
        session = Session(bench, toolchain.node_version, built, tests, oracle.seconds, probes, switches)
        return session, (yield from record_reach(session, step, range(len(tests))))

    if prepared.switchboard is None:
        return None
    session, whole = yield from measure("switched/coverage", prepared.switchboard)
    doubts = yield from doubts_in_any_program(session, "switched/twin", oracle.pristine, whole, prepared.sites)
    switches = {number: mutant for number, mutant in session.switches.items() if number not in doubts.switches}
    session = replace(session, switches=switches)
    if doubts.has_changed:
        kept = set(switches.values())
        sites = [site for site in prepared.sites if site.mutant.id in kept]
        if (rebuilt := (yield from build_switchboard(bench, "switched/rebuild", sites, tests, merge=True))) is None:
            return None
        session, whole = yield from measure("switched/recoverage", rebuilt)
        if (yield from doubts_in_any_program(session, "switched/retwin", oracle.pristine, whole, sites)).has_changed:
            return None
    return (session, whole) if whole else None


def _judge_by_switch(campaign: ModuleCampaign, oracle: Oracle, session: Session, whole: Reach) -> Plan[list[Verdict]]:
    """Judges each switched mutant by the tests that reach it."""
    uses = [session.host_use((test.package, test.suite)) for test in session.tests]
    tests_on_host = {number for number, use in enumerate(uses) if use == "any"}
    # Machine code tells of its switches on standard output, which foreign code can redirect.
    hiding = tests_on_host if session.bench.module.target in MACHINE_CODE else set()
    numbers = {mutant: number for number, mutant in session.switches.items()}

    def reach_of(package: str) -> Plan[Reach | None]:
        """What each test reaches when the tests run in the order used for this package's mutants.

        Through the host, that may depend on which other packages' tests ran before it.
        """
        order = campaign.tests_for(package)
        in_order = [number for number in order if number in tests_on_host]
        if in_order == sorted(tests_on_host)[: len(in_order)]:
            return whole
        return (yield from record_reach(session, f"switched/coverage/{package}", order))

    mutated = dict.fromkeys(map(campaign.package_of, campaign.mutants))
    reaches = dict(zip(mutated, (yield from together(map(reach_of, mutated))), strict=True))

    def to_judge(mutant: Mutant, reach: Reach) -> Verdict | CoveredMutant:
        number, candidates = numbers[mutant.id], campaign.tests_for(campaign.package_of(mutant))
        covering, affected = reach.covering(number, candidates), reach.affected(number, candidates)
        if suspects := hiding.intersection(candidates).union(affected):
            use = max((uses[test] for test in suspects), key=get_args(HostUse).index)
            needed = reach.needed(affected, candidates, tests_on_host if use == "any" else set())
            return CoveredMutant(mutant, covering, Trial(number, needed), use, reach.cites)
        reason, evidence = NEVER_DIFFERENT if covering else "No test reaches it.", (*session.built.steps, reach.step)
        return Verdict(mutant.id, "SURVIVED", reason, evidence, covered_by=covering, cites=reach.cites)

    verdicts: list[Verdict] = []

    def left_over(results: Iterable[Verdict | CoveredMutant]) -> list[CoveredMutant]:
        results = list(results)
        verdicts.extend(each for each in results if isinstance(each, Verdict))
        return [each for each in results if isinstance(each, CoveredMutant)]

    switched = [mutant for mutant in campaign.mutants if mutant.id in numbers]
    reached = {mutant: reach for mutant in switched if (reach := reaches[campaign.package_of(mutant)])}
    left = left_over(to_judge(mutant, reach) for mutant, reach in reached.items())
    yield from state(*verdicts)
    watching = replace(session, still=whole.sharing.still)
    left = left_over((yield from judge_covered(watching, "switched/trials", left, whole, judges_starts=False)))
    whole = whole.unwatched
    if watching.still:  # a mutant that changed one of those values needs every test that could notice
        left = left_over(to_judge(each.mutant, reached[each.mutant].unwatched) for each in left)
        left = left_over((yield from judge_covered(session, "switched/stateful", left, whole, judges_starts=False)))
    if left:
        left_over((yield from _judge_starts(session, oracle.pristine, left, whole)))
    return verdicts


def _judge_starts(
    session: Session, pristine: Built, covered: list[CoveredMutant], reach: Reach
) -> Plan[list[Verdict | CoveredMutant]]:
    """Judges the mutants under which a program failed to start.

    A failed start counts only in programs that hold the same values as a build of the mutant alone.
    """
    programs, module = session.built.programs, session.bench.module
    covered = [each for each in covered if not find_site(module, each.mutant).const]
    if not (covered and (yield from computes_the_same(session, "switched/twin-starts", pristine))):
        return []
    if len(set(programs.values())) < len(programs):  # suites share a program, which moon would link apart
        lenient = replace(session.bench, ignore_warnings=True)
        tests = [session.tests[number] for number in sorted({n for each in covered for n in each.trial.tests})]
        apart = yield from building.build(lenient, "switched/apart", session.built.overlay, (), tests)
        if not isinstance(apart, Built):
            return []
        session = replace(session, built=apart)
    return (yield from judge_covered(session, "switched/starts", covered, reach, judges_starts=True))
