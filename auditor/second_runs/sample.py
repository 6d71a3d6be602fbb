"""Decides what `--reproduce` runs: a sample that the signer could not foresee, and nothing that a ledger chooses."""

from dataclasses import dataclass, field
from random import SystemRandom

from msgspec.structs import replace

from auditor.evidence import Evidence
from auditor.report import Report
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of, outline_of
from profiles.model.events import RunStarted
from profiles.model.options import Options
from profiles.model.phrases import some
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import Profile
from profiles.model.source import Source


@dataclass(frozen=True, kw_only=True)
class Means:
    """What the auditor has for a second run. The evidence has been held to the profile and the checkout."""

    size: int
    platform: str
    profile: Profile | None
    has_checkout: bool
    has_moon: bool


@dataclass
class Sample:
    profile: Profile
    options: Options
    drawn: tuple[str, ...]  # the ids of mutants, or the names of checks
    handicaps: list[str] = field(default_factory=list)  # what the second run lacks


def draw(evidence: Evidence, report: Report, means: Means) -> Sample:
    if kind_of(evidence.started.profile).unit == "check":
        return _every_check(evidence.started.profile, report, means)
    assert evidence.source, "a finished run has one"
    ids, recorded = [mutant.id for mutant in report.mutants], evidence.started.options
    options = Options(
        platform=means.platform,
        toolchain=recorded.toolchain,
        target=recorded.target,
        packages=recorded.packages if recorded.since is None else report.scope.packages,  # it built no others
        files=recorded.files if recorded.since is None else (),
        timeout_seconds=recorded.timeout_seconds,
        exact=True,
        triage=False,
    )
    profile = means.profile or evidence.started.profile
    sample = Sample(profile, options, tuple(SystemRandom().sample(ids, min(means.size, len(ids)))))
    if isinstance(profile, MutationProfile):
        sample.profile = replace(profile, operators=report.scope.operators)  # this release may have more by default
        if means.profile is None:  # a ledger does not choose which of the auditor's variables a test gets
            sample.profile = replace(sample.profile, pass_environment=(), pins={})
            if names := some(profile.pass_environment):
                sample.handicaps.append(f"the tests did not get your {names} (--profile allows that)")
    if recorded.toolchain == "native" and not means.has_moon:
        raise ProofmarkError("This run used a native MoonBit toolchain. Give yours with --moon-home DIR.")
    if recorded.toolchain == "native" and recorded.platform != means.platform:
        sample.handicaps.append(f"the signer's platform is not {means.platform}")
    listed = _listed_today(replace(evidence.started, profile=sample.profile, options=options), evidence.source)
    sample.options = replace(options, only=tuple(name for name in sample.drawn if name in listed))
    return sample


def _every_check(recorded: Profile, report: Report, means: Means) -> Sample:
    """The sample of a run of checks: all of them, since each may rest on those before it."""
    if means.profile is None and kind_of(recorded).runs_in_place:
        raise ProofmarkError("A recorded command is never reproduced. Read it, and run it yourself if you trust it.")
    if means.profile is None:
        raise ProofmarkError(
            "Checks are reproduced only from a profile that you supply, since they can start any program. "
            "Read the run's profile, and give your copy with --profile FILE."
        )
    if not means.has_checkout:
        raise ProofmarkError("The ledger holds only the hashes of the files that checks read. Give --source-root DIR.")
    return Sample(means.profile, Options(platform=means.platform), tuple(check.name for check in report.checks))


def _listed_today(started: RunStarted, source: Source) -> set[str]:
    """The ids of the mutants that this release can run. Another one gets no outcome, and does not stop the rest."""
    try:
        return {mutant.id for mutant in outline_of(started, source).mutants}
    except ProofmarkError:  # the second run stops for the same reason, and says it
        return set()
