"""Requests to the embedded compiler, and what its raw answers mean."""

import posixpath
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec

from profiles.model.blob import Blob
from profiles.model.citations import Legend
from profiles.model.plan import Plan, execute, together
from profiles.model.requests import Command, Limits, Result
from profiles.model.results import Broken, Build, Built, Diagnostic, Overlay, Refused, ending
from profiles.model.tests import Suite, Test
from profiles.moonbit.effects.linked import read_program
from profiles.moonbit.effects.state import acting_at_start
from profiles.moonbit.module import STANDARD_LIBRARY, Package
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.diagnostics import is_fatal, warn_list_of
from profiles.moonbit.toolchains.embedded.entry import ENTRY_PREFIX, entry_name
from profiles.moonbit.toolchains.embedded.known import LIBRARIES
from profiles.moonbit.toolchains.embedded.sharing import keeps_every_meaning
from profiles.moonbit.toolchains.embedded.units import CompilationUnit, is_interface_only, unit

RESULTS = "{tmp}/results.jsonl"

_FATAL_BY_ATTRIBUTE = re.compile(rb"#warnings\b.*@")
_LIMITS = Limits(seconds=1800, memory_mib=8192, output_bytes=4096)
_NODE = (
    "{node}",
    *("--expose-gc", "--single-threaded-gc", "--min-semi-space-size=32", "--max-semi-space-size=32"),
    "--always-sparkplug",
    *("{driver}/compile.cjs", "{compiler}"),
)


class _Compile(msgspec.Struct, frozen=True):
    type: Literal["check", "buildPackage"]
    target: str
    package: str
    directory: str
    files: list[tuple[str, Literal["root", "tmp"], str]]
    imports: dict[str, str]
    library: dict[str, str]
    uses: list[str]


class _Link(msgspec.Struct, frozen=True, tag="link"):
    target: str
    package: str
    uses: list[str]
    entry: str
    output: str


class _CompilerRow(msgspec.Struct, frozen=True):
    ok: bool
    diagnostics: list[Diagnostic] = []
    thrown: str | None = None
    overflow: str | None = None  # the file that overflowed the compiler's stack, or "" if no single one does


@dataclass
class _CompilerJob:
    """The calls of one request. Each call sees the units that the latest calls before it made under their names."""

    bench: Bench
    overlay: Overlay
    legend: Legend | None = None
    calls: list[tuple[_Compile | _Link, Package]] = field(default_factory=list)
    inputs: dict[str, Blob] = field(default_factory=dict)
    outputs: dict[tuple[str, str], str] = field(default_factory=dict)
    suites: dict[str, Suite] = field(default_factory=dict)  # which unit stands for each package now
    chosen: Mapping[str, str] = field(default_factory=dict)  # the implementation of each overridden virtual package
    unlinkable: str | None = None  # why one of its programs cannot be made

    def take_overrides(self, package: Package) -> None:
        """From here on, each implementation that the package chooses is compiled in its virtual package's name."""
        if (chosen := self.bench.module.implementations(package)) != self.chosen:
            self.chosen, self.suites = chosen, {}

    def closure(self, names: Iterable[str]) -> list[str]:
        """These packages and their imports, without the standard library's overrides, which only the linker sees."""
        chosen = {virtual: name for virtual, name in self.chosen.items() if not virtual.startswith(STANDARD_LIBRARY)}
        return self.bench.module.closure(names, chosen)

    def unit_name(self, name: str) -> str:
        return next((virtual for virtual, implementation in self.chosen.items() if implementation == name), name)

    def compile(self, kind: Literal["check", "buildPackage"], unit: CompilationUnit) -> list[str]:
        """Adds the unit's imports and then the unit. Gives all that it is linked with."""
        uses = [name for name in self.closure(unit.imports.values()) if name != unit.name]
        self.require(uses)
        files: list[tuple[str, Literal["root", "tmp"], str]] = [
            (posixpath.basename(path), "root", path) for path in unit.paths
        ]
        for name, code in unit.generated.items():
            blob = Blob.of(code)
            self.inputs[blob.digest] = blob
            files.append((name, "tmp", blob.digest))
        call = _Compile(
            type=kind,
            target=self.bench.module.target,
            package=self.unit_name(unit.name),
            directory=unit.package.directory or ".",
            files=sorted(files),
            imports=dict(unit.imports),
            library=dict(unit.library),
            uses=list(map(self.unit_name, uses)),
        )
        self.calls.append((call, unit.package))
        return [*uses, unit.name]

    def require(self, names: Iterable[str]) -> None:
        module = self.bench.module
        for name in names:
            if name not in self.suites:
                self.compile("buildPackage", unit(module, module.packages[name], "internal", self.overlay))
                self.suites[name] = "internal"

    def link(self, package: Package, uses: list[str], entry: Suite, suites: Iterable[Suite]) -> None:
        module, target = self.bench.module, self.bench.module.target
        for_the_library = module.closure([], self.chosen)
        self.require(for_the_library)
        uses = list(dict.fromkeys([*(name for name in for_the_library if name != uses[-1]), *uses]))
        for name in uses:
            if name in module.packages and is_interface_only(module.packages[name]):
                self.unlinkable = (
                    f"The tests of {package.name} need the virtual package {name}, which has no default. "
                    "Name an implementation of it in that package's `overrides`."
                )
        uses = list(map(self.unit_name, uses))
        output = f"program-{len(self.calls)}.{target}"
        self.calls.append((_Link(target, uses[-1], uses, entry_name(entry), output), package))
        self.outputs |= {(package.name, suite): output for suite in suites}

    def add_separate_programs(self, package: Package, suites: Sequence[Suite]) -> None:
        """Links one program for each suite, as moon does."""
        module = self.bench.module
        self.require([package.name])
        if "internal" in suites:
            self.link(package, self.closure([package.name]), "internal", ["internal"])
        for suite in ("blackbox", "whitebox"):
            if suite in suites:
                uses = self.compile("buildPackage", unit(module, package, suite, self.overlay))
                self.link(package, uses, suite, [suite])
        if "whitebox" in suites:
            del self.suites[package.name]  # the white-box unit has taken the package's name

    def add_one_program(self, package: Package, suites: Sequence[Suite]) -> None:
        """Links one program that serves all the suites."""
        module = self.bench.module
        entry: Suite = "internal"
        uses = self.closure([package.name])
        if "whitebox" in suites:
            if has_fatal_warnings(self.bench, package):
                self.require([package.name])  # white-box tests would hide that something is unused
            entry = "whitebox"
            whitebox = unit(module, package, entry, self.overlay, then="internal")
            internal = unit(module, package, "internal", self.overlay)
            generated = {**internal.generated, **whitebox.generated}
            self.compile("buildPackage", replace(whitebox, generated=generated))
            self.suites[package.name] = entry
        self.require([package.name])
        if "blackbox" in suites:
            uses = self.compile("buildPackage", unit(module, package, "blackbox", self.overlay, then=entry))
            entry = "blackbox"
        self.link(package, uses, entry, suites)


