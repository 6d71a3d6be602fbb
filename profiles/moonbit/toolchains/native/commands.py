"""The commands that make `moon` check and build."""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from profiles.model.blob import Blob
from profiles.model.citations import Legend
from profiles.model.plan import Plan, execute
from profiles.model.requests import Command, Limits, Result
from profiles.model.results import Broken, Build, Built, Overlay, Refused, ending
from profiles.model.tests import Suite, Test
from profiles.moonbit.manifests import WORKSPACE_NAME
from profiles.moonbit.module import Package
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.native import output
from profiles.moonbit.toolchains.native.scaffolding import scaffolding
from profiles.moonbit.toolchains.native.selection import package_arguments

ENVIRONMENT = {
    "MOON_HOME": "{moon_home}",
    "MOON_TOOLCHAIN_ROOT": "{moon_home}",
    "MOON_WORK": "off",  # or a workspace above the checkout would capture it
    "MOON_BUILD_CACHE": "off",
    "NO_COLOR": "1",
}
SEARCH_FIRST = ("{moon_home}/bin",)
BUILD_LIMITS = Limits(seconds=1800, memory_mib=8192, output_bytes=32 << 20)
OVERWRITTEN = "a pre-build command or a test wrote over the changed file"

_MOST_PACKAGES = 12  # in one build, whose programs must fit in what is collected of one command


class _Artifacts(msgspec.Struct):
    artifacts_path: list[str]


def check(
    bench: Bench, step: str, overlay: Overlay, packages: Iterable[str], legend: Legend | None = None
) -> Plan[Build]:
    words = ("check", *package_arguments(bench.module, packages), "--output-json")
    result = yield from moon(bench, step, overlay, BUILD_LIMITS, *words, legend=legend)
    if result.changes.keys() & overlay.keys():
        return Broken((step,), f"It was not compiled: {OVERWRITTEN}.")
    return output.check_fault(bench.module, result, _denies_warnings(bench)) or Built((step,), overlay)


def build_programs(
    bench: Bench, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]
) -> Plan[Build]:
    """Has moon link the test programs, and not run them. Its commands follow each other, to share a build folder."""
    module, suites = bench.module, dict.fromkeys((test.package, test.suite) for test in tests)
    names = list(dict.fromkeys([*packages, *(name for name, _ in suites)]))
    steps: tuple[str, ...] = ()
    programs: dict[tuple[str, str], Blob] = {}
    for start in range(0, len(names), _MOST_PACKAGES):
        some, steps = names[start : start + _MOST_PACKAGES], (*steps, f"{step}/{start}" if start else step)
        files = {key: _program_name(bench, module.packages[key[0]], key[1]) for key in suites if key[0] in some}
        words = ("test", *package_arguments(module, some), "--build-only", "--output-json")
        result = yield from moon(bench, steps[-1], overlay, BUILD_LIMITS, *words, programs=files.values())
        if not result.succeeded or result.changes.keys() & overlay.keys():
            fatal = output.fatal_diagnostics(module, result, _denies_warnings(bench))
            return Refused(steps, fatal) if fatal else Broken(steps, f"moon built no tests: {ending(result)}.")
        for key, name in files.items():
            if (program := _program_of(module.packages[key[0]], module.name, name, result)) is None:
                return Broken(steps, f"moon named no program for the {key[1]} tests of {key[0]}.")
            programs[key] = program
    return Built(steps, overlay, programs)


def _program_name(bench: Bench, package: Package, suite: Suite) -> str:
    extension = {"js": "js", "wasm": "wasm", "wasm-gc": "wasm"}.get(bench.module.target, "exe")
    return f"{posixpath.basename(package.name)}.{suite}_test.{extension}"


def _program_of(package: Package, module_name: str, name: str, result: Result) -> Blob | None:
    """The test program with this name, if the command lists it: the folder also holds those of earlier builds."""
    folders = (package.name.removeprefix(module_name), f"/{package.name}")  # the second in a workspace
    with suppress(msgspec.DecodeError):
        listed = msgspec.json.decode(result.stdout.text.rstrip().rpartition("\n")[2], type=_Artifacts).artifacts_path
        for path in (each.replace("\\", "/") for each in listed):
            if path.partition("/test/")[2] in (f"{folder}/{name}"[1:] for folder in folders):
                return result.files.get(path)
    return None


def _denies_warnings(bench: Bench) -> bool:
    return bench.deny_warnings and not bench.ignore_warnings


def moon(
    bench: Bench,
    step: str,
    overlay: Overlay,
    limits: Limits,
    *words: str,
    legend: Legend | None = None,
    programs: Iterable[str] = (),
) -> Plan[Result]:
    """One command of moon's. `programs` are the names of the files to take from its build folder."""
    # With a folder of their own, the test runs with no mutant build nothing again.
    folder, target = "{kept}/changed" if overlay or bench.added else "{kept}/pristine", bench.module.target
    options = ["--target", target, "--frozen", "--target-dir", folder]
    if _denies_warnings(bench):
        options.append("--deny-warn")
    elif bench.ignore_warnings and any("@" in package.warn_list for package in bench.module.own_packages):
        options.append("--warn-list=-a")
    manifests = scaffolding(bench.module)
    return execute(
        Command(
            step=step,
            argv=("{moon}", *words, *options),
            limits=limits,
            checkout=bench.checkout,
            overlay=bench.overlay(overlay),
            scaffolding=manifests,
            environment=ENVIRONMENT
            | ({"MOON_WORK": f"{{root}}/{WORKSPACE_NAME}"} if WORKSPACE_NAME in manifests else {}),
            passed=bench.passed,
            collect_exact=tuple(f"{folder}/{target}/**/{name}" for name in dict.fromkeys(programs)),
            kept=True,
            search_first=SEARCH_FIRST,
            legend=legend.blob if legend else None,
        )
    )
