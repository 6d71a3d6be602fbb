"""What the native toolchain asks of moon, and makes of its output, faulty output above all."""

import json
from dataclasses import replace

import pytest

from profiles.model.blob import Blob
from profiles.model.plan import Blocked, Walk
from profiles.model.requests import Identified, Result, Tool
from profiles.model.results import Broken, Built, Refused
from profiles.model.source import File
from profiles.moonbit.module import Without, load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.native.selection import selections
from profiles.moonbit.toolchains.native.toolchain import Native, identify_native

_DOCUMENTED = "/// ```mbt check\n/// test {\n///   ignore(two())\n/// }\n/// ```\npub fn two() -> Int { 2 }\n"
FILES = {
    "moon.mod": 'name = "u/m"',
    "a/moon.pkg": "",
    "a/a.mbt": "pub fn one() -> Int { 1 }\n",
    "a/x_test.mbt": 'test "x0" {}\ntest "x1" {}\n#skip\ntest "skipped" {}\ntest "x3" {}\n',
    "a/y_test.mbt": 'test "y0" {}\ntest "y1" {}\n',
    "-b/moon.pkg": "",
    "-b/b.mbt": _DOCUMENTED + "test {}\n",
}
MODULE = load_module({path: text.encode() for path, text in FILES.items()}, "wasm", "linux")
TESTS, UNNAMED = ([d.test for d in declared_tests(MODULE, name) if not d.not_run] for name in ("u/m/a", "u/m/-b"))
TESTS.sort(key=lambda test: test.path)  # the toolchain keeps any order that it is given
X0, X1, X3, Y0, Y1 = TESTS
NATIVE = Native(Bench(MODULE, exact=False, deny_warnings=False, memory_mib=256))
MUTATED = Built((), {"a/a.mbt": b"pub fn one() -> Int { 2 }\n"})
HANG = {"exit_code": None, "signal": 9, "limit": "time"}


def answered(plan, moon):
    """`moon` gives a result's fields for a command's arguments."""
    try:
        command, steps = next(plan), set()
        while True:
            assert command.step not in steps
            steps.add(command.step)
            fields = {"exit_code": 0, "stdout": "", "stderr": ""} | moon(command.argv)
            fields |= {
                stream: Blob.of(fields[stream].encode(errors="surrogateescape")) for stream in ("stdout", "stderr")
            }
            command = plan.send(
                Result(step=command.step, request="", executable=None, input_tree="", seconds=1, **fields)
            )
    except StopIteration as stop:
        return stop.value


def run_on(moon, tests=TESTS, thorough=True):
    return answered(NATIVE.test("t", MUTATED, tests, 10, thorough=thorough), moon)


def row(test, **changes):
    fields = {"package": test.package, "filename": test.path.rpartition("/")[2], "index": str(test.index)}
    return json.dumps(fields | {"test_name": test.name, "message": "1 != 2"} | changes, separators=(",", ":")) + "\n"


def summary(total, failed):
    return f"Total tests: {total}, passed: {total - failed}, failed: {failed}.\n"


def reported(tests, failing=()):
    failed = [test for test in tests if test in failing]
    return {"exit_code": 2 * bool(failed), "stdout": "".join(map(row, failed)) + summary(len(tests), len(failed))}


def selected(argv):
    if "--index" in argv:
        first, end = map(int, argv[argv.index("--index") + 1].split("-"))
        return [test for test in TESTS if f"./{test.path}" in argv and first <= test.index < end]
    return [test for test in TESTS if "./a" in argv or f"./{test.path}" in argv]


@pytest.mark.parametrize(
    ("tests", "arguments"),
    [
        (TESTS, [("./a",)]),
        ([X0, X1, X3], [("./a/x_test.mbt",)]),
        ([X0, X1, X3, Y0], [("./a/x_test.mbt",), ("./a/y_test.mbt", "--index", "0-1")]),
        ([X1, X3], [("./a/x_test.mbt", "--index", "1-2"), ("./a/x_test.mbt", "--index", "3-4")]),
        (UNNAMED, [("./-b/b.mbt", "--index", "0-1"), ("./-b/b.mbt", "--doc-index", "0")]),
    ],
)
def test_only_the_wanted_tests_are_selected(tests, arguments):
    chosen = selections(MODULE, tests)
    assert [each.arguments for each in chosen] == arguments
    assert [test for each in chosen for test in each.tests] == tests


