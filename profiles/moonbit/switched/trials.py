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
from profiles.moonbit.toolchains.trials import NO_MUTANT, Session, Trial, run_trials
from profiles.mutation.verdicts import deciding, tested

_BATCH_MUTANTS = 250
_BATCHES_WANTED = 8  # enough to share among the workers, and few enough that each process warms up
_LEAST_BATCH_MILLISECONDS = 1000

FURTHER_STEPS = 100_000_000  # for each test, in the second go of a mutant that has used up its steps


@dataclass(frozen=True, eq=False)
class CoveredMutant:
    """A switched mutant that some tests reach, with the trial that judges it."""

    mutant: Mutant
    covering: tuple[int, ...]
    trial: Trial
    host_use: HostUse  # of the tests that reach it
    cites: tuple[Citation, ...] = ()  # the coverage that gave `covering`

    @property
    def isolated(self) -> bool:
        """Whether it needs a process and a restored checkout of its own."""
        return self.host_use == "any"


@dataclass(frozen=True)
class _Observed:
    test_run: TestRun
    failed_to_start: bool


def judge_covered(
    session: Session,
    step: str,
    covered: Sequence[CoveredMutant],
    milliseconds: Mapping[int, float],
    *,
    judges_starts: bool,
) -> Plan[list[Verdict | CoveredMutant]]:
    """Runs each mutant's trial, and states its verdict.

    Unless `judges_starts` is set, a mutant under which a program failed to start comes back unjudged.
    """
    groups = [
        *_batches([each for each in covered if not each.isolated], milliseconds, session.seconds),
        *([each] for each in covered if each.isolated),
    ]
    found = yield from together(
        _judge_batch(session, f"{step}/{n}", batch, judges_starts) for n, batch in enumerate(groups)
    )
    return [each for judged in found for each in judged]


def _batches(
    covered: Sequence[CoveredMutant], milliseconds: Mapping[int, float], limit: float
) -> Iterator[list[CoveredMutant]]:
    """Groups the mutants that share a process.

    The groups do not depend on the number of workers, and each fits well within the time limit of one test run.
    """

    def cost(each: CoveredMutant) -> float:
        return sum(milliseconds[test] for test in each.trial.tests)

    wanted = min(max(sum(map(cost, covered)) / _BATCHES_WANTED, _LEAST_BATCH_MILLISECONDS), 1000 * limit / 2)
    return batches(covered, cost, _BATCH_MUTANTS, wanted)


def _judge_batch(
    session: Session, step: str, batch: list[CoveredMutant], judges_starts: bool
) -> Plan[list[Verdict | CoveredMutant]]:
    session, tests = replace(session, shares_a_process=not batch[0].isolated), session.tests
    first = yield from _observe(session, step, [each.trial for each in batch])
    unstarted = [each for each in batch if first[each.trial].failed_to_start and not judges_starts]
    test_runs = {each: first[each.trial].test_run for each in batch if each not in unstarted}
    if spent := [each for each, test_run in test_runs.items() if test_run.halt and test_run.halt.cause == "steps"]:
        session = _with_further_steps(session)
        # Each has a process, and so the whole time limit, to itself.
        longer = yield from together(
            run_trials(session, f"{step}+longer-{each.trial.mutant}", [each.trial]) for each in spent
        )
        test_runs |= {each: answers.runs[0] for each, answers in zip(spent, longer, strict=True)}
    in_order = {each: deciding(test_run, each.trial.tests, tests) for each, test_run in test_runs.items()}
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
    return [*unstarted, *verdicts.values()]


def _with_further_steps(session: Session) -> Session:
    budgets = (session.budgets or {}).items()
    return replace(
        session, budgets={test: (own + FURTHER_STEPS, start + FURTHER_STEPS) for test, (own, start) in budgets}
    )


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
            seen[waiting[position]] = _Observed(test_run, position in answers.failed_to_start)
    return seen
