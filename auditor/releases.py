"""Evidence that another release wrote. What this release cannot replay, it neither passes nor calls a forgery."""

import re

import msgspec
from msgspec.structs import replace

from auditor.findings import Finding
from ledger.verify import Ledger
from profiles.body import Fact
from profiles.events import RunStarted
from profiles.release import CHECKS_GENERATORS, GENERATORS, MOONBIT_GENERATORS, RELEASE


class _Maker(msgspec.Struct):
    """The part of the first event that every release writes alike."""

    release: str
    generators: dict[str, int]


def referral(ledger: Ledger, refused_for: Finding | None) -> Finding | None:
    """Names the release to use, if it is not this one. `refused_for` is why this one would reject the ledger."""
    maker = _maker(ledger)
    if maker is None:
        return None
    if other := [name for name, version in maker.generators.items() if GENERATORS.get(name) != version]:
        cause = f"another version of the {other[0]:.40} generator made it."
    elif maker.release != RELEASE and maker.generators not in (MOONBIT_GENERATORS, CHECKS_GENERATORS):
        cause = "other generators made it."
    elif refused_for and _number(maker.release) > _number(RELEASE):  # it may know more tools, kinds and fields
        cause = f"a later release made it, and this one cannot replay it. {refused_for.message}"
    else:
        return None
    message = f"The ledger is intact, but {cause} Audit it with Proofmark {maker.release:.40}."
    return Finding("other-release", 0, message)


def as_worded_here(claim: Fact, derived: Fact, release: str) -> Fact:
    """Another release may word a reason otherwise. Reports only ever have the derived one."""
    reason = getattr(derived, "reason", None)
    return claim if release == RELEASE or reason is None else replace(claim, reason=reason)


def _maker(ledger: Ledger) -> _Maker | None:
    first = next(ledger.events())
    try:
        return msgspec.json.decode(first.body, type=_Maker) if first.kind == RunStarted.kind else None
    except (msgspec.DecodeError, RecursionError):
        return None


def _number(release: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]+", release[:40])[:3]]
