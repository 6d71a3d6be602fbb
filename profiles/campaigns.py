"""From a run's first event to its plan. Each kind of profile is imported only when a run has it."""

from collections.abc import Callable

from profiles.checks.facts import CheckList
from profiles.checks.schema import ChecksProfile, RecordProfile
from profiles.events import RunStarted
from profiles.mutation.facts import Inventory
from profiles.plan import Plan, both, identify
from profiles.release import CHECKS_GENERATORS, MOONBIT_GENERATORS
from profiles.reviewed.schema import PilotProfile, ReviewedProfile
from profiles.schema import Profile
from profiles.source import Source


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


def denominator(started: RunStarted, source: Source) -> list[str]:
    """A line for each mutant or check. Every plan states them before it asks for anything."""
    first = next(_plan_of_profile(started, source))
    if isinstance(first, CheckList):
        return [check.name for check in first.checks]
    assert isinstance(first, Inventory)
    mutants = first.mutants
    if shard := started.options.shard:
        from profiles.mutation.shares import shard_numbers

        numbers = shard_numbers(mutants, shard.of)
        mutants = tuple(mutant for mutant in mutants if numbers[mutant.id] == shard.number)
    return [f"{mutant.id} {mutant}" for mutant in mutants]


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
