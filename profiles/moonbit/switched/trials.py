"""Runs many switched mutants in each process, and then confirms what they did."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as amend

from profiles.model.citations import Citation
from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.plan import Plan, state, together
from profiles.model.results import TestRun
from profiles.model.tests import Test
from profiles.moonbit.effects.host import HostUse
from profiles.moonbit.switched.batches import batches
from profiles.moonbit.switched.order import cheapest_first, halted_first
from profiles.moonbit.switched.selection import Reach
from profiles.moonbit.toolchains.halts import BRIEF, FULL, Scouted, scout
from profiles.moonbit.toolchains.trials import NO_MUTANT, Session, Trial, run_trials
from profiles.mutation.verdicts import deciding, tested

_BATCH_MUTANTS = 250
_BATCHES_WANTED = 8  # enough to share among the workers, and few enough that each process warms up
_LEAST_BATCH_MILLISECONDS = 1000
_MOST_LIMITS_IN_A_BATCH = 3  # if all its tests ran, and cold; most trials end at their first test


@dataclass(frozen=True, eq=False)
class CoveredMutant:
    """A switched mutant that some tests reach, with the trial that judges it."""

    mutant: Mutant
    covering: tuple[int, ...]
    trial: Trial  # in declared order
    host_use: HostUse  # of the tests that reach it
    cites: tuple[Citation, ...] = ()  # the coverage that gave `covering`

    @property
    def isolated(self) -> bool:
        """Whether it needs a process and a restored checkout of its own."""
        return self.host_use == "any"


@dataclass(frozen=True)
class _Observed:
    trial: Trial
    test_run: TestRun
    failed_to_start: bool
    died: bool  # it ended the process
    disturbed: bool  # it changed a value that had to be still

    @property
    def has_halted(self) -> bool:
        """Whether it stopped short, with no failure to show."""
        return not self.test_run.failures and self.test_run.halt is not None


def judge_covered(
    session: Session,
    step: str,
    covered: Sequence[CoveredMutant],
    reach: Reach,
    *,
    judges_starts: bool,
) -> Plan[list[Verdict | CoveredMutant]]:
    """Runs each mutant's trial, and states its verdict.

    A mutant comes back unjudged if it changed one of the session's still values or, unless `judges_starts` is set, if a
    program failed to start under it.
    """
    groups = [
        *_batches([each for each in covered if not each.isolated], reach.milliseconds, session.seconds),
        *([each] for each in covered if each.isolated),
    ]
    found = yield from together(
        _judge_batch(session, f"{step}/{n}", batch, reach, judges_starts) for n, batch in enumerate(groups)
    )
    return [each for judged in found for each in judged]


def _batches(
    covered: Sequence[CoveredMutant], milliseconds: Mapping[int, float], limit: float
) -> Iterator[list[CoveredMutant]]:
    """Groups the mutants that share a process.

    The groups do not depend on the number of workers. One that outlasts the time limit goes on in another process.
    """

    def cost(each: CoveredMutant) -> float:
        return sum(milliseconds[test] for test in each.trial.tests)

    wanted = max(sum(map(cost, covered)) / _BATCHES_WANTED, _LEAST_BATCH_MILLISECONDS)
    return batches(covered, cost, _BATCH_MUTANTS, min(wanted, 1000 * limit * _MOST_LIMITS_IN_A_BATCH))


def _judge_batch(
    session: Session, step: str, batch: list[CoveredMutant], reach: Reach, judges_starts: bool
) -> Plan[list[Verdict | CoveredMutant]]:
    tests, is_on_js = session.tests, session.bench.module.target == "js"
    brief = replace(session, shares_a_process=not batch[0].isolated, budgets=BRIEF.budgets(reach.steps))
    session = replace(brief, budgets=FULL.budgets(reach.steps))

    def first_trial(each: CoveredMutant) -> Trial:
        keeps_its_order = each.isolated or not is_on_js or each.trial.mutant in reach.differs_at_start
        return each.trial if keeps_its_order else Trial(each.trial.mutant, cheapest_first(reach, each.trial.tests))

    def is_void(observed: _Observed) -> bool:
        return observed.disturbed or (observed.failed_to_start and not judges_starts)

    seen = yield from _observe_each(brief, step, {each: first_trial(each) for each in batch})
    halted = {each: first for each, first in seen.items() if first.has_halted and not is_void(first)}
    seen |= yield from _after_halts(brief, session, step, reach, halted)
    test_runs = {each: last.test_run for each, last in seen.items() if not is_void(last)}
    session = replace(session, still={})
    in_order = {each: deciding(test_run, seen[each].trial.tests, tests) for each, test_run in test_runs.items()}
    # The host can make a test fail by chance, and then a second try would be a second chance of a false kill.
    alone = {
        each: _decisive(test_runs[each], in_order[each], tests) if each.host_use == "none" else in_order[each]
        for each in test_runs
    }
    verdicts = yield from _confirm(session, f"{step}/again", test_runs, alone)
    # A test may need those before it, to fail or to pass.
    unsure = [each for each in test_runs if verdicts[each].outcome == "INCONCLUSIVE" and alone[each] != in_order[each]]
    verdicts |= yield from _confirm(session, f"{step}/in-order", {each: test_runs[each] for each in unsure}, in_order)
    yield from state(*verdicts.values())
    return [verdicts.get(each, each) for each in batch]


def _after_halts(
    brief: Session, full: Session, step: str, reach: Reach, halted: Mapping[CoveredMutant, _Observed]
) -> Plan[dict[CoveredMutant, _Observed]]:
    """The deciding runs of the mutants whose first trial halted.

    That is one in which another test fails or else, with the full steps, one that has the tests in declared order.
    """
    is_on_js = brief.bench.module.target == "js"
    known = {each: _tested_apart(brief.tests, reach, each, first) for each, first in halted.items()}
    untested = {
        each: Trial(each.trial.mutant, tuple(test for test in first.trial.tests if test not in known[each]))
        for each, first in halted.items()
        if is_on_js and not first.died and each.trial.tests[1:]
    }
    alive = [each for each, trial in untested.items() if trial.tests]
    found = yield from scout(brief, brief.built, f"{step}+scout", [untested[each] for each in alive])
    scouted = dict.fromkeys(halted, Scouted(frozenset(), None)) | dict(zip(alive, found, strict=True))
    failing = {each: trial for each in alive if (trial := scouted[each].failing)}
    beyond = yield from _observe_each(full, f"{step}+beyond", failing)
    deciding = {each: last for each, last in beyond.items() if last.test_run.failures or last.disturbed}
    deciding |= {each: replace(halted[each], disturbed=True) for each in alive if scouted[each].disturbed}

    def second_go(each: CoveredMutant) -> Plan[_Observed]:
        """Runs a halted mutant again with the full steps, and with a process and the whole time limit to itself."""
        switch = each.trial.mutant
        suspects = scouted[each].halted.union(test for test, has_ended in known[each].items() if not has_ended)
        alone, tests = replace(full, expects_runaways=True), halted_first(reach, each.trial.tests, suspects)
        # A process that dies does not say in which test, and its control needs all that it was given. So few go first.
        count = next((position for position, test in enumerate(tests, 1) if test in suspects), len(tests))
        for name, trial in (("longer", Trial(switch, tests[:count])), ("longest", Trial(switch, tests))):
            observed = (yield from _observe(alone, f"{step}+{name}-{switch}", [trial]))[trial]
            if not observed.test_run.passed or count == len(tests):
                break
        return observed

    def is_settled(each: CoveredMutant) -> bool:
        """Whether a second go would only repeat the first."""
        halt = halted[each].test_run.halt
        return halted[each].trial == each.trial and halt is not None and halt.cause != "steps" and each not in failing

    again = [each for each in halted if each not in deciding and not is_settled(each)]
    return deciding | dict(zip(again, (yield from together(map(second_go, again))), strict=True))


def _tested_apart(tests: Sequence[Test], reach: Reach, each: CoveredMutant, first: _Observed) -> dict[int, bool]:
    """The tests of a halted trial that need not run again to find a failure, and whether each ended."""
    halt, order = first.test_run.halt, first.trial.tests
    last = next((n for n in order if halt and tests[n] == halt.test and each.host_use == "none"), None)
    ran = () if last is None else order[: order.index(last) + 1]
    return {test: test != last for test in ran if test not in reach.sharing.bound}


def _decisive(test_run: TestRun, numbers: tuple[int, ...], tests: Sequence[Test]) -> tuple[int, ...]:
    """The one test that failed or ran out of its steps, where there is one."""
    test = test_run.failures[0].test if test_run.failures else test_run.halt and test_run.halt.test
    return tuple(number for number in numbers if tests[number] == test) or numbers


def _confirm(
    session: Session,
    step: str,
    test_runs: Mapping[CoveredMutant, TestRun],
    chosen: Mapping[CoveredMutant, tuple[int, ...]],
) -> Plan[dict[CoveredMutant, Verdict]]:
    """Runs the chosen tests again where one failed, and with no mutant wherever they did not all pass."""
    repeats = {
        each: Trial(each.trial.mutant, chosen[each]) for each, test_run in test_runs.items() if test_run.failures
    }
    controls = {each: Trial(NO_MUTANT, chosen[each]) for each, test_run in test_runs.items() if not test_run.passed}
    seen = yield from _observe(session, step, list(dict.fromkeys([*repeats.values(), *controls.values()])))
    verdicts = {}
    for each, test_run in test_runs.items():
        repeat, control = (seen[trials[each]].test_run if each in trials else None for trials in (repeats, controls))
        verdict = tested(each.mutant.id, test_run, repeat, control, chosen[each][-1])
        verdicts[each] = amend(verdict, covered_by=each.covering, cites=each.cites + verdict.cites)
    return verdicts


def _observe(session: Session, step: str, trials: list[Trial]) -> Plan[dict[Trial, _Observed]]:
    """Runs the trials, in as many processes as it takes.

    Only the first trial of a process is blamed for its death. A later one had less time, and runs again.
    """
    seen: dict[Trial, _Observed] = {}
    while len(seen) < len(trials):
        waiting = trials[len(seen) :][: None if session.shares_a_process else 1]
        answers = yield from run_trials(session, f"{step}+{len(seen)}" if seen else step, waiting)
        for position, test_run in enumerate(
            answers.runs[:-1] if answers.died and len(answers.runs) > 1 else answers.runs
        ):
            seen[waiting[position]] = _Observed(
                waiting[position],
                test_run,
                position in answers.failed_to_start,
                answers.died and len(answers.runs) == 1,
                position in answers.disturbed,
            )
    return seen


def _observe_each(
    session: Session, step: str, trials: Mapping[CoveredMutant, Trial]
) -> Plan[dict[CoveredMutant, _Observed]]:
    seen = yield from _observe(session, step, list(trials.values()))
    return {each: seen[trial] for each, trial in trials.items()}
