"""Runs many switched mutants in each process, and then confirms what they did."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as amend

from profiles.model.citations import Citation
from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.plan import Plan, state, together
from profiles.model.results import TestRun
from profiles.model.tests import Test
from profiles.moonbit.toolchains.embedded.testing import NO_MUTANT, Session, Trial, run_trials
from profiles.mutation.verdicts import deciding, tested

_BATCH_MUTANTS = 250
_BATCHES_WANTED = 8  # enough to share among the workers, and few enough that each process warms up
_LEAST_BATCH_MILLISECONDS = 1000


@dataclass(frozen=True, eq=False)
class Subject:
    mutant: Mutant
    covering: tuple[int, ...]
    trial: Trial
    isolated: bool  # it may act on the host, so it needs a process and a restored checkout of its own
    cites: tuple[Citation, ...] = ()  # the coverage that gave `covering`


@dataclass(frozen=True)
class _Observed:
    run: TestRun
    failed_to_start: bool


def judge_subjects(
    session: Session, step: str, subjects: Sequence[Subject], milliseconds: Mapping[int, float], *, judges_starts: bool
) -> Plan[list[Verdict | Subject]]:
    """Unless it `judges_starts`, it gives back the subjects under which a program failed to start."""
    batches = [
        *_batches([subject for subject in subjects if not subject.isolated], milliseconds, session.seconds),
        *([subject] for subject in subjects if subject.isolated),
    ]
    found = yield from together(
        _judge_batch(session, f"{step}/{n}", batch, judges_starts) for n, batch in enumerate(batches)
    )
    return [result for results in found for result in results]


def _batches(subjects: Sequence[Subject], milliseconds: Mapping[int, float], limit: float) -> Iterator[list[Subject]]:
    """They do not depend on the number of workers, and each fits well within the limit for one run of the tests."""
    costs = [sum(milliseconds[test] for test in subject.trial.tests) for subject in subjects]
    wanted = min(max(sum(costs) / _BATCHES_WANTED, _LEAST_BATCH_MILLISECONDS), 1000 * limit / 2)
    batch: list[Subject] = []
    spent = 0.0
    for subject, cost in zip(subjects, costs, strict=True):
        batch.append(subject)
        spent += cost
        if len(batch) == _BATCH_MUTANTS or spent > wanted:
            yield batch
            batch, spent = [], 0.0
    if batch:
        yield batch


def _judge_batch(
    session: Session, step: str, batch: list[Subject], judges_starts: bool
) -> Plan[list[Verdict | Subject]]:
    session, tests = replace(session, shares_a_process=not batch[0].isolated), session.tests
    first = yield from _observe(session, step, [subject.trial for subject in batch])
    unstarted = [each for each in batch if first[each.trial].failed_to_start and not judges_starts]
    runs = {subject: first[subject.trial].run for subject in batch if subject not in unstarted}
    in_order = {subject: deciding(run, subject.trial.tests, tests) for subject, run in runs.items()}
    # The host can make a test fail by chance, and then a second try would be a second chance of a false kill.
    alone = {each: in_order[each] if each.isolated else _decisive(runs[each], in_order[each], tests) for each in runs}
    verdicts = yield from _confirm(session, f"{step}/again", runs, alone)
    # A test may need those before it, to fail or to pass.
    unsure = [each for each in runs if verdicts[each].outcome == "INCONCLUSIVE" and alone[each] != in_order[each]]
    verdicts |= yield from _confirm(session, f"{step}/in-order", {each: runs[each] for each in unsure}, in_order)
    yield from state(*verdicts.values())
    return [*unstarted, *verdicts.values()]


def _decisive(run: TestRun, numbers: tuple[int, ...], tests: Sequence[Test]) -> tuple[int, ...]:
    """The one test that failed or ran out of its steps, where there is one."""
    test = run.failures[0].test if run.failures else run.halt and run.halt.test
    return tuple(number for number in numbers if tests[number] == test) or numbers


def _confirm(
    session: Session, step: str, runs: Mapping[Subject, TestRun], chosen: Mapping[Subject, tuple[int, ...]]
) -> Plan[dict[Subject, Verdict]]:
    """Runs the chosen tests again where one failed, and with no mutant wherever they did not all pass."""
    repeats = {each: Trial(each.trial.mutant, chosen[each]) for each, run in runs.items() if run.failures}
    controls = {each: Trial(NO_MUTANT, chosen[each]) for each, run in runs.items() if not run.passed}
    seen = yield from _observe(session, step, list(dict.fromkeys([*repeats.values(), *controls.values()])))
    verdicts = {}
    for subject, run in runs.items():
        repeat, control = (seen[trials[subject]].run if subject in trials else None for trials in (repeats, controls))
        verdict = tested(subject.mutant.id, run, repeat, control, chosen[subject][-1])
        verdicts[subject] = amend(verdict, covered_by=subject.covering, cites=subject.cites + verdict.cites)
    return verdicts


def _observe(session: Session, step: str, trials: list[Trial]) -> Plan[dict[Trial, _Observed]]:
    """Only the first trial of a process is blamed for its death. A later one had less time, and runs again."""
    seen: dict[Trial, _Observed] = {}
    while len(seen) < len(trials):
        waiting = trials[len(seen) :][: None if session.shares_a_process else 1]
        answers = yield from run_trials(session, f"{step}+{len(seen)}" if seen else step, waiting)
        for position, run in enumerate(answers.runs[:-1] if answers.died and len(answers.runs) > 1 else answers.runs):
            seen[waiting[position]] = _Observed(run, position in answers.failed_to_start)
    return seen
