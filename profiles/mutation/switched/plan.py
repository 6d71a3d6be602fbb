"""Judges all mutants from one build, with the verdicts that a build for each would give."""

from dataclasses import dataclass, replace

from profiles.moonbit.embedded import compiling
from profiles.moonbit.embedded.testing import NO_MUTANT, Session, Trial, run_trials
from profiles.moonbit.embedded.toolchain import Embedded
from profiles.moonbit.host import reaches_the_host
from profiles.moonbit.shared_state import changeable_values, tests_that_mention
from profiles.moonbit.start_up import deciding_the_start
from profiles.moonbit.toolchain import Built, Refused
from profiles.mutation.alone import judge_each_alone
from profiles.mutation.baseline import run_baseline, state_baseline
from profiles.mutation.campaign import Campaign, Oracle
from profiles.mutation.facts import Verdict
from profiles.mutation.switched.deletions import Objections
from profiles.mutation.switched.instrument import Switchboard, build_switchboard
from profiles.mutation.switched.selection import read_reach
from profiles.mutation.switched.sites import find_site
from profiles.mutation.switched.trials import Subject, judge_subjects
from profiles.mutation.switched.viability import check_viability
from profiles.mutation.verdicts import unbuilt
from profiles.plan import Inconclusive, Plan, both, state, together


@dataclass(frozen=True)
class _Prepared:
    objections: Objections
    switchboard: Switchboard | None
    changeable: frozenset[str]
    reaching_the_host: frozenset[str]  # the tested packages whose programs could


def judge_switched(campaign: Campaign, toolchain: Embedded) -> Plan[tuple[Oracle, list[Verdict]]]:
    oracle, prepared = yield from both(
        run_baseline(campaign, replace(toolchain, merge=True)), _prepare(campaign, toolchain)
    )
    oracle = replace(oracle, toolchain=toolchain)
    yield from state_baseline(campaign, oracle)
    verdicts = [unbuilt(mutant, why) for mutant, why in prepared.objections.items() if isinstance(why, Refused)]
    yield from state(*verdicts)
    if prepared.switchboard:
        verdicts += yield from _judge_by_switch(campaign, toolchain, oracle, prepared, prepared.switchboard)
    judged = {verdict.mutant for verdict in verdicts}
    rest = [mutant for mutant in campaign.mutants if mutant.id not in judged]
    return oracle, verdicts + (yield from judge_each_alone(campaign, oracle, rest))


def _prepare(campaign: Campaign, toolchain: Embedded) -> Plan[_Prepared]:
    module, bench = campaign.module, toolchain.bench
    sites = [find_site(module, mutant) for mutant in campaign.mutants]
    found = yield from together(
        check_viability(bench, module.packages[name], [s for s in sites if campaign.package_of(s.mutant) == name])
        for name in campaign.packages
    )
    objections = {mutant: why for each in found for mutant, why in each.items()}
    programs = dict.fromkeys(test.package for test in campaign.tests)
    hosted = {name for name in programs if reaches_the_host(module, name)}
    try:
        changeable = frozenset(value for name in programs for value in changeable_values(module, name))
        deciding_start = {declaration for name in programs for declaration in deciding_the_start(module, name)}
    except Inconclusive:  # a dependency does not parse, so no edit is known to leave the start as it is
        hosted, changeable, deciding_start = set(programs), frozenset(), {site.declaration for site in sites}
    viable = [
        site
        for site in sites
        if site.mutant.id not in objections and not (site.declaration in deciding_start and site.may_unlink)
    ]
    switchboard = yield from build_switchboard(bench, "switched/build", viable, campaign.tests, changeable, merge=True)
    return _Prepared(objections, switchboard, changeable, frozenset(hosted))


def _judge_by_switch(
    campaign: Campaign, toolchain: Embedded, oracle: Oracle, prepared: _Prepared, switchboard: Switchboard
) -> Plan[list[Verdict]]:
    """Gives no verdicts if the tests do not pass with every switch off."""
    bench, tests = toolchain.bench, campaign.tests
    session = Session(bench, toolchain.node_version, switchboard.built, tests, oracle.seconds, switchboard.probes)
    everything = Trial(NO_MUTANT, tuple(range(len(tests))))
    recorded = yield from run_trials(session, "switched/coverage", [everything], coverage=True)
    reach = read_reach(tests, recorded.coverage, tests_that_mention(campaign.module, tests, prepared.changeable))
    if reach is None or not recorded.runs[0].passed:
        return []
    session = replace(session, budgets=reach.budgets)
    evidence = (*switchboard.built.steps, "switched/coverage")
    hosted = {number for number, test in enumerate(tests) if test.package in prepared.reaching_the_host}
    verdicts, subjects = [], []
    for mutant in campaign.mutants:
        if (number := switchboard.numbers.get(mutant.id)) is not None:
            candidates = campaign.tests_for(campaign.package_of(mutant))
            if covering := reach.covering(number, candidates):
                isolated = not hosted.isdisjoint(covering)
                needed = reach.needed(covering, candidates, hosted if isolated else set())
                subjects.append(Subject(mutant, covering, Trial(number, needed), isolated))
            else:
                verdicts.append(Verdict(mutant.id, "SURVIVED", "No test reaches it.", evidence, covered_by=()))
    yield from state(*verdicts)
    results = yield from judge_subjects(session, "switched/trials", subjects, reach.milliseconds)
    if unstarted := [result for result in results if isinstance(result, Subject)]:
        lenient = replace(bench, ignore_warnings=True)
        needed_tests = [tests[number] for number in sorted({n for each in unstarted for n in each.trial.tests})]
        apart = yield from compiling.build(lenient, "switched/apart", switchboard.built.overlay, (), needed_tests)
        if isinstance(apart, Built):
            session = replace(session, built=apart)
            results += yield from judge_subjects(session, "switched/trials-apart", unstarted, reach.milliseconds)
    return verdicts + [result for result in results if isinstance(result, Verdict)]
