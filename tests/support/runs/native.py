"""One campaign on the stand-in for moon, shared by the tests and the lies."""

from functools import cache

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
def native_run(base):
    """The run, and its --moon-home. Both paths have a space in them."""
    home = stand_ins.install(base / "native" / "moon home")
    root = write_module(base / "native" / "my module", SOURCES)
    return campaign(root, "--moon-home", home, "--target", "wasm-gc", "--no-triage", "--jobs", 2), home
