"""What follows when a test hangs or dies under a mutant: a failure of any other test is still a kill.

Both modes look for one in the same way, and with the same steps for each test. Only on js can every build count steps.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from profiles.model.plan import Plan, both
from profiles.model.results import Build, Built
from profiles.model.tests import Test
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.trials import NO_MUTANT, CoverageRow, Session, Steps, Trial, run_trials
from profiles.mutation.toolchain import Oracle


@dataclass(frozen=True)
class Allowance:
    """A test may take `factor` times the steps of its unmutated run, and some more."""

    factor: int
    spare_steps: int
    spare_turns: int

    def budgets(self, taken: Mapping[int, Steps]) -> dict[int, Steps]:
        factor, steps, turns = self.factor, self.spare_steps, self.spare_turns
        return {
            test: Steps(factor * each.own + steps, factor * each.start + steps, factor * each.turns + turns)
            for test, each in taken.items()
        }


BRIEF = Allowance(3, 30_000, 3_000)  # running out of it decides nothing
FULL = Allowance(100, 100_000_000, 100_000_000)


@dataclass(frozen=True)
class Scouted:
    halted: frozenset[int]  # the tests that did not end
    failing: Trial | None  # the others, up to one that fails; they pass with no mutant
    disturbed: bool = False


def steps_of(rows: Iterable[CoverageRow]) -> dict[int, Steps]:
    """What each test of a coverage run took."""
    steps, start = {}, 0
    for row in rows:
        if row.starting:
            start = row.steps
        else:
            steps[row.test] = Steps(row.steps, start, row.turns)
    return steps


def scout(session: Session, pristine: Built, step: str, trials: Sequence[Trial]) -> Plan[list[Scouted]]:
    """Runs each trial on past the tests that halt, up to its first failure. `session` has BRIEF budgets."""
    found: list[Scouted] = []
    while len(found) < len(trials):
        waiting = trials[len(found) :][: None if session.shares_a_process else 1]
        answers = yield from run_trials(session, f"{step}-{len(found)}", waiting, past_halts=True)
        for number, (trial, (halted, failed)) in enumerate(zip(waiting, answers.past_halts, strict=False)):
            leading = trial.tests[: trial.tests.index(failed) + 1] if failed is not None else ()
            failing = Trial(trial.mutant, tuple(test for test in leading if test not in halted)) if leading else None
            found.append(Scouted(halted, failing, number in answers.disturbed))
    # A test may fail only because it needs one that was left out.
    controls = list(dict.fromkeys(Trial(NO_MUTANT, each.failing.tests) for each in found if each.failing))
    unmutated, passed, done = replace(session, built=pristine, budgets=None, still={}), set(), 0
    while done < len(controls):
        waiting = controls[done:][: None if session.shares_a_process else 1]
        runs = (yield from run_trials(unmutated, f"{step}-control-{done}", waiting)).runs
        passed |= {trial.tests for trial, run in zip(waiting, runs, strict=False) if run.passed}
        done += len(runs)
    return [each if each.failing and each.failing.tests in passed else replace(each, failing=None) for each in found]


def looking_past_halts(oracle: Oracle, driven: Driven | None) -> Oracle:
    """The same oracle, for which `driven` scouts the mutants that are built alone."""
    if driven is None or driven.bench.module.target != "js":
        return oracle

    def with_programs(step: str, built: Built, tests: Sequence[Test]) -> Plan[Build]:
        return built if built.programs else (yield from driven.build(step, built.overlay, (), tests))

    def failing_tests(step: str, built: Built, tests: Sequence[Test]) -> Plan[Sequence[Test]]:
        pristine, mutated = yield from both(
            with_programs(f"{step}/pristine", oracle.pristine, tests), with_programs(f"{step}/mutated", built, tests)
        )
        if not (isinstance(pristine, Built) and isinstance(mutated, Built)):
            return ()
        session = Session(driven.bench, driven.node_version, pristine, tests, oracle.seconds)
        everything = [Trial(NO_MUTANT, tuple(range(len(tests))))]
        measured = yield from run_trials(session, f"{step}/steps", everything, coverage=True)
        if not measured.runs[0].passed:
            return ()
        session = replace(session, built=mutated, budgets=BRIEF.budgets(steps_of(measured.coverage)))
        [found] = yield from scout(session, pristine, f"{step}/tests", everything)
        return [tests[number] for number in found.failing.tests] if found.failing else ()

    return replace(oracle, failing_past_a_halt=failing_tests)
