"""Survivors from run to run: their fingerprints, those that the profile accepts, and those that miss the gate."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from auditor.report import MutantResult, Scope, StaleAcceptance
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of
from profiles.model.blob import Blob
from profiles.model.events import RunStarted
from profiles.model.kind import EditPlace
from profiles.model.settings.mutation import AcceptedSurvivor, MutationProfile
from profiles.model.settings.profile import Profile
from profiles.mutation.inventory import as_listed


def recognised(
    mutants: Sequence[MutantResult], started: RunStarted, files: Mapping[str, Blob], scope: Scope
) -> tuple[MutantResult, ...]:
    """The same results, with their fingerprints and what follows from those."""
    by_path = {path: _fingerprints(started.profile, path, files) for path in {mutant.path for mutant in mutants}}
    reasons = {each.fingerprint: each.reason for each in _acceptances(started.profile)}
    judged = set(scope.changed_lines.mutants) if scope.changed_lines and started.fail_on_survivors else None

    def result(mutant: MutantResult) -> MutantResult:
        name = by_path[mutant.path].get((mutant.offset, mutant.end, mutant.replacement), f"f-{mutant.id[2:]}")
        return replace(
            mutant,
            fingerprint=name,
            accepted=reasons.get(name) if mutant.outcome == "SURVIVED" else None,
            outside_gate=judged is not None and mutant.id not in judged,
        )

    return tuple(map(result, mutants))


def stale_acceptances(
    mutants: Sequence[MutantResult], profile: Profile, files: Mapping[str, Blob]
) -> Iterator[StaleAcceptance]:
    """One whose mutant is in the source, and was only left out of this run, is not stale."""
    outcomes = {mutant.fingerprint: mutant.outcome for mutant in mutants}
    for each in _acceptances(profile):
        outcome = outcomes.get(each.fingerprint)
        if outcome in ("KILLED", "TIMEOUT", "CRASHED", "UNVIABLE"):
            yield StaleAcceptance(each.fingerprint, each.path, each.about, outcome)
        elif outcome is None and not is_in_source(each, profile, files):
            yield StaleAcceptance(each.fingerprint, each.path, each.about, "GONE")


def is_in_source(accepted: AcceptedSurvivor, profile: Profile, files: Mapping[str, Blob]) -> bool:
    own = as_listed(accepted.path)
    beside = (path for path in files if posixpath.dirname(path) == posixpath.dirname(own))
    return any(accepted.fingerprint in _fingerprints(profile, path, files).values() for path in (own, *beside))


def is_open(mutant: MutantResult) -> bool:
    """Whether it survived, and is neither equivalent nor accepted."""
    return mutant.outcome == "SURVIVED" and not (mutant.accepted or (mutant.triage or "").startswith("EQUIVALENT"))


def count_against_gate(mutants: Sequence[MutantResult], started: RunStarted, scope: Scope) -> int | None:
    """For `--fail-on-survivors`. A mutant that the change itself leaves out counts as a survivor."""
    if not started.fail_on_survivors:
        return None
    left_out = scope.changed_lines.newly_left_out if scope.changed_lines else 0
    return left_out + sum(is_open(mutant) and not mutant.outside_gate for mutant in mutants)


def _acceptances(profile: Profile) -> Sequence[AcceptedSurvivor]:
    return profile.accept_survivor if isinstance(profile, MutationProfile) else ()


def _fingerprints(profile: Profile, path: str, files: Mapping[str, Blob]) -> Mapping[EditPlace, str]:
    with suppress(ProofmarkError):  # it does not parse
        if path in files:
            return kind_of(profile).fingerprints(path, files[path].data)
    return {}
