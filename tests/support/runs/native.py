"""One campaign through moon, shared by the tests and the lies."""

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
    """The run, and its --moon-home. The module's path has a space in it, and so has the stand-in's."""
    root = write_module(base / "native" / f"my {target} module", SOURCES)
    return campaign(root, "--moon-home", home, "--target", target, "--no-triage", "--jobs", 2), home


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
