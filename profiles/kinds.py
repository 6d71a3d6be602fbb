"""The table of the kinds of profile. Nothing outside `profiles` reaches one in any other way."""

import posixpath
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence

from ledger.errors import ProofmarkError
from profiles.model.adoption import Adoption
from profiles.model.events import RunStarted
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.triage import Triage
from profiles.model.kind import Kind, Outline
from profiles.model.options import Options
from profiles.model.plan import Plan, both, identify
from profiles.model.settings.checks import ChecksProfile, RecordProfile
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, Profile
from profiles.model.settings.reviewed import PilotProfile, ReviewedProfile
from profiles.model.source import Narrowing, Source
from profiles.model.survey import Refusal, Survey


def kind_of(profile: Profile) -> Kind:
    """The kind of a profile. Each is imported only when needed, so a run of checks loads no compiler front end."""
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


def plan_survey(
    profile: MutationProfile, options: Options, source: Source, *, may_give_way: bool, refusal: Refusal | None
) -> Plan[Survey | Refusal]:
    from profiles.moonbit.survey import plan

    return plan.plan_survey(profile, options, source, may_give_way=may_give_way, refusal=refusal)


def plan_adoption(
    profile: MutationProfile, options: Options, now: Source, then: Source, labels: Mapping[Mutant, Triage]
) -> Plan[Adoption]:
    from profiles.moonbit.adoption import plan

    return plan.plan_adoption(profile, options, now, then, labels)


def first_profile(
    root: str, paths: Collection[str], read: Callable[[str], str], options: Options
) -> MutationProfile | str:
    """For a source root with no profile: the one that a survey of its module starts from, or else a finished text."""
    from profiles.checks.starters import starter_profile
    from profiles.moonbit.survey.roots import is_workspace, module_folders

    modules = module_folders(paths)
    if "" in modules:
        return MutationProfile()
    is_for_moonbit = options != Options(platform=options.platform)
    if not (is_for_moonbit or is_workspace(paths)) and (
        text := starter_profile(paths, read, options.platform, modules)
    ):
        return text
    if modules:
        commands = "".join(
            f"\n  proofmark init {shlex.quote(posixpath.normpath(f'{root}/{folder}'))}" for folder in modules
        )
        raise ProofmarkError(f"This folder is no MoonBit module, but holds these, each to be run by itself:{commands}")
    if is_for_moonbit:
        raise ProofmarkError("--target, --moon-home and --timeout are for a MoonBit module, and there is none here.")
    raise ProofmarkError(
        "There is no MoonBit module here, and no Python, Node, Rust or Go project. "
        f'For any other, write a {DEFAULT_NAME} with profile = "checks" and its commands.'
    )


def outline_of(started: RunStarted, source: Source, default_groups: Sequence[str] | None = None) -> Outline:
    return kind_of(started.profile).outline(started.profile, started.options, source, default_groups)
