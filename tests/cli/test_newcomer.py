"""Slips of a first day: each gets a message that says what to do."""

import os
import shlex
import shutil
import subprocess

import pytest

from ledger.errors import ProofmarkError
from ledger.keys import generate_key, load_public_key
from profiles.model.settings.profile import read_profile
from profiles.moonbit.manifests import ModuleManifest, read_manifest
from tests.support.refusals import GOOD, assert_refused
from tests.support.rendering import command, golden
from tests.support.running import COMMAND, PROJECT, proofmark, write_module, write_tree

OLD = PROJECT / "tests" / "golden" / "0.1.0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["record", "ls", "-l"], "Put -- before the command"),
        (["run", "one", "two"], "proofmark run --help"),
        (["keygen", "."], "already exists"),
        (["verify", "run.zip"], "`proofmark audit` checks evidence"),
        (["audit", "run.zip", "--key", "signer.pub"], "public key with --trust"),
        (["audit", "run.zip", "--artifact", "."], "--artifact . is a folder"),
        (["audit", "."], "holds no ledger.sqlite. Name a run folder"),
    ],
)
def test_wrong_arguments(tmp_path, arguments, message):
    assert_refused(proofmark(*arguments, cwd=tmp_path), message)


def test_an_unzipped_archive_gets_the_command_that_makes_it_whole_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(OLD / "checks.zip", "unzipped")
    [again] = {command("audit", folder).err.partition("again: ")[2] for folder in ("unzipped", "unzipped/evidence")}
    subprocess.run(shlex.split(again), check=True)
    assert command("audit", "again.zip", "--trust", OLD / "signer.pub").out.startswith("complete: ")


@pytest.mark.parametrize("folder", ["project", "project/.proofmark"])
def test_a_folder_of_runs_gets_the_name_of_its_latest(tmp_path, folder):
    write_tree(tmp_path, {f"project/.proofmark/{name}/ledger.sqlite": "" for name in "ab"})
    assert f"such as {tmp_path / 'project' / '.proofmark' / 'b'}." in command("audit", tmp_path / folder).err


def test_the_latest_run_is_found_by_its_time_whatever_its_folder_is_called(tmp_path):
    proofmark("record", "--artifact-dir", ".proofmark/old", "--", "true", cwd=tmp_path)
    proofmark("record", "--", "false", cwd=tmp_path)
    assert proofmark("audit", cwd=tmp_path).returncode == 1
    proofmark("record", "--artifact-dir", ".proofmark/1", "--", "true", cwd=tmp_path)
    done = proofmark("audit", cwd=tmp_path)
    assert (done.returncode, "the audit of .proofmark/1," in done.stdout) == (0, True)


@pytest.mark.parametrize("others", [[], [OLD / "record.sqlite"]])
def test_a_download_or_a_key_in_the_place_of_evidence_gets_the_right_order(tmp_path, others):
    wheel = shutil.make_archive(tmp_path / "wheel", "zip", write_tree(tmp_path / "files", {"a.py": ""}))
    for misplaced in (wheel, OLD / "signer.pub"):
        printed = command("audit", *others, misplaced, "--trust", OLD / "signer.pub")
        assert (printed.status, "--artifact DOWNLOAD" in printed.err) == (2, True)


def test_a_run_in_the_place_of_an_id_and_checks_in_the_place_of_mutants(tmp_path):
    assert "Say what to show" in command("show", write_tree(tmp_path, {"ledger.sqlite": ""})).err
    assert "a run of a checks profile" in command("adopt", *golden("checks")).err


def test_a_commands_help_has_its_whole_description():
    assert "The exit status is 1 if there is a new survivor" in command("compare", "--help").out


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
