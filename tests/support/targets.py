"""Builds and runs code, with the prelude of the generated programs, on a chosen target."""

from benchmarks.differential.programs import PACKAGE, module_files
from profiles.model.results import Built
from profiles.moonbit.module import load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded


def module_on(target, code):
    return load_module({path: text.encode() for path, text in module_files(code).items()}, target, "")


def failures_on(target, code):
    """A plan that runs all the tests in this code, and gives those that fail."""
    module = module_on(target, code)
    bench = Bench(module, False, False, 2048, added=module.files, stands_alone=True, ignore_warnings=True)
    tests = [declared.test for declared in declared_tests(module, PACKAGE)]
    toolchain = yield from identify_embedded(bench)
    built = yield from toolchain.build("build", {}, [PACKAGE], tests)
    assert isinstance(built, Built), built
    run = yield from toolchain.test("test", built, tests, 120, thorough=True)
    assert not run.halt, run.halt
    return run.failures
