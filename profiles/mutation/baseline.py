"""The tests on pristine source: they must pass, twice, before any verdict counts."""

import json
import math
from collections.abc import Sequence

from profiles.model.citations import cite
from profiles.model.facts.mutation import Baseline, shorten
from profiles.model.plan import Blocked, Plan, state
from profiles.model.results import Broken, Refused, TestRun
from profiles.model.tests import Test
from profiles.mutation.campaign import Campaign
from profiles.mutation.toolchain import Oracle, Toolchain
from profiles.mutation.verdicts import describe_halt

BASELINE_SECONDS = 1800
LEAST_SECONDS = 10
SLOWDOWN_ALLOWED = 10
_MOST_SHOWN = 10


def run_baseline(campaign: Campaign, toolchain: Toolchain, step: str = "baseline") -> Plan[Oracle]:
    built = yield from toolchain.build(f"{step}/build", {}, campaign.packages, campaign.tests)
    hint = f"\n{toolchain.advice}" if toolchain.advice else ""
    if isinstance(built, Refused):
        shown = "".join(f"\n  {diagnostic}" for diagnostic in built.diagnostics[:_MOST_SHOWN])
        raise Blocked(f"The unmutated source does not compile:{shown}{hint}")
    if isinstance(built, Broken):
        hint = "\nMake room in the folder that TMPDIR names." if "ENOSPC" in built.reason else hint
        raise Blocked(f"The unmutated source could not be built. {built.reason}{hint}")
    chosen = campaign.options.timeout_seconds or campaign.profile.timeout_seconds
    runs = []
    for attempt in (1, 2) if campaign.tests else ():
        run = yield from toolchain.test(
            f"{step}/test/{attempt}", built, campaign.tests, chosen or BASELINE_SECONDS, thorough=True
        )
        _require_clean(campaign, run, "fail" if attempt == 1 else "passed once and then failed")
        runs.append(run)
    slowest = max((run.seconds for run in runs), default=0)
    cites = cite("run", runs[0].rows) + cite("repeat", runs[1].rows) if runs else ()
    return Oracle(toolchain, built, chosen or max(LEAST_SECONDS, math.ceil(SLOWDOWN_ALLOWED * slowest)), cites)


def state_baseline(campaign: Campaign, oracle: Oracle) -> Plan[None]:
    return state(Baseline(campaign.tests, oracle.seconds, oracle.cites))


def _require_clean(campaign: Campaign, run: TestRun, how: str) -> None:
    if run.failures:
        failures = run.failures[:_MOST_SHOWN]
        shown = "".join(f"\n  {failure.test}: {shorten(failure.message, 200)}" for failure in failures)
        more = f"\n  and {len(run.failures) - len(failures)} more" if run.failures[_MOST_SHOWN:] else ""
        lines = "\n".join(_exclusion(failure.test, campaign.tests) for failure in failures)
        raise Blocked(
            f"These tests {how} on the unmutated source:{shown}{more}\n"
            f"Fix them, or leave them out with these lines in proofmark.toml:\n\n{lines}"
        )
    if run.halt:
        remedy = {"time": " Raise --timeout.", "memory": " Raise memory_mib in the profile."}.get(run.halt.cause, "")
        raise Blocked(f"The tests do not finish on the unmutated source. {describe_halt(run.halt)}{remedy}")
    if polluted := [path for path in run.changed if path in campaign.files]:
        raise Blocked(f"The tests change the source that they test: {', '.join(polluted[:_MOST_SHOWN])}.")


def _exclusion(test: Test, tests: Sequence[Test]) -> str:
    is_unique = test.name and sum((other.path, other.name) == (test.path, test.name) for other in tests) == 1
    which = f"name = {_quoted(test.name)}" if is_unique else f"line = {test.line}"
    return f'[[exclude_test]]\npath = {_quoted(test.path)}\n{which}\nreason = "fails on unmutated source"\n'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # a JSON string is a TOML string too
