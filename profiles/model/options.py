"""The command line's choices that shape a plan."""

from typing import Annotated, Literal

from msgspec import Meta

from profiles.model.body import Record

MAX_SHARDS = 1000

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
ToolchainName = Literal["embedded", "native"]


class Shard(Record, frozen=True):
    number: int  # from 1
    of: int

    def __post_init__(self) -> None:
        if not 1 <= self.number <= self.of <= MAX_SHARDS:
            raise ValueError(f"a shard is K of N, with K from 1 to N and N at most {MAX_SHARDS}")


class Options(Record, frozen=True, kw_only=True):
    platform: str  # as `#cfg` names it
    toolchain: ToolchainName = "embedded"
    target: str | None = None
    packages: tuple[str, ...] = ()
    timeout_seconds: Seconds | None = None
    exact: bool = False
    triage: bool = True
    since: str | None = None
    shard: Shard | None = None
    only: tuple[str, ...] | None = None  # the ids of the only mutants to run
    files: tuple[str, ...] = ()  # the only files to mutate, from the source root
