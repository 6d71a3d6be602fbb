"""The program that the search runs: the package with its survivors behind switches, and a table of operations."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from profiles.model.blob import Blob
from profiles.model.plan import Inconclusive, Plan
from profiles.model.results import Build, Built, Overlay, Refused
from profiles.model.tests import Test
from profiles.moonbit.effects.host import cut_off_from_the_host
from profiles.moonbit.effects.linked import Statement, read_program
from profiles.moonbit.module import Package, load_module, parse_file
from profiles.moonbit.switched.instrument import Switchboard, build_switchboard
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.syntax import tree
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded import compiling
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.reach import OPERATION, Reach
from profiles.moonbit.triage.search.spelling import PACKAGE_PREFIX, parses
from profiles.moonbit.typed.program import Program

START_STEPS = 1 << 30  # for top-level values, which the campaign has already seen to finish

_FILE = "proofmark_search.mbt"
_HEAD = """#external
priv type ProofmarkAny
fn[T] proofmark_pack(value : T) -> ProofmarkAny = "%identity"
fn[T] proofmark_unpack(value : ProofmarkAny) -> T = "%identity"
fn proofmark_text(error : Error) -> String = "%error.to_string"
extern "js" fn proofmark_raised(text : String) -> ProofmarkAny = "(text) => { throw { how: 'raised', text }; }"
extern "js" fn proofmark_refuse() -> ProofmarkAny = "() => { throw { how: 'refused' }; }"
extern "js" fn proofmark_offer(f : (Int, FixedArray[ProofmarkAny]) -> ProofmarkAny) = "(f) => { $meter.perform = f; }"
test {
  let operations = proofmark_operations()
  proofmark_offer((n, given) => operations[n](given) catch { error => proofmark_raised(proofmark_text(error)) })
}
"""
_FIRST_LINE = _HEAD.count("\n") + 1

# The driver counts only the turns of loops. Generated input can also recurse for ever, or ask for gigabytes.
_PRELUDE = """const $spend = (size) => {
  if (typeof size !== "object" && size > 0 && ($meter.left -= 8 * Number(size)) < 0) throw $meter;
  return size;
};
"""
_FUNCTION_START = re.compile(r"^(?:function _M0[FMI]\S*\(.*\)|.*\) =>) \{$", re.MULTILINE)
_SIZE = re.compile(r"(new (?:Uint8)?Array\(|\.repeat\(|\.length = |=> x \*\* |=> x << BigInt\()([a-z_][\w$]*)(?=[);])")
_USERS_FUNCTION = re.compile(
    r"^function _M0[FM]P(?![BC])\S*\(.*\n(?: .*\n)*|^function _M0IP(?![BC]).*\n(?: .*\n)*", re.MULTILINE
)
_BRANCH = re.compile(r"^ +(?:if \(.*\)|\} else|case .*:) \{$", re.MULTILINE)


@dataclass(frozen=True)
class Harness:
    bench: Bench
    switchboard: Switchboard
    test: Test
    dropped: Collection[int]  # the operations that did not compile
    catalogue: Catalogue
    reach: Reach
    sites: Sequence[Site]  # those that have a switch

    def place_of(self, site: Site) -> list[Statement]:
        calls = (number for number in self.catalogue.calls_of(site.declaration) if number not in self.dropped)
        return self.reach.place(self.switchboard.numbers[site.mutant.id], calls)

    def may_leave(self, operation: int) -> bool:
        return self.reach.may_leave(self.reach.place(None, [operation]))

    def may_use(self, operation: int) -> bool:
        is_needless = operation in self.catalogue.spares and operation not in self._leading_to_a_switch
        return not (operation in self.dropped or is_needless or self.may_leave(operation))

    @cached_property
    def _leading_to_a_switch(self) -> Collection[int]:
        return self.reach.callers(statement for site in self.sites for statement in self.place_of(site))


def with_files(bench: Bench, added: Overlay, without: Collection[str] = ()) -> Bench:
    module = bench.module
    files = {path: data for path, data in module.files.items() if path not in without} | dict(added)
    return replace(bench, module=load_module(files, module.target, module.platform), added={**bench.added, **added})


def harness_for(
    bench: Bench, step: str, program: Program, package: Package, sites: Sequence[Site]
) -> Plan[Harness | None]:
    """The search's program for these survivors, with every function that could lead to one."""
    try:
        catalogue = Catalogue(program, package, {site.declaration for site in sites}, with_spares=True)
    except Inconclusive:  # a dependency does not parse
        return None
    return (yield from build_harness(bench, step, catalogue, sites))


