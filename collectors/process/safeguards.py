"""What a run's commands are to be kept from, and the ways in which this system might do it."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ledger.errors import ProofmarkError
from profiles.model.confinement import GUARDS, Confinement, Strictness

UNCONFINED = Confinement("nothing")


@dataclass(frozen=True)
class Safeguards:
    strictness: Strictness = "key"
    is_required: bool = False  # else commands get as much of it as the system can give
    hidden: tuple[Path, ...] = ()  # keys, and what belongs to the ledger
    kept_open: tuple[Path, ...] = ()  # folders in which commands must be able to make new files
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # masked in all that is stored

    def hidden_here(self) -> list[str]:
        """The real paths of those that are files or folders on this machine. A key may have come through a pipe."""
        paths = {os.path.realpath(path) for path in self.hidden}
        return sorted(path for path in paths if os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH112, PTH113

    def choices(self) -> Iterator[Confinement]:
        """The confinements to try, the best first."""
        guards = GUARDS[self.strictness]
        if guards and sys.platform == "linux":
            yield Confinement("namespaces", guards)
            # Landlock would shut every folder above a hidden path to new files, and cannot shut the whole network.
            hidden = map(Path, self.hidden_here())
            is_in_the_way = any(path.is_relative_to(folder.resolve()) for path in hidden for folder in self.kept_open)
            if not (is_in_the_way or (self.is_required and "network" in guards)):
                yield Confinement("landlock", tuple(guard for guard in guards if guard != "network"))
        if not (guards and self.is_required):
            yield UNCONFINED

    def refusal(self, failures: list[str]) -> ProofmarkError:
        why = "; ".join(failures) or "only Linux has the means"
        return ProofmarkError(
            f'This system cannot give the confinement "{self.strictness}": {why}. Allow user namespaces here, ask for '
            "less, or leave `confinement` out: commands then get what the system has."
        )


NO_SAFEGUARDS = Safeguards("none")
