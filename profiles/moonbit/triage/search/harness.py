"""The program that the search runs: the package with its survivors behind switches, and a table of operations."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from profiles.model.blob import Blob
from profiles.model.plan import Inconclusive, Plan, both
from profiles.model.results import Build, Built, Overlay, Refused
from profiles.model.tests import Test
from profiles.moonbit.effects.host import cut_off_from_the_host
from profiles.moonbit.effects.linked import Statement, read_program
from profiles.moonbit.module import Package, parse_file
from profiles.moonbit.switched.instrument import Switchboard, build_switchboard
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.syntax import tree
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.triage.search import on_js, on_wasm
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.mangling import demangle
from profiles.moonbit.triage.search.metering import metered
from profiles.moonbit.triage.search.reach import OPERATION, Reach
from profiles.moonbit.triage.search.spelling import PACKAGE_PREFIX, parses
from profiles.moonbit.typed.program import Program

START_STEPS = 1 << 30  # for top-level values, which the campaign has already seen to finish

_FILE = "proofmark_search.mbt"  # its first lines are the operations, one to a line
_TABLE = """fn proofmark_text(error : Error) -> String = "%error.to_string"
fn proofmark_operations() -> FixedArray[(FixedArray[ProofmarkAny]) -> ProofmarkAny raise]"""


@dataclass(frozen=True)
class Compiled:
    """The search's program, for one target."""

    bench: Bench
    switchboard: Switchboard
    test: Test  # which hands the operations to the evaluator
    dropped: Collection[int]  # the operations that did not compile

    @property
    def program(self) -> Blob:
        [program] = self.switchboard.built.programs.values()
        return program


@dataclass(frozen=True)
class Harness:
    """The operations and switches, built for the run's target and for JS. On JS these are one build."""

    catalogue: Catalogue
    deciding: Compiled  # all results come from this one
    js: Compiled  # tells what leads where, which branches an input takes, and whether it ends
    sites: Sequence[Site]  # those that have a switch in both

    @cached_property
    def reach(self) -> Reach:
        return Reach(read_program(self.js.program))

    @cached_property
    def metered(self) -> Blob:
        return metered(cut_off_from_the_host(self.js.program))

    def switch_of(self, mutant: str) -> int | None:
        return self.deciding.switchboard.numbers.get(mutant) if mutant in self.js.switchboard.numbers else None

    def place_of(self, site: Site) -> list[Statement]:
        calls = (number for number in self.catalogue.calls_of(site.declaration) if number not in self.js.dropped)
        return self.reach.place(self.js.switchboard.numbers[site.mutant.id], calls)

    @cached_property
    def callees(self) -> dict[str, int]:
        """By the name of a function in linked JavaScript, the operation that passes it the most arguments."""
        found: dict[tuple[str, tuple[object, ...]], tuple[str, int]] = {}
        for number, each in sorted(enumerate(self.catalogue.operations), key=lambda each: -len(each[1].passed)):
            if (signature := each.signature) and signature.kind == "fn" and self.may_use(number):
                names = sorted(name for statement in self.reach.place(None, [number]) for name in statement.names)
                called = [(it, name) for name in names if (it := demangle(name)) and signature.package in it.packages]
                for it, name in sorted(called, key=lambda each: not each[0].is_inner):
                    if it.name == signature.short_name:
                        found.setdefault((signature.name, it.types), (name, number))
        return dict(found.values())

    def may_leave(self, operation: int) -> bool:
        return self.reach.may_leave(self.reach.place(None, [operation]))

    def may_use(self, operation: int) -> bool:
        is_dropped = operation in self.deciding.dropped or operation in self.js.dropped
        is_needless = operation in self.catalogue.spares and operation not in self._leading_to_a_switch
        return not (is_dropped or is_needless or self.may_leave(operation))

    @cached_property
    def _leading_to_a_switch(self) -> Collection[int]:
        return self.reach.callers(statement for site in self.sites for statement in self.place_of(site))


def with_files(bench: Bench, added: Overlay, without: Collection[str] = ()) -> Bench:
    module = bench.module
    files = {path: data for path, data in module.files.items() if path not in without} | dict(added)
    emptied = dict.fromkeys(without if bench.is_native else (), b"")  # moon takes whatever is in the folder
    return replace(bench, module=module.with_files(files), added={**bench.added, **emptied, **added})


def harness_for(
    bench: Bench, step: str, program: Program, package: Package, sites: Sequence[Site], tests: Iterable[Blob] = ()
) -> Plan[Harness | None]:
    """The search's program for these survivors, with every function that could lead to one.

    `tests` are linked programs, which show the types that generic code is used with.
    """
    try:
        catalogue = Catalogue(program, package, {site.declaration for site in sites}, with_spares=True, tests=tests)
    except Inconclusive:  # some code does not parse
        return None
    return (yield from build_harness(bench, step, catalogue, sites))