@pytest.mark.parametrize(
    ("package", "left_out", "arguments"),
    [("u/m/a", "a/y_test.mbt", ("./a/x_test.mbt",)), ("u/m/-b", "-b/b.mbt", ("./-b/b.mbt", "--index", "0-1"))],
)
def test_a_file_that_is_left_out_is_not_run_with_its_package(package, left_out, arguments):
    module = load_module(MODULE.files, "wasm", "linux", Without(tests=frozenset([left_out])))
    [chosen] = selections(module, [each.test for each in declared_tests(module, package) if not each.not_run])
    assert chosen.arguments == arguments


@pytest.mark.parametrize(("target", "arguments"), [("wasm-gc", (".",)), ("js", ("./a.mbt", "--index", "0-1"))])
def test_an_async_test_is_left_out_by_hand_only_where_moon_would_run_it(target, arguments):
    module = load_module({"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": b"test {}\nasync test {}"}, target, "")
    [chosen] = selections(module, [declared_tests(module, "u/m")[0].test])
    assert chosen.arguments == arguments


def test_failures_come_in_declared_order():
    run = run_on(lambda _: {"exit_code": 2, "stdout": row(Y0) + row(X1) + summary(5, 2)})
    assert [failure.test for failure in run.failures] == [X1, Y0]


@pytest.mark.parametrize("noise", [row(X0), row(X0) + summary(5, 1), "\udcff\udcfe\n", "an open line: ", "\u2028"])
def test_what_a_test_prints_decides_nothing(noise):
    assert run_on(lambda _: {"stdout": noise + summary(5, 0)}).passed
    run = run_on(lambda _: {"exit_code": 2, "stdout": noise + row(Y1) + summary(5, 1)})
    assert [failure.test for failure in run.failures] == [Y1]


def test_windows_line_endings_are_read():
    run = run_on(lambda _: {"exit_code": 2, "stdout": (row(Y1) + summary(5, 1)).replace("\n", "\r\n")})
    assert [failure.test for failure in run.failures] == [Y1]


@pytest.mark.parametrize(
    ("exit_code", "stdout"),
    [
        pytest.param(0, summary(0, 0), id="no test ran"),
        pytest.param(0, summary(4, 0), id="a test did not run"),
        pytest.param(0, "", id="no summary"),
        pytest.param(0, summary(5, 0) + "more\n", id="the summary is not last"),
        pytest.param(0, row(X0) + summary(5, 1), id="a failure with exit 0"),
        pytest.param(1, row(X0) + summary(5, 1), id="the build failed"),
        pytest.param(255, row(X0) + summary(5, 1), id="moon failed"),
        pytest.param(2, "", id="a usage error"),
        pytest.param(2, summary(5, 0), id="exit 2 with no failure"),
        pytest.param(2, "noise\n" + summary(5, 1), id="no row"),
        pytest.param(2, row(X0) + summary(5, 2), id="too few rows"),
        pytest.param(2, row(X0) * 2 + summary(5, 2), id="a repeated row"),
        pytest.param(2, row(X0, test_name="other") + summary(5, 1), id="an unknown test"),
        pytest.param(2, row(X0, index=0) + summary(5, 1), id="a malformed row"),
        pytest.param(1, summary(5, 0), id="all passed, and moon failed"),
        pytest.param(0, "Total tests: 5, passed: 4, failed: 0.\n", id="a test neither passed nor failed"),
    ],
)
def test_doubtful_output_is_neither_a_pass_nor_a_failure(exit_code, stdout):
    run = run_on(lambda _: {"exit_code": exit_code, "stdout": stdout}, thorough=False)
    assert (run.failures, run.halt.cause) == ((), "unclear")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (HANG | {"stdout": row(X0) + summary(5, 1)}, "time"),
        (HANG | {"limit": "memory"}, "memory"),
        ({"exit_code": 255, "stderr": "Caused by:\n    Failed to run the test: a.exe\n"}, "crash"),
        ({"exit_code": 2, "stdout": row(X0, message="RangeError: Maximum call stack size") + summary(5, 1)}, "memory"),
        (reported(TESTS) | {"changes": {"a/a.mbt": File("", 0, 0o644)}}, "unclear"),
        (reported(TESTS, [X0]) | {"limit": "output"}, "unclear"),
        (reported(TESTS, [X0]) | {"error": "It could not be measured."}, "unclear"),
        ({"exit_code": 1, "stderr": "Failed to run the test"}, "unclear"),
    ],
)
def test_a_limit_a_crash_or_an_overwritten_mutant_is_no_failure(answer, cause):
    run = run_on(lambda _: answer)
    assert (run.failures, run.halt.cause) == ((), cause)


