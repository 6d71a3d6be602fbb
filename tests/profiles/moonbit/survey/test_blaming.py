"""Which test or file is blamed for a fault that names none, and how long that takes."""

import tomllib
from dataclasses import dataclass

import pytest

from profiles.model.plan import Walk
from profiles.model.results import Broken, Built, Diagnostic, Failure, Halt, Refused, TestRun
from profiles.model.settings.mutation import ExcludedTest
from profiles.model.settings.writing import table
from profiles.model.tests import Test
from profiles.moonbit.module import load_module
from profiles.moonbit.survey.building import blame
from profiles.moonbit.survey.testing import Examiner, Patience

TESTS = [Test("u/m", "internal", "a.mbt", n, n + 1, f"t{n}") for n in range(400)]


def result_of(plan):
    found = []

    def keeping():
        found.append((yield from plan))

    assert Walk(keeping()).next() is None
    return found[0]


@dataclass
class Clocked:
    """`behave(number, earlier)` gives the seconds that a test takes, or "fails", "dies" or "writes"."""

    behave: object
    spent: float = 0

    def test(self, step, built, tests, seconds, thorough):
        ends = [self.behave(test.index, [each.index for each in tests[:at]]) for at, test in enumerate(tests)]
        taken = sum(end for end in ends if not isinstance(end, str))
        self.spent += min(taken, seconds)
        halt = Halt("time", "") if taken > seconds else Halt("crash", "signal 9") if "dies" in ends else None
        failures = tuple(Failure(test, "no") for test, end in zip(tests, ends, strict=True) if end == "fails")
        return TestRun(step, failures, halt, taken, ("a.mbt",) if "writes" in ends else ("scratch.txt",))
        yield


def blamed(behave):
    toolchain = Clocked(behave)
    found = result_of(Examiner(toolchain, Built((), {}), {"a.mbt"}, Patience(6, 20)).examine("step", TESTS))
    return {test.index: reason for test, reason in found.faults.items()}, toolchain.spent


def test_a_hang_costs_three_limits_and_no_test_that_needs_an_earlier_one():
    faults, spent = blamed(lambda n, earlier: 1e9 if n == 333 else "fails" if n == 334 and 0 not in earlier else 0)
    assert (faults, spent) == ({333: "hangs, or takes more than 20 s"}, 32)


def test_slow_tests_are_kept():
    assert blamed(lambda n, _: 19 if n == 7 else 0.25)[0] == {}


def test_faults_that_name_no_test_are_traced_to_one():
    faults, _ = blamed(lambda n, earlier: {5: "writes", 6: "fails", 300: "dies" if 1 in earlier else 0}.get(n, 0))
    assert faults == {
        5: "changes the source: a.mbt",
        6: "fails: no",
        300: "after the tests before it, does not finish. The test program died: signal 9.",
    }


@pytest.mark.parametrize(("culprit", "left_out"), [*((f"{n}_test.mbt",) * 2 for n in (0, 3, 5)), ("a.mbt", ".")])
def test_a_crash_of_the_compiler_is_traced_to_a_file_or_the_package(culprit, left_out):
    files = {"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": b""}
    module = load_module(files | {f"{n}_test.mbt": b" " * n for n in range(6)}, "js", "")
    crash = Broken((), "Stack overflow.")

    def build_without(package, paths):
        if "5_test.mbt" in paths and "3_test.mbt" not in paths:  # it needs the other's helpers
            return Refused((), (Diagnostic("error", 1, "3_test.mbt", "1:1-1:2", "unbound"),))
        return Built((), {}) if culprit in paths else crash
        yield

    [found] = result_of(blame(module, {"u/m": crash}, build_without))
    assert (found.exclusion.path, found.exclusion.reason) == (left_out, "Stack overflow.")


def test_any_text_stays_text_in_a_profile():
    name = 'a"\\\n[[x]]\r\x1b[2J\x7f\x9b\u202e\0 é😀'
    text = table("exclude_test", ExcludedTest("a.mbt", "'''", name))
    assert tomllib.loads(text) == {"exclude_test": [{"path": "a.mbt", "name": name, "reason": "'''"}]}
    assert text.replace("\n", "").isprintable()