def build(
    bench: Bench, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test], *, merge: bool = False
) -> Plan[Build]:
    """Compiles the packages, and links the programs that run `tests`.

    With `merge`, a package's suites share one program where that is safe. Each still starts it anew.
    """
    suites: dict[str, list[Suite]] = {name: [] for name in packages}
    for name, suite in dict.fromkeys((test.package, test.suite) for test in tests):
        suites.setdefault(name, []).append(suite)
    module = bench.module
    merge &= module.target == "js"  # what a program does at its start is read from JavaScript
    merged = {
        name for name in suites if merge and suites[name][1:] and keeps_every_meaning(module, module.packages[name])
    }
    built = yield from _build_suites(bench, step, overlay, suites, merged)
    if not isinstance(built, Built):
        return built
    # A shared program starts with the values of all its suites, and one of them may leave a trace for another suite.
    acting = {
        name: wanted
        for name, wanted in suites.items()
        if name in merged and acting_at_start(read_program(built.programs[name, wanted[0]]))
    }
    if not acting:
        return built
    apart = yield from _build_suites(bench, f"{step}/apart", overlay, acting, set())
    if not isinstance(apart, Built):
        return apart
    return Built(built.steps + apart.steps, overlay, {**built.programs, **apart.programs})


def _build_suites(
    bench: Bench, step: str, overlay: Overlay, suites: Mapping[str, Sequence[Suite]], merged: Container[str]
) -> Plan[Build]:
    jobs: list[_CompilerJob] = []
    for name, wanted in suites.items():
        if not (jobs and bench.exact):
            jobs.append(_CompilerJob(bench, overlay))
        package = bench.module.packages[name]
        jobs[-1].take_overrides(package)
        if name in merged:
            jobs[-1].add_one_program(package, wanted)
        else:
            jobs[-1].add_separate_programs(package, wanted)
    names = [step] if len(jobs) == 1 else [f"{step}/{name}" for name in suites]
    builds = yield from together(map(_request, names, jobs))
    refusals = [build for build in builds if isinstance(build, Refused)]
    if refusals:
        diagnostics = dict.fromkeys(diagnostic for refusal in refusals for diagnostic in refusal.diagnostics)
        return Refused(tuple(step for refusal in refusals for step in refusal.steps), tuple(diagnostics))
    programs = {key: blob for build in builds if isinstance(build, Built) for key, blob in build.programs.items()}
    steps = tuple(step for build in builds for step in build.steps)
    return next((build for build in builds if isinstance(build, Broken)), Built(steps, overlay, programs))