@pytest.mark.parametrize(("failing", "hanging", "failed"), [(X1, X3, [X1]), (X3, Y1, [X3]), (Y1, Y0, [])])
def test_the_first_failure_or_hang_decides(failing, hanging, failed):
    run = run_on(
        lambda argv: HANG if hanging in selected(argv) else reported(selected(argv), [failing]), thorough=False
    )
    assert [failure.test for failure in run.failures] == failed
    assert (run.halt is None) == bool(failed)


def test_a_test_that_only_fails_when_run_apart_does_not_kill():
    def moon(argv):
        tests = selected(argv)
        return HANG if {X0, Y1} <= set(tests) else reported(tests, [Y1])

    run = run_on(moon, thorough=False)
    assert (run.failures, run.halt.cause) == ((), "time")


@pytest.mark.parametrize(
    ("answer", "thorough", "commands"),
    [
        (lambda _: HANG, True, 1),
        (lambda _: {"exit_code": 1}, False, 1),
        (lambda tests: HANG if X1 in tests else reported(tests), False, 4),  # all, the file, X0, X1
    ],
)
def test_tests_are_run_apart_only_up_to_a_mutants_hang(answer, thorough, commands):
    asked = []
    run = run_on(lambda argv: asked.append(argv) or answer(selected(argv)), thorough=thorough)
    assert (run.passed, len(asked)) == (False, commands)


def test_a_failure_before_an_exhausted_stack_stands():
    overflow = row(Y1, message="RangeError: Maximum call stack size")
    answers = [{"exit_code": 2, "stdout": row(X0) + overflow + summary(5, 2)}]
    run = run_on(lambda _: answers.pop(), thorough=False)
    assert ([failure.test for failure in run.failures], run.step) == ([X0], "t")

    def moon(argv):
        tests = selected(argv)
        stdout = row(Y0) + overflow + summary(2, 2)
        return {"exit_code": 2, "stdout": stdout} if Y0 in tests else reported(tests, [X1])

    assert [failure.test for failure in run_on(moon, [X1, Y0, Y1]).failures] == [X1, Y0]


def test_a_hang_is_no_pass_when_the_tests_before_it_pass_together():
    def moon(argv):
        tests = selected(argv)
        return HANG if len(tests) == len(TESTS) else reported(tests, [X1] * (len(tests) == 3))

    assert run_on(moon, thorough=False).halt.cause == "time"


def test_several_commands_are_read_as_one_run():
    tests = [X1, X3, Y0]
    assert run_on(lambda argv: HANG if Y0 in selected(argv) else reported(selected(argv)), tests).halt.cause == "time"
    run = run_on(lambda argv: reported(selected(argv), [X3]), tests)
    assert ([failure.test for failure in run.failures], run.step) == ([X3], "t/1")


