"""What `proofmark init` finds out about a project."""

from dataclasses import dataclass

from profiles.model.facts.mutation import Inventory


@dataclass(frozen=True, kw_only=True)
class Survey:
    profile: str  # the text of a whole one, for a project that has none
    additions: str  # the lines that the profile which it began with needs
    left_out: tuple[str, ...]  # the same, in words
    inventory: Inventory  # of a run with them
    tests: int  # how many passed
