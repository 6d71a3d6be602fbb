"""Compiles each package once, with its proved mutants behind switches, and has the searcher test every proof in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from profiles.model.facts.proof import ContractTest, MutantProof
from profiles.model.plan import Inconclusive, Plan, both, identify, together
from profiles.moonbit.contract_tests.answers import read_answer
from profiles.moonbit.contract_tests.definitions import RANGES, RESULT, Definitions
from profiles.moonbit.contract_tests.models import SolverModel, model_of
from profiles.moonbit.contract_tests.probes import probes_for
from profiles.moonbit.proof.withdrawal import Proved
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.trials import NO_MUTANT
from profiles.moonbit.triage.search import seeds, shapes
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.harness import Harness, build_harness
from profiles.moonbit.triage.search.job import Json
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.running import TOOLS, job_tables, run_searcher
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import STRING
from profiles.mutation.toolchain import Toolchain

_BATCH = 30
_SECONDS = 300  # the counts end a test; the clock only catches what they miss
_LONGEST_VALUES = 20_000  # the text of a call's arguments and result

_NOT_HOSTED = ContractTest(why_none="with --moon-home, generated inputs run only on js")
_LEMMA = ContractTest(why_none="a lemma has no code to run")
_OUTSIDE = ContractTest(why_none="it may reach an extern, a file, the clock or the network")
_UNCALLED = ContractTest(why_none="no arguments could be made for it")
_UNBUILT = ContractTest(why_none="it could not be built for the test")


class _Entry(NamedTuple):
    """The numbers of a function's operations: its call, and its two probes."""

    call: int
    arguments: int
    outcome: int


def try_on_inputs(toolchain: Toolchain, program: Program, proved: Sequence[Proved]) -> Plan[dict[str, ContractTest]]:
    """By function or mutant, what came of running it."""
    if not isinstance(toolchain, Driven):
        return {each.subject: _NOT_HOSTED for each in proved}
    tests = {each.subject: _LEMMA for each in proved if program.signature(each.function).is_logic}
    by_package: dict[str, list[Proved]] = {}
    for each in (each for each in proved if each.subject not in tests):
        by_package.setdefault(program.signature(each.function).package, []).append(each)
    if by_package:
        yield from identify("contracts/tools", *TOOLS)
    for found in (yield from together(_in_package(toolchain, program, *each) for each in by_package.items())):
        tests |= found
    return tests


def _in_package(
    toolchain: Driven, program: Program, package: str, proved: Sequence[Proved]
) -> Plan[dict[str, ContractTest]]:
    namespace = program.declarations.package(package)
    assert namespace
    declarations = {each.function: namespace.functions[each.function][1] for each in proved}
    try:
        catalogue = Catalogue(program, program.module.packages[package], declarations.values())
    except Inconclusive:  # some code does not parse
        return {each.subject: _UNBUILT for each in proved}
    entries = _add_probes(catalogue, declarations)
    tests = {each.subject: _UNCALLED for each in proved}
    proved = [each for each in proved if each.function in entries]
    if not proved:
        return tests
    pristine = [each.attempt for each in proved if each.attempt.edit is None]
    harness, models = yield from both(
        _build(toolchain, f"contracts/{package}", catalogue, proved),
        together(model_of(program, each) for each in pristine),
    )
    tests |= {each.subject: _UNBUILT for each in proved}
    if harness is None:
        return tests
    tests |= {each.subject: _OUTSIDE for each in proved if harness.may_leave(entries[each.function].call)}
    built = [
        each
        for each in proved
        if all(map(harness.may_use, entries[each.function]))
        and (each.attempt.edit is None or harness.switch_of(each.subject) is not None)
    ]
    by_function = {attempt.function: model for attempt, model in zip(pristine, models, strict=True)}
    tester = _Tester(toolchain.node_version, catalogue, harness, entries, by_function)
    batches = (
        tester.run(f"contracts/{package}/test/{start}", built[start : start + _BATCH])
        for start in range(0, len(built), _BATCH)
    )
    for found in (yield from together(batches)):
        tests |= found
    return tests


