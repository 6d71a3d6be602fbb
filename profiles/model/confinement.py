"""What a command can be kept from, how a profile asks for that, and what the evidence says of it."""

import re
from typing import Literal

from profiles.model.body import Record

Guard = Literal[
    "key",  # reading the signing key, and touching the run's ledger
    "network",  # all but a loopback of the command's own
    "writes",  # outside the run's copies and scratch folders
]
Mechanism = Literal["namespaces", "landlock", "nothing"]
Strictness = Literal["none", "key", "no-network", "no-writes", "strict"]

GUARDS: dict[Strictness, tuple[Guard, ...]] = {
    "none": (),
    "key": ("key",),
    "no-network": ("key", "network"),
    "no-writes": ("key", "writes"),
    "strict": ("key", "network", "writes"),
}

_KEPT_FROM = {"key": "the key and the ledger", "network": "the network", "writes": "writing outside the copy"}
# What programs print when a guard stops them, and what that guard rules out.
_SIGNS: dict[Guard, tuple[str, str]] = {
    "network": (
        r"unreachable|ENETUNREACH|EAI_AGAIN|resolve host|name resolution|ECONNREFUSED|connection refused|to connect",
        "the network",
    ),
    "writes": (r"read-only file system|EROFS|permission denied|EACCES", "writing outside the copy"),
    "key": (
        r"\bsudo\b|\bsu: |setuid|bad owner|permission denied|not permitted|EACCES|EPERM|read-only file|resource busy",
        "sudo and other privileges, the key, the run's folder, and moving the folders that hold those",
    ),
}


class Confinement(Record, frozen=True):
    """What held one command."""

    by: Mechanism
    guards: tuple[Guard, ...] = ()


def kept_from(guards: tuple[Guard, ...]) -> str:
    return ", and from ".join(_KEPT_FROM[guard] for guard in guards)


def possible_cause(held: Confinement | None, printed: str) -> str:
    """Sentences to add to a command's failure if what it printed points to its confinement."""
    ruled_out = [
        what
        for guard, (sign, what) in _SIGNS.items()
        if held and guard in held.guards and re.search(sign, printed, re.IGNORECASE)
    ]
    if not (held and ruled_out):
        return ""
    if held.by == "landlock":
        ruled_out.append("new files directly in a folder above the key or the ledger")
    return (
        f" The cause may be its confinement, which rules out {'; and '.join(ruled_out)}."
        ' The profile\'s key `confinement` sets that, and "none" lifts it.'
    )
