"""Judges all mutants from one build, with the verdicts that a build for each would give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as amend

from profiles.moonbit.embedded import compiling
from profiles.moonbit.embedded.testing import NO_MUTANT, Session, Trial, run_trials
from profiles.moonbit.embedded.toolchain import Embedded
from profiles.moonbit.host import reaches_the_host
from profiles.moonbit.shared_state import changeable_values, tests_that_mention
from profiles.moonbit.start_up import deciding_the_start
from profiles.moonbit.toolchain import Built, Refused, TestRun
from profiles.mutation.alone import judge_each_alone
from profiles.mutation.baseline import run_baseline, state_baseline
from profiles.mutation.campaign import Campaign, Oracle
from profiles.mutation.facts import Mutant, Verdict
from profiles.mutation.switched.instrument import Switchboard, build_switchboard
from profiles.mutation.switched.selection import Reach, read_reach
from profiles.mutation.switched.sites import find_site
from profiles.mutation.switched.viability import Objections, check_viability
from profiles.mutation.verdicts import deciding, tested, unbuilt
from profiles.plan import Inconclusive, Plan, both, state, together

_BATCH_MUTANTS = 250
_BATCHES_WANTED = 8  # enough to share among the workers, and few enough that each process warms up
_LEAST_BATCH_MILLISECONDS = 1000


@dataclass(frozen=True)
class _Prepared:
    objections: Objections
    switchboard: Switchboard | None
    changeable: frozenset[str]
    reaching_the_host: frozenset[str]  # the tested packages whose programs could


@dataclass(frozen=True)
class _Subject:
    mutant: Mutant
    covering: tuple[int, ...]
    trial: Trial
    isolated: bool  # it may act on the host, so it needs a process and a restored checkout of its own


@dataclass(frozen=True)
class _Observed:
    run: TestRun
    failed_to_start: bool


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
                subjects.append(_Subject(mutant, covering, Trial(number, needed), isolated))
            else:
                verdicts.append(Verdict(mutant.id, "SURVIVED", "No test reaches it.", evidence, covered_by=()))
    yield from state(*verdicts)

    def judge_all(session: Session, step: str, subjects: Sequence[_Subject]) -> Plan[list[Verdict | _Subject]]:
        batches = [
            *_batches([subject for subject in subjects if not subject.isolated], reach, session.seconds),
            *([subject] for subject in subjects if subject.isolated),
        ]
        found = yield from together(_judge_batch(session, f"{step}/{n}", batch) for n, batch in enumerate(batches))
        return [result for results in found for result in results]

    results = yield from judge_all(session, "switched/trials", subjects)
    if unstarted := [result for result in results if isinstance(result, _Subject)]:
        lenient = replace(bench, ignore_warnings=True)
        needed_tests = [tests[number] for number in sorted({n for each in unstarted for n in each.trial.tests})]
        apart = yield from compiling.build(lenient, "switched/apart", switchboard.built.overlay, (), needed_tests)
        if isinstance(apart, Built):
            results += yield from judge_all(replace(session, built=apart), "switched/trials-apart", unstarted)
    return verdicts + [result for result in results if isinstance(result, Verdict)]


def _batches(subjects: Sequence[_Subject], reach: Reach, limit: float) -> Iterator[list[_Subject]]:
    """They do not depend on the number of workers, and each fits well within the limit for one run of the tests."""
    costs = [sum(reach.milliseconds[test] for test in subject.trial.tests) for subject in subjects]
    wanted = min(max(sum(costs) / _BATCHES_WANTED, _LEAST_BATCH_MILLISECONDS), 1000 * limit / 2)
    batch: list[_Subject] = []
    milliseconds = 0.0
    for subject, cost in zip(subjects, costs, strict=True):
        batch.append(subject)
        milliseconds += cost
        if len(batch) == _BATCH_MUTANTS or milliseconds > wanted:
            yield batch
            batch, milliseconds = [], 0.0
    if batch:
        yield batch


def _judge_batch(session: Session, step: str, batch: list[_Subject]) -> Plan[list[Verdict | _Subject]]:
    """Gives back the subjects whose suites need programs of their own, as moon would link them."""
    isolated = batch[0].isolated
    session = replace(session, keeps_functions=not isolated)
    first = yield from _observe(session, step, [subject.trial for subject in batch], isolated)
    results: list[Verdict | _Subject] = []
    pending: list[tuple[_Subject, TestRun, Trial, Trial]] = []
    for subject in batch:
        seen = first[subject.trial]
        if seen.failed_to_start and _shares_programs(session.built):
            results.append(subject)  # a suite with a program of its own may not hold the value that failed
        else:
            again = deciding(seen.run, subject.trial.tests, session.tests)
            pending.append((subject, seen.run, Trial(subject.trial.mutant, again), Trial(NO_MUTANT, again)))
    repeats = [repeat for _, run, repeat, _ in pending if run.failures]
    controls = [control for _, run, _, control in pending if not run.passed]
    second = yield from _observe(session, f"{step}/again", list(dict.fromkeys(repeats + controls)), isolated)
    for subject, run, repeat, control in pending:
        repeated = second[repeat].run if run.failures else None
        verdict = tested(
            subject.mutant.id, run, repeated, None if run.passed else second[control].run, repeat.tests[-1]
        )
        results.append(amend(verdict, covered_by=subject.covering))
    yield from state(*(result for result in results if isinstance(result, Verdict)))
    return results


def _shares_programs(built: Built) -> bool:
    return len(set(built.programs.values())) < len(built.programs)


def _observe(session: Session, step: str, trials: list[Trial], isolated: bool) -> Plan[dict[Trial, _Observed]]:
    """Only the first trial of a process is blamed for its death. A later one had less time, and runs again."""
    seen: dict[Trial, _Observed] = {}
    while len(seen) < len(trials):
        waiting = trials[len(seen) :][: 1 if isolated else None]
        answers = yield from run_trials(session, f"{step}+{len(seen)}" if seen else step, waiting)
        for position, run in enumerate(answers.runs[:-1] if answers.died and len(answers.runs) > 1 else answers.runs):
            seen[waiting[position]] = _Observed(run, position in answers.failed_to_start)
    return seen
