"""What the real compiler makes of generated programs. Many go into one build, and all builds to one warm compiler."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.differential.programs import INPUTS, PACKAGE, module_files
from cli.wiring.toolchains import ToolPaths, moonbit_locators
from collectors.executor import Executor
from collectors.runner import carry_out
from collectors.source.snapshot import take_snapshot
from collectors.tools import Toolbox
from profiles.model.results import Built
from profiles.moonbit.module import is_compiler_input, load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded

PANIC = "panic"
_IN_ONE_TEST = 60  # a test tells its results by failing with them, and such a message is cut at 4,000 characters
_HARNESS = f"""
extern "js" fn attempt(program : (Int, Int) -> Int, a : Int, b : Int) -> String =
  "(program, a, b) => {{ try {{ return String(program(a, b)) }} catch {{ return '{PANIC}' }} }}"
fn tell(programs : Array[(Int, Int) -> Int]) -> Unit raise {{
  let mut told = "results:"
  for program in programs {{ for input in {list(INPUTS)} {{ told += " " + attempt(program, input.0, input.1) }} }}
  fail(told + " :results")
}}
"""


@contextmanager
def plan_runner():
    """A function that carries out a plan on the real collectors, with no ledger, and gives what the plan returns."""
    toolbox = Toolbox(moonbit_locators(ToolPaths()))
    with TemporaryDirectory() as empty:
        snapshot = take_snapshot(Path(empty), is_compiler_input, salt=b"")
        with Executor(snapshot, toolbox.paths) as site:

            def run(plan):
                returned = []

                def keeping():
                    returned.append((yield from plan))

                bodies = []
                carry_out(keeping(), site, toolbox, 1, bodies.extend)
                assert returned, bodies[-1]
                return returned[0]

            yield run


def module_of(code, target="js"):
    return load_module({path: text.encode() for path, text in module_files(code).items()}, target, "")


def failures_of(code, target="js"):
    """A plan that builds this code, runs all its tests, and gives those that fail; None if its JS is invalid."""
    module = module_of(code, target)
    bench = Bench(module, False, False, 2048, added=module.files, stands_alone=True, ignore_warnings=True)
    tests = [declared.test for declared in declared_tests(module, PACKAGE)]
    toolchain = yield from identify_embedded(bench)
    built = yield from toolchain.build("build", {}, [PACKAGE], tests)
    assert isinstance(built, Built), built
    run = yield from toolchain.test("test", built, tests, 120, thorough=True)
    if "SyntaxError" in str(run.halt):
        return None
    assert not run.halt, run.halt
    return run.failures


def results_by_program(run, programs):
    """The results of each program, or None for one of which the compiler makes invalid JS."""
    results = run(results_of(programs))
    if results is not None or len(programs) == 1:
        return dict(zip(programs, results or [None], strict=True))
    half = len(programs) // 2
    return results_by_program(run, programs[:half]) | results_by_program(run, programs[half:])


def results_of(programs):
    """A plan that gives each program's results on `INPUTS`: a number, or `PANIC`."""
    names = [program.name for program in programs]
    groups = (", ".join(names[start : start + _IN_ONE_TEST]) for start in range(0, len(names), _IN_ONE_TEST))
    tests = "".join(f"test {{ tell([{group}]) }}\n" for group in groups)
    failures = yield from failures_of("".join(program.source() for program in programs) + _HARNESS + tests)
    if failures is None:
        return None
    words = (word for each in failures for word in each.message.split("results:")[1].split(":results")[0].split())
    results = [word if word == PANIC else int(word) for word in words]
    return [tuple(results[start : start + len(INPUTS)]) for start in range(0, len(results), len(INPUTS))]
