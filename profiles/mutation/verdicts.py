"""From what a toolchain reported to a mutant's outcome. These rules serve every toolchain and mode."""

from collections.abc import Sequence

from profiles.model.citations import Role, cite, cite_steps
from profiles.model.facts.mutation import Outcome, Verdict, shorten
from profiles.model.failures import explain_failure
from profiles.model.results import Broken, Halt, Refused, TestRun
from profiles.model.tests import Test

_HALTS = {
    "time": "It ran out of time {}.",
    "steps": "It ran out of steps {}: a loop went on far longer than on unmutated source.",
    "memory": "It ran out of memory {}.",
    "crash": "The test program died: {}.",
    "unclear": "The tests gave no clear result: {}.",
}


def describe_halt(halt: Halt) -> str:
    return _HALTS[halt.cause].format(shorten(halt.detail, 400).removesuffix("."))


def unbuilt(mutant: str, build: Refused | Broken) -> Verdict:
    if isinstance(build, Broken):
        return Verdict(mutant, "INCONCLUSIVE", build.reason, build.steps)
    message = shorten(build.diagnostics[0].message, 200)
    cites = cite_steps("refusal", build.steps)
    return Verdict(mutant, "UNVIABLE", f"The compiler refused it: {message}", build.steps, cites=cites)


def deciding(run: TestRun, numbers: Sequence[int], tests: Sequence[Test]) -> tuple[int, ...]:
    """The tests to run again, with and without the mutant: those up to the first failure, or else all."""
    if not run.failures:
        return tuple(numbers)
    last = next(position for position, number in enumerate(numbers) if tests[number] == run.failures[0].test)
    return tuple(numbers[: last + 1])


def tested(mutant: str, run: TestRun, repeat: TestRun | None, control: TestRun | None, last: int | None) -> Verdict:
    """The verdict on a mutant whose tests ran.

    `repeat` is the deciding tests once more, `control` the same with no mutant, and `last` the last of them.
    """
    steps = tuple(dict.fromkeys(observed.step for observed in (run, repeat, control) if observed))
    outcome, reason = _outcome(run, repeat, control)
    roles: dict[Role, TestRun | None] = {"run": run, "repeat": repeat, "control": control}
    cites = tuple(each for role, observed in roles.items() if observed for each in cite(role, observed.rows))
    return Verdict(mutant, outcome, reason, steps, killed_by=last if outcome == "KILLED" else None, cites=cites)


def _outcome(run: TestRun, repeat: TestRun | None, control: TestRun | None) -> tuple[Outcome, str]:
    if run.passed:
        return "SURVIVED", "Every test passed."
    if control is None or not control.passed:
        return "INCONCLUSIVE", "The same tests did not pass with no mutant either."
    if run.failures:
        failure = run.failures[0]
        if repeat is None or not repeat.failures or repeat.failures[0].test != failure.test:
            return "INCONCLUSIVE", f"{failure.test} failed once, and not in the same way when it ran again."
        return "KILLED", f"{failure.test} failed: {explain_failure(failure.message)}"
    assert run.halt is not None
    match run.halt.cause:
        case "time" | "steps" | "memory":
            return "TIMEOUT", describe_halt(run.halt)
        case "crash":
            return "CRASHED", describe_halt(run.halt)
    return "INCONCLUSIVE", describe_halt(run.halt)
