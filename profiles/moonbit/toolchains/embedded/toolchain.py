"""The embedded toolchain, as a campaign sees it."""

import shlex
from collections import Counter
from collections.abc import Collection

from profiles.model.plan import Blocked, Plan, identify
from profiles.moonbit.module import DEPENDENCIES, Module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.diagnostics import LAST_LINE
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.embedded.known import COMPILER_VERSION, LIBRARIES
from profiles.mutation.baseline import WAY_ON

USE_NATIVE = 'With `--moon-home DIR`, or `toolchain = "native"` in the profile, your own MoonBit toolchain is used.'


def identify_embedded(bench: Bench) -> Plan[Driven]:
    libraries = dict.fromkeys((LIBRARIES["js"], LIBRARIES[bench.module.target]))  # any target may need a twin on js
    tools = yield from identify("tools/embedded", "node", "compiler", *libraries, "driver")
    advice = f"The embedded compiler's version is {COMPILER_VERSION}. {USE_NATIVE}"
    return Driven(bench, tools["node"].version, advice=advice)


def require_buildable(module: Module, built: Collection[str], tested: Collection[str]) -> None:
    """Stops the run, with advice, if the embedded compiler cannot build these packages and their tests."""
    if module.target not in LIBRARIES:
        raise Blocked(f"The embedded toolchain builds for js and wasm, not for {module.target}. {USE_NATIVE}")
    way_on = f"{WAY_ON} what cannot be built."
    names = {*module.closure(built), *(each for name in tested for each in module.tested_with(module.packages[name]))}
    if missing := sorted(names.difference(module.packages)):
        whole = [each for each in map(module.packages.__getitem__, built) if not module.missing_for(each)]
        choice = shlex.join(["--package", *(each.directory or "." for each in whole)])
        advice = f" Or run only the packages that need none of them:\n  {choice}" if whole else ""
        raise Blocked(
            f"These packages are imported, but are neither in the source root nor in {DEPENDENCIES}: "
            f"{', '.join(missing)}. Run `moon build` to fetch them.{way_on}{advice}"
        )
    for name in sorted(names):
        package = module.packages[name]
        if not package.is_supported:
            raise Blocked(f"The package {name} does not support {module.target}. {USE_NATIVE}{way_on}")
    tests = (each.test for name in tested for each in declared_tests(module, name))
    for (path, _), count in Counter((test.path, test.suite) for test in tests if test.line >= LAST_LINE).items():
        if count > 1:  # the compiler numbers tests by position, so one would run under another's name
            raise Blocked(f"{path} has tests past line {LAST_LINE:,}, which the compiler mixes up. Split the file.")
