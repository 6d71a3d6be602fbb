"""What held a run's commands, by the signer's record of each."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from auditor.evidence import Evidence
from profiles.model.confinement import Guard, Mechanism, kept_from
from profiles.model.requests import Result
from profiles.model.settings.profile import strictness_of


class Held(Struct, frozen=True):
    """The commands of a run that were confined alike."""

    by: Mechanism | None  # null where the ledger does not say: its release confined nothing
    guards: tuple[Guard, ...]
    commands: int


def held_commands(evidence: Evidence) -> tuple[Held, ...]:
    results = (answer.body for answer in evidence.answers.values() if isinstance(answer.body, Result))
    recorded = (result.confinement for result in results if result.executable)
    return summed(Held(each.by, each.guards, 1) if each else Held(None, (), 1) for each in recorded)


def summed(groups: Iterable[Held]) -> tuple[Held, ...]:
    counts: Counter[tuple[Mechanism | None, tuple[Guard, ...]]] = Counter()
    for held in groups:
        counts[held.by, held.guards] += held.commands
    return tuple(Held(*alike, counts[alike]) for alike in sorted(counts, key=str))


def confined_lines(groups: tuple[Held, ...]) -> Iterator[str]:
    for held in groups:
        if held.guards:
            yield f"By the signer's record, {held.by} kept {_which(held, groups)} from {kept_from(held.guards)}."


def unconfined_lines(groups: tuple[Held, ...], evidence: Evidence) -> Iterator[str]:
    for held in groups:
        if held.guards:
            continue
        if strictness_of(evidence.started.profile) == "none":
            why = "the run asked for no confinement"
        elif held.by is None:
            why = "the ledger records no confinement"
        else:
            why = "the system offered no confinement that they could work under"
        yield f"That {_which(held, groups)} left the key and the ledger alone: {why}."


def _which(held: Held, groups: tuple[Held, ...]) -> str:
    return "the commands" if len(groups) == 1 else f"{held.commands} of the commands"
