"""A run's place in a history, as the report gives it."""

from msgspec import Struct


class ProvedEntry(Struct, frozen=True):
    index: int  # from 0
    entry: str
    proof: tuple[str, ...]  # of its inclusion under the checkpoint


class ProvedGrowth(Struct, frozen=True):
    seen: str  # the checkpoint that the auditor kept
    checkpoint: str  # that log's present one
    proof: tuple[str, ...]  # of their consistency


class OtherRun(Struct, frozen=True):
    """All of this is its signer's word."""

    id: str
    signer: str
    profile: str
    shard: str | None
    commit: str | None
    same: tuple[str, ...]  # what it shares with the audited run: files, code, tree
    result: str
    score: float | None
    head: str | None


class Place(Struct, frozen=True):
    run: str
    checkpoint: str
    entries: tuple[ProvedEntry, ...]  # its start, and its seal
    growth: tuple[ProvedGrowth, ...]
    other_runs: tuple[OtherRun, ...]
    failures_before: int  # the signer's runs of other source, directly before this one, that did not pass
