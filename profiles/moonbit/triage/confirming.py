"""For a reproduction: runs the stored test of each killable survivor, in a build with no mutant and in one with it."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace

from profiles.model.facts.mutation import Mutant
from profiles.model.facts.triage import Triage
from profiles.model.plan import Plan, together
from profiles.model.recheck import FAILS_UNMUTATED
from profiles.model.results import Built, Refused
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from profiles.moonbit.toolchains.native.toolchain import Native, identify_native
from profiles.moonbit.triage.search.harness import with_files
from profiles.mutation.alone import judge_alone
from profiles.mutation.toolchain import Oracle

_TEST_FILE = re.compile(r"[\w.-]+_(wb)?test\.mbt")


def confirm_tests(campaign: ModuleCampaign, labels: Mapping[str, Triage], seconds: float) -> Plan[dict[str, str]]:
    """By mutant id, its outcome under the suite that its test is put into, or else FAILS_UNMUTATED.

    A label with no test file gets no outcome: under another name, its text could replace the source.
    """
    labels = {name: each for name, each in labels.items() if each.test and _TEST_FILE.fullmatch(each.test_name or "")}
    profile = campaign.profile
    bench = Bench(campaign.module, True, profile.deny_warnings, profile.memory_mib, profile.pass_environment)
    toolchain: Driven | Native
    if campaign.options.toolchain == "native":
        yield from identify_native(campaign.module.target)
        toolchain = Native(replace(bench, is_native=True))
    else:
        toolchain = yield from identify_embedded(bench)
    mutants = [mutant for mutant in campaign.mutants if mutant.id in labels]
    outcomes = yield from together(_outcome(campaign, toolchain, each, labels[each.id], seconds) for each in mutants)
    return {mutant.id: outcome for mutant, outcome in zip(mutants, outcomes, strict=True)}


def _outcome(
    campaign: ModuleCampaign, toolchain: Driven | Native, mutant: Mutant, label: Triage, seconds: float
) -> Plan[str]:
    assert label.test and label.test_name, "a killable survivor has one"
    step, package = f"confirm/{mutant.id}", campaign.package_of(mutant)
    path = posixpath.join(campaign.module.packages[package].directory, label.test_name)
    toolchain = replace(toolchain, bench=with_files(toolchain.bench, {path: label.test.data}))
    module = toolchain.bench.module
    declared = [each.test for each in declared_tests(module, package)]
    suites, own = {test.suite for test in declared if test.path == path}, set(campaign.tests)
    tests = tuple(test for test in declared if test.path == path or (test.suite in suites and test in own))
    pristine = yield from toolchain.build(f"{step}/pristine/build", {}, [package], tests)
    if not isinstance(pristine, Built):
        return FAILS_UNMUTATED if isinstance(pristine, Refused) else "INCONCLUSIVE"
    run = yield from toolchain.test(f"{step}/pristine/test", pristine, tests, seconds, thorough=False)
    if not run.passed:
        return FAILS_UNMUTATED if run.failures else "INCONCLUSIVE"
    alone = replace(campaign, tests=tests)
    return (yield from judge_alone(alone, Oracle(toolchain, pristine, seconds), mutant, step)).outcome
