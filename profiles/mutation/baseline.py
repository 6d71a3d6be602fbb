"""The tests on pristine source: they must pass, twice, before any verdict counts."""

import math
from collections.abc import Sequence
from dataclasses import replace

from profiles.model.citations import cite
from profiles.model.facts.mutation import Baseline
from profiles.model.failures import explain_failure
from profiles.model.plan import Blocked, Plan, state, together
from profiles.model.results import Broken, Built, Halt, Refused, TestRun
from profiles.model.settings.mutation import ExcludedTest
from profiles.model.settings.writing import table
from profiles.model.tests import Test
from profiles.mutation.campaign import Campaign
from profiles.mutation.toolchain import Oracle, Toolchain
from profiles.mutation.verdicts import describe_halt

BASELINE_SECONDS = 1800
LEAST_SECONDS = 10
SLOWDOWN_ALLOWED = 10
WAY_ON = "\n`proofmark init` gives you a profile that leaves out"  # all advice about exclusions follows this
_MOST_SHOWN = 10


def run_baseline(campaign: Campaign, toolchain: Toolchain, step: str = "baseline") -> Plan[Oracle]:
    built = yield from _build(campaign, toolchain, f"{step}/build")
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


def _build(campaign: Campaign, toolchain: Toolchain, step: str) -> Plan[Built]:
    """Builds the unmutated source. Where each package has a build of its own, the first that fails ends the run."""
    names = tuple(dict.fromkeys((*campaign.packages, *campaign.tested_packages)))
    if len(names) < 2 or campaign.options.exact or campaign.options.toolchain == "native":
        return (yield from _require_built(toolchain, step, campaign.packages, campaign.tests))
    builds = yield from together(
        _require_built(toolchain, f"{step}/{name}", [name], [test for test in campaign.tests if test.package == name])
        for name in names
    )
    return joined(builds)


def _require_built(toolchain: Toolchain, step: str, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Built]:
    built = yield from toolchain.build(step, {}, packages, tests)
    hint = (f"\n{toolchain.advice}" if toolchain.advice else "") + f"{WAY_ON} what does not compile."
    if isinstance(built, Refused):
        shown = "".join(f"\n  {diagnostic}" for diagnostic in built.diagnostics[:_MOST_SHOWN])
        raise Blocked(f"The unmutated source does not compile:{shown}{hint}")
    if isinstance(built, Broken):
        hint = "\nMake room in the folder that TMPDIR names." if "ENOSPC" in built.reason else hint
        raise Blocked(f"The unmutated source could not be built. {built.reason}{hint}")
    return built


def joined(builds: Sequence[Built]) -> Built:
    """Several packages' builds of the unmutated source, as one."""
    programs = {suite: program for built in builds for suite, program in built.programs.items()}
    return replace(builds[0], steps=tuple(step for built in builds for step in built.steps), programs=programs)


def why_halted(halt: Halt) -> str:
    if "ERR_ACCESS_DENIED" in halt.detail:
        return f"Tests may start no program and use no file outside the source, which was tried {halt.detail}."
    return describe_halt(halt)


def _require_clean(campaign: Campaign, run: TestRun, how: str) -> None:
    if run.failures:
        failures = run.failures[:_MOST_SHOWN]
        shown = "".join(f"\n  {failure.test}: {explain_failure(failure.message)}" for failure in failures)
        more = f"\n  and {len(run.failures) - len(failures)} more" if run.failures[_MOST_SHOWN:] else ""
        lines = _lines(campaign, [failure.test for failure in failures], "fails on unmutated source")
        raise Blocked(f"These tests {how} on the unmutated source:{shown}{more}{WAY_ON} such tests.{lines}")
    if run.halt:
        remedy = {"time": " Raise --timeout.", "memory": " Raise memory_mib in the profile."}.get(run.halt.cause, "")
        remedy = "" if "call stack" in run.halt.detail else remedy  # no setting gives a deeper stack
        test = run.halt.test
        lines = _lines(campaign, [test], "does not finish on unmutated source") if test else ""
        why = f"{why_halted(run.halt)}{remedy}"
        raise Blocked(f"The tests do not finish on the unmutated source. {why}{WAY_ON} such tests.{lines}")
    if polluted := [path for path in run.changed if path in campaign.files]:
        raise Blocked(
            f"The tests change the source that they test: {', '.join(polluted[:_MOST_SHOWN])}.{WAY_ON} such tests."
        )


def _lines(campaign: Campaign, tests: Sequence[Test], reason: str) -> str:
    tables = "\n".join(table("exclude_test", exclusion_of(test, campaign.tests, reason)) for test in tests)
    return f" Or add these lines to proofmark.toml:\n\n{tables}"


def exclusion_of(test: Test, tests: Sequence[Test], reason: str) -> ExcludedTest:
    """By name where that is enough, since a name outlasts edits of the file."""
    if test.name and sum((other.path, other.name) == (test.path, test.name) for other in tests) == 1:
        return ExcludedTest(test.path, reason, name=test.name)
    return ExcludedTest(test.path, reason, line=test.line)
