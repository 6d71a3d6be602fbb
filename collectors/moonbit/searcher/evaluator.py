"""Talks to the Node process that evaluates terms in the compiled program."""

import json
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from collectors.moonbit.searcher.expressions import Expression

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


class Evaluator:
    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = argv
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, mutant: int, terms: Sequence[Expression]) -> list[Evaluation]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests
        assert answers
        requests.write(f"[{mutant},[{','.join([term.wire for term in terms])}]]\n".encode())
        requests.flush()
        answer = answers.readline()
        if not answer.endswith(b"\n"):
            raise SystemExit(f"The evaluator ended with status {self._process.wait()}.")
        return list(map(Evaluation._make, json.loads(answer)))

    def close(self) -> None:
        self._process.communicate()
