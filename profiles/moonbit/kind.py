"""An ordinary mutation campaign on a MoonBit module, as a kind of profile."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from profiles.model.body import Fact
from profiles.model.facts.mutation import Inventory
from profiles.model.facts.triage import Triage
from profiles.model.given import Given
from profiles.model.kind import Kind, Outline
from profiles.model.options import Options
from profiles.model.plan import Plan
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.moonbit.module import build_inputs, is_compiler_input
from profiles.moonbit.mutants.fingerprints import fingerprints
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.mutants.narrowing import require_testable
from profiles.moonbit.neighbours import outside_inputs
from profiles.moonbit.outline import given, outline, require_module
from profiles.moonbit.plan import plan_mutation
from profiles.moonbit.toolchains.embedded.known import KNOWN_DIGESTS
from profiles.moonbit.toolchains.names import TOOL_NAMES
from profiles.mutation.shares import share_of
from profiles.release import MOONBIT_GENERATORS


def _plan(profile: MutationProfile, options: Options, source: Source) -> Plan[None]:
    require_testable(source)
    yield from plan_mutation(profile, options, source)


def _outline(profile: MutationProfile, options: Options, source: Source, groups: Sequence[str] | None) -> Outline:
    whole, inventory = take_inventory(profile, options, source, groups)
    share = share_of(whole)
    return outline((inventory,), share, share)


def _given(profile: MutationProfile, options: Options, source: Source, inventory: Inventory | None) -> Given:
    if inventory is None:
        return Given()
    found = given(options, source, inventory, deny_warnings=profile.deny_warnings, profile=profile)
    return replace(found, triages=options.triage)


# The second runs need the type checker and the solver's model, which are slow to import.
def _recheck(profile: MutationProfile, options: Options, source: Source, claims: Collection[Fact]) -> Plan[None]:
    from profiles.moonbit.recheck import plan_recheck

    return plan_recheck(profile, options, source, claims)


def _retest(
    profile: MutationProfile, options: Options, source: Source, labels: Mapping[str, Triage], seconds: float
) -> Plan[dict[str, str]]:
    from profiles.moonbit.triage.confirming import confirm_tests

    return confirm_tests(take_inventory(profile, options, source)[0], labels, seconds)


MUTATION = Kind(
    unit="mutant",
    generators=MOONBIT_GENERATORS,
    reads=lambda _: is_compiler_input,
    narrows=lambda _: build_inputs,
    gathers=outside_inputs,
    require_runnable=partial(require_module, runs_turtles=False),
    plan=_plan,
    outline=_outline,
    given=_given,
    fingerprints=fingerprints,
    known_tools=KNOWN_DIGESTS,
    tool_names=TOOL_NAMES,
    recheck=_recheck,
    retest=_retest,
)