def diagnostic(level="error", path="{root}/a/a.mbt", loc="1:5-1:6", message="Expr Type Mismatch"):
    fields = {"$message_type": "diagnostic", "level": level, "error_code": 2, "path": path, "loc": loc}
    return json.dumps(fields | {"message": message, "context": ""}) + "\n"


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"stdout": diagnostic("warning")}, Built),
        ({"exit_code": 255, "stdout": diagnostic()}, Refused),
        ({"exit_code": 255, "stdout": diagnostic("warning", message="Warning (unused_value): x")}, Broken),
        ({"exit_code": 255, "stdout": diagnostic(path="{kept}/generated.mbt")}, Broken),
        ({"exit_code": 255, "stdout": diagnostic(loc="")}, Broken),
        ({"exit_code": 255, "stderr": "Error: a dependency is missing"}, Broken),
        ({"exit_code": 2, "stdout": diagnostic()}, Broken),
        (HANG | {"stdout": diagnostic()}, Broken),
        ({"exit_code": 255, "stdout": diagnostic(), "limit": "memory"}, Broken),
        ({"exit_code": 255, "stdout": diagnostic(), "error": "It could not be measured."}, Broken),
        ({"exit_code": 255, "stdout": diagnostic(path="{root}/a/generated.mbt")}, Broken),
        ({"exit_code": 255, "stdout": diagnostic(path="{root}/moon.mod")}, Broken),
        ({"changes": {"a/a.mbt": None}}, Broken),
    ],
)
def test_only_an_error_located_in_the_source_makes_a_mutant_unviable(answer, kind):
    assert type(answered(NATIVE.build("b", MUTATED.overlay, ["u/m/a"], []), lambda _: answer)) is kind


def test_a_denied_warning_makes_a_mutant_unviable():
    def moon(argv):
        assert "--deny-warn" in argv
        return {"exit_code": 255, "stdout": diagnostic("warning", message="Warning (unused_value): x")}

    strict = Native(Bench(MODULE, exact=True, deny_warnings=True, memory_mib=256))
    assert isinstance(answered(strict.build("b", MUTATED.overlay, ["u/m/a"], TESTS), moon), Refused)


@pytest.mark.parametrize(
    ("bench", "overlay", "ending"),
    [
        ({}, {}, ("{kept}/pristine",)),
        ({}, MUTATED.overlay, ("{kept}/changed",)),
        ({"added": MUTATED.overlay}, {}, ("{kept}/changed",)),
        ({"deny_warnings": True, "ignore_warnings": True}, {}, ("{kept}/pristine",)),
        ({"deny_warnings": True}, {}, ("{kept}/pristine", "--deny-warn")),
    ],
)
def test_changed_source_has_a_build_folder_of_its_own(bench, overlay, ending):
    argv = next(Native(replace(NATIVE.bench, **bench)).build("b", overlay, ["u/m/a"], [])).argv
    assert argv[argv.index("--target-dir") + 1 :] == ending


@pytest.mark.parametrize(("target", "runtime"), [("wasm", set()), ("js", {"node"}), ("llvm", {"cc"})])
def test_what_runs_the_tests_is_identified_too(target, runtime):
    walk, names = Walk(identify_native(target)), set()
    while step := walk.next():
        branch, request = step
        names.update(request.names)
        walk.resume(branch, Identified("", dict.fromkeys(request.names, Tool("", ""))))
    assert names == {"moon_home", "moon", "moonc", "moonrun", "moon_core", "moon_prelude"} | runtime


@pytest.mark.parametrize(
    "plan",
    [
        "moonc build-package ./a/x_test.mbt -doctest-only ./a/a.mbt -pkg u/m/a_blackbox_test -target wasm",
        "moonc build-package ./a/a.mbt -pkg u/m/a -target js",
        "moonc check ./a/a.mbt -pkg u/m/a -target wasm",
        "moonc build-package './a/a.mbt -target wasm",
    ],
)
def test_the_build_plan_must_compile_each_mutated_file(plan):
    with pytest.raises(Blocked, match=r"does not compile a/a\.mbt"):
        answered(NATIVE.require_compiled("p", ["u/m/a"], ["a/a.mbt"]), lambda _: {"stdout": plan})


def test_a_build_plan_counts_only_if_moon_succeeded():
    plan = {"stdout": "moonc build-package ./a/a.mbt -pkg u/m/a -target wasm"}
    answered(NATIVE.require_compiled("p", ["u/m/a"], ["a/a.mbt"]), lambda _: plan)
    with pytest.raises(Blocked, match="failed"):
        answered(NATIVE.require_compiled("p", ["u/m/a"], ["a/a.mbt"]), lambda _: plan | {"exit_code": 1})
