"""The verdict rules, and the reading of the test driver's raw rows, on faults that are hard to cause for real."""

import json
from dataclasses import replace

import pytest

from profiles.model.blob import Blob
from profiles.model.plan import Walk
from profiles.model.requests import Result
from profiles.model.results import Broken, Built, Diagnostic, Failure, Halt, Refused, TestRun
from profiles.moonbit.module import load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.diagnostics import is_fatal
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.embedded import compiling
from profiles.moonbit.toolchains.trials import Session, Trial, confined_node, run_trials
from profiles.mutation import verdicts

FILES = {"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": b'test "a" { }\ntest "panic b" { }\ntest "c" { }'}
FILES["__snapshot__/kept"] = b"one\r\n"
BENCH = Bench(load_module(FILES, "js", ""), exact=True, deny_warnings=False, memory_mib=1024)
TESTS = [declared.test for declared in declared_tests(BENCH.module, "u/m")]
PASSED = TestRun("step")
FAILED = TestRun("step", (Failure(TESTS[0], "no"),))
OTHER_FAILED = TestRun("step", (Failure(TESTS[2], "no"),))


def halted(cause):
    return TestRun("step", halt=Halt(cause, "there"))


@pytest.mark.parametrize(
    ("run", "repeat", "control", "outcome"),
    [
        (PASSED, None, None, "SURVIVED"),
        (FAILED, FAILED, PASSED, "KILLED"),
        (FAILED, PASSED, PASSED, "INCONCLUSIVE"),
        (FAILED, None, PASSED, "INCONCLUSIVE"),
        (FAILED, OTHER_FAILED, PASSED, "INCONCLUSIVE"),
        (FAILED, halted("time"), PASSED, "INCONCLUSIVE"),
        (FAILED, FAILED, FAILED, "INCONCLUSIVE"),
        (FAILED, FAILED, None, "INCONCLUSIVE"),
        (halted("time"), None, PASSED, "TIMEOUT"),
        (halted("steps"), None, PASSED, "TIMEOUT"),
        (halted("memory"), None, PASSED, "TIMEOUT"),
        (halted("time"), None, halted("time"), "INCONCLUSIVE"),
        (halted("crash"), None, PASSED, "CRASHED"),
        (halted("unclear"), None, PASSED, "INCONCLUSIVE"),
    ],
)
def test_outcome(run, repeat, control, outcome):
    verdict = verdicts.tested("m", run, repeat, control, 7)
    assert (verdict.outcome, verdict.killed_by) == (outcome, 7 if outcome == "KILLED" else None)


def test_a_verdict_names_each_step_that_decided_once():
    again = TestRun("again", FAILED.failures)
    assert verdicts.tested("m", FAILED, again, TestRun("again"), 7).steps == ("step", "again")


@pytest.mark.parametrize(("run", "again"), [(FAILED, (2, 0)), (OTHER_FAILED, (2,)), (halted("time"), (2, 0, 1))])
def test_the_tests_up_to_the_first_failure_run_again(run, again):
    assert verdicts.deciding(run, [2, 0, 1], TESTS) == again


def test_only_a_diagnostic_makes_a_mutant_unviable():
    refused = Refused((), (Diagnostic("error", 1, "a.mbt", "1:1-1:2", "no"),))
    assert verdicts.unbuilt("m", refused).outcome == "UNVIABLE"
    assert verdicts.unbuilt("m", Broken((), "it crashed")).outcome == "INCONCLUSIVE"


def answered(plan, rows, files=(), tail=b"", **ending):
    returned = []

    def wrapped():
        returned.append((yield from plan))

    walk = Walk(wrapped())
    branch, command = walk.next()
    text = b"hash\n" + b"".join(json.dumps(row).encode() + b"\n" for row in rows or ()) + tail
    found = {name: Blob.of(b"") for name in files} | ({} if rows is None else {compiling.RESULTS: Blob.of(text)})
    fields = {"exit_code": 0, "seconds": 1, "stdout": Blob.of(b""), "stderr": Blob.of(b""), "files": found} | ending
    walk.resume(branch, Result(step=command.step, request="hash", executable=None, input_tree="", **fields))
    assert walk.next() is None
    return returned[0]


def end(test, how, message="", **more):
    return {"type": "end", "trial": 0, "test": test, "how": how, "message": message, **more}


def finished(ran):
    return {"type": "finished", "trial": 0, "ran": ran}


PANICKED = end(1, "threw", "PanicError")
MATCHING = '{"expect": "kept", "actual": "one\\n"}'
OVERFLOW = "RangeError: Maximum call stack size exceeded"
NO_HEAP = Blob.of(b"FATAL ERROR: JavaScript heap out of memory")
BUILT = Built((), {}, {("u/m", "internal"): Blob.of(b"")})


