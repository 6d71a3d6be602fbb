"""How the checker reads a run of tests from raw output that no honest run in the other tests has."""

import json

import pytest
from msgspec.structs import replace

from auditor.verdicts.observations import RESULTS, Answered, runs_of
from profiles.model.blob import Blob
from profiles.model.citations import Legend
from profiles.model.requests import Command, Limits, Result
from profiles.model.source import Source
from profiles.model.tests import Test

TESTS = {number: Test("p", "internal", "a.mbt", number, 1, name) for number, name in enumerate(("a", "b", "panic"))}
NOTHING = Blob.of(b"")
SOURCE = Source(Blob.of(b"{}"), {}, None, None)
OUT_OF_MEMORY = Blob.of(b"JavaScript heap out of memory")


def end(how, test=0, message="", trial=0):
    return {"type": "end", "trial": trial, "test": test, "how": how, "message": message}


def finished(ran=2):
    return {"type": "finished", "trial": 0, "ran": ran}


def came(test, *, starting=False):
    return {"type": "coverage", "trial": 0, "test": test, "starting": starting, "probes": [1]}


def last_run(*rows, trials=((0, 1),), coverage=False, clean=False, programs=(), command=(), **result):
    job = {"programs": programs, "coverage": coverage, "trials": [{"mutant": -1, "tests": each} for each in trials]}
    asked = Command(
        step="test",
        argv=("{node}", "{driver}/test.cjs"),
        limits=Limits(1),
        inputs={"job.json": Blob.of(json.dumps(job).encode())},
        legend=Legend(TESTS, {1: "m-1"}).blob,
    )
    files = {RESULTS: Blob.of("".join(f"{line}\n" for line in ("hash", *map(json.dumps, rows))).encode())}
    plain = {"exit_code": 0, "stdout": NOTHING, "stderr": NOTHING, "files": files}
    answer = Result(step="test", request="", executable=None, input_tree="", seconds=0, **plain | result)
    return [*runs_of([Answered(replace(asked, **dict(command)), answer, 3)], SOURCE, must_stay_clean=clean)][-1]


FAILURE = (end("raised"), finished())


@pytest.mark.parametrize(
    ("rows", "rest", "failures", "halt"),
    [
        (FAILURE, {}, 1, None),
        ((end("threw"), finished()), {}, 1, None),
        ((end("died"), finished()), {}, 0, "crash"),
        ((end("threw", message="ERR_ACCESS_DENIED"), finished()), {}, 0, "crash"),
        ((end("raised") | {"starting": True}, finished(0)), {}, 0, "crash"),
        ((end("steps"), finished()), {}, 0, "limit"),
        ((end("died", message="RangeError: Invalid string length"), finished()), {}, 0, "limit"),
        ((end("returned"), *FAILURE), {}, 0, "unclear"),
        ((end("raised", test=2), finished()), {}, 0, "unclear"),
        ((finished(1),), {}, 0, "unclear"),
        (FAILURE, {"trials": [(0, 2)]}, 0, "unclear"),
        ((end("threw", test=2), finished()), {"trials": [(0, 2)]}, 0, None),
        ((end("returned", test=2), finished()), {"trials": [(0, 2)]}, 1, None),
        ((), {}, 0, "crash"),
        ((), {"files": {}}, 0, "unclear"),
        ((), {"limit": "time"}, 0, "limit"),
        ((), {"exit_code": 134, "stderr": OUT_OF_MEMORY}, 0, "limit"),
        ((finished(),), {"trials": [(0, 1), (0,)], "limit": "time"}, 0, "unclear"),
        ((*FAILURE, "no row"), {}, 0, "unclear"),
        (FAILURE, {"programs": ["job.json"]}, 0, "unclear"),
        (FAILURE, {"command": {"argv": ("{node}", "other.cjs")}}, 0, "unclear"),
        (FAILURE, {"error": "A file vanished."}, 0, "unclear"),
        (FAILURE, {"error": "A file vanished.", "limit": "time"}, 0, "unclear"),
        (FAILURE, {"changes": {"a": None}}, 1, None),
        (FAILURE, {"changes": {"a": None}, "clean": True}, 0, "unclear"),
    ],
)
def test_a_trial(rows, rest, failures, halt):
    run = last_run(*rows, **rest)
    assert (len(run.failures), run.halt) == (failures, halt)


@pytest.mark.parametrize(
    ("rows", "is_whole"),
    [
        ((came(0, starting=True), came(0), came(1)), True),
        ((came(0, starting=True), came(0)), False),
        ((came(0), came(1)), False),
    ],
)
def test_coverage_has_a_row_for_each_test_and_each_start(rows, is_whole):
    assert last_run(*rows, finished(), coverage=True).reach == ({"m-1": {TESTS[0], TESTS[1]}} if is_whole else None)


@pytest.mark.parametrize(
    ("total", "name", "rest", "failures", "halt"),
    [
        (3, "a", {}, 1, None),
        (2, "a", {}, 0, "unclear"),
        (3, "other", {}, 0, "unclear"),
        (3, "a", {"exit_code": 0}, 0, "unclear"),
        (3, "a", {"changes": {"a.mbt": None}}, 0, "unclear"),
    ],
)
def test_a_run_of_moon(total, name, rest, failures, halt):
    row = {"package": "p", "filename": "a.mbt", "index": "0", "test_name": name, "message": ""}
    stdout = Blob.of(f"{json.dumps(row)}\nTotal tests: {total}, passed: {total - 1}, failed: 1.\n".encode())
    command = {"argv": ("{moon}", "test"), "overlay": {"a.mbt": NOTHING}}
    run = last_run(command=command, **{"exit_code": 2, "stdout": stdout} | rest)
    assert (len(run.failures), run.halt) == (failures, halt)
