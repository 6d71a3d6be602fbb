"""Talks to the Node process that evaluates terms in the compiled program."""

import json
import re
import subprocess
from collections.abc import Sequence
from typing import Any, NamedTuple

from collectors.moonbit.searcher.expressions import Expression
from profiles.moonbit.triage.search.job import Json

USUAL_STEPS, MOST_STEPS = 40_000, 1_000_000  # calls and turns of loops
NO_MUTANT = -1
TWIN = -2  # a second original, with another past and another seed for hashes
POSITION = re.compile(r"\.mbt:\d+:\d+\S* ?")  # in a text; a switch moves it


class End(NamedTuple):
    how: str  # "returned", "raised", "panicked", "endless", "refused" by a precondition, or "undefined"
    text: str | None  # the error, or a value that is a number or a short text
    calls: int  # how many were begun


class Evaluation(NamedTuple):
    steps: int
    branches: list[int]
    mutated: tuple[str, str | None, int]
    original: tuple[str, str | None, int] | None  # None where the run did not reach the mutant
    differing: list[int]  # the outermost call's arguments that end up different, and -1 for the term's value
    inside: list[str] | None  # None if the two ran alike at the mutant and in their path; else its two values, if short
    compared: list[tuple[int, tuple[float, float]]]  # the comparisons beside the mutant, each at its closest


class Evaluator:
    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = argv
        self.steps = USUAL_STEPS  # for one input
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, mutant: int, terms: Sequence[Expression]) -> list[Evaluation]:
        return list(map(Evaluation._make, self._ask(f"[{mutant},[{','.join([t.wire for t in terms])}],{self.steps}]")))

    def returning(self, terms: Sequence[Expression]) -> list[Expression]:
        """The terms that give a value with no mutant on."""
        evaluations = zip(terms, self.run(NO_MUTANT, terms), strict=True)
        return [term for term, evaluation in evaluations if evaluation.mutated[0] == "returned"]

    def record(self) -> list[Json]:
        """The calls that the project's own tests make."""
        return self._ask('"record"')

    def _ask(self, request: str) -> list[Any]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests
        assert answers
        requests.write(f"{request}\n".encode())
        requests.flush()
        answer = answers.readline()
        if not answer.endswith(b"\n"):
            raise SystemExit(f"The evaluator ended with status {self._process.wait()}.")
        return list(json.loads(answer))

    def close(self) -> None:
        self._process.communicate()
