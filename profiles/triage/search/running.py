"""Hands survivors to the engine, which runs inside the harness, and reads what it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from profiles.moonbit.embedded.testing import NO_MUTANT, UNLIMITED, Session, Trial, run_trials
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchain import TestRun
from profiles.moonbit.typed.machine import INTEGERS
from profiles.mutation.switched.sites import Site
from profiles.plan import Plan, together
from profiles.triage.search import seeds, shapes
from profiles.triage.search.callgraph import CallGraph
from profiles.triage.search.catalogue import Catalogue, requirements
from profiles.triage.search.harness import ENGINE_FOLDER, START_STEPS, Harness
from profiles.triage.search.operations import Term
from profiles.triage.search.spelling import LITERALS

_BATCH = 40
_SECONDS = 120  # the counts end a search; the clock only catches what they miss
_MOST_ENTRIES = 24
_LONGEST_ANSWER = 4000


class End(msgspec.Struct, frozen=True):
    how: Literal["returned", "raised", "panicked"]
    text: str = ""  # the error, or what a "show" or a "debug" gave
    is_part: bool = False  # of an error that begins with a position, which no test should pin


class Difference(msgspec.Struct, frozen=True):
    term: Term
    original: End
    mutated: End


class Searched(msgspec.Struct, frozen=True):
    # How near the search came: no call could be made; none reached the mutant; none showed a difference; one left
    # another value, which nothing displays; one did not finish; the search itself did not.
    nearest: Literal["uncalled", "unreached", "same", "hidden", "endless", "failed"]
    difference: Difference | None = None
    step: str = ""


@dataclass(frozen=True)
class Subject:
    site: Site
    inputs: int  # how many to try
    witnesses: list[Term] = field(default_factory=list)


class Searcher:
    def __init__(self, harness: Harness, node_version: str, catalogue: Catalogue, graph: CallGraph) -> None:
        self._harness = harness
        self._node_version = node_version
        self._catalogue = catalogue
        self._graph = graph
        self._tables = _tables(catalogue, harness)

    def search(self, step: str, subjects: Sequence[Subject]) -> Plan[dict[str, Searched]]:
        batches = -(-len(subjects) // _BATCH)
        ends = [len(subjects) * number // batches for number in range(batches + 1)] if subjects else []
        found = yield from together(
            self._search(f"{step}/{number}", subjects[ends[number] : ends[number + 1]]) for number in range(batches)
        )
        return {mutant: searched for each in found for mutant, searched in each.items()}

    def _search(self, step: str, subjects: Sequence[Subject]) -> Plan[dict[str, Searched]]:
        """Each trial starts the program anew. The first two give the engine originals to compare the others with."""
        harness = self._harness
        numbers = [harness.switchboard.numbers[subject.site.mutant.id] for subject in subjects]
        job = self._tables | {"subjects": dict(zip(numbers, map(self._describe, subjects), strict=True))}
        added = {**harness.bench.added, **_engine(), f"{ENGINE_FOLDER}/job.json": msgspec.json.encode(job)}
        session = Session(
            replace(harness.bench, added=added),
            self._node_version,
            harness.switchboard.built,
            [harness.test],
            _SECONDS,
            harness.switchboard.probes,
            budgets={0: (UNLIMITED, START_STEPS)},
        )
        answers = yield from run_trials(session, step, [Trial(n, (0,)) for n in (NO_MUTANT, NO_MUTANT, *numbers)])
        runs = answers.runs[2:] or answers.runs[-1:] * len(subjects)
        found = {
            subject.site.mutant.id: _read(self._catalogue, run) for subject, run in zip(subjects, runs, strict=False)
        }
        if rest := subjects[len(runs) :]:  # one of them ended the process
            found |= yield from self._search(f"{step}+", rest)
        return found

    def _describe(self, subject: Subject) -> dict[str, object]:
        declaration, operations = subject.site.declaration, self._catalogue.operations
        callers = self._graph.callers(declaration)
        reaching = sorted(
            (callers[each.declaration], number) for number, each in enumerate(operations) if each.declaration in callers
        )
        # A caller might break the function's `proof_require`.
        banned = [number for distance, number in reaching if distance and requirements(declaration)]
        public = [number for _, number in reaching if operations[number].is_public and number not in banned]
        private = [number for _, number in reaching if not operations[number].is_public and number not in banned]
        named = {node.name for node in tree.walk(declaration) if isinstance(node, tree.Identifier | tree.Constructor)}
        values = (n for n, each in enumerate(operations) if each.signature and each.signature.kind == "value")
        return {
            "seed": int.from_bytes(subject.site.mutant.id.encode()) % 0x7FFFFFFF,
            "inputs": subject.inputs,
            "witnesses": subject.witnesses,
            "public": public[:_MOST_ENTRIES],
            "private": private[:_MOST_ENTRIES],
            "banned": banned,
            "constants": seeds.constants_in([declaration]),
            "values": [n for n in values if (signature := operations[n].signature) and signature.short_name in named],
        }


@cache
def _engine() -> dict[str, bytes]:
    sources = (file for file in (files(__package__) / "engine").iterdir() if file.name.endswith(".cjs"))
    return {f"{ENGINE_FOLDER}/{file.name}": file.read_bytes() for file in sources}


def _tables(catalogue: Catalogue, harness: Harness) -> dict[str, object]:
    numbers = {type: number for number, type in enumerate(catalogue.types)}

    def types() -> Iterator[dict[str, object]]:
        for type in catalogue.types:
            integer = INTEGERS.get(type.name)
            yield {
                "name": type.name if type.name in LITERALS else "",
                "item": numbers.get(type.arguments[0]) if type.name == "Array" else None,
                "bits": integer and integer.bits,
                "signed": integer and integer.signed,
                "changes": shapes.may_change(catalogue.program, type),
            }

    def operations() -> Iterator[dict[str, object]]:
        for number, (each, examples) in enumerate(zip(catalogue.operations, seeds.examples(catalogue), strict=True)):
            before = catalogue.operations[number - 1]
            is_longer = number > 0 and each.signature is not None and before.signature == each.signature
            yield {
                "role": each.role,
                "parameters": [numbers[type] for type in each.parameters],
                "result": numbers[each.result],
                "isPublic": each.is_public,
                "isRaw": each.is_raw,
                "isUsable": number not in harness.dropped and each.guard is not None,
                # The operation before is the same call, with only these arguments.
                "required": [each.passed.index(n) for n in before.passed] if is_longer else None,
                "examples": examples,
            }

    constants = seeds.constants_in(seeds.package_code(catalogue))
    return {"types": list(types()), "operations": list(operations()), "constants": constants}


def _read(catalogue: Catalogue, run: TestRun) -> Searched:
    try:
        searched = msgspec.json.decode(run.failures[0].message[:_LONGEST_ANSWER] if run.failures else "", type=Searched)
    except msgspec.DecodeError:
        searched = Searched("failed")
    if searched.difference and not catalogue.can_write(searched.difference.term):
        searched = Searched("failed")
    return msgspec.structs.replace(searched, step=run.step)