def _add_probes(catalogue: Catalogue, declarations: Mapping[str, tree.Declaration]) -> dict[str, _Entry]:
    """Keeps of the catalogue what makes arguments, and adds the probes of each function that it can call."""

    def makes_values(operation: Operation) -> bool:
        if operation.role != "call":
            return operation.role in ("make", "convert")
        is_changer = any(shapes.may_change(catalogue.program, type) for type in operation.parameters[:1])
        return is_changer or "." in operation.result.name or operation.declaration in declarations.values()

    # A proof is about all values that meet the precondition, however they were made.
    operations = [replace(each, guard="true", is_raw=False) for each in catalogue.operations if makes_values(each)]
    calls = {
        each.signature.name: number
        for number, each in enumerate(operations)
        if each.signature and each.signature.name in declarations
    }
    entries = {}
    for name, number in calls.items():  # where there are two calls, the later has the optional arguments too
        entries[name] = _Entry(number, len(operations), len(operations) + 1)
        operations += probes_for(catalogue, operations[number])
    catalogue.operations = operations
    catalogue.types = list(dict.fromkeys([*catalogue.types, STRING]))
    return entries


def _build(toolchain: Driven, step: str, catalogue: Catalogue, proved: Sequence[Proved]) -> Plan[Harness | None]:
    sites = [find_site(catalogue.program.module, each.attempt.edit) for each in proved if each.attempt.edit]
    harness = yield from build_harness(toolchain.bench, step, catalogue, sites)
    if harness is None and sites:  # the functions can be tested though none of their mutants takes a switch
        harness = yield from build_harness(toolchain.bench, f"{step}/plain", catalogue, [])
    return harness


@dataclass(frozen=True)
class _Tester:
    node_version: str
    catalogue: Catalogue
    harness: Harness
    entries: Mapping[str, _Entry]
    models: Mapping[str, SolverModel]

    def run(self, step: str, proved: Sequence[Proved]) -> Plan[dict[str, ContractTest]]:
        definitions = Definitions(self.catalogue.program)
        job: Json = job_tables(self.harness)
        job["evaluator"]["longestText"] = _LONGEST_VALUES
        job["subjects"] = [self._describe(definitions, each) for each in proved]
        job |= {"definitions": definitions.called(), "ranges": RANGES, "result": RESULT}
        rows = yield from run_searcher(step, self.harness, self.node_version, job, _SECONDS)
        # A test that ends the process does not take the later ones with it.
        tests = {
            each.subject: read_answer(self.catalogue, step, row)
            for each, row in zip(proved, [*rows, b""], strict=False)
        }
        if rest := proved[len(tests) :]:
            tests |= yield from self.run(f"{step}+", rest)
        return tests

    def _describe(self, definitions: Definitions, proved: Proved) -> Json:
        program, edit, entry = self.catalogue.program, proved.attempt.edit, self.entries[proved.function]
        function = program.mutated(edit) if edit else program.function(proved.function)
        call, model = self.catalogue.operations[entry.call], self.models[proved.function]
        assert call.declaration
        parameters = [function.parameters[number] for number in call.passed]
        solved = seeds.witness(self.catalogue, function.signature, model.arguments)
        constants = seeds.constants_in([call.declaration])
        constants.numbers += map(str, model.numbers)
        return {
            "id": proved.subject,
            "switch": self.harness.switch_of(edit.id) if edit else NO_MUTANT,
            **entry._asdict(),
            "constants": constants,
            "solved": [term.to_json() for term in solved if term.operation == entry.call],
            "function": proved.function,
            "code": definitions.function(function),
            "parameters": definitions.write(parameters),
            "requires": definitions.write(function.requires),
            "ensures": definitions.postconditions(function),
            "may_overflow": not proved.proof.overflow_ruled_out,
            "is_equivalent": isinstance(proved.proof, MutantProof) and proved.proof.equivalent_if_survived,
            "ends": not any(each.endswith(" terminates") for each in proved.proof.assumptions),
        }
