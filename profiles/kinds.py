"""The table of the kinds of profile. Nothing outside `profiles` reaches one in any other way."""

from collections.abc import Callable, Sequence

from profiles.model.events import RunStarted
from profiles.model.kind import Kind, Outline
from profiles.model.plan import Plan, both, identify
from profiles.model.settings.checks import ChecksProfile, RecordProfile
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import Profile
from profiles.model.settings.reviewed import PilotProfile, ReviewedProfile
from profiles.model.source import Narrowing, Source


def kind_of(profile: Profile) -> Kind:
    """Each is imported only when a run has it, so that a run of checks loads no compiler front end."""
    match profile:
        case ChecksProfile():
            from profiles.checks.kind import CHECKS

            return CHECKS
        case RecordProfile():
            from profiles.checks.kind import RECORD

            return RECORD
        case MutationProfile():
            from profiles.moonbit.kind import MUTATION

            return MUTATION
        case ReviewedProfile() | PilotProfile():
            from profiles.moonbit.reviewed.kind import REVIEWED

            return REVIEWED


def read_by(profile: Profile) -> Callable[[str], bool]:
    """Which source files' bytes the ledger may hold, by their names."""
    return kind_of(profile).reads(profile)


def narrowing_of(profile: Profile) -> Narrowing | None:
    """Which of those it must hold, unless that is all of them."""
    return kind_of(profile).narrows(profile)


def plan_of(started: RunStarted, source: Source) -> Plan[None]:
    # Side by side, so that an interrupted run's denominator waits for nothing.
    plan = kind_of(started.profile).plan(started.profile, started.options, source)
    yield from both(identify("tools/proofmark", "proofmark"), plan)


def outline_of(started: RunStarted, source: Source, default_groups: Sequence[str] | None = None) -> Outline:
    return kind_of(started.profile).outline(started.profile, started.options, source, default_groups)
