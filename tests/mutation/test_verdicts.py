"""The verdict rules, and the reading of the test driver's raw rows, on faults that are hard to cause for real."""

import json

import pytest

from profiles.blob import Blob
from profiles.moonbit.diagnostics import Diagnostic
from profiles.moonbit.embedded import compiling
from profiles.moonbit.embedded.toolchain import Embedded
from profiles.moonbit.module import load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchain import Bench, Broken, Built, Failure, Halt, Refused, TestRun
from profiles.mutation import verdicts
from profiles.plan import Walk
from profiles.requests import Result

FILES = {"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": b'test "a" { }\ntest "panic b" { }\ntest "c" { }'}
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
    ],
)
def test_raw_rows(rows, ending, failures, cause):
    built = Built((), {}, {("u/m", "internal"): Blob.of(b"")})
    plan = Embedded(BENCH, "20.0.0").test("step", built, TESTS, 10, thorough=False)
    run = answered(plan, rows, tail=b'{"type": "fini', **ending)
    assert ([failure.test.name for failure in run.failures], run.halt and run.halt.cause) == (failures, cause)


def error(path, loc="1:1-1:2"):
    return {
        "ok": False,
        "diagnostics": [{"level": "error", "error_code": 4014, "path": path, "loc": loc, "message": "no"}],
    }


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
    ],
)
def test_raw_compiler_answers(rows, files, ending, expected):
    assert type(answered(compiling.build(BENCH, "step", {}, ["u/m"], TESTS), rows, files, **ending)) is expected