def build_harness(bench: Bench, step: str, catalogue: Catalogue, sites: Sequence[Site]) -> Plan[Harness | None]:
    if bench.module.target == "js":
        deciding = js = yield from _compile(bench, step, catalogue, sites)
    else:
        deciding, js = yield from both(
            _compile(bench, step, catalogue, sites), _compile(bench.on_js(), f"{step}/js", catalogue, sites)
        )
    if deciding is None or js is None:
        return None
    switched = deciding.switchboard.numbers.keys() & js.switchboard.numbers.keys()
    return Harness(catalogue, deciding, js, [site for site in sites if site.mutant.id in switched])


def link_alone(harness: Harness, step: str, overlay: Overlay, declaration: tree.Declaration) -> Plan[Build | None]:
    """Links JS that only calls this declaration, and is never run. None if no call of it can be written."""
    catalogue, package = harness.catalogue, harness.catalogue.package
    calls = (number for number in catalogue.calls_of(declaration) if number not in harness.js.dropped)
    functions = {number: _function(catalogue, "js", number) for number in calls}
    if not functions:
        return None
    bench = _with_operations(harness.js.bench, catalogue, functions)
    return (yield from building.build(bench, step, overlay, [package.name], _entry_point(bench, package)))


def _compile(bench: Bench, step: str, catalogue: Catalogue, sites: Sequence[Site]) -> Plan[Compiled | None]:
    """Builds the search's program for one target.

    An operation that does not compile is dropped, and costs nothing else.
    """
    package, target = catalogue.package, bench.module.target
    path = posixpath.join(package.directory, _FILE)
    functions = {number: _function(catalogue, target, number) for number in range(len(catalogue.operations))}
    try:
        # The build needs this tree anyway, so no operation need be parsed by itself.
        parse_file(path, _file_of(catalogue, target, functions))
        dropped: set[int] = set()
    except Inconclusive:
        dropped = {number for number, function in functions.items() if not parses(function)}
    unparsed = len(dropped)

    def extended() -> Bench:
        refusing = {number: _declared(number, "proofmark_refuse()") for number in dropped}
        return _with_operations(bench, catalogue, functions | refusing)

    def build(step: str) -> Plan[Compiled | None]:
        bench = extended()
        tests = _entry_point(bench, package)
        plain = None if sites else (yield from building.build(bench, step, {}, [], tests))
        found = Switchboard(plain, {}) if isinstance(plain, Built) else None
        found = found or (yield from build_switchboard(bench, step, sites, tests, merge=False))
        return Compiled(bench, found, tests[0], dropped) if found else None

    if compiled := (yield from build(f"{step}/build")):
        return compiled
    while isinstance(
        answer := (yield from building.check(extended(), f"{step}/check/{len(dropped)}", {}, package.name)), Refused
    ):
        blamed = {found.start[0] - 1 for found in answer.diagnostics if found.path == path}
        if not (fresh := blamed.intersection(functions) - dropped):
            return None
        dropped |= fresh
    return (yield from build(f"{step}/rebuild")) if len(dropped) > unparsed else None


def _with_operations(bench: Bench, catalogue: Catalogue, functions: Mapping[int, str]) -> Bench:
    package = bench.module.packages[catalogue.package.name]
    added = {posixpath.join(package.directory, _FILE): _file_of(catalogue, bench.module.target, functions)}
    return with_files(replace(bench, ignore_warnings=True), added, without=package.whitebox + package.blackbox)


def _file_of(catalogue: Catalogue, target: str, functions: Mapping[int, str]) -> bytes:
    names = "".join(f"  {OPERATION}{number},\n" for number in functions)
    support = (on_js if target == "js" else on_wasm).support(catalogue).replace(PACKAGE_PREFIX, "")
    return f"{''.join(functions.values())}{_TABLE} {{ [\n{names}] }}\n{support}".encode()


def _entry_point(bench: Bench, package: Package) -> list[Test]:
    path = posixpath.join(package.directory, _FILE)
    return [each.test for each in declared_tests(bench.module, package.name) if each.test.path == path]


def _function(catalogue: Catalogue, target: str, number: int) -> str:
    operation, dialect = catalogue.operations[number], on_js if target == "js" else on_wasm
    names = [f"proofmark_{position}" for position in range(len(operation.parameters))]
    bindings = "".join(
        f"let {name} : {catalogue.name_of(type)} = {dialect.unpack(catalogue, type, f'proofmark_given[{position}]')}; "
        for position, (name, type) in enumerate(zip(names, operation.parameters, strict=True))
    )
    code = dialect.pack(catalogue, operation.result, operation.code.format(*names))
    if operation.guard and operation.guard != "true":
        bindings += f"let proofmark_met = {{ {operation.guard.format(*names)} }}; "
        code = f"if proofmark_met {{ {code} }} else {{ proofmark_refuse() }}"
    return _declared(number, f"{bindings}{code}".replace(PACKAGE_PREFIX, ""))


def _declared(number: int, body: str) -> str:
    return f"fn {OPERATION}{number}(proofmark_given : FixedArray[ProofmarkAny]) -> ProofmarkAny raise {{ {body} }}\n"
