"""One package for each way in which sharing a build could change a verdict. `--exact` gives each expected outcome."""

import pytest

from tests.support import campaign, write_tree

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
