"""Type checks and test programs, from whichever toolchain a bench has."""

from collections.abc import Sequence

from profiles.model.citations import Legend
from profiles.model.plan import Plan
from profiles.model.results import Build, Overlay
from profiles.model.tests import Suite, Test
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded import compiling
from profiles.moonbit.toolchains.native import commands


def build(
    bench: Bench, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test], *, merge: bool = False
) -> Plan[Build]:
    """Compiles the packages, and links the programs that run `tests`. With `merge`, suites may share one."""
    if bench.is_native:
        return commands.build_programs(bench, step, overlay, packages, tests)
    return compiling.build(bench, step, overlay, packages, tests, merge=merge)


def check(
    bench: Bench, step: str, overlay: Overlay, package: str, suite: Suite = "internal", legend: Legend | None = None
) -> Plan[Build]:
    """Type-checks one package. `legend` says where the mutants stand, if `overlay` has more than one."""
    if bench.is_native:
        return commands.check(bench, step, overlay, [package], legend)  # moon takes all suites at once
    return compiling.check(bench, step, overlay, package, suite, legend)