@pytest.mark.parametrize(
    ("rows", "ending", "failures", "cause"),
    [
        ([PANICKED, finished(3)], {}, [], None),
        ([end(0, "raised"), finished(1)], {}, ["a"], None),
        ([end(0, "raised")], {"limit": "time", "exit_code": None}, ["a"], "time"),
        ([end(1, "returned"), finished(2)], {}, ["panic b"], None),
        ([end(1, "steps"), finished(2)], {}, [], "steps"),
        ([end(1, "threw", "RangeError: Maximum call stack size exceeded"), finished(3)], {}, [], "memory"),
        ([end(0, "threw", "PanicError", starting=True), finished(0)], {}, [], "crash"),
        (
            [end(0, "raised", '@SNAPSHOT_TESTING {"expect": "x", "actual": "y"}'), PANICKED, finished(3)],
            {},
            ["a"],
            None,
        ),
        ([finished(3)], {}, [], "unclear"),  # no word of the panic test
        ([PANICKED, finished(2)], {}, [], "unclear"),  # one test was not run
        ([end(9, "raised"), finished(1)], {}, [], "unclear"),
        ([PANICKED, PANICKED, finished(3)], {}, [], "unclear"),
        ([{"type": "other"}], {}, [], "unclear"),
        ([PANICKED], {}, [], "crash"),
        ([PANICKED], {"limit": "memory", "exit_code": None}, [], "memory"),
        (None, {"exit_code": 9}, [], "unclear"),
        ([PANICKED], {"exit_code": 134, "stderr": NO_HEAP}, [], "memory"),
        ([PANICKED], {"stderr": NO_HEAP}, [], "crash"),  # a test printed that, and then left
        ([end(0, "raised"), finished(1)], {"error": "The file is too large"}, [], "unclear"),
        ([end(0, "raised"), end(2, "raised"), finished(1)], {}, [], "unclear"),  # the second never started
        ([end(0, "returned"), PANICKED, finished(3)], {}, [], None),
        ([end(0, "threw", "ERR_ACCESS_DENIED: no"), finished(1)], {}, [], "crash"),
        ([end(0, "raised", "ERR_ACCESS_DENIED: no"), finished(1)], {}, ["a"], None),  # the test's own words
        ([end(0, "raised", OVERFLOW), finished(1)], {}, ["a"], None),
        ([end(0, "raised", f"@SNAPSHOT_TESTING {MATCHING}"), PANICKED, finished(3)], {}, [], None),
        ([end(0, "threw", f"@SNAPSHOT_TESTING {MATCHING}"), PANICKED, finished(3)], {}, ["a"], None),
        ([end(0, "raised", MATCHING), finished(1)], {}, ["a"], None),
        ([end(0, "raised", "@SNAPSHOT_TESTING {"), PANICKED, finished(3)], {}, ["a"], None),
    ],
)
def test_raw_rows(rows, ending, failures, cause):
    plan = Driven(BENCH, "20.0.0").test("step", BUILT, TESTS, 10, thorough=False)
    run = answered(plan, rows, tail=b'{"type": "fini', **ending)
    assert ([failure.test.name for failure in run.failures], run.halt and run.halt.cause) == (failures, cause)


def test_each_trial_of_a_process_is_read_apart_until_one_ends_it():
    reached = {"type": "coverage", "trial": 0, "test": 0, "starting": False, "probes": [1], "steps": 0, "ms": 0}
    rows = [reached, finished(1), end(0, "threw", starting=True, trial=1), finished(0) | {"trial": 1}]
    rows += [end(0, "steps", trial=2), finished(1) | {"trial": 2}]
    plan = run_trials(
        Session(BENCH, "20.0.0", BUILT, TESTS, 10, 5, dict(enumerate("abcde"))),
        "step",
        [Trial(n, (0,)) for n in range(5)],
    )
    answers = answered(plan, rows, limit="time", exit_code=None)
    assert [run.halt and (run.halt.cause, run.halt.detail.split()[0]) for run in answers.runs] == [
        None,
        ("crash", "while"),
        ("steps", "in"),
        ("time", "in"),
    ]
    assert (answers.died, answers.failed_to_start, [row.probes for row in answers.coverage]) == (True, {1}, [(1,)])


def said(path, loc="1:1-1:2", level="error", message="no"):
    return {"level": level, "error_code": 2, "path": path, "loc": loc, "message": message}


def error(path, loc="1:1-1:2"):
    return {"ok": False, "diagnostics": [said(path, loc)]}


PROGRAM = ["{tmp}/program-1.js"]


@pytest.mark.parametrize(
    ("rows", "files", "ending", "expected"),
    [
        ([{"ok": True}] * 2, PROGRAM, {}, Built),
        ([error("./a.mbt")], [], {}, Refused),
        ([error("./a.mbt")], [], {"exit_code": 1}, Broken),
        ([error("./a.mbt", "0:0-0:0")], [], {}, Broken),
        ([error("./__proofmark_internal.mbt")], [], {}, Broken),
        ([{"ok": False, "thrown": "stack overflow"}], [], {}, Broken),
        ([{"ok": True}], PROGRAM, {}, Broken),
        ([{"ok": True}] * 2, [], {}, Broken),
        (["junk"], [], {}, Broken),
        (None, [], {}, Broken),
        ([{"ok": True}, {"ok": False}], PROGRAM, {}, Broken),
    ],
)
def test_raw_compiler_answers(rows, files, ending, expected):
    assert type(answered(compiling.build(BENCH, "step", {}, ["u/m"], TESTS), rows, files, **ending)) is expected


