"""The native toolchain, as a campaign sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from profiles.model.citations import Legend
from profiles.model.plan import Blocked, Plan, execute, identify
from profiles.model.requests import Command, Identify, Limits, Result
from profiles.model.results import Broken, Build, Built, Halt, Overlay, TestRun, ending
from profiles.model.tests import Test
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.native import output
from profiles.moonbit.toolchains.native.selection import package_arguments, selections

ENVIRONMENT = {
    "MOON_HOME": "{moon_home}",
    "MOON_TOOLCHAIN_ROOT": "{moon_home}",
    "MOON_WORK": "off",  # or a workspace above the checkout would capture it
    "MOON_BUILD_CACHE": "off",
    "NO_COLOR": "1",
}
SEARCH_FIRST = ("{moon_home}/bin",)

_BUILD_LIMITS = Limits(seconds=1800, memory_mib=8192, output_bytes=32 << 20)
_COMPILER_MIB = 2048  # `moon test` also builds
_OVERWRITTEN = "a pre-build command or a test wrote over the changed file"


@dataclass(frozen=True)
class Native:
    bench: Bench
    advice: str = ""

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        arguments = package_arguments(self.bench.module, [*packages, *(test.package for test in tests)])
        result = yield from self._moon(step, overlay, _BUILD_LIMITS, "check", *arguments, "--output-json")
        if result.changes.keys() & overlay.keys():
            return Broken((step,), f"It was not compiled: {_OVERWRITTEN}.")
        return output.check_fault(self.bench.module, result, self._denies_warnings) or Built((step,), overlay)

    def test(self, step: str, built: Built, tests: Sequence[Test], seconds: float, *, thorough: bool) -> Plan[TestRun]:
        """Runs the tests with `moon test`.

        When a test hangs or dies, moon reports none of the failures before it. Running fewer tests finds them.
        """
        run = yield from self._run(step, built, tests, seconds)
        if thorough or run.halt is None or run.halt.cause == "unclear" or run.failures or len(tests) == 1:
            return run
        files = [list(group) for _, group in groupby(tests, lambda test: (test.path, test.suite))]
        for number, part in enumerate(files if len(files) > 1 else [[test] for test in tests]):
            narrowed = yield from self.test(f"{step}/part/{number}", built, part, seconds, thorough=False)
            if narrowed.failures:  # which may only mean that the test needs those before it
                leading = tests[: tests.index(narrowed.failures[0].test) + 1]
                confirmed = yield from self._run(f"{step}/leading", built, leading, seconds)
                return confirmed if confirmed.failures else run
            if narrowed.halt:
                break
        return run

    def require_compiled(self, step: str, packages: Sequence[str], paths: Iterable[str]) -> Plan[None]:
        """Stops the run unless moon builds these files. Otherwise their mutants would survive any test."""
        module = self.bench.module
        result = yield from self._moon(
            step, {}, _BUILD_LIMITS, "test", *package_arguments(module, packages), "--dry-run"
        )
        if not result.succeeded:
            raise Blocked(f"`moon test --dry-run` failed: {ending(result)}. Run `moon check` there once, and see why.")
        if absent := sorted(set(paths) - output.compiled_files(result.stdout.text, module.target)):
            raise Blocked(f"moon's build plan for {module.target} does not compile {', '.join(absent[:10])}.")

    def _run(self, step: str, built: Built, tests: Sequence[Test], seconds: float) -> Plan[TestRun]:
        limits = Limits(seconds, self.bench.memory_mib + _COMPILER_MIB, output_bytes=4 << 20)
        runs = []
        for number, chosen in enumerate(selections(self.bench.module, tests)):
            numbered_step = f"{step}/{number}" if number else step
            words, legend = ("test", *chosen.arguments, "--test-failure-json"), Legend(dict(enumerate(chosen.tests)))
            result = yield from self._moon(numbered_step, built.overlay, limits, *words, legend=legend)
            if result.changes.keys() & built.overlay.keys():
                return TestRun(numbered_step, halt=Halt("unclear", _OVERWRITTEN))
            runs.append(output.test_run(result, chosen.tests))
            if runs[-1].halt and not runs[-1].failures:
                return runs[-1]
        places = {test: place for place, test in enumerate(tests)}
        deciding = min(runs, key=lambda run: places[run.failures[0].test] if run.failures else len(tests))
        failures = sorted((failure for run in runs for failure in run.failures), key=lambda each: places[each.test])
        changed = tuple(dict.fromkeys(path for run in runs for path in run.changed))
        seconds, rows = sum(run.seconds for run in runs), tuple(row for run in runs for row in run.rows)
        return replace(deciding, failures=tuple(failures), seconds=seconds, changed=changed, rows=rows)

    @property
    def _denies_warnings(self) -> bool:
        return self.bench.deny_warnings and not self.bench.ignore_warnings

    def _moon(
        self, step: str, overlay: Overlay, limits: Limits, *words: str, legend: Legend | None = None
    ) -> Plan[Result]:
        bench = self.bench
        # With a folder of their own, the test runs with no mutant build nothing again.
        folder = "{kept}/changed" if overlay or bench.added else "{kept}/pristine"
        options = ("--target", bench.module.target, "--frozen", "--target-dir", folder)
        strictness = ["--deny-warn"] if self._denies_warnings else []
        return execute(
            Command(
                step=step,
                argv=("{moon}", *words, *options, *strictness),
                limits=limits,
                checkout=bench.checkout,
                overlay=bench.overlay(overlay),
                environment=ENVIRONMENT,
                passed=bench.passed,
                kept=True,
                search_first=SEARCH_FIRST,
                legend=legend.blob if legend else None,
            )
        )


def identify_native(*targets: str) -> Plan[None]:
    runtimes = ["node"] if "js" in targets else []
    yield from identify("tools/native", "moon_home", "moon", "moonc", "moonrun", "moon_core", *runtimes)
    # moon may find a C compiler under another name, and older toolchains have no proof prelude.
    c_compiler = ["cc"] if "native" in targets or "llvm" in targets else []
    yield Identify("tools/native/optional", ("moon_prelude", *c_compiler))
