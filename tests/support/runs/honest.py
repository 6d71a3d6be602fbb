"""The honest runs that the lies start from. Each is made once, whichever folder's tests ask first."""

from functools import cache

import pytest

from tests.support.projects import commit
from tests.support.running import campaign, write_module

# Two mutants are killed, one survives its trial (`<=`) and one does not compile.
LIBRARY = """pub fn less(a : Int, b : Int) -> Bool {
  a < b
}

pub fn double(a : Int) -> Int {
  a + a
}

pub fn twice(text : String) -> String {
  text + text
}

test "less" {
  assert_true(less(1, 2)); ignore(less(2, 2))
}

test "double" {
  assert_eq(double(2), 4)
}
"""
# `next` has a mutant with a counterexample, and `same` an equivalent one. The contract of `wrong` is false.
CONTRACTS = """pub fn next(a : Int) -> Int where {
  proof_require: 0 <= a && a < 100,
  proof_ensure: result => result > a,
} {
  a + 1
}

pub fn wrong(a : Int) -> Int where {
  proof_ensure: result => result > a,
} {
  a
}

pub fn same(a : Int) -> Int {
  a + 0
}

test {
  assert_eq(next(1), 2)
  assert_eq(same(1), 1)
}
"""


@cache
def _run(base, name, source, *arguments):
    package = 'options("proof-enabled": true)\n' if "proof_" in source else ""
    root = commit(write_module(base / f"honest-{name}" / "module", {"lib.mbt": source, "moon.pkg": package}), {})
    run = campaign(root, *arguments)
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    return run


@pytest.fixture(scope="session")
def fast(tmp_path_factory):
    return _run(tmp_path_factory.getbasetemp(), "fast", LIBRARY, "--no-triage")


@pytest.fixture(scope="session")
def exact(tmp_path_factory):
    return _run(tmp_path_factory.getbasetemp(), "exact", LIBRARY, "--no-triage", "--exact")


@pytest.fixture(scope="session")
def proved(tmp_path_factory):
    return _run(tmp_path_factory.getbasetemp(), "proved", CONTRACTS)
