"""Finds the tests that keep a baseline from passing."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

from profiles.model.facts.mutation import shorten
from profiles.model.failures import explain_failure
from profiles.model.phrases import some
from profiles.model.plan import Blocked, Plan, together
from profiles.model.results import Built, TestRun
from profiles.model.tests import Test
from profiles.moonbit.survey.halving import shortest
from profiles.mutation.baseline import why_halted
from profiles.mutation.toolchain import Toolchain

_LONGEST_MESSAGE = 400
_FEW = 12  # so many tests are run one by one, with no groups between
_SPARE_TRIES = 4  # beyond one for each test: a try may only find the tests slow, or meet a fault that does not recur
_SLACK = 3  # how much slower than before a run of tests may be


@dataclass(frozen=True)
class Patience:
    """Seconds. Only a test that runs alone is ever blamed for its time, so the short limit costs no test its place."""

    group: float  # until several tests are split, to see whether one of them hangs
    test: float  # until one test is taken to hang

    def after(self, seconds: float) -> float:
        """For tests that are known to end, and took this long."""
        return self.test + _SLACK * seconds


@dataclass(frozen=True)
class Examined:
    faults: dict[Test, str]
    seconds: float  # that the other tests take, or more


@dataclass(frozen=True)
class Examiner:
    toolchain: Toolchain
    built: Built
    source: Container[str]  # the files that no test may change
    patience: Patience

    def examine(self, step: str, tests: Sequence[Test], known_seconds: float | None = None) -> Plan[Examined]:
        """Runs the tests in order, without each that stops or spoils the run, until the rest have run through."""
        faults: dict[Test, str] = {}
        for attempt in range(len(tests) + _SPARE_TRIES):
            rest, numbered = [test for test in tests if test not in faults], f"{step}/{attempt}"
            if not rest:
                return Examined(faults, 0)
            limit = self._limit(rest) if known_seconds is None else self.patience.after(known_seconds)
            run = yield from self._run(numbered, rest, limit)
            if not self._is_spoilt(run):
                failed = {each.test: f"fails: {explain_failure(each.message)}" for each in run.failures}
                return Examined(faults | failed, run.seconds)
            if run.halt and run.halt.test:
                faults[run.halt.test] = self._reason(run, limit)
                continue
            apart = yield from self._apart(numbered, rest, run, limit)
            faults |= apart.faults
            is_slow = known_seconds is None and run.halt is not None and run.halt.cause == "time"
            if is_slow:
                known_seconds = apart.seconds
            elif not apart.faults:
                faults |= yield from self._in_company(f"{numbered}/leading", rest, limit)
        raise Blocked(
            f"The tests of {tests[0].package} do not always finish, and no single test is to blame each time."
        )

    def _apart(
        self, step: str, tests: Sequence[Test], run: TestRun, limit: float, *, is_part: bool = False
    ) -> Plan[Examined]:
        """The tests that spoil a run by themselves. `run` is that of all of them.

        Each split on the way to a test that hangs costs a time limit, so there are two wide ones and no halving.
        A failure counts for nothing here: the test may need those before it.
        """
        if not self._is_spoilt(run):
            return Examined({}, run.seconds)
        if len(tests) == 1:
            return Examined({tests[0]: self._reason(run, limit)}, 0)

        def of_part(start: int) -> Plan[Examined]:
            part, numbered = tests[start : start + size], f"{step}/{start}"
            again = yield from self._run(numbered, part, self._limit(part))
            return (yield from self._apart(numbered, part, again, self._limit(part), is_part=True))

        size = 1 if is_part or len(tests) <= _FEW else math.isqrt(len(tests))
        parts = yield from together(map(of_part, range(0, len(tests), size)))
        faults = {test: reason for part in parts for test, reason in part.faults.items()}
        return Examined(faults, sum(part.seconds for part in parts))

    def _in_company(self, step: str, tests: Sequence[Test], limit: float) -> Plan[dict[Test, str]]:
        """The first test that spoils a run only after others. None, if the fault does not come again."""
        runs: dict[int, TestRun] = {}

        def spoils(count: int) -> Plan[bool]:
            runs[count] = yield from self._run(f"{step}/{count}", tests[:count], limit)
            return self._is_spoilt(runs[count])

        if not (yield from spoils(len(tests))):
            return {}
        count = yield from shortest(spoils, 0, len(tests))
        return {tests[count - 1]: f"after the tests before it, {self._reason(runs[count], limit)}"}

    def _run(self, step: str, tests: Sequence[Test], seconds: float) -> Plan[TestRun]:
        return self.toolchain.test(step, self.built, tests, seconds, thorough=True)

    def _limit(self, tests: Sequence[Test]) -> float:
        return self.patience.test if len(tests) == 1 else self.patience.group

    def _is_spoilt(self, run: TestRun) -> bool:
        return run.halt is not None or any(path in self.source for path in run.changed)

    def _reason(self, run: TestRun, limit: float) -> str:
        if run.halt is None:
            return f"changes the source: {some([path for path in run.changed if path in self.source])}"
        if run.halt.cause == "time":
            return f"hangs, or takes more than {math.ceil(limit)} s"
        return f"does not finish. {shorten(why_halted(run.halt), _LONGEST_MESSAGE)}"
