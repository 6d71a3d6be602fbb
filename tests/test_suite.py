"""The rules that the tests themselves keep."""

import ast
import subprocess
from fnmatch import filter as matching
from itertools import chain

import pytest

from collectors.moonbit.embedded import toolchain_folder
from tests.support.scheduling import HIDDEN_PROGRAMS, QUICK, SHARING, TESTS

FILES = [path.relative_to(TESTS).as_posix() for path in TESTS.rglob("*.py")]


def imported_by(file):
    for node in ast.walk(ast.parse((TESTS / file).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'tests' if node.level else node.module}.{alias.name}" for alias in node.names)


def test_code_is_shared_only_through_support():
    imports = [(file, name) for file in FILES for name in imported_by(file) if name.startswith("tests.")]
    assert imports
    assert [(file, name) for file, name in imports if not f"{name}.".startswith("tests.support.")] == []


def test_every_pattern_of_the_tiers_and_groups_names_a_file():
    assert [pattern for pattern in chain(QUICK, *SHARING.values()) if not matching(FILES, pattern)] == []


def test_a_quick_test_finds_no_compiler():
    assert not toolchain_folder().exists()


@pytest.mark.parametrize("program", HIDDEN_PROGRAMS)
def test_a_quick_test_cannot_run(program):
    process = subprocess.run([program, "--version"], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (127, f"A quick test may not run {program}.\n")
