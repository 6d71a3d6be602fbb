"""Which release made a ledger, and so how far this one can go with it."""

import re

import msgspec

from auditor.findings import Finding
from ledger.verify import Ledger
from profiles.kinds import kind_of
from profiles.model.events import RunStarted
from profiles.release import RELEASE

# The default operator groups, by the version of the inventory. A version is entered as it is released, so that a later
# group is not missed in its ledgers.
_DEFAULT_GROUPS = dict.fromkeys((1, 2), ("comparison", "boolean", "arithmetic", "literal", "condition", "boundary"))


class _Maker(msgspec.Struct):
    """The part of the first event that every release writes alike."""

    release: str


def is_replayable(started: RunStarted) -> bool:
    return started.generators == kind_of(started.profile).generators


def unknown_generator(started: RunStarted) -> Finding | None:
    """The finding against a run that names a generator which never existed. A later release may have any."""
    current = kind_of(started.profile).generators
    for name in () if _is_later(started.release) else sorted(current.keys() | started.generators.keys()):
        if not 1 <= started.generators.get(name, 0) <= current.get(name, 0):
            version = started.generators.get(name)
            message = f"No release up to {RELEASE} made such a run with the {name:.40} generator at version {version}."
            return Finding("generator-unknown", 0, message)
    return None


def default_groups(started: RunStarted) -> tuple[str, ...] | None:
    """The operator groups that the run's release had by default, or None if they are today's."""
    return _DEFAULT_GROUPS.get(started.generators.get("inventory", 0))


def referral(ledger: Ledger, refused_for: Finding) -> Finding | None:
    """Names the release to use, if a later one made the ledger. It may know more tools, kinds and fields."""
    first = next(ledger.events())
    try:
        release = msgspec.json.decode(first.body, type=_Maker).release if first.kind == RunStarted.kind else RELEASE
    except (msgspec.DecodeError, RecursionError):
        return None
    if not _is_later(release):
        return None
    cause = f"The ledger is intact, but a later release made it, and this one cannot judge it. {refused_for.message}"
    return Finding("other-release", 0, f"{cause} Audit it with Proofmark {release:.40}.")


def _is_later(release: str) -> bool:
    named, current = ([int(part) for part in re.findall("[0-9]+", each[:40])[:3]] for each in (release, RELEASE))
    return named > current
