"""What `proofmark adopt` is to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from profiles.model.facts.mutation import Mutant


@dataclass(frozen=True)
class AdoptedFile:
    text: bytes  # with all that it held before
    added: int  # how many tests


@dataclass(frozen=True)
class Adoption:
    files: Mapping[str, AdoptedFile] = field(default_factory=dict)  # by path from the source root
    killed_before: Sequence[Mutant] = ()  # by tests that the module has gained since the run
    missed: Sequence[Mutant] = ()
