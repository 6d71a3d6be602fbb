"""The native toolchain, as a campaign sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import cast

from profiles.model.citations import Legend
from profiles.model.plan import Blocked, Plan, identify
from profiles.model.requests import Identified, Identify, Limits
from profiles.model.results import Build, Built, Halt, Overlay, TestRun, ending
from profiles.model.tests import Test
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.native import commands, output
from profiles.moonbit.toolchains.native.selection import package_arguments, selections

_COMPILER_MIB = 2048  # `moon test` also builds


@dataclass(frozen=True)
class Native:
    bench: Bench
    advice: str = ""

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        return commands.check(self.bench, step, overlay, [*packages, *(test.package for test in tests)])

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
        result = yield from commands.moon(
            self.bench, step, {}, commands.BUILD_LIMITS, "test", *package_arguments(module, packages), "--dry-run"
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
            result = yield from commands.moon(self.bench, numbered_step, built.overlay, limits, *words, legend=legend)
            if result.changes.keys() & built.overlay.keys():
                return TestRun(numbered_step, halt=Halt("unclear", commands.OVERWRITTEN))
            runs.append(output.test_run(result, chosen.tests))
            if runs[-1].halt and not runs[-1].failures:
                return runs[-1]
        places = {test: place for place, test in enumerate(tests)}
        deciding = min(runs, key=lambda run: places[run.failures[0].test] if run.failures else len(tests))
        failures = sorted((failure for run in runs for failure in run.failures), key=lambda each: places[each.test])
        changed = tuple(dict.fromkeys(path for run in runs for path in run.changed))
        seconds, rows = sum(run.seconds for run in runs), tuple(row for run in runs for row in run.rows)
        return replace(deciding, failures=tuple(failures), seconds=seconds, changed=changed, rows=rows)


def driven_by_proofmark(toolchain: Native) -> Plan[Driven | None]:
    """The same builds, with Proofmark's own driver to start their tests. None without a Node for it."""
    found = cast(Identified, (yield Identify("tools/native/driver", ("node", "driver")))).tools
    return Driven(toolchain.bench, found["node"].version) if "node" in found else None


def identify_native(*targets: str) -> Plan[None]:
    runtimes = ["node"] if "js" in targets else []
    yield from identify("tools/native", "moon_home", "moon", "moonc", "moonrun", "moon_core", *runtimes)
    # moon may find a C compiler under another name, and older toolchains have no proof prelude.
    c_compiler = ["cc"] if "native" in targets or "llvm" in targets else []
    yield Identify("tools/native/optional", ("moon_prelude", *c_compiler))
