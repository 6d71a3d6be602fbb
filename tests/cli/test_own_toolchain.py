"""A profile that names the project's own toolchain, and `init` writing one."""

import tomllib

import pytest

from cli.wiring.conduct import Order, snapshot_of
from collectors.moonbit.native import own_moon_home
from collectors.tools import MissingTool
from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import read_profile
from profiles.model.survey import Refusal
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.survey.choosing import accepted
from profiles.moonbit.survey.draft import toolchain_text
from tests.support.refusals import assert_refused
from tests.support.running import proofmark, write_module, write_tree
from tests.support.runs.native import stand_in_home

CODE = {"a.mbt": "pub fn next(n : Int) -> Int { n + 1 }\ntest { assert_eq(next(1), 2) }\n"}


def test_the_home_is_that_of_the_variable_or_else_of_the_program(tmp_path, monkeypatch):
    home = write_tree(tmp_path / "home", dict.fromkeys(["bin/moon", "bin/moonc", "lib/core/x"], ""))
    (home / "bin/moon").chmod(0o755)
    (tmp_path / "links").mkdir()
    monkeypatch.delenv("MOON_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "links"))
    with pytest.raises(MissingTool, match="no `moon` on the PATH"):
        own_moon_home()
    (tmp_path / "links/moon").symlink_to(home / "bin/moon")
    assert own_moon_home() == home
    (home / "bin/moonc").unlink()
    with pytest.raises(MissingTool, match="is not part of one"):
        own_moon_home()
    monkeypatch.setenv("MOON_HOME", str(tmp_path))
    with pytest.raises(MissingTool, match="MOON_HOME names holds none"):
        own_moon_home()


def test_without_a_moon_it_lists_and_does_not_run(tmp_path):
    root, none = write_module(tmp_path, CODE | {"proofmark.toml": 'toolchain = "native"'}), {"MOON_HOME": str(tmp_path)}
    assert "+ -> -" in proofmark("run", root, "--list", env=none).stdout
    assert_refused(proofmark("run", root, env=none), "its own MoonBit toolchain", "--moon-home")
    assert not (root / ".proofmark").exists()


def test_init_turns_to_moon_for_a_target_that_is_not_embedded(tmp_path, tmp_path_factory):
    root = write_module(tmp_path, CODE | {"moon.pkg": 'supported_targets = "wasm-gc"'})
    process = proofmark("init", root, env={"MOON_HOME": str(stand_in_home(tmp_path_factory.getbasetemp()))})
    assert process.returncode == 0, process.stderr
    text = (root / "proofmark.toml").read_text()
    assert tomllib.loads(text) == {"profile": "mutation", "toolchain": "native", "target": "wasm-gc"}
    assert "#   a module with no package for js\n" in text


def test_moon_must_build_some_of_what_was_refused(tmp_path):
    files = {"p/moon.pkg": 'supported_targets = "js"', "b_test.js.mbt": "", "c_test.mbt": ""}
    source = snapshot_of(Order(MutationProfile(), write_module(tmp_path, CODE | files)), b"").source
    campaign, _ = take_inventory(MutationProfile(), Options(platform="linux", toolchain="native"), source)
    unbuilt = {"p": "a package", "b_test.js.mbt": "a file for js"}
    with pytest.raises(Blocked, match="either"):
        accepted(Refusal("js", unbuilt), campaign)
    assert accepted(Refusal("js", unbuilt | {"c_test.mbt": "a file"}), campaign) == "a file"


def test_the_compilers_words_stay_in_the_comment():
    text = toolchain_text('a\ndeny_warnings = true\r\x1b"')
    assert read_profile(text.encode(), "p.toml") == MutationProfile(toolchain="native")
