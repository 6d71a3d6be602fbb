"""The default mode on programs that moon built."""

import json

import pytest

from auditor.evidence import read_evidence
from ledger.verify import open_ledger
from profiles.moonbit.module import Without, load_module
from profiles.moonbit.toolchains.bench import Bench
from tests.support.exact_mode import built_alone, steps_of
from tests.support.running import campaign, write_module
from tests.support.runs.native import stand_in_home

PLAIN = {
    "next": "KILLED",
    "is_small": "SURVIVED",
    "same": "SURVIVED",
    "shout": "UNVIABLE",
    "spins": "TIMEOUT",
    "deep": "TIMEOUT",  # a stack overflow is no failed test
    "less": "KILLED",  # by the test before the one that hangs
    "refuses": "KILLED",
    "accepts": "KILLED",
    "shown": "KILLED",
    "unshown": "SURVIVED",  # a snapshot test raises even when it passes
    "colour": "KILLED",
}
SHARED = {"store": "KILLED", "ON": "KILLED", "if_set": "KILLED"}  # each by a test that needs what ran before it
OUTCOMES = {
    "js": PLAIN | SHARED | {"later": "KILLED", "if_unset": "KILLED", "sloppy": "SURVIVED"},
    "wasm": PLAIN | SHARED,
    "native": PLAIN | {"deep": "CRASHED", "accepts": "CRASHED", "refuses": "SURVIVED"},
}


def by_function(run):
    return {mutant["function"]: mutant for mutant in run.report["mutants"]}


def steps_that_died(run):
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        answers = read_evidence(ledger).answers
    return [step for step, event in answers.items() if step.startswith("switched/") and not event.body.succeeded]


def names_run_for(run, function):
    """The names of the tests in the mutant's first trial."""
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        for command in (event.body for step, event in read_evidence(ledger).requests.items() if "/trials/" in step):
            legend, job = json.loads(command.legend.data), json.loads(command.inputs["job.json"].data)
            for trial in job["trials"]:
                if legend["switches"].get(str(trial["mutant"])) == by_function(run)[function]["id"]:
                    return [legend["tests"][str(number)]["name"] for number in trial["tests"]]
    return None


@pytest.mark.parametrize("target", OUTCOMES)
def test_only_an_edit_that_may_unlink_a_value_needs_a_build(switched_on, target):
    run = switched_on(target)
    mutants = by_function(run)
    assert (run.process.returncode, run.report["assurance"]["level"]) == (0, "replayed"), run.process.stderr
    assert {function: mutant["outcome"] for function, mutant in mutants.items()} == OUTCOMES[target]
    assert built_alone(run) == {mutant["id"] for function, mutant in mutants.items() if function == "ON"}
    assert "out of steps" in mutants["spins"]["reason"]
    assert not steps_that_died(run)  # a new process would take over, and hide a fault of the driver's


@pytest.mark.parametrize("target", ["js", "wasm"])
def test_a_mutant_runs_the_tests_that_reach_it_or_share_state_with_those(switched_on, target):
    run = switched_on(target)
    assert names_run_for(run, "is_small") == ["weak"]
    assert names_run_for(run, "less") == ["fails first", "hangs next"]
    assert names_run_for(run, "store")[:2] == ["stores", "reads"]


@pytest.mark.parametrize(
    ("target", "of_is_small", "of_same", "words"),
    [
        ("js", "KILLABLE", "EQUIVALENT", "it behaved alike on"),
        ("wasm", "UNKNOWN", "EQUIVALENT", "of the wasm target. It was tried on no input"),
        ("native", "UNKNOWN", "UNKNOWN", "machine arithmetic is known only for js and wasm"),
    ],
)
def test_triage_does_what_it_can_on_the_target(switched_on, target, of_is_small, of_same, words):
    mutants = by_function(switched_on(target))
    assert (mutants["is_small"]["triage"], mutants["same"]["triage"]) == (of_is_small, of_same)
    assert words in mutants["same"]["triage_reason"]


def test_machine_code_that_may_hide_its_coverage_runs_for_every_mutant(tmp_path, tmp_path_factory):
    code = """pub fn unreached(n : Int) -> Int { n + 1 }
        test "on the host" { ignore(@env.get_env_var("ANY")) }"""
    root = write_module(tmp_path / "m", {"a.mbt": code, "moon.pkg": 'import { "moonbitlang/core/env" }'})
    home = stand_in_home(tmp_path_factory.getbasetemp())
    run = campaign(root, "--moon-home", home, "--target", "native", "--no-triage")
    assert (list(run.outcomes.values()), names_run_for(run, "unreached")) == (["SURVIVED"], ["on the host"])


def test_mutants_are_built_alone_if_the_tests_notice_the_switches(moon_home, tmp_path):
    code = """extern "js" fn lines() -> Int = "() => require('fs').readFileSync('a.mbt', 'utf8').match(/^/gm).length"
        pub fn next(n : Int) -> Int { n + 1 }
        test { assert_eq((lines(), next(1)), (3, 2)) }"""
    run = campaign(write_module(tmp_path / "m", {"a.mbt": code}), "--moon-home", moon_home, "--target", "js")
    assert "switched/coverage" in steps_of(run)
    assert (list(run.outcomes.values()), built_alone(run)) == (["KILLED"], set(run.outcomes))


@pytest.mark.parametrize(
    ("manifest", "left_out", "is_unread"),
    [
        ("", (), False),
        ("", ("a_test.mbt",), True),
        ('import { "other/module" }', (), True),
        ('options("pre-build": [{ "input": "a", "output": "b.mbt", "command": "x" }])', (), True),
    ],
)
def test_what_only_moon_sees_counts_as_doubt(manifest, left_out, is_unread):
    files = {"moon.mod": b'name = "u/m"', "moon.pkg": manifest.encode(), "a_test.mbt": b""}
    module = load_module(files, "wasm", "linux", Without(tests=frozenset(left_out)))
    assert Bench(module, False, False, 1024, is_native=True).links_unread_code("u/m") == is_unread
