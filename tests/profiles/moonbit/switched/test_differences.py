"""One package for each way in which sharing a build could change a verdict. `--exact` gives each expected outcome."""

import pytest

from tests.support.exact_mode import built_alone
from tests.support.running import campaign, write_tree

BY_DEFAULT = {
    "warned/a.mbt": """#warnings("@unused_value")
        pub fn pick(first : Bool) -> Int { if first { 1 } else { 2 } }
        test { assert_eq(pick(true) * 10 | pick(false), 10) }""",
    "bounded/moon.pkg": 'warnings = "@a"',
    "bounded/a.mbt": """pub fn[T : Add + Sub] shift(a : T, b : T, c : T) -> T { a + b - c }
        test { assert_eq(shift(1, 2, 4), -1) }""",
    "app/a.mbt": 'test { @env.set_env_var("MODE", "test") }',
    "store/a.mbt": """pub fn retries(n : Int) -> Int { match @env.get_env_var("MODE") { Some(_) => 3; None => n + 1 } }
        test { assert_eq(retries(2), 3) }""",
    "dead/a.mbt": """const VERBOSE : Bool = false
        fn make_labels(n : Int) -> Array[String] { let out = Array::make(n, "x"); out[n - 1] = "last"; out }
        let labels : Array[String] = make_labels(3)
        pub fn step(i : Int) -> Int { if VERBOSE { println(labels[i]) }; i }
        test { assert_eq(step(1), 1) }""",
    "tail/a.mbt": """#turtles.skip
        fn less(n : Int) -> Int { n - 1 }
        pub fn all(n : Int) -> Bool { n is 0 || (n is 1..<_ && all(less(n))) }
        pub fn size(n : Int) -> Int { n / 1000 }
        test { assert_true(all(size(1000))) }""",
}
BODIES = {
    "proofmark.toml": 'operators = ["body"]',
    "unread/a.mbt": """priv struct Box { mut value : Int }
        fn Box::set(self : Box, value : Int) -> Unit { self.value = value }
        fn Box::get(self : Box) -> Int { self.value }
        #turtles.skip
        pub fn run() -> Int { let box = { value: 0 }; box.set(4); box.get() }
        test { assert_eq(run(), 4) }""",
    "watched/a.mbt": """struct Stats { mut hits : Int }
        pub fn Stats::new() -> Stats { { hits: 0 } }
        pub fn Stats::hit(self : Stats) -> Unit { self.hits = 1 }""",
    "watched/a_wbtest.mbt": "test { let stats = Stats::new(); stats.hit(); assert_eq(stats.hits, 1) }",
}


def run_of(root, files):
    manifests = {f"{path.partition('/')[0]}/moon.pkg": "" for path in files if "/" in path}
    return campaign(write_tree(root / "module", {"moon.mod": 'name = "u/m"'} | manifests | files), "--no-triage")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_of(tmp_path_factory.mktemp("differences"), BY_DEFAULT)


@pytest.mark.parametrize(
    ("function", "original", "replacement", "outcome"),
    [
        ("pick", "first", "true", "UNVIABLE"),  # an attribute makes the warning fatal
        ("shift", "+", "-", "UNVIABLE"),  # the bound `Add` is now unused
        ("retries", "+", "-", "KILLED"),  # it is reached only if the tests of `app` do not run first
        ("make_labels", "-", "+", "SURVIVED"),  # only a switch on the constant links the table
        ("size", "/", "*", "SURVIVED"),  # a million tail calls, through another mutant's switch
    ],
)
def test_outcome(run, function, original, replacement, outcome):
    assert run.mutant(function, original, replacement)["outcome"] == outcome


def test_the_last_assignment_to_a_field_that_is_read_cannot_go(tmp_path):
    run = run_of(tmp_path, BODIES)
    assert run.mutant("Box::set", "self.value = value", "()")["outcome"] == "UNVIABLE"
    assert run.mutant("Stats::hit", "self.hits = 1", "()")["outcome"] == "UNVIABLE"  # only a test reads it


def test_a_failed_start_counts_only_where_the_mutants_own_build_has_the_value(tmp_path):
    files = {
        "proofmark.toml": 'operators = ["arithmetic"]',
        "apart/a.mbt": """pub fn less(n : Int) -> Int { n - 1 }
            fn must(n : Int) -> Int { guard n is 1; n }
            pub let one : Int = must(less(2))""",
        "apart/a_wbtest.mbt": "test { assert_eq(less(2), 1) }",
        "apart/a_test.mbt": "test { assert_eq(@apart.one, 1) }",
        "folded/a.mbt": """const SIZE : Int = 2 - 1
            fn must(n : Int) -> Int { guard n is 1; n }
            let size : Int = must(SIZE)
            test { assert_eq(if SIZE == 1 { size } else { 1 }, 1) }""",
    }
    run = run_of(tmp_path, files)
    assert run.mutant("less", "-", "+")["outcome"] == "KILLED"  # the white-box program has no `one`, and runs first
    assert built_alone(run) == {run.mutant("SIZE", "-", "+")["id"]}


def test_a_constant_may_drop_a_value_that_acts_at_the_start(tmp_path):
    code = """const ON : Bool = true
        let total : Ref[Int] = { val: 0 }
        let once : Int = { total.val = 1; 0 }
        test { assert_eq((if ON { once } else { 0 }) | total.val, 1) }"""
    assert run_of(tmp_path, {"a/a.mbt": code}).mutant("ON", "true", "false")["outcome"] == "KILLED"


def test_mutants_are_built_alone_if_the_tests_notice_the_switches(tmp_path):
    code = """extern "js" fn lines() -> Int = "() => require('fs').readFileSync('a/a.mbt', 'utf8').match(/^/gm).length"
        pub fn next(n : Int) -> Int { n + 1 }
        test { assert_eq((lines(), next(1)), (3, 2)) }"""
    run = run_of(tmp_path, {"a/a.mbt": code})
    assert (list(run.outcomes.values()), built_alone(run)) == (["KILLED"], set(run.outcomes))
