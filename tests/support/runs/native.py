"""The campaigns through moon, shared by the tests and the lies."""

from functools import cache

import pytest

from tests.support import stand_ins
from tests.support.running import campaign, write_module

SOURCES = {
    "numbers.mbt": """///|
pub fn next(n : Int) -> Int {
  n + 1
}

///|
pub fn is_small(n : Int) -> Bool {
  n < 10
}

///|
pub fn shout(word : String) -> String {
  word + "!"
}
""",
    "numbers_test.mbt": """///|
test "next" {
  assert_eq(next(1), 2)
}

///|
test "left out" {
  assert_true(is_small(1))
}

///|
test "shout" {
  assert_eq(shout("a"), "a!")
}
""",
    "proofmark.toml": """operators = ["arithmetic", "comparison"]
timeout_seconds = 300

[[exclude_test]]
path = "numbers_test.mbt"
name = "left out"
reason = "it would kill the comparison"
""",
}


@cache
def stand_in_home(base):
    return stand_ins.install(base / "native" / "moon home")


@cache
def native_run(base, home, target):
    """A run that builds each mutant alone, and its --moon-home. Both paths have a space in them on the stand-in.

    That is the fall-back on wasm-gc, for which the stand-in builds no programs. On js it has to be asked for.
    """
    root = write_module(base / "native" / f"my {target} module", SOURCES)
    mode = ["--exact"] if target == "js" else []
    return campaign(root, "--moon-home", home, "--target", target, *mode, "--no-triage", "--jobs", 2), home


@pytest.fixture
def moon_home(request, tmp_path_factory):
    """The real moon of `pytest --moon-home`, or else the stand-in."""
    return request.config.getoption("--moon-home") or stand_in_home(tmp_path_factory.getbasetemp())


@pytest.fixture
def native_target(request):
    """A real moon may have no runtime but Node. The stand-in takes any target, so it gets one that only moon has."""
    return "js" if request.config.getoption("--moon-home") else "wasm-gc"


@pytest.fixture
def native(moon_home, native_target, tmp_path_factory):
    return native_run(tmp_path_factory.getbasetemp(), moon_home, native_target)


# One package for each thing that a test program may have: nothing, state, the host, and async tests.
SWITCHED = {
    "moon.mod": 'name = "moonbitlang/async"\n',  # so that its root can be the runtime, with no registry
    "proofmark.toml": 'operators = ["arithmetic", "comparison", "literal"]\ntimeout_seconds = 300\n',
    "plain/moon.pkg": "",
    "plain/__snapshot__/shown": "3",
    "plain/a.mbt": """pub fn next(n : Int) -> Int { n + 1 }
pub fn is_small(n : Int) -> Bool { n < 10 }
pub fn same(n : Int) -> Int { n * 1 }
pub fn shout(word : String) -> String { word + "!" }
pub fn spins(n : Int) -> Unit { while n != 1 { } }
pub fn deep(n : Int) -> Int { guard n != 1 else { return 0 }; deep(n) | 1 }
pub fn less(n : Int) -> Int { n - 1 }
pub fn refuses(n : Int) -> Unit { guard n == 1 }
pub fn accepts(n : Int) -> Unit { guard n == 1 }
pub fn shown(n : Int) -> Int { n + 2 }
pub fn unshown(n : Int) -> Int { n + 3 }
pub fn colour(n : Int) -> Int { n + 4 }
test "next" { assert_eq(next(1), 2) }
test "weak" { ignore(is_small(1)); assert_eq(same(2), 2) }
test "ends" { spins(1); ignore(deep(1)); accepts(1) }
test "fails first" { assert_eq(less(1), 0) }
test "hangs next" { while less(1) != 0 { } }
test "panic" { refuses(2) }
test "an escape in its message" { if colour(1) != 5 { fail("\\u{1b}[31m") } }
test "snapshot" (it : @test.Test) { ignore(unshown(1)); it.write(shown(1)); it.snapshot(filename="shown") }
""",
    "state/moon.pkg": 'warnings = "@core_package_not_imported"',  # which a switch draws on other targets than js
    "state/a.mbt": """let total : Ref[Int] = { val: 0 }
pub fn store(n : Int) -> Unit { total.val = n + 1 }
const ON : Bool = true
let seen : Ref[Int] = { val: 0 }
let once : Int = { seen.val = 1; 0 }
test "stores" { store(1) }
test "reads" { assert_eq(total.val, 2) }
test "starts" { assert_eq((if ON { once } else { 0 }) | seen.val, 1) }
""",
    "host/moon.pkg": 'import { "moonbitlang/core/env" }',
    "host/a.mbt": """pub fn if_set(n : Int) -> Int { if @env.get_env_var("A") is Some(_) { n + 1 } else { 3 } }
test "sets" { @env.set_env_var("A", "a") }
test "finds it set" { assert_eq(if_set(2), 3) }
""",
}
ONLY_ON_JS = {
    "loop.mbt": """fn start(body : async () -> Unit noraise) -> Unit = "%async.run"
async fn[T, E : Error] suspend(hand_over : ((T) -> Unit, (E) -> Unit) -> Unit) -> T raise E = "%async.suspend"
extern "js" fn after(ms : Int, action : () -> Unit) = "(ms, action) => setTimeout(action, ms)"
pub fn run_async_main(main : async () -> Unit) -> Unit { start(() => main() catch { _ => () }) }
pub async fn sleep(ms : Int) -> Unit { suspend((go, _ : (Error) -> Unit) => after(ms, () => go(()))) }
pub fn is_being_cancelled() -> Bool { false }
struct Group { jobs : Array[async () -> Unit] }
pub fn Group::spawn_bg(self : Group, job : async () -> Unit) -> Unit { self.jobs.push(job) }
pub async fn with_task_group(f : (Group) -> Unit) -> Unit { let all = { jobs: [] }; f(all); for j in all.jobs { j() } }
""",
    "script/moon.pkg": 'import { "moonbitlang/async", "moonbitlang/core/env" }',
    "script/a.mbt": """pub async fn later(n : Int) -> Int { @async.sleep(1); n + 1 }
pub fn if_unset(n : Int) -> Int { if @env.get_env_var("B") is None { n + 1 } else { 3 } }
extern "js" fn not_strict() = "() => { Object.freeze({}).folder = __dirname }"
pub fn sloppy(n : Int) -> Unit { if n != 1 { not_strict() } }
test "sets" { @env.set_env_var("B", "b"); sloppy(1) }
async test "waits" { assert_eq(later(1), 2) }
""",
    "script/a_wbtest.mbt": 'test "has a process of its own" { assert_eq(if_unset(2), 3) }\n',
}


@cache
def switched_run(base, home, target):
    """A campaign in the default mode, on programs that moon built."""
    files = SWITCHED | (ONLY_ON_JS if target == "js" else {})
    packages = {"js": ("plain", "state", "host", "script"), "native": ("plain",)}.get(
        target, ("plain", "state", "host")
    )
    root = write_module(base / "native" / f"switched on {target} for {home.name}", files)
    return campaign(root, "--moon-home", home, "--target", target, "--package", *packages, "--jobs", 2)


@pytest.fixture
def switched_on(moon_home, tmp_path_factory):
    """Gives that campaign for a target. A real moon may have no runtime but Node, so `native` is the stand-in's."""
    base = tmp_path_factory.getbasetemp()
    return lambda target: switched_run(base, stand_in_home(base) if target == "native" else moon_home, target)
