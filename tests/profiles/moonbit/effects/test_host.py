"""Tests that touch files, the clock, memory or the process itself."""

import pytest

from ledger.verify import open_ledger
from tests.support.running import campaign, write_module

SOURCE = """
extern "js" fn exists(path : String) -> Bool = "(path) => require('fs').existsSync(path)"
extern "js" fn write(path : String) -> Unit = "(path) => require('fs').writeFileSync(path, '')"
extern "js" fn remove(path : String) -> Unit = "(path) => require('fs').rmSync(path)"
extern "js" fn leave() -> Unit = "() => process.exit(0)"
extern "js" fn hang() -> Unit = "() => { for (;;); }"
extern "js" fn hoard() -> Unit = "() => { const all = []; for (;;) all.push(new Array(1e6).fill(1.5)); }"
extern "js" fn variable(name : String) -> String = "(name) => process.env[name] ?? ''"

fn cleans() -> Unit { if 1 == 2 && 3 > 0 { remove("data.txt") } }
fn exits() -> Unit { ignore(false && { leave(); 0 > 0 }) }
fn hangs() -> Unit { guard 1 == 1 else { hang() } }
fn hoards() -> Unit { guard 1 == 1 else { hoard() } }
fn escapes() -> Unit { guard 1 == 1 else { write("../../escaped") } }
fn harmless() -> Int { 2 * 1 }

test "marks" { assert_false(exists("marker")); write("marker") }
test "acts" { cleans(); exits(); hangs(); hoards(); escapes(); assert_eq(harmless(), 2) }
test "needs the files" { assert_true(exists("marker") && exists("data.txt")) }
test "environment" { println(variable("GIVEN")); assert_true(variable("GIVEN") != "" && variable("WITHHELD") == "") }
"""
PROFILE = """
memory_mib = 256
timeout_seconds = 4
pass_environment = ["GIVEN"]
operators = ["comparison", "arithmetic", "literal"]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {"a.mbt": SOURCE, "proofmark.toml": PROFILE, "data.txt": "data"}
    root = write_module(tmp_path_factory.mktemp("world") / "module", files)
    return campaign(root, "--no-triage", env={"GIVEN": "canary-7f3a", "WITHHELD": "canary-91bc"})


def test_each_mutant_gets_restored_files(run):
    assert run.mutant("cleans", "==", "!=")["outcome"] == "KILLED"  # by a test that does not reach it
    assert run.mutant("harmless", "*", "/")["outcome"] == "SURVIVED"
    assert sorted(path.name for path in run.root.iterdir()) == [
        "a.mbt",
        "data.txt",
        "moon.mod",
        "moon.pkg",
        "proofmark.toml",
    ]


def test_a_program_that_exits_quietly_has_crashed(run):
    assert run.mutant("exits", "false", "true")["outcome"] == "CRASHED"


@pytest.mark.parametrize(("function", "limit"), [("hangs", "time"), ("hoards", "memory")])
def test_a_lost_process_is_a_timeout_of_its_own_mutant(run, function, limit):
    mutant = run.mutant(function, "==", "!=")
    assert mutant["outcome"] == "TIMEOUT"
    assert f"ran out of {limit}" in mutant["reason"]
    assert run.report["status"] == "complete"


def test_tests_are_held_to_their_checkout_and_that_is_no_kill(run):
    mutant = run.mutant("escapes", "==", "!=")
    assert mutant["outcome"] == "CRASHED"
    assert "ERR_ACCESS_DENIED" in mutant["reason"]


def test_no_value_from_the_environment_is_stored(run):
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        events = list(ledger.events())
        stored = b"".join([*(bytes(e.body) for e in events), *(ledger.blob(d) for e in events for d in e.blobs)])
    assert b"{env:GIVEN}" in stored
    assert b"canary" not in stored
    assert str(run.root).encode() not in stored
