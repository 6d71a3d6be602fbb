"""Whole campaigns through moon."""

import sys

import pytest

from profiles.model.blob import Blob
from profiles.model.plan import execute
from profiles.model.requests import Command, Limits
from tests.support import stand_ins
from tests.support.exact_mode import built_alone, steps_of
from tests.support.running import campaign, drive, proofmark, write_module
from tests.support.runs.native import SOURCES, native_run, stand_in_home


@pytest.fixture
def calls(tmp_path_factory):
    """What a campaign asked of moon. Only the stand-in keeps a log."""
    base = tmp_path_factory.getbasetemp()
    _, home = native_run(base, stand_in_home(base), "wasm-gc")
    return [call for call in stand_ins.calls(home) if "wasm-gc" in call["words"]]


def test_the_verdicts_are_those_of_the_embedded_toolchain(native):
    run, _ = native
    embedded = campaign(run.root, "--no-triage", name="embedded")
    assert run.process.returncode == embedded.process.returncode == 0, run.process.stderr
    assert run.outcomes == embedded.outcomes
    assert list(run.outcomes.values()) == ["KILLED", "SURVIVED", "UNVIABLE"]
    assert [each["killed_by"] for each in run.report["mutants"]] == [0, None, None]


def test_each_viable_mutant_is_built_alone_where_moon_leaves_no_programs(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    run, _ = native_run(base, stand_in_home(base), "wasm-gc")
    assert "switched/build/1" in steps_of(run)
    assert built_alone(run) == {name for name, outcome in run.outcomes.items() if outcome != "UNVIABLE"}


def test_the_run_audits_and_names_its_tools(native, native_target):
    run, home = native
    assert proofmark("audit", run.folder).returncode == 0
    tools = {tool["name"]: tool["version"] for tool in run.report["tools"]}
    assert {"moon", "moonc", "moonrun", "moon_core"} <= tools.keys()
    assert ("moon_prelude" in tools) == (home / "lib/prelude_proof").exists()
    assert tools["moon"].startswith("moon 0.1")
    assert (run.report["scope"]["toolchain"], run.report["scope"]["target"]) == ("native", native_target)
    assert str(home) not in str(run.report)
    assert sorted(path.name for path in run.root.iterdir()) == sorted([*SOURCES, "moon.mod", "moon.pkg"])


def test_moon_is_always_frozen_and_outside_any_workspace(calls):
    assert calls
    assert all("--frozen" in call["words"] and call["work"] == "off" for call in calls)


def test_an_excluded_test_never_runs(calls):
    assert {name for call in calls for name in call["ran"]} == {"next", "shout"}


def test_build_folders_stay_warm(calls):
    rebuilt = [call["rebuilt"] for call in calls]
    assert [] in rebuilt
    assert ["numbers.mbt"] in rebuilt


_LOOK = """import os, sys
print(os.stat("a.mbt").st_mtime_ns, os.path.exists(sys.argv[1]), flush=True)
os.makedirs(sys.argv[1], exist_ok=True)
while sys.argv[2:]: pass
"""


def look_at_kept_folder(root, checkout, turns):
    """For each turn: the file's time, and whether the build folder was still there."""

    def plan(_):
        seen = []
        for number, (text, hangs) in enumerate(turns):
            argv = (sys.executable, "-S", "-c", _LOOK, "{kept}", *["hang"] * hangs)
            overlay = {"a.mbt": Blob.of(text)} if text else {}
            limits = Limits(0.3 if hangs else 60)
            command = Command(step=str(number), argv=argv, limits=limits, checkout=checkout, overlay=overlay, kept=True)
            seen.append((yield from execute(command)).stdout.text.split())
        return seen

    return drive(plan, write_module(root, {"a.mbt": "0"}))[0]


def test_a_files_time_changes_exactly_when_its_bytes_do(tmp_path):
    seen = look_at_kept_folder(tmp_path, "restored", [(text, False) for text in (b"", b"1", b"1", b"2", b"")])
    pristine, one, one_again, two, restored = (int(time) for time, _ in seen)
    assert (one, pristine) == (one_again, restored)
    assert min(abs(one - two), abs(one - pristine), abs(two - pristine)) >= 2e9
    assert [kept for _, kept in seen] == ["False", "True", "True", "True", "True"]


@pytest.mark.parametrize(("checkout", "hangs"), [("restored", True), ("fresh", False)])
def test_no_build_folder_outlasts_a_limit_or_a_fresh_checkout(tmp_path, checkout, hangs):
    assert look_at_kept_folder(tmp_path, checkout, [(b"", False), (b"", hangs), (b"", False)])[-1][1] == "False"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "--moon-home has no"),
        (("--target", "wasn"), 'Did you mean "wasm"?'),
        (("--turtles-bin", "turtles"), "--turtles-bin would not be used"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, options, words):
    run = campaign(write_module(tmp_path / "module", SOURCES), "--moon-home", tmp_path / "nothing", *options)
    assert (run.process.returncode, words in run.process.stderr) == (2, True), run.process.stderr
