"""One mutant in a build of its own: all of `--exact`, and what the default mode falls back to."""

from collections.abc import Mapping

from msgspec.structs import replace

from profiles.model.citations import cite_steps
from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.plan import Plan, state, together
from profiles.model.results import Built
from profiles.mutation.campaign import Campaign
from profiles.mutation.toolchain import Oracle
from profiles.mutation.verdicts import deciding, tested, unbuilt


def judge_alone(campaign: Campaign, oracle: Oracle, mutant: Mutant, step: str) -> Plan[Verdict]:
    toolchain, package = oracle.toolchain, campaign.package_of(mutant)
    numbers = campaign.tests_for(package)
    tests = [campaign.tests[number] for number in numbers]
    built = yield from toolchain.build(f"{step}/build", campaign.overlay(mutant), [package], tests)
    if not isinstance(built, Built):
        return unbuilt(mutant.id, built)
    if not tests:
        cites = cite_steps("build", built.steps)
        return Verdict(mutant.id, "SURVIVED", "No test reaches it.", built.steps, covered_by=(), cites=cites)
    run = yield from toolchain.test(f"{step}/test", built, tests, oracle.seconds, thorough=False)
    if run.halt and run.halt.cause != "unclear" and not run.failures and tests[1:] and oracle.failing_past_a_halt:
        others = yield from oracle.failing_past_a_halt(f"{step}/scout", built, tests)
        if others:
            beyond = yield from toolchain.test(f"{step}/test-beyond", built, others, oracle.seconds, thorough=False)
            if beyond.failures:
                run, numbers = beyond, tuple(map(dict(zip(tests, numbers, strict=True)).__getitem__, others))
    again = deciding(run, numbers, campaign.tests)
    tests = [campaign.tests[number] for number in again]
    repeat = control = None
    if run.failures:
        repeat = yield from toolchain.test(f"{step}/repeat", built, tests, oracle.seconds, thorough=False)
    if not run.passed:
        control = yield from toolchain.test(f"{step}/control", oracle.pristine, tests, oracle.seconds, thorough=False)
    verdict = tested(mutant.id, run, repeat, control, again[-1])
    return replace(verdict, steps=built.steps + verdict.steps)


def judge_each_alone(campaign: Campaign, oracle: Oracle, reasons: Mapping[Mutant, str | None]) -> Plan[list[Verdict]]:
    """States the verdict of each mutant from a build of its own.

    Each mutant comes with the reason why it has no switch. There is none where switches were not wanted.
    """

    def judge(mutant: Mutant) -> Plan[Verdict]:
        verdict = yield from judge_alone(campaign, oracle, mutant, f"mutant/{mutant.id}")
        verdict = replace(verdict, built_alone=reasons[mutant])
        yield from state(verdict)
        return verdict

    return together(map(judge, reasons))