@pytest.mark.parametrize(("second", "expected"), [(Broken((), "no"), Broken), (Built((), {}, {"key": "js"}), Built)])
def test_a_build_of_several_packages_is_as_good_as_the_worst(second, expected):
    bench = replace(BENCH, module=load_module(FILES | {"b/moon.pkg": b""}, "js", ""), exact=False)
    plan = compiling.build(bench, "step", {}, ["u/m", "u/m/b"], [])
    next(plan)
    with pytest.raises(StopIteration) as ended:
        plan.send([Built((), {}), second])
    assert type(ended.value.value) is expected
    assert expected is Broken or ended.value.value.programs == second.programs


@pytest.mark.parametrize("exact", [True, False])
def test_exact_mode_has_a_cold_compiler_and_a_fresh_checkout(exact):
    command = next(compiling.check(replace(BENCH, exact=exact), "step", {}, "u/m"))
    assert (not command.warm, command.checkout == "fresh", command.argv[-1] == "{tmp}") == (exact,) * 3


@pytest.mark.parametrize(("version", "renamed"), [("22.12.0", 0), ("22.13.0", 1), ("23.4.0", 0), ("23.5.0", 1)])
def test_each_node_is_confined_by_the_flag_that_it_knows(version, renamed):
    assert confined_node(version, BENCH, "test.cjs")[1] == ["--experimental-permission", "--permission"][renamed]


UNUSED = "Warning (unused_value): x"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, Built), ({"deny_warnings": True}, Refused), ({"deny_warnings": True, "ignore_warnings": True}, Built)],
)
def test_a_warning_refuses_a_build_only_where_it_is_denied(settings, expected):
    bench = replace(BENCH, **settings)
    rows = [{"ok": True, "diagnostics": [said("a.mbt", level="warning", message=UNUSED)]}]
    assert type(answered(compiling.check(bench, "step", {}, "u/m"), rows)) is expected
    assert compiling.has_fatal_warnings(bench, bench.module.packages["u/m"]) == (expected is Refused)


def test_a_dependencys_warnings_refuse_nothing():
    package = replace(BENCH.module.packages["u/m"], is_dependency=True)
    assert not compiling.has_fatal_warnings(replace(BENCH, deny_warnings=True), package)


@pytest.mark.parametrize(
    ("diagnostics", "words"),
    [
        ([said("a.mbt", message=UNUSED)], "cannot switch off the warning at a.mbt:1:1"),
        ([said("a.mbt", level="warning", message=UNUSED), said("__proofmark_x.mbt")], "on u/m: generated x.mbt"),
        ([], "it gave no reason"),
    ],
)
def test_a_failed_build_with_no_fault_of_the_source_says_why(diagnostics, words):
    module = load_module(FILES | {"moon.pkg": b'warnings = "-2"'}, "js", "")
    plan = compiling.check(replace(BENCH, module=module), "step", {}, "u/m")
    assert words in answered(plan, [{"ok": False, "diagnostics": diagnostics}]).reason


@pytest.mark.parametrize(
    ("level", "message", "warn_list", "fatal"),
    [
        ("error", "Type mismatch", "-a", True),
        ("error", UNUSED, "-2", False),
        ("error", UNUSED, "-a+2", True),
        ("warning", UNUSED, "+2", False),
        ("warning", UNUSED, "@1..3", True),
        ("warning", UNUSED, "@3..4@1@other@alert", False),
        ("warning", UNUSED, "@unused_value", True),
        ("warning", UNUSED, "-2@a", False),
        ("warning", "Warning (alert_unsafe): x", "@alert", True),
        ("warning", "Warning (alert_unsafe): x", "@other", False),
    ],
)
def test_which_diagnostics_stop_a_build(level, message, warn_list, fatal):
    assert is_fatal(Diagnostic(level, 2, "a.mbt", "1:1-1:2", message), warn_list) == fatal


def test_a_request_that_a_warm_compiler_dies_of_goes_to_a_cold_one():
    walk = Walk(compiling.check(Bench(BENCH.module, False, False, 1024), "step", {}, "u/m"))
    branch, warm = walk.next()
    nothing = {"executable": None, "input_tree": "", "seconds": 1, "stdout": Blob.of(b""), "stderr": Blob.of(b"")}
    walk.resume(branch, Result(step=warm.step, request=warm.hash, exit_code=None, signal=6, **nothing))
    _, cold = walk.next()
    assert (warm.warm, cold.warm, cold.inputs) == (True, False, warm.inputs)