def check(
    bench: Bench, step: str, overlay: Overlay, package: str, suite: Suite = "internal", legend: Legend | None = None
) -> Plan[Build]:
    """Type-checks one package. `legend` says where the mutants stand, if `overlay` has more than one."""
    job = _CompilerJob(bench, overlay, legend)
    job.take_overrides(bench.module.packages[package])
    job.compile("check", unit(bench.module, bench.module.packages[package], suite, overlay))
    return _request(step, job)


def _request(step: str, job: _CompilerJob) -> Plan[Build]:
    if job.unlinkable:
        return Broken((), job.unlinkable)
    result = yield from _ask(step, job, warm=not job.bench.exact)
    if not (result.succeeded or job.bench.exact):  # a warm worker may have died of what earlier requests left in it
        result = yield from _ask(f"{step}/cold", job, warm=False)
    return _read_answer(job, result)


def _ask(step: str, job: _CompilerJob, *, warm: bool) -> Plan[Result]:
    target = job.bench.module.target
    argv = (*_NODE, f"{{{LIBRARIES[target]}}}")
    return execute(
        Command(
            step=step,
            argv=argv if warm else (*argv, "{root}", "{tmp}"),
            limits=_LIMITS,
            checkout=job.bench.checkout,
            overlay=job.bench.overlay(job.overlay),
            inputs={"job.json": Blob.of(msgspec.json.encode([call for call, _ in job.calls])), **job.inputs},
            collect=(RESULTS,),
            collect_exact=(f"{{tmp}}/program-*.{target}",),
            echo=RESULTS,
            warm=warm,
            stored_only=True,
            legend=job.legend.blob if job.legend else None,
        )
    )


def _read_answer(job: _CompilerJob, result: Result) -> Build:
    steps = (result.step,)
    if not result.succeeded or RESULTS not in result.files:
        return Broken(steps, f"The compiler did not finish: {ending(result)}.")
    try:
        rows = msgspec.json.Decoder(_CompilerRow).decode_lines(result.files[RESULTS].data.partition(b"\n")[2])
    except msgspec.DecodeError:  # its words change between versions, and a reason must not
        return Broken(steps, "The compiler's answer is malformed.")
    for row, (_, package) in zip(rows, job.calls, strict=False):
        if fault := _fault(job.bench, steps, row, package):
            return fault
    if len(rows) != len(job.calls) or any(f"{{tmp}}/{name}" not in result.files for name in job.outputs.values()):
        return Broken(steps, "The compiler's answer is incomplete.")
    return Built(steps, job.overlay, {key: result.files[f"{{tmp}}/{name}"] for key, name in job.outputs.items()})


def _fault(bench: Bench, steps: tuple[str, ...], row: _CompilerRow, package: Package) -> Refused | Broken | None:
    warn_list = _warn_list(bench, package)
    placed = [msgspec.structs.replace(found, path=posixpath.normpath(found.path)) for found in row.diagnostics]
    in_source = [found for found in placed if found.path in bench.module.files and found.start != (0, 0)]
    if fatal := [found for found in in_source if is_fatal(found, warn_list)]:
        return Refused(steps, tuple(fatal))
    if row.ok:
        return None
    if row.overflow is not None:
        where = f", in {posixpath.join(package.directory, row.overflow)}" if row.overflow else ""
        advice = "Split its longest literal, or its longest chain of operators or `else if`."
        return Broken(steps, f"The compiler's stack overflowed on {package.name}{where}. {advice}")
    errors = [found for found in placed if found.level == "error"]
    if errors and errors[0] in in_source:
        return Broken(steps, f"The embedded compiler cannot switch off the warning at {errors[0]}")
    cause = row.thrown or (str(errors[0]).replace(ENTRY_PREFIX, "generated ") if errors else "it gave no reason")
    return Broken(steps, f"The compiler failed on {package.name}: {cause}")


def _warn_list(bench: Bench, package: Package) -> str:
    if package.is_dependency:
        return "-a"
    return "" if bench.ignore_warnings else warn_list_of(package, deny_warnings=bench.deny_warnings, is_embedded=True)


def has_fatal_warnings(bench: Bench, package: Package) -> bool:
    """Whether any warning stops the package's build, beyond those that are errors by default."""
    sources = (bench.module.files[path] for path in package.sources)
    return "@" in _warn_list(bench, package) or any(map(_FATAL_BY_ATTRIBUTE.search, sources))


def denies_all_warnings(bench: Bench, package: Package) -> bool:
    warn_list = _warn_list(bench, package)
    has_attributes = any(b"#warnings" in bench.module.files[path] for path in package.sources)
    return warn_list.endswith("@a") and "-" not in warn_list and not has_attributes
