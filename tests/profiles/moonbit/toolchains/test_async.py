"""Async tests on the embedded toolchain, over the least event loop that has the library's entry point."""

import pytest

from tests.support.exact_mode import built_alone, exact_outcomes
from tests.support.running import campaign, write_module

LOOP = """
fn start(body : async () -> Unit noraise) -> Unit = "%async.run"
async fn[T, E : Error] suspend(hand_over : ((T) -> Unit, (E) -> Unit) -> Unit) -> T raise E = "%async.suspend"
extern "js" fn after(ms : Int, action : () -> Unit) = "(ms, action) => setTimeout(action, ms)"
pub extern "js" fn now() -> Double = "() => Date.now()"

pub fn run_async_main(main : async () -> Unit) -> Unit { start(() => main() catch { _ => () }) }
pub async fn sleep(ms : Int) -> Unit { suspend((go, _ : (Error) -> Unit) => after(ms, () => go(()))) }
pub async fn never() -> Unit { suspend((_, _ : (Error) -> Unit) => ()) }
"""
SOURCE = """
pub async fn later(n : Int) -> Int { @async.sleep(20_000); n + 1 }
pub async fn unchecked(n : Int) -> Int { @async.sleep(1); n * 1 }
pub async fn panics(n : Int) -> Unit { @async.sleep(1); guard n == 1 }
pub async fn waits(n : Int) -> Unit { guard n == 1 else { @async.never() } }
pub async fn sleeps(n : Int) -> Unit { guard n == 1 else { @async.sleep(1_000_000); fail("too late") } }
pub async fn spins(n : Int) -> Unit { @async.sleep(1); while n != 1 { } }
"""
TESTS = """
async test "waits, and then compares" {
  let began = @async.now()
  assert_eq(later(1), 2)
  assert_true(@async.now() - began >= 19_999)
}
async test "the rest" (_it : @test.Test) { ignore(unchecked(1)); panics(1); waits(1); sleeps(1); spins(1) }
test "comes first" { }
"""
ON_THE_HOST = 'extern "js" fn pid() -> Int = "() => process.pid"\ntest { ignore(pid()) }\n'


def module(root, source, tests):
    library = ".mooncakes/moonbitlang/async"
    return write_module(
        root,
        {
            f"{library}/moon.mod": 'name = "moonbitlang/async"\n',
            f"{library}/moon.pkg": "",
            f"{library}/loop.mbt": LOOP,
            "moon.pkg": 'import { "moonbitlang/async" }\n',
            "a.mbt": source,
            "a_test.mbt": tests,
            "proofmark.toml": "timeout_seconds = 5\n",
        },
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return campaign(module(tmp_path_factory.mktemp("async") / "module", SOURCE, TESTS), "--no-triage")


def test_an_async_test_kills_after_a_wait_that_is_longer_than_the_time_limit(run):
    assert run.report["status"] == "complete"
    assert run.mutant("later", "+", "-")["outcome"] == "KILLED"
    assert run.mutant("unchecked", "*", "/")["outcome"] == "SURVIVED"
    assert not built_alone(run)


@pytest.mark.parametrize(
    ("function", "original", "replacement", "outcome", "words"),
    [
        ("panics", "==", "!=", "CRASHED", "the rest"),
        ("waits", "==", "!=", "CRASHED", "waits for something that never comes"),
        ("sleeps", "==", "!=", "TIMEOUT", "out of time"),
        ("spins", "!=", "==", "TIMEOUT", "out of steps"),
    ],
)
def test_an_async_test_that_does_not_end_is_no_kill(run, function, original, replacement, outcome, words):
    mutant = run.mutant(function, original, replacement)
    assert mutant["outcome"] == outcome
    assert words in mutant["reason"]


def test_a_build_of_its_own_gives_the_same(run):
    ids = [run.mutant("later", "+", "-")["id"], run.mutant("panics", "==", "!=")["id"]]
    assert exact_outcomes(run, ids) == {each: run.outcomes[each] for each in ids}


def test_a_program_that_reaches_the_host_waits_on_real_timers(tmp_path):
    source = "\n".join(SOURCE.replace("20_000", "5").splitlines()[:5])
    tests = "async test { assert_eq(later(1), 2); ignore(unchecked(1)); panics(1); waits(1) }\n" + ON_THE_HOST
    run = campaign(module(tmp_path / "module", source, tests), "--no-triage")
    outcomes = {mutant["function"]: mutant["outcome"] for mutant in run.report["mutants"]}
    assert outcomes == {"later": "KILLED", "unchecked": "SURVIVED", "panics": "CRASHED", "waits": "CRASHED"}
