"""All that the checker looks at: the claims, the commands with their output, and what the source says."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from auditor.verdicts import observations
from auditor.verdicts.observations import Answered, ObservedRun
from profiles.checks.formats import COUNTING, Counting
from profiles.model.body import Fact
from profiles.model.citations import Citation, Role, Row
from profiles.model.facts.mutation import Baseline, Inventory, Mutant
from profiles.model.given import Given
from profiles.model.source import Source

F = TypeVar("F", bound=Fact)
Key = tuple[str, str]  # a claim's kind and subject


class UnsupportedClaim(Exception):
    def __init__(self, why: str, code: str | None = None) -> None:
        super().__init__(why)
        self.code = code  # where the finding is not the one of the claim's kind


def require(holds: object, otherwise: str, code: str | None = None) -> None:
    if not holds:
        raise UnsupportedClaim(otherwise, code)


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    source: Source
    given: Given
    claims: Mapping[Key, tuple[int, Fact]]  # each with its event's number
    steps: Mapping[str, Answered]  # the commands that were answered, in the order of the answers
    unanswered: Sequence[str]
    first_command: int | None  # its event's number
    end: int | None  # the event that closes the run; None if it was interrupted
    counting: Counting = COUNTING  # of reports, as the run's own release did it
    has_first_checks: bool = False  # they are 0.1.0's, which watched neither masking nor a package's own tests

    def claim(self, kind: type[F], subject: str = "") -> F | None:
        _, claim = self.claims.get((kind.kind, subject), (0, None))
        return claim if isinstance(claim, kind) else None

    def needed(self, kind: type[F], subject: str = "") -> F:
        """A claim that the one being checked rests on. It is checked in its own turn."""
        if claim := self.claim(kind, subject):
            return claim
        raise UnsupportedClaim(f"it needs {f'{kind.kind} {subject}'.strip()}, which is absent")

    def step(self, name: str) -> Answered:
        require(name in self.steps, f"the command {name} has no sound answer")
        return self.steps[name]

    def mutant(self, mutant: str) -> Mutant:
        require(mutant in self.mutants, "the run has no such mutant", "claim-extra")  # rule 2
        return self.mutants[mutant]

    def cited(self, cites: Iterable[Citation], role: Role) -> list[ObservedRun]:
        rows = [(each.step, each.trial) for each in cites if each.role == role]
        require(all(row in self.runs for row in rows), f"what it cites as its {role} is no run of tests")
        return [self.runs[row] for row in rows]

    def named(self, pattern: str) -> list[tuple[re.Match[str], Answered]]:
        """The commands whose step has this form."""
        matches = re.compile(pattern).fullmatch
        return [(found, step) for name, step in self.steps.items() if (found := matches(name))]

    @property
    def is_reviewed(self) -> bool:
        return bool(self.given.controls)

    @cached_property
    def mutants(self) -> dict[str, Mutant]:
        inventory, share = self.claim(Inventory), self.given.share
        return {each.id: each for each in inventory.mutants if share is None or each.id in share} if inventory else {}

    @cached_property
    def runs(self) -> dict[Row, ObservedRun]:
        """Every run of tests, cited or not, in the order in which they ended."""
        found = observations.runs_of(self.steps.values(), self.source, must_stay_clean=self.is_reviewed)
        return {(run.step.command.step, run.trial): run for run in found}

    @cached_property
    def switched_runs(self) -> dict[str, list[ObservedRun]]:
        """The runs of tests that had a switch on, by its mutant."""
        by_mutant = defaultdict(list)
        for run in self.runs.values():
            if run.switched_on and "+scout" not in run.step.command.step:  # a search, which decides nothing
                by_mutant[run.switched_on].append(run)
        return by_mutant

    @cached_property
    def left_out_of(self) -> dict[ObservedRun, set[str]]:
        """For each coverage run, the packages that have a test which it did not run."""
        tests = set(self.needed(Baseline).tests)
        return {run: {test.package for test in tests.difference(run.tests)} for run in self.runs.values() if run.reach}

    @cached_property
    def with_a_switch(self) -> set[str]:
        """The mutants that compiled, in a program whose coverage was recorded."""
        return {mutant for run in self.runs.values() for mutant in run.reach or ()}

    @cached_property
    def built_alone(self) -> dict[str, list[ObservedRun]]:
        """For each mutant that had a build of its own, its runs of tests, by the prefix of their steps."""
        builds = self.named(r"((?:mutant|helpers)/[^/]+)/build.*")
        by_prefix: dict[str, list[ObservedRun]] = {found[1]: [] for found, _ in builds}
        for (step, _), run in self.runs.items():
            by_prefix.get("/".join(step.split("/")[:2]), []).append(run)
        return by_prefix

    @cached_property
    def answers(self) -> dict[str, dict[str, str]]:
        """By function or mutant, the solver's answer to each question that was put about it."""
        by_subject: dict[str, dict[str, str]] = defaultdict(dict)
        for found, step in self.named(r"proof/(.+?)/(\w+|whole/\w+|part/\d+(?:/\w+)?)"):
            if step.command.argv[0] == "{z3}":
                by_subject[found[1]][found[2]] = observations.solver_answer(step)
        return by_subject

    @cached_property
    def contract_rows(self) -> dict[str, dict[str, Any]]:
        """By function or mutant, what the searcher wrote of its test on generated inputs, and in which step."""
        steps = self.named(r"contracts/.+/test/\d+\+*")
        rows = (msgspec.json.decode(row, type=dict) | {"step": found[0]} for found, step in steps for row in step.rows)
        worst_last = sorted(rows, key=lambda row: ("failure" in row, "difference" in row))
        return {str(row["subject"]): row for row in worst_last}
