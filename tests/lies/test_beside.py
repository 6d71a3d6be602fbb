"""Lies about the toolchain that a profile names, and about dependencies from outside the source root."""

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.requests import Command
from tests.support.forgery import assert_refused, lie
from tests.support.running import proofmark
from tests.support.runs.beside import LIB, run_beside

EMBEDDED, NATIVE = [], []
TWO = f"{LIB}/src/two.mbt"


@lie(EMBEDDED, "stop-hidden")
def the_embedded_compiler_under_a_profile_for_moon(events):
    events.change(events[0], profile=replace(events[0].profile, toolchain="native"))


@lie(EMBEDDED, "source-withheld")
def a_dependency_that_is_not_shown(events):
    events.change(events[1], contents={path: blob for path, blob in events[1].contents.items() if path != TWO})


@lie(EMBEDDED, "source-mismatch")
def another_dependency_than_the_listed_one(events):
    events.change(events[1], contents=events[1].contents | {TWO: Blob.of(b"")})


@lie(NATIVE, "request-not-planned")
def code_among_moons_manifests(events):
    build = events.find(Command, lambda command: command.scaffolding and command.step.startswith("baseline"))
    events.change_command(build.step, scaffolding=build.scaffolding | {"a_test.mbt": Blob.of(b"test { }")})


@pytest.mark.parametrize("told", EMBEDDED + NATIVE, ids=str)
def test_the_lie_is_refused(told, moon_home, tmp_path_factory, tmp_path):
    run = run_beside(tmp_path_factory.getbasetemp(), moon_home if told in NATIVE else None)
    assert_refused(run.folder, told, tmp_path)


def test_a_ledgers_profile_starts_no_moon_that_the_auditor_did_not_name(moon_home, tmp_path_factory):
    run = run_beside(tmp_path_factory.getbasetemp(), moon_home)
    refused = proofmark("audit", run.folder, "--reproduce", 1, env={"MOON_HOME": str(moon_home)})
    assert (refused.returncode, "Give yours with --moon-home" in refused.stderr) == (2, True)
