"""Hands survivors to the searcher, a program among the collectors, and reads what it found."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.plan import Plan, execute, together
from profiles.model.requests import Command, Limits
from profiles.moonbit.effects.other_targets import has_a_twin_on_js
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from profiles.moonbit.toolchains.trials import confined_node, index_in_program
from profiles.moonbit.triage.search import seeds, shapes
from profiles.moonbit.triage.search.catalogue import Catalogue, requirements
from profiles.moonbit.triage.search.harness import START_STEPS, Compiled, Harness
from profiles.moonbit.triage.search.job import Nearness, OperationRow, Term, TypeRow
from profiles.moonbit.triage.search.recording import Recordable
from profiles.moonbit.triage.search.spelling import LITERALS
from profiles.moonbit.typed.machine import INTEGERS

TOOLS = ("python", "searcher")

_BATCH, _LEAST_TO_SPLIT = 64, 24  # each batch runs the project's tests before it starts
_SECONDS = 120  # the counts end a search; the clock only catches what they miss
_SEARCHER_MIB = 256
_LONGEST_TEXT = 600  # that a test may expect
_LONGEST_ANSWER = 20_000
_MOST_PARTS = 150  # of an answer, which also bounds how deep a term is


class CallEnd(msgspec.Struct, frozen=True):
    how: Literal["returned", "raised", "panicked"]
    text: str = ""  # the error, or what a "show" or a "debug" gave
    is_part: bool = False  # of an error that begins with a position, which no test should pin


class FoundDifference(msgspec.Struct, frozen=True):
    term: Term
    original: CallEnd
    mutated: CallEnd
    is_contrived: bool = False  # its private call has arguments to which no public call seems to lead


class InnerDifference(msgspec.Struct, frozen=True):
    """An input on which the mutant differs only inside: in its own value, if that can be shown, or in its path."""

    term: Term
    values: tuple[str, str] | None = None  # the original's, and the mutant's


class Tally(msgspec.Struct, frozen=True, kw_only=True):
    """How a survivor that is proved equivalent behaved beside the original."""

    mutant: str = ""
    alike: int = 0  # how many inputs reached the edit, and had the same end in both
    differs: bool = False  # some input had another end, whether or not a test can show that


class Searched(Tally, frozen=True):
    """What the search for one survivor found."""

    nearest: Nearness
    reaching: int = 0  # how many inputs reached the mutant
    inside: InnerDifference | None = None
    difference: FoundDifference | None = None
    step: str = ""


@dataclass(frozen=True)
class SearchTarget:
    """A survivor to search, with how hard to try and where to start."""

    site: Site
    inputs: int  # how many to try
    witnesses: list[Term] = field(default_factory=list)
    is_proved: bool = False  # equivalent, so edge values are tried too and every input is counted


class Searcher:
    def __init__(self, harness: Harness, node_version: str, tests: Recordable) -> None:
        self._harness = harness
        self._node_version = node_version
        self._catalogue = harness.catalogue
        self._tables = job_tables(harness) | {"recording": {"programs": tests.job, "functions": harness.callees}}
        self._tests = tests

    def search(self, step: str, subjects: Sequence[SearchTarget]) -> Plan[dict[str, Searched]]:
        batches = max(-(-len(subjects) // _BATCH), 2 if len(subjects) >= _LEAST_TO_SPLIT else 0)
        ends = [len(subjects) * number // batches for number in range(batches + 1)] if subjects else []
        found = yield from together(
            self._search(f"{step}/{number}", subjects[ends[number] : ends[number + 1]]) for number in range(batches)
        )
        return {mutant: searched for each in found for mutant, searched in each.items()}

    def _search(self, step: str, subjects: Sequence[SearchTarget]) -> Plan[dict[str, Searched]]:
        job = self._tables | {"subjects": [self._describe(subject) for subject in subjects]}
        rows = yield from run_searcher(step, self._harness, self._node_version, job, _SECONDS, self._tests.files)
        # A search that ends its process does not take the later ones with it, unless two in a row do.
        rows += [b""] * (len(subjects) if step.endswith("+") and not rows else 1)
        read = {each.mutant: each for each in (_read(self._catalogue, row) for row in rows)}
        asked = (subject.site.mutant.id for subject in subjects[: len(rows)])
        found = {mutant: replace(read.get(mutant, Searched("failed")), step=step) for mutant in asked}
        if rest := subjects[len(rows) :]:
            found |= yield from self._search(f"{step}+", rest)
        return found

    def _describe(self, subject: SearchTarget) -> dict[str, object]:
        declaration, operations = subject.site.declaration, self._catalogue.operations
        callers = self._harness.reach.callers(self._harness.place_of(subject.site))
        reaching = sorted((distance, n) for n, distance in callers.items() if operations[n].declaration)
        # A caller might break the function's `proof_require`. JS names the callers only if it has the same code.
        others = (n for n, each in enumerate(operations) if each.declaration not in (None, declaration))
        has_twin = has_a_twin_on_js(self._catalogue.program.module, self._catalogue.package.name)
        indirect = (n for n, distance in callers.items() if distance) if has_twin else others
        banned = sorted(indirect) if requirements(declaration) else []
        public = [number for _, number in reaching if operations[number].is_public and number not in banned]
        private = [number for _, number in reaching if not operations[number].is_public and number not in banned]
        named = {node.name for node in tree.walk(declaration) if isinstance(node, tree.Identifier | tree.Constructor)}
        values = (n for n, each in enumerate(operations) if each.signature and each.signature.kind == "value")
        return {
            "id": subject.site.mutant.id,
            "switch": self._harness.switch_of(subject.site.mutant.id),
            "inputs": subject.inputs,
            "is_proved": subject.is_proved,
            "witnesses": [witness.to_json() for witness in subject.witnesses],
            "public": public,
            "private": private,
            "banned": banned,
            "constants": seeds.constants_in([declaration]),
            "values": [n for n in values if (signature := operations[n].signature) and signature.short_name in named],
        }


def job_tables(harness: Harness) -> dict[str, object]:
    catalogue = harness.catalogue
    numbers = {type: number for number, type in enumerate(catalogue.types)}

    def types() -> Iterator[TypeRow]:
        for type in catalogue.types:
            integer = INTEGERS.get(type.name)
            yield {
                "name": type.name if type.name in LITERALS else "",
                "form": data.kind if "." in type.name and (data := catalogue.program.data(type)) else type.name,
                "item": numbers.get(type.arguments[0]) if type.name == "Array" else None,
                "bits": integer.bits if integer else None,
                "signed": integer.signed if integer else None,
                "changes": shapes.may_change(catalogue.program, type),
            }

    def operations() -> Iterator[OperationRow]:
        for number, (each, examples) in enumerate(zip(catalogue.operations, seeds.examples(catalogue), strict=True)):
            before = catalogue.operations[number - 1]
            is_longer = each.shorter and before.signature == each.signature and set(before.passed) <= set(each.passed)
            yield {
                "role": each.role,
                "parameters": [numbers[type] for type in each.parameters],
                "result": numbers[each.result],
                "is_public": each.is_public,
                "is_raw": each.is_raw,
                "is_usable": harness.may_use(number) and each.guard is not None,
                "raises": each.raises is not None,
                "passed": list(each.passed),
                "variant": each.variant_name,
                "member": each.member,
                "required": [each.passed.index(n) for n in before.passed] if is_longer else None,
                "examples": [[term.to_json() if term else None for term in call] for call in examples],
            }

    constants = seeds.constants_in(catalogue.written.files)
    deciding, js = harness.deciding, harness.js
    guides = {number: js.switchboard.numbers.get(mutant) for number, mutant in deciding.switchboard.switches.items()}
    evaluator = {
        "js": _entry(js),
        "wasm": None if deciding is js else _entry(deciding) | {"guides": guides},
        "startSteps": START_STEPS,
        "longestText": _LONGEST_TEXT,
    }
    return {"types": list(types()), "operations": list(operations()), "constants": constants, "evaluator": evaluator}


def _entry(compiled: Compiled) -> dict[str, object]:
    return {"test": index_in_program(compiled.bench, compiled.test), "probes": compiled.switchboard.probes}


def _read(catalogue: Catalogue, row: bytes) -> Searched:
    """Reads one of the searcher's rows. A difference that cannot be read or written still counts against a proof."""
    tally = Tally()
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        tally = msgspec.json.decode(row, type=Tally)
        searched = msgspec.json.decode(row[:_LONGEST_ANSWER], type=Searched)
        terms = [each.term for each in (searched.difference, searched.inside) if each]
        if sum(map(_size, terms)) <= _MOST_PARTS and all(map(catalogue.can_write, terms)):
            return searched
    return Searched("failed", mutant=tally.mutant, alike=tally.alike, differs=tally.differs)


def _size(term: Term) -> int:
    return 1 + sum(_size(each) for each in term.arguments if each.arguments)


def run_searcher(
    step: str, harness: Harness, node_version: str, job: object, seconds: int, files: Mapping[str, Blob] | None = None
) -> Plan[list[bytes]]:
    """Gives the searcher a job, and returns the rows that it finished."""
    bench, programs = harness.deciding.bench, {"program.js": harness.metered, **(files or {})}
    if harness.deciding is not harness.js:
        programs["program.wasm"] = harness.deciding.program
    evaluator = confined_node(node_version, bench, "evaluate.cjs")
    result = yield from execute(
        Command(
            step=step,
            argv=("{python}", "-I", "-S", "{searcher}", "{tmp}", *evaluator),
            limits=Limits(seconds, bench.memory_mib + _SEARCHER_MIB, output_bytes=4096),
            checkout=bench.checkout,
            stored_only=not bench.exact,
            inputs={"job.json": Blob.of(msgspec.json.encode(job)), **programs},
            passed=bench.passed,
            collect_exact=(RESULTS,),
            echo=RESULTS,
        )
    )
    return result.files[RESULTS].data.split(b"\n")[1:-1] if RESULTS in result.files else []
