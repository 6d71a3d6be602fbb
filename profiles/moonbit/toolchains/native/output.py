"""What the raw output of `moon` means."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile

import msgspec

from profiles.model.phrases import plural
from profiles.model.requests import Result
from profiles.model.results import Broken, Diagnostic, Failure, Halt, Refused, TestRun, ending
from profiles.model.tests import Test
from profiles.moonbit.module import Module
from profiles.moonbit.toolchains.diagnostics import is_fatal, warn_list_of

_CHECK_FAILED = _PROGRAM_DIED = 255
_TESTS_FAILED = 2

# Neither is anchored at its start: a test may have left a line open.
_SUMMARY = re.compile(r"Total tests: (\d{1,9}), passed: (\d{1,9}), failed: (\d{1,9})\.$")
_ROW_START = '{"package":'
_OUT_OF_MEMORY = re.compile(r"RangeError: (Maximum|Invalid string length|Array buffer)|call stack exhausted")


class _FailureRow(msgspec.Struct):
    package: str
    filename: str
    index: str
    test_name: str
    message: str


def check_fault(module: Module, result: Result, deny_warnings: bool) -> Refused | Broken | None:
    """Why `moon check` failed, or None if it passed."""
    if result.succeeded:
        return None
    steps = (result.step,)
    if result.exit_code == _CHECK_FAILED and (fatal := fatal_diagnostics(module, result, deny_warnings)):
        return Refused(steps, fatal)
    return Broken(steps, f"`moon check` named no fault in the source, and yet {ending(result)}.")


def fatal_diagnostics(module: Module, result: Result, deny_warnings: bool) -> tuple[Diagnostic, ...]:
    located = () if result.limit or result.error else _located_diagnostics(module, result)
    warn_list = partial(warn_list_of, deny_warnings=deny_warnings, is_embedded=False)
    return tuple(found for found in located if is_fatal(found, warn_list(module.package_of(found.path))))


def _located_diagnostics(module: Module, result: Result) -> Iterator[Diagnostic]:
    folders = {package.directory for package in module.packages.values()}
    for line in result.stdout.text.split("\n"):
        with suppress(msgspec.DecodeError):
            found = msgspec.json.decode(line, type=Diagnostic)
            path = _from_root(found.path)
            if path in module.files and posixpath.dirname(path) in folders and found.start != (0, 0):
                yield msgspec.structs.replace(found, path=path)


def _from_root(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/").removeprefix("{root}/"))


def compiled_files(dry_run: str, target: str) -> set[str]:
    """The files that the commands of a dry run compile for `target`. A `-doctest-only` file is not among them."""
    files: set[str] = set()
    for line in dry_run.split("\n"):
        with suppress(ValueError):
            words = shlex.split(line)
            if words[1:2] == ["build-package"] and words[words.index("-target") + 1 :][:1] == [target]:
                files.update(map(_from_root, takewhile(lambda word: not word.startswith("-"), words[2:])))
    return files


def test_run(result: Result, tests: Sequence[Test]) -> TestRun:
    found = _halt(result) or _failures(result, tests)
    failures, halt = ((), found) if isinstance(found, Halt) else _before_a_limit(found)
    return TestRun(result.step, failures, halt, result.seconds, tuple(result.changes), ((result.step, None),))


def _halt(result: Result) -> Halt | None:
    if result.limit in ("time", "memory"):
        return Halt("time" if result.limit == "time" else "memory", "in `moon test`")
    if result.exit_code == _PROGRAM_DIED and "Failed to run the test" in result.stderr.text:
        return Halt("crash", ending(result))
    if result.limit or result.error or result.exit_code not in (0, _TESTS_FAILED):
        return Halt("unclear", ending(result))
    return None


def _failures(result: Result, tests: Sequence[Test]) -> list[Failure] | Halt:
    """The failed tests, from the last lines of the output, which moon prints after every test has ended."""
    *lines, last = result.stdout.text.rstrip().split("\n")
    summary = _SUMMARY.search(last)
    if summary is None:
        return Halt("unclear", f"moon printed no summary, and {ending(result)}")
    total, passed, failed = map(int, summary.groups())
    if total != len(tests):
        return Halt("unclear", f"moon ran {plural(total, 'test')} where the source declares {len(tests)}")
    if passed + failed != total or failed > len(lines) or (result.exit_code == _TESTS_FAILED) != (failed > 0):
        return Halt("unclear", "moon's summary does not match its exit status and its failure rows")

    known = {(test.package, posixpath.basename(test.path), str(test.index), test.name): test for test in tests}
    messages: dict[Test, str] = {}
    for line in lines[len(lines) - failed :]:
        try:
            row = msgspec.json.decode(line[max(line.rfind(_ROW_START), 0) :], type=_FailureRow)
        except msgspec.DecodeError:
            return Halt("unclear", "moon's failure rows are fewer than its summary says")
        named = known.pop((row.package, row.filename, row.index, row.test_name), None)
        if named is None:
            return Halt("unclear", "a failure row is repeated, or names no test that was asked for")
        messages[named] = row.message
    return [Failure(test, messages[test]) for test in tests if test in messages]


def _before_a_limit(failures: Sequence[Failure]) -> tuple[tuple[Failure, ...], Halt | None]:
    """The failures before the first test that ran out of memory or stack, which moon reports as a failure too."""
    for position, failure in enumerate(failures):
        if _OUT_OF_MEMORY.search(failure.message):
            return tuple(failures[:position]), Halt("memory", f"in {failure.test}")
    return tuple(failures), None
