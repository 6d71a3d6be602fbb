"""Answers a job: for each mutant in it, an input on which it differs, or how near the search came."""

import json
import os
import re
from pathlib import Path
from typing import get_args

from collectors.moonbit.searcher.agreement import Agreement
from collectors.moonbit.searcher.carving import carve
from collectors.moonbit.searcher.comparison import Comparison, Divergence
from collectors.moonbit.searcher.contracts.testing import ContractJob
from collectors.moonbit.searcher.evaluator import NO_MUTANT, Evaluator
from collectors.moonbit.searcher.exploration import Exploration
from collectors.moonbit.searcher.expressions import Expression, Tables, as_term, call, literal
from collectors.moonbit.searcher.generation import Generator, Stock
from collectors.moonbit.searcher.literals import ConstantPool, Literals
from collectors.moonbit.searcher.steering import lifted
from profiles.moonbit.triage.search.job import Json, Nearness, Term

_SURROGATE = re.compile("[\ud800-\udfff]")
_INHERITED = 40
_MOST_ENTRIES = 24
_MOST_SEEDS = 500
_INPUTS_AROUND_A_WITNESS = 100
_INPUTS_TO_LIFT = 1000


class SearchJob:
    def __init__(self, job: Json, evaluator: Evaluator) -> None:
        self._tables = Tables(job)
        self._evaluator = evaluator
        self._constants = ConstantPool.read(job["constants"])
        self._seeds = carve(self._tables, evaluator.record())  # the calls of the project's own tests
        self._parts = list({part.wire: part for seed in self._seeds for part in (*seed.parts(), seed)}.values())
        for part in self._parts:
            if part.type.is_text:
                self._constants.learn(part)
        self._stocks: dict[int, Stock] = {}
        self._inherited: list[Expression] = []  # neighbouring survivors often need the same inputs

    def answer(self, subject: Json) -> Json:
        """Search for an input on which one mutant differs.

        Private code is used only if the public interface shows nothing.
        """
        witnesses = [self._tables.read(Term.from_json(row)) for row in subject["witnesses"]]
        dice = Literals(subject["id"], self._nearby(subject, witnesses), self._constants)
        agreement = Agreement() if subject["is_proved"] else None
        outside = self._exploration(subject, dice, agreement, is_public=True)
        public = [term for term in witnesses if term.operation and term.operation.is_public]
        starts = public + self._inherited + self._leading(subject["public"])
        found = _explore(outside, starts, subject["inputs"] if outside.entries else 0)
        passed_on = [*([found.term] if found else []), *outside.reaching[:_INHERITED]]
        self._inherited = [term for term in passed_on if not any(part.is_witness for part in (term, *term.parts()))]
        explorations, is_contrived = [outside], False
        if found is None:
            explorations.append(inside := self._exploration(subject, dice, agreement, is_public=False))
            inputs = subject["inputs"] // 2 if inside.entries else _INPUTS_AROUND_A_WITNESS * len(witnesses)
            found = _explore(inside, witnesses + self._leading(subject["private"]), inputs)
            if found and outside.reaching:
                found = outside.run(lifted(found.term, outside.reaching, outside.generator), _INPUTS_TO_LIFT) or found
            is_contrived = outside.nearness == "same" or (found is not None and found.original == "panicked")
        nearest = max(explorations, key=lambda each: get_args(Nearness).index(each.nearness))
        row = {
            "mutant": subject["id"],
            "nearest": nearest.nearness,
            "reaching": sum(each.reaching_count for each in explorations),
            "difference": found and _row(found, is_contrived),
        }
        if nearest.inside and not found and _can_be_written(nearest.inside[0]):
            row["inside"] = {"term": as_term(nearest.inside[0]).to_json(), "values": nearest.inside[1] or None}
        if agreement:
            self._inherited = []  # they may hold values that no other mutant's test should need
            row |= {"alike": len(agreement.alike), "differs": agreement.is_broken(self._evaluator, subject["switch"])}
        return row

    def _leading(self, operations: list[int]) -> list[Expression]:
        """The tests' calls that end in one of these operations."""
        wanted = set(operations)
        return [seed for seed in self._seeds if seed.operation and seed.operation.number in wanted][:_MOST_SEEDS]

    def _exploration(self, subject: Json, dice: Literals, agreement: Agreement | None, is_public: bool) -> Exploration:
        operations = self._tables.operations
        unusable = sum(
            1 << each.number for each in operations if not each.is_usable or (is_public and not each.is_public)
        )
        forbidden = unusable | sum(1 << number for number in subject["banned"])
        numbers = subject["public"] if is_public else subject["private"] or subject["public"]
        entries = [operations[number] for number in numbers if not forbidden >> number & 1][:_MOST_ENTRIES]
        generator = Generator(dice, self._stock(unusable), forbidden)
        return Exploration(generator, Comparison(self._evaluator, subject["switch"], forbidden, agreement), entries)

    def _stock(self, forbidden: int) -> Stock:
        if forbidden not in self._stocks:
            dice = Literals("stock", self._constants, self._constants)
            given = [part for part in self._parts if not part.type.is_written and not part.uses & forbidden]
            generator = Generator(dice, self._stocks.setdefault(forbidden, {}), forbidden)
            generator.fill_stock(self._tables.types, self._evaluator.returning, self._evaluator.returning(given))
        return self._stocks[forbidden]

    def _nearby(self, subject: Json, witnesses: list[Expression]) -> ConstantPool:
        """The function's own literals, the top-level integers that it names, and what the solver chose."""
        constants = ConstantPool.read(subject["constants"])
        named = (self._tables.operations[number] for number in subject["values"])
        values = [call(operation, []) for operation in named if operation.result.bits and operation.is_usable]
        for term, evaluation in zip(values, self._evaluator.run(NO_MUTANT, values), strict=True):
            constants.learn(literal(term.type, int(evaluation.mutated[1] or 0)))
        for part in (part for witness in witnesses for part in witness.parts()):
            constants.learn(part)
        return constants


def _explore(exploration: Exploration, starts: list[Expression], inputs: int) -> Divergence | None:
    found = exploration.run(starts, inputs)
    return exploration.run_at_the_edges() if found is None and exploration.comparison.agreement else found


def _can_be_written(term: Expression) -> bool:
    """Whether a test can spell the term. None can write half a surrogate pair in a text."""
    return not any(isinstance(part.value, str) and _SURROGATE.search(part.value) for part in term.parts())


def _row(found: Divergence, is_contrived: bool) -> Json | None:
    if not _can_be_written(found.term):
        return None
    ends = {
        "original": {"how": found.original, "text": found.text, "is_part": found.is_part},
        "mutated": {"how": found.mutated},
    }
    return {"term": as_term(found.term).to_json(), **ends, "is_contrived": is_contrived}


def main(tmp: Path, evaluator_argv: list[str]) -> None:
    job = json.loads((tmp / "job.json").read_bytes())
    evaluator = Evaluator(evaluator_argv)
    search = ContractJob(job, evaluator) if "definitions" in job else SearchJob(job, evaluator)
    with (tmp / "results.jsonl").open("w", encoding="utf-8", newline="\n") as results:
        print(os.environ["PROOFMARK_REQUEST"], file=results, flush=True)
        for subject in job["subjects"]:
            print(json.dumps(search.answer(subject)), file=results, flush=True)
    evaluator.close()
