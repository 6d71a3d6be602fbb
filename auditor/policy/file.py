"""The policy file: the terms that an auditor writes down before looking at any evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import force_setattr

from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from ledger.keys import load_public_key
from profiles.model.body import Record
from profiles.model.reading import MAX_BYTES, read_settings
from profiles.model.settings.profile import Profile, read_profile
from profiles.model.settings.values import Argv, Count, Percent, Sha256, Text

Commit = Annotated[
    str, Meta(pattern=r"^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})\Z", description="a whole commit id, of 40 or 64 hex digits")
]
Hashes = Annotated[tuple[Sha256, ...], Meta(min_length=1)]


class Key(Record, frozen=True):
    file: Text
    name: Text | None = None  # what the audit calls its owner; by default the file's name
    role: Literal["any", "signer", "countersigner"] = "any"
    # Dates come as TOML's own or as text, and are all `datetime` once read.
    valid_from: Any = None
    valid_until: Any = None
    revoked: Any = False  # true, or since when

    def __post_init__(self) -> None:
        for name, time_of_day in (("valid_from", time.min), ("valid_until", time.max), ("revoked", time.min)):
            value = getattr(self, name)
            if value is not None and not (name == "revoked" and isinstance(value, bool)):
                force_setattr(self, name, _moment(name, value, time_of_day))

    def objection(self, existed_by: datetime | None) -> tuple[str, str] | None:
        """The finding code and the cause, if this key does not hold for evidence that is known to be that old."""
        if self.revoked is True:
            return "key-revoked", "is revoked"
        if existed_by is None:
            is_dated = self.valid_from or self.valid_until or self.revoked
            return (
                ("key-undated", "holds only for a time, and no verified timestamp dates the run") if is_dated else None
            )
        stamped = f"the run's earliest verified timestamp is {iso(existed_by)}"
        if self.revoked and existed_by >= self.revoked:
            return "key-revoked", f"was revoked at {iso(self.revoked)}, and {stamped}"
        if self.valid_from and existed_by < self.valid_from:
            return "key-not-valid", f"is valid from {iso(self.valid_from)}, and {stamped}"
        if self.valid_until and existed_by > self.valid_until:
            return "key-not-valid", f"was valid until {iso(self.valid_until)}, and {stamped}"
        return None


class Written(Record, frozen=True):
    """The file's keys. Paths are taken from the file's own folder."""

    key: tuple[Key, ...] = ()
    timestamp_roots: tuple[Text, ...] = ()
    require_timestamp: bool = False
    least_countersignatures: Count = 0
    tools: dict[Text, Hashes] = {}
    allow_unlisted_tools: bool = True
    profile: Text | None = None
    command: Argv | None = None
    source_commit: Commit | None = None
    source_digest: Sha256 | None = None
    ledger_head: Sha256 | Hashes | None = None
    least_score: Percent | None = None
    least_assurance: Literal["supported", "replayed"] = "supported"
    allow_narrowed_scope: bool = False
    only_run: bool = False


@dataclass(frozen=True)
class Policy:
    """A policy with the files that it names."""

    written: Written
    keys: Sequence[tuple[bytes, Key]]
    timestamp_roots: Sequence[bytes]
    profile: Profile | None

    @property
    def tools(self) -> dict[str, set[str]]:
        return {name: {digest.lower() for digest in digests} for name, digests in self.written.tools.items()}


def load_policy(path: Path) -> Policy:
    data, folder = read_bounded(path, MAX_BYTES, "policy"), path.parent
    written = read_settings(data, str(path), Written)
    if all(value in ({}, []) for value in read_settings(data, str(path), dict[str, Any]).values()):
        raise ProofmarkError(f"The policy {path} is empty, so it would enforce nothing. Check how it was written.")
    return Policy(
        written,
        [(load_public_key(folder / key.file), key) for key in written.key],
        [read_bounded(folder / name, MAX_BYTES, "root certificate") for name in written.timestamp_roots],
        load_profile(folder / written.profile) if written.profile else None,
    )


def load_profile(path: Path) -> Profile:
    return read_profile(read_bounded(path, MAX_BYTES, "profile"), str(path))


def iso(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _moment(name: str, value: object, time_of_day: time) -> datetime:
    text = value.isoformat() if isinstance(value, date) else value
    try:
        if isinstance(text, str) and len(text) <= len("2000-01-31"):
            return datetime.combine(date.fromisoformat(text), time_of_day, UTC)
        if isinstance(text, str):
            moment = datetime.fromisoformat(text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError:
        pass
    raise ValueError(f"{name}: expected a date such as 2026-01-31 or 2026-01-31T12:00:00Z")
