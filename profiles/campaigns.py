"""From a run's first event to its plan. Each kind of profile is imported only when a run has it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from profiles.body import Fact
from profiles.checks.facts import CheckList
from profiles.checks.schema import ChecksProfile, RecordProfile
from profiles.events import RunStarted
from profiles.mutation.schema import MutationProfile
from profiles.plan import Plan, both, identify
from profiles.release import CHECKS_GENERATORS, MOONBIT_GENERATORS
from profiles.reviewed.schema import PilotProfile, ReviewedProfile
from profiles.schema import Profile
from profiles.source import Source

if TYPE_CHECKING:
    from profiles.mutation.campaign import Campaign


def is_moonbit(profile: Profile) -> bool:
    return not isinstance(profile, ChecksProfile | RecordProfile)


def generators_of(profile: Profile) -> dict[str, int]:
    return MOONBIT_GENERATORS if is_moonbit(profile) else CHECKS_GENERATORS


def read_by(profile: Profile) -> Callable[[str], bool]:
    """Which source files' bytes the ledger must hold."""
    if isinstance(profile, ChecksProfile | RecordProfile):
        from profiles.checks.plan import reads

        return reads(profile)
    from profiles.moonbit.module import is_compiler_input

    if isinstance(profile, PilotProfile):
        from profiles.reviewed.pilots import is_lock

        return lambda path: is_compiler_input(path) or is_lock(path)
    return is_compiler_input


def plan_of(started: RunStarted, source: Source) -> Plan[None]:
    # Side by side, so that an interrupted run's denominator waits for nothing.
    yield from both(identify("tools/proofmark", "proofmark"), _plan_of_profile(started, source))


@dataclass(frozen=True)
class Outline:
    """What a run is about, before it runs anything."""

    facts: tuple[Fact, ...]  # the lists that its plan signs first
    campaign: "Campaign | None" = None  # with a shard's own mutants and tests
    proved: "Campaign | None" = None  # the one whose contracts are proved: for a reviewed profile, its fixture


def outline_of(started: RunStarted, source: Source, default_groups: Sequence[str] | None = None) -> Outline:
    profile, options = started.profile, started.options
    if isinstance(profile, MutationProfile):
        from profiles.mutation.inventory import take_inventory
        from profiles.mutation.shares import share_of

        whole, inventory = take_inventory(profile, options, source, default_groups)
        return Outline((inventory,), share := share_of(whole), share)
    if isinstance(profile, ReviewedProfile | PilotProfile):
        from profiles.reviewed.plan import review_of
        from profiles.reviewed.survey import take_survey
        from profiles.reviewed.terms import terms_of

        terms = terms_of(profile, options, source)
        survey = take_survey(terms.profile, options, source)
        fixture = replace(survey.fixture, mutants=tuple(edit.in_fixture for edit in survey.edits))
        return Outline((survey.inventory, review_of(terms, survey)), survey.production, fixture)
    listed = next(_plan_of_profile(started, source))
    assert isinstance(listed, CheckList)
    return Outline((listed,))


def denominator(started: RunStarted, source: Source) -> list[str]:
    """A line for each mutant or check."""
    outline = outline_of(started, source)
    checks = [check.name for listed in outline.facts if isinstance(listed, CheckList) for check in listed.checks]
    return [f"{mutant.id} {mutant}" for mutant in outline.campaign.mutants] if outline.campaign else checks


def _plan_of_profile(started: RunStarted, source: Source) -> Plan[None]:
    match started.profile:
        case ChecksProfile() as checks:
            from profiles.checks.plan import plan_checks

            yield from plan_checks(checks, source)
        case RecordProfile() as record:
            from profiles.checks.plan import plan_record

            yield from plan_record(record, source)
        case ReviewedProfile() | PilotProfile() as reviewed:
            from profiles.reviewed.plan import plan_reviewed

            yield from plan_reviewed(reviewed, started.options, source)
        case mutation:
            from profiles.mutation.plan import plan_mutation

            yield from plan_mutation(mutation, started.options, source)