def build_harness(bench: Bench, step: str, catalogue: Catalogue, sites: Sequence[Site]) -> Plan[Harness | None]:
    """Compile the program that the search runs.

    An operation that does not compile is dropped, and costs nothing else.
    """
    package = catalogue.package
    path = posixpath.join(package.directory, _FILE)
    rows = [_row(catalogue, operation) for operation in catalogue.operations]
    try:
        parse_file(path, _file_of(rows))  # the build needs this tree anyway, so no row need be parsed by itself
        dropped: set[int] = set()
    except Inconclusive:
        dropped = {number for number, row in enumerate(rows) if not parses(_function(number, row))}
    unparsed = len(dropped)

    def extended() -> Bench:
        kept = ("proofmark_refuse()" if number in dropped else row for number, row in enumerate(rows))
        return _with_operations(bench, package, kept)

    def build(step: str) -> Plan[Harness | None]:
        bench = extended()
        tests = _entry_point(bench, package)
        plain = None if sites else (yield from compiling.build(bench, step, {}, [], tests))
        found = Switchboard(plain, {}) if isinstance(plain, Built) else None
        found = found or (yield from build_switchboard(bench, step, sites, tests, merge=False))
        if found is None:
            return None
        [program] = found.built.programs.values()
        switched = [site for site in sites if site.mutant.id in found.numbers]
        metered = replace(found, built=_metered(found.built))
        return Harness(bench, metered, tests[0], dropped, catalogue, Reach(read_program(program)), switched)

    if harness := (yield from build(f"{step}/build")):
        return harness
    while isinstance(
        answer := (yield from compiling.check(extended(), f"{step}/check/{len(dropped)}", {}, package.name)), Refused
    ):
        blamed = {found.start[0] - _FIRST_LINE for found in answer.diagnostics if found.path == path}
        if not (fresh := blamed.intersection(range(len(rows))) - dropped):
            return None
        dropped |= fresh
    return (yield from build(f"{step}/rebuild")) if len(dropped) > unparsed else None


def link_alone(harness: Harness, step: str, overlay: Overlay, declaration: tree.Declaration) -> Plan[Build | None]:
    """Links a program that only calls this declaration, and is never run. None if no call of it can be written."""
    bench, catalogue, package = harness.bench, harness.catalogue, harness.catalogue.package
    calls = (number for number in catalogue.calls_of(declaration) if number not in harness.dropped)
    rows = [_row(catalogue, catalogue.operations[number]) for number in calls]
    if not rows:
        return None
    bench = _with_operations(bench, package, rows)
    return (yield from compiling.build(bench, step, overlay, [package.name], _entry_point(bench, package)))


def _function(number: int, row: str) -> str:
    return f"fn {OPERATION}{number}(proofmark_given : FixedArray[ProofmarkAny]) -> ProofmarkAny raise {{ {row} }}\n"


def _file_of(rows: Iterable[str]) -> bytes:
    functions = [_function(number, row) for number, row in enumerate(rows)]
    names = "".join(f"  {OPERATION}{number},\n" for number in range(len(functions)))
    table = (
        f"fn proofmark_operations() -> FixedArray[(FixedArray[ProofmarkAny]) -> ProofmarkAny raise] {{ [\n{names}] }}\n"
    )
    return (_HEAD + "".join(functions) + table).encode()


def _with_operations(bench: Bench, package: Package, rows: Iterable[str]) -> Bench:
    added = {posixpath.join(package.directory, _FILE): _file_of(rows)}
    return with_files(replace(bench, ignore_warnings=True), added, without=package.whitebox + package.blackbox)


def _entry_point(bench: Bench, package: Package) -> list[Test]:
    path = posixpath.join(package.directory, _FILE)
    return [each.test for each in declared_tests(bench.module, package.name) if each.test.path == path]


def _row(catalogue: Catalogue, operation: Operation) -> str:
    names = [f"proofmark_{position}" for position in range(len(operation.parameters))]
    bindings = "".join(
        f"let {name} : {catalogue.name_of(type)} = proofmark_unpack(proofmark_given[{position}]); "
        for position, (name, type) in enumerate(zip(names, operation.parameters, strict=True))
    )
    result, code = catalogue.name_of(operation.result), operation.code.format(*names)
    code = f"proofmark_pack(({code} : {result}))" if result else f"proofmark_pack({code})"
    if operation.guard and operation.guard != "true":
        bindings += f"let proofmark_met = {{ {operation.guard.format(*names)} }}; "
        code = f"if proofmark_met {{ {code} }} else {{ proofmark_refuse() }}"
    return f"{bindings}{code}".replace(PACKAGE_PREFIX, "")


def _metered(built: Built) -> Built:
    """The built program, changed to report the branches taken and to let the evaluator choose the seed of hashes."""
    branches = count()

    def mark(function: re.Match[str]) -> str:
        return _BRANCH.sub(lambda branch: f"{branch[0]} $meter.branches.add({next(branches)});", function[0])

    def rewrite(text: str) -> Blob:
        text = _USERS_FUNCTION.sub(mark, text)
        text = _FUNCTION_START.sub(r"\g<0> if (--$meter.left < 0) throw $meter;", text)
        text = _SIZE.sub(r"\1$spend(\2)", text)
        text = re.sub(r"(?m)^const (_M0FPB4seed) = .*;$", r"let \1 = $meter.hashSeed;", text)
        return Blob.of((_PRELUDE + text).encode())

    return replace(
        built, programs={key: rewrite(cut_off_from_the_host(program)) for key, program in built.programs.items()}
    )
