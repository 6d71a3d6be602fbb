"""What `proofmark init` finds out about a project."""

from dataclasses import dataclass

from profiles.model.facts.mutation import Inventory


@dataclass(frozen=True)
class Refusal:
    """What the embedded compiler does not build, and the user's own toolchain may."""

    target: str
    refused: dict[str, str]  # in words, by file or package folder; "" is the whole module


@dataclass(frozen=True, kw_only=True)
class Survey:
    profile: str  # the text of a whole one, for a project that has none
    settings: str  # the lines that the profile which it began with needs at its top
    additions: str  # and at its end
    left_out: tuple[str, ...]  # those, in words
    inventory: Inventory  # of a run with them
    tests: int  # how many passed
