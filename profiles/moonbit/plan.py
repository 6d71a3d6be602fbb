"""The mutation campaign, from its inventory to its last proof."""

from dataclasses import replace

from profiles.model.facts.mutation import Verdict
from profiles.model.options import Options
from profiles.model.plan import Blocked, Plan, require_pins, state
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.moonbit.contract_tests.tester import tester_on
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.proof.plan import packages_with_contracts, prove, require_provers
from profiles.moonbit.switched.plan import judge_switched
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.driven import Driven, merging
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded, require_buildable
from profiles.moonbit.toolchains.halts import looking_past_halts
from profiles.moonbit.toolchains.native.toolchain import Native, driven_by_proofmark, identify_native
from profiles.moonbit.triage.plan import triage
from profiles.mutation.alone import judge_each_alone
from profiles.mutation.baseline import run_baseline, state_baseline
from profiles.mutation.shares import share_of
from profiles.mutation.toolchain import Oracle, Toolchain


def plan_mutation(profile: MutationProfile, options: Options, source: Source) -> Plan[None]:
    if options.since is not None and source.base and source.base.profile is None:
        raise Blocked("The run has --since, but its source lacks the merge base's profile.")
    whole, inventory = take_inventory(profile, options, source)
    yield from state(inventory)
    campaign = share_of(whole)
    if not campaign.packages and not campaign.passed_over:  # this shard's share is empty
        return
    built, tested = campaign.packages + campaign.passed_over, campaign.tests + campaign.other_tests
    toolchain = yield from toolchain_for(replace(campaign, packages=built, tests=tested))
    if not whole.tests and options.since is None and not packages_with_contracts(whole):
        raise Blocked(f"There are no tests to run for {', '.join(whole.packages)}, so no mutant could be killed.")
    yield from require_pins(profile.pins)
    if campaign.passed_over:
        yield from _test_the_rest(campaign, toolchain)
    if not campaign.packages:
        return
    yield from require_provers(campaign)
    driven = (yield from driven_by_proofmark(toolchain)) if isinstance(toolchain, Native) else toolchain
    oracle, judged = yield from _judge(campaign, toolchain, driven)
    if driven and driven.takes_inputs:
        oracle = replace(oracle, toolchain=driven)
    verdicts = {verdict.mutant: verdict for verdict in judged}
    proofs = yield from prove(campaign, verdicts, tester_on(oracle.toolchain))
    yield from triage(campaign, oracle, verdicts, proofs)


def toolchain_for(campaign: ModuleCampaign) -> Plan[Driven | Native]:
    module, profile = campaign.module, campaign.profile
    bench = Bench(module, campaign.options.exact, profile.deny_warnings, profile.memory_mib, profile.pass_environment)
    if campaign.options.toolchain == "native":
        bench = replace(bench, is_native=True)
        yield from identify_native(module.target)
        yield from Native(bench).require_compiled("plan", campaign.packages, (each.path for each in campaign.mutants))
        return Native(bench)
    require_buildable(module, campaign.packages, campaign.tested_packages)
    return (yield from identify_embedded(bench))


def _test_the_rest(campaign: ModuleCampaign, toolchain: Toolchain) -> Plan[None]:
    """Builds and tests what `--since` passes over, since a change can break what it gives no mutant.

    Where there is nothing to mutate, this is the baseline.
    """
    rest = replace(campaign, packages=campaign.passed_over, tests=campaign.other_tests)
    if not campaign.options.exact:
        toolchain = merging(toolchain)
    oracle = yield from run_baseline(rest, toolchain, "passed-over" if campaign.packages else "baseline")
    if not campaign.packages:
        yield from state_baseline(rest, oracle)


def _judge(campaign: ModuleCampaign, toolchain: Toolchain, driven: Driven | None) -> Plan[tuple[Oracle, list[Verdict]]]:
    if driven and not campaign.options.exact:
        return (yield from judge_switched(campaign, toolchain, driven))
    oracle = looking_past_halts((yield from run_baseline(campaign, toolchain)), driven)
    yield from state_baseline(campaign, oracle)
    reason = None if campaign.options.exact else "There is no Node to start switched programs."
    return oracle, (yield from judge_each_alone(campaign, oracle, dict.fromkeys(campaign.mutants, reason)))
