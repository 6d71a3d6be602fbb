"""Slips of a first day: each gets a message that says what to do."""

import os
import subprocess

import pytest

from ledger.errors import ProofmarkError
from ledger.keys import generate_key, load_public_key
from profiles.model.settings.profile import read_profile
from profiles.moonbit.manifests import ModuleManifest, read_manifest
from tests.support.refusals import GOOD, assert_refused
from tests.support.running import COMMAND, proofmark, write_module


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["record", "ls", "-l"], "Put -- before the command"),
        (["run", "one", "two"], "proofmark run --help"),
        (["keygen", "."], "already exists"),
    ],
)
def test_wrong_arguments(tmp_path, arguments, message):
    assert_refused(proofmark(*arguments, cwd=tmp_path), message)


@pytest.mark.parametrize(("closed", "option"), [("module", "--artifact-dir"), ("configuration", "--key")])
def test_a_folder_that_cannot_be_written_names_the_option_that_avoids_it(tmp_path, closed, option):
    root = write_module(tmp_path / "module", GOOD)
    (tmp_path / "configuration").mkdir()
    (tmp_path / closed).chmod(0o555)
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "configuration")}
    process = subprocess.run([*unprivileged, *COMMAND, "run", root], env=environment, capture_output=True, text=True)
    assert_refused(process, "Permission denied", option)


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("p.toml", "profile = “checks”", "left double quotation mark"),
        ("p.toml", 'profile =\u00a0"checks"', "no-break space"),
        ("p.toml", "deny_warnings = True\r\n", "Found 'True'"),
        ("p.json", "{}\n\x1a", r"Found '\\x1a'"),
        ("p.json", "// mine\n{}", "Found '// mine'"),
    ],
)
def test_a_syntax_error_shows_what_stands_there(name, text, found):
    with pytest.raises(ProofmarkError, match=found):
        read_profile(text.encode(), name)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_manifests_comment_ends_with_its_line(ending):
    text = ending.join(['name = "u/m" // mine', 'options(source: "src")'])
    assert read_manifest("moon.mod", text.encode(), ModuleManifest).source == "src"


def test_a_file_of_several_keys_is_not_taken_for_its_first(tmp_path):
    for name in "ab":
        generate_key(tmp_path / name)
    (tmp_path / "team").write_bytes((tmp_path / "a.pub").read_bytes() + (tmp_path / "b.pub").read_bytes())
    with pytest.raises(ProofmarkError, match="several keys"):
        load_public_key(tmp_path / "team")
