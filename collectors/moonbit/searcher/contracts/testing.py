"""Answers a job about contracts: on how many inputs each function kept its own, or an input on which it did not."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from collectors.moonbit.searcher.comparison import weight
from collectors.moonbit.searcher.contracts.interpreter import Interpreter, OutOfFuel, Overflowed, Repeats, Scope
from collectors.moonbit.searcher.contracts.operators import Panicked
from collectors.moonbit.searcher.contracts.spans import Span, Undecided
from collectors.moonbit.searcher.evaluator import End, Evaluation, Evaluator
from collectors.moonbit.searcher.expressions import Expression, Tables, as_term, call
from collectors.moonbit.searcher.generation import Generator, Stock
from collectors.moonbit.searcher.literals import ConstantPool, Literals
from profiles.moonbit.triage.search.job import Json, Term

# Counts bound the work, so that the answer is the same on any machine.
_INPUTS = 200
_BATCH, _MOST_BATCHES = 50, 40
_FUEL_FOR_A_FUNCTION, _FUEL_FOR_AN_INPUT = 400_000, 100_000
_FUEL_FOR_A_LONG_CALL = 2000  # most are only long, and many inputs make them
_LARGEST_TERM = 50
_UNKNOWN = (Undecided, OutOfFuel, RecursionError, ValueError)  # the last: a number too long to read or to write


class ContractJob:
    def __init__(self, job: Json, evaluator: Evaluator) -> None:
        self._job = job
        self._tables = Tables(job)
        self._evaluator = evaluator
        self._constants = ConstantPool.read(job["constants"])
        self._unusable = sum(1 << each.number for each in self._tables.operations if not each.is_usable)
        self._stock: Stock = {}
        dice = Literals("stock", self._constants, self._constants)
        Generator(dice, self._stock, self._unusable).fill_stock(self._tables.types, evaluator.returning)

    def answer(self, subject: Json) -> Json:
        dice = Literals(subject["id"], ConstantPool.read(subject["constants"]), self._constants)
        generator = Generator(dice, self._stock, self._unusable)
        test = _Test(subject, self._job, self._tables, self._evaluator)
        return {"subject": subject["id"], **test.run(generator)}


@dataclass
class _Test:
    """The test of one function or mutant."""

    subject: Json
    job: Json
    tables: Tables
    evaluator: Evaluator
    fuel: int = _FUEL_FOR_A_FUNCTION

    def run(self, generator: Generator) -> Json:
        admitted: list[Expression] = []
        row: Json = {"inputs": 0}
        seen: set[str] = set()
        for _ in range(_MOST_BATCHES):
            made = {term.wire: term for term in self._inputs(generator, admitted)}
            batch = [term for wire, term in made.items() if wire not in seen and term.size <= _LARGEST_TERM]
            seen.update(made)
            met = self._admitted(sorted(batch, key=weight))  # so that a failure is shown on a simple input
            admitted += met
            for term, evaluation in zip(met, self._evaluate("outcome", list(met)), strict=True):
                with suppress(*_UNKNOWN, Overflowed):
                    end = End(*evaluation.mutated)
                    failure = self._failure(met[term], end)
                    row["inputs"] += 1
                    if failure:
                        return row | {"failure": failure, "term": as_term(term).to_json(), "result": _result(end)}
                    if self.subject["is_equivalent"] and _differs(met[term], evaluation):
                        row.setdefault("difference", as_term(term).to_json())
            if row["inputs"] >= _INPUTS or self.fuel <= 0:
                break
        return row | {"nearest": "undecided" if admitted else "unmet" if seen else "uncalled"}

    def _inputs(self, generator: Generator, admitted: Sequence[Expression]) -> Iterator[Expression]:
        """The solver's call, calls with new arguments, and variations of those that met the precondition."""
        if not admitted:
            yield from (self.tables.read(Term.from_json(row)) for row in self.subject["solved"])
        for _ in range(_BATCH):
            if admitted and generator.dice.one_in(2):
                parent = generator.dice.pick(admitted)
                yield generator.varied(parent, parent)
            elif term := generator.call(self.tables.operations[self.subject["call"]]):
                yield term

    def _evaluate(self, probe: str, calls: Sequence[Expression]) -> list[Evaluation]:
        """Gives the arguments of each call to one of the subject's probes."""
        terms = [call(self.tables.operations[self.subject[probe]], each.items) for each in calls]
        return self.evaluator.run(self.subject["switch"], terms)

    def _admitted(self, calls: Sequence[Expression]) -> dict[Expression, str]:
        """The calls that surely meet the precondition, each with the text of its arguments."""
        met = {}
        for term, evaluation in zip(calls, self._evaluate("arguments", calls), strict=True):
            end = End(*evaluation.mutated)
            with suppress(*_UNKNOWN):
                if end.how == "returned" and end.text and self._holds("requires", _read(end.text)):
                    met[term] = end.text
        return met

    def _failure(self, before: str, end: End) -> str:
        """How the call broke its contract, if it did. It raises an error where the call shows nothing either way."""
        if text := _outcome(before, end):
            _, result, after = _read(text)
            if self._holds("ensures", after, result):
                return ""
            failure = "postcondition"
        elif end.how in ("panicked", "undefined"):
            failure = "panic"
        elif end.how == "endless" and self.subject["ends"]:
            try:  # a long loop runs out of steps too
                self._follow(before, seeks_repeats=True)
            except Repeats:
                return "endless"
            raise Undecided
        else:
            raise Undecided
        if self.subject["may_overflow"]:
            with suppress(Panicked):
                self._follow(before, seeks_repeats=False)
        return failure

    def _scope(self, arguments: Sequence[Any]) -> Scope:
        return Scope(dict(zip(self.subject["parameters"], arguments, strict=True)))

    def _holds(self, clauses: str, arguments: Sequence[Any], result: Any = None) -> bool:
        scope = self._scope(arguments)
        scope.values[self.job["result"]] = result
        with self._interpreter(self.job["definitions"], _FUEL_FOR_AN_INPUT) as interpreter:
            return interpreter.all_hold(self.subject[clauses], scope)

    def _follow(self, arguments: str, *, seeks_repeats: bool) -> None:
        """Follows the code on these arguments, for the errors that the interpreter raises on the way."""
        name = self.subject["function"]
        fuel = _FUEL_FOR_A_LONG_CALL if seeks_repeats else _FUEL_FOR_AN_INPUT
        with self._interpreter({**self.job["definitions"], name: self.subject["code"]}, fuel) as interpreter:
            interpreter.is_logic, interpreter.seeks_repeats = False, seeks_repeats
            interpreter.call(name, self._scope(_read(arguments)))

    @contextmanager
    def _interpreter(self, definitions: Json, fuel: int) -> Iterator[Interpreter]:
        allowed = min(self.fuel, fuel)
        interpreter = Interpreter(definitions, self.job["ranges"], allowed)
        try:
            yield interpreter
        finally:
            self.fuel -= allowed - interpreter.fuel


def _outcome(before: str, end: End) -> str | None:
    """What a call wrote, if it returned and began with these arguments. The code that makes them may keep state."""
    return end.text if end.how == "returned" and end.text and end.text.startswith(f"[{before},") else None


def _differs(before: str, evaluation: Evaluation) -> bool:
    original = evaluation.original and _outcome(before, End(*evaluation.original))
    return original is not None and original != End(*evaluation.mutated).text


def _result(end: End) -> str:
    result = _read(end.text)[1] if end.how == "returned" and end.text else None
    return json.dumps(result) if isinstance(result, int) else ""


def _read(text: str) -> Any:
    """The values that a probe wrote. `{}` stands for a value that the program cannot write out."""
    return json.loads(text, object_hook=lambda _: Span())
