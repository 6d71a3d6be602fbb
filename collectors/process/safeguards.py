"""What a run's commands are to be kept from, and the ways in which this system might do it."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ledger.agent import SOCKET_VARIABLE
from ledger.errors import ProofmarkError
from ledger.passphrase import given_passphrase
from profiles.model.confinement import GUARDS, Confinement, Strictness

UNCONFINED = Confinement("nothing")


@dataclass(frozen=True)
class Safeguards:
    strictness: Strictness = "key"
    is_required: bool = False  # else commands get as much of it as the system can give
    hidden: tuple[Path, ...] = ()  # keys, and what belongs to the ledger
    kept_open: tuple[Path, ...] = ()  # folders in which commands must be able to make new files
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # masked in all that is stored
    agent: Path | None = None  # the socket of an ssh-agent that holds the signing key
    run_folder: Path | None = None  # one of `hidden`, into which artifacts are copied

    def hidden_here(self) -> list[str]:
        """The real paths of those that are files or folders on this machine. A key may have come through a pipe."""
        paths = {os.path.realpath(path) for path in self.hidden}
        return sorted(path for path in paths if os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH112, PTH113

    def agent_here(self) -> str | None:
        """The real path of the agent's socket, if it is on this machine."""
        return os.path.realpath(self.agent) if self.agent and self.agent.is_socket() else None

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


def passable_environment(agent: Path | None) -> dict[str, str]:
    """This process's variables, without any that has the passphrase or leads to the agent with the signing key."""
    passphrase = given_passphrase()  # which also removes its own variable
    names = (SOCKET_VARIABLE, "SSH_AGENT_PID") if agent else ()
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in names or (passphrase and value.rstrip("\r\n") == passphrase) or (agent and str(agent) in value))
    }
