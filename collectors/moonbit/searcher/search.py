"""Answers a job: for each mutant in it, an input on which it differs, or how near the search came."""

import json
import os
import re
from pathlib import Path

from collectors.moonbit.searcher.agreement import Agreement
from collectors.moonbit.searcher.comparison import Comparison, Divergence
from collectors.moonbit.searcher.contracts.testing import ContractJob
from collectors.moonbit.searcher.evaluator import NO_MUTANT, Evaluator
from collectors.moonbit.searcher.exploration import NEARNESS, Exploration
from collectors.moonbit.searcher.expressions import Expression, Tables, as_term, call, literal
from collectors.moonbit.searcher.generation import Generator, Stock
from collectors.moonbit.searcher.literals import ConstantPool, Literals
from profiles.moonbit.triage.search.job import Json, Term

_SURROGATE = re.compile("[\ud800-\udfff]")
_INHERITED = 40
_INPUTS_AROUND_A_WITNESS = 100


class SearchJob:
    def __init__(self, job: Json, evaluator: Evaluator) -> None:
        self._tables = Tables(job)
        self._evaluator = evaluator
        self._constants = ConstantPool.read(job["constants"])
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
        found = _explore(outside, public + self._inherited, subject["inputs"] if outside.entries else 1)
        passed_on = [*([found.term] if found else []), *outside.reaching[:_INHERITED]]
        self._inherited = [term for term in passed_on if not any(part.is_witness for part in (term, *term.parts()))]
        nearness = outside.nearness
        if found is None:
            inside = self._exploration(subject, dice, agreement, is_public=False)
            inputs = subject["inputs"] // 2 if inside.entries else _INPUTS_AROUND_A_WITNESS * len(witnesses)
            found = _explore(inside, witnesses, inputs)
            nearness = max(nearness, inside.nearness)
        row = {"mutant": subject["id"], "nearest": NEARNESS[nearness], "difference": found and _row(found)}
        if agreement:
            self._inherited = []  # they may hold values that no other mutant's test should need
            row |= {"alike": len(agreement.alike), "differs": agreement.is_broken(self._evaluator, subject["switch"])}
        return row

    def _exploration(self, subject: Json, dice: Literals, agreement: Agreement | None, is_public: bool) -> Exploration:
        operations = self._tables.operations
        unusable = sum(
            1 << each.number for each in operations if not each.is_usable or (is_public and not each.is_public)
        )
        forbidden = unusable | sum(1 << number for number in subject["banned"])
        numbers = subject["public"] if is_public else subject["private"] or subject["public"]
        entries = [operations[number] for number in numbers if not forbidden >> number & 1]
        generator = Generator(dice, self._stock(unusable), forbidden)
        return Exploration(generator, Comparison(self._evaluator, subject["switch"], forbidden, agreement), entries)

    def _stock(self, forbidden: int) -> Stock:
        def accepted(terms: list[Expression]) -> list[Expression]:
            evaluations = zip(terms, self._evaluator.run(NO_MUTANT, terms), strict=True)
            return [term for term, evaluation in evaluations if evaluation.mutated[0] == "returned"]

        if forbidden not in self._stocks:
            dice = Literals("stock", self._constants, self._constants)
            Generator(dice, self._stocks.setdefault(forbidden, {}), forbidden).fill_stock(self._tables.types, accepted)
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


def _row(found: Divergence) -> Json | None:
    """None for a difference that needs half a surrogate pair in a text, which no test can write."""
    if any(isinstance(part.value, str) and _SURROGATE.search(part.value) for part in found.term.parts()):
        return None
    original = {"how": found.original, "text": found.text, "is_part": found.is_part}
    return {"term": as_term(found.term).to_json(), "original": original, "mutated": {"how": found.mutated}}


def main(tmp: Path, evaluator_argv: list[str]) -> None:
    job = json.loads((tmp / "job.json").read_bytes())
    evaluator = Evaluator(evaluator_argv)
    search = ContractJob(job, evaluator) if "definitions" in job else SearchJob(job, evaluator)
    with (tmp / "results.jsonl").open("w", encoding="utf-8", newline="\n") as results:
        print(os.environ["PROOFMARK_REQUEST"], file=results, flush=True)
        for subject in job["subjects"]:
            print(json.dumps(search.answer(subject)), file=results, flush=True)
    evaluator.close()
