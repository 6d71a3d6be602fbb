"""Narrows a campaign's mutants and tests, and keeps account of all that it leaves out."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from profiles.model.facts.mutation import Mutant, Omission, OmittedKind
from profiles.model.plan import Blocked
from profiles.model.settings.mutation import ExcludedMutant, ExcludedPath, ExcludedTest
from profiles.model.tests import Test

MAX_MUTANTS = 200_000
# A policy knows an omission that narrows the scope by the start of its reason.
BY_PROFILE = "excluded by the profile"
CANNOT_PARSE = "Proofmark cannot parse"
SKIPPED = "marked with a turtles skip marker"

T = TypeVar("T", Mutant, Test)
E = TypeVar("E", ExcludedMutant, ExcludedTest)


@dataclass
class Omissions:
    left_out: list[Omission] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)

    def omit(self, what: OmittedKind, reason: str, names: Iterable[object]) -> None:
        if listed := tuple(map(str, names)):
            self.left_out.append(Omission(what, len(listed), reason, listed))


def only_chosen(mutants: Sequence[Mutant], ids: Collection[str], omissions: Omissions) -> list[Mutant]:
    """The mutants that `--only` names."""
    chosen = set(ids)
    for unknown in sorted(chosen.difference(mutant.id for mutant in mutants)):
        raise Blocked(f"There is no mutant {unknown} here; any edit before it in its file changes a mutant's id.")
    omissions.left_out.append(Omission("mutants", len(mutants) - len(chosen), "not chosen"))
    return [mutant for mutant in mutants if mutant.id in chosen]


def without_excluded(
    items: list[T], what: OmittedKind, exclusions: Sequence[ExcludedMutant | ExcludedTest], omissions: Omissions
) -> list[T]:
    """The items that no exclusion matches. An exclusion's keys are named after the fields that they match."""
    by_path: dict[str, list[T]] = defaultdict(list)
    for item in items if exclusions else ():
        by_path[item.path].append(item)
    excluded: set[T] = set()
    for exclusion in exclusions:
        given = {key: getattr(exclusion, key) for key in exclusion.__struct_fields__ if key != "reason"}
        wanted = {key: value for key, value in given.items() if value is not None}
        wanted["path"] = path_of(exclusion)
        in_file = by_path[wanted["path"]]
        matched = [item for item in in_file if all(getattr(item, key) == value for key, value in wanted.items())]
        if not matched:
            keys = ", ".join(f"{key} = {value!r}" for key, value in wanted.items())
            omissions.unmatched.append(f"exclude_{what.removesuffix('s')} with {keys}")
        omissions.omit(what, f"{BY_PROFILE}: {exclusion.reason}", (item for item in matched if item not in excluded))
        excluded.update(matched)
    return [item for item in items if item not in excluded]


def exclusions_in(paths: Container[str], exclusions: Sequence[E]) -> list[E]:
    """The exclusions about these files. One in a file that the run passes over does not count as unmatched."""
    return [exclusion for exclusion in exclusions if path_of(exclusion) in paths]


def path_of(exclusion: ExcludedMutant | ExcludedTest | ExcludedPath) -> str:
    return as_listed(exclusion.path)


def as_listed(path: str) -> str:
    """A path that the user wrote, as the source's listing spells it. The root is "."."""
    return path.replace("\\", "/").removeprefix("./").rstrip("/") or "."
