"""What a command is given, and what is recorded of it."""

import shutil
import tempfile
from pathlib import Path

import pytest

from collectors import executor as executor_module
from collectors.checkout import command_files
from collectors.process import programs
from ledger.chain import digest
from profiles.model.blob import Blob
from profiles.model.requests import Executable
from tests.support.collecting import (
    command,
    committed,
    file_of,
    run_in_place,
    shell,
    site_of,
    snapshot_of,
    stored_bytes,
    write,
)

SCRIPT = "#!/bin/sh\necho ran\n"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(write(tmp_path / "temp dir", {})))
    monkeypatch.setenv("ACME_DEPLOY", "canary-7f3a")
    root = write(tmp_path / "my projects/démo 1", {"a.mbt": "fn", "sub/run": SCRIPT})
    (root / "sub/run").chmod(0o755)
    return root


@pytest.fixture
def site(source):
    with site_of(source) as site:
        yield site


def test_places_are_expanded_and_named_again_in_the_output(source, tmp_path):
    tools = {}
    with site_of(source, tools) as site:
        tools["my-echo"] = Path(shutil.which("echo"))
        words = ("{root}/a", "{tmp}", "{my-echo}", str(source), f"{Path.home()}/x", "$HOME;", "{other}")
        result = site.run(command("{my-echo}", *words))
    assert result.stdout.text == "{root}/a {tmp} {my-echo} {source} {home}/x $HOME; {other}\n"
    assert result.executable == Executable("{my-echo}", digest(tools["my-echo"].read_bytes()))
    assert not any((tmp_path / "temp dir").iterdir())


@pytest.mark.parametrize(
    "asked",
    [
        command("{root}/sub/run", checkout="fresh"),
        command("./run", checkout="fresh", directory="{root}/sub"),
        command("run", checkout="fresh", environment={"PATH": "{root}/sub"}),
    ],
)
def test_a_program_is_found_as_the_child_would_find_it(site, asked):
    result = site.run(asked)
    assert (result.stdout.text, result.executable) == ("ran\n", Executable("{root}/sub/run", file_of(SCRIPT).digest))
    assert result.request == asked.hash


@pytest.mark.parametrize("name", ["npm", "npm.cmd", "bin/npm"])
def test_on_windows_a_program_gets_its_ending_and_a_variable_has_no_case(tmp_path, monkeypatch, name):
    monkeypatch.setattr(programs, "_ON_WINDOWS", True)
    monkeypatch.setenv("PROGRAMFILES", "given")
    (tmp_path / "bin").mkdir()
    for file in ("npm.cmd", "bin/npm", "bin/npm.cmd"):
        (tmp_path / file).write_text('#!/bin/sh\necho "$PROGRAMFILES"\n')
        (tmp_path / file).chmod(0o755)
    with site_of(tmp_path) as site:
        result = site.run(command(name, checkout="fresh", environment={"Path": "bin"}, passed=("ProgramFiles",)))
    assert (result.executable.path, result.stdout.text) == ("{root}/bin/npm.cmd", "{env:ProgramFiles}\n")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (command("no-such-program"), "not on PATH"),
        (command("./a.mbt", checkout="fresh"), "not executable"),
        (command(), "not on PATH"),
        (command("echo", "a\0b"), "null byte"),
        (command("true", directory="{root}/absent"), "does not exist"),
        (command("true", overlay={"../escaped": Blob.of(b"")}), "not a path inside"),
        (command("true", inputs={"../escaped": Blob.of(b"")}), "not a path inside"),
        (command("true", stdout_file="{tmp}/../escaped"), "leads outside"),
        (command("true", clear=("{tmp}/../escaped",)), "leads outside"),
    ],
)
def test_a_command_that_cannot_start_is_a_result(site, asked, cause):
    result = site.run(asked)
    assert result.exit_code is None
    assert cause in result.error
    assert site.run(command("true")).succeeded


def test_children_get_only_the_allowed_declared_and_passed_variables(site, monkeypatch):
    monkeypatch.setenv("ACME_OTHER", "unseen")
    asked = command("env", environment={"OUT": "{tmp}/o"}, passed=("ACME_DEPLOY", "NOT_SET"))
    seen = dict(line.split("=", 1) for line in site.run(asked).stdout.text.splitlines())
    assert (seen["ACME_DEPLOY"], seen["OUT"], seen["TMPDIR"]) == ("{env:ACME_DEPLOY}", "{tmp}/o", "{tmp}")
    assert seen["PROOFMARK_REQUEST"] == asked.hash
    assert seen["HOME"].startswith("{scratch}/")
    assert not {"ACME_OTHER", "NOT_SET", "PYTEST_CURRENT_TEST"} & seen.keys()


def test_a_passed_value_is_in_no_output_file_or_plain_hash(site):
    script = "echo $ACME_DEPLOY | tee made '{tmp}/exact'; echo $ACME_DEPLOY >&2"
    result = site.run(shell(script, passed=("ACME_DEPLOY",), collect=("made",), collect_exact=("{tmp}/exact",)))
    assert result.files == {"made": Blob.of(b"{env:ACME_DEPLOY}\n")}
    assert "{tmp}/exact was not collected" in result.error
    assert list(result.changes) == ["made"]
    for private in ("canary", digest(b"canary-7f3a\n")):
        assert private.encode() not in stored_bytes(result)


def test_files_are_collected_by_glob_and_exact_ones_are_not_masked(site, source):
    result = site.run(
        shell(
            "mkdir -p out/deep; mkfifo out/pipe; cp '{tmp}/in/text' out/deep/a; cp out/deep/a 'b[1]'",
            inputs={"in/text": Blob.of(bytes(source))},
            collect=("{root}/out/**", "{root}/b[1]", "{tmp}/absent"),
            collect_exact=("{tmp}/in/*",),
        )
    )
    assert result.succeeded
    found = {path: blob.data for path, blob in result.files.items()}
    assert found == {"{root}/out/deep/a": b"{source}", "{root}/b[1]": b"{source}", "{tmp}/in/text": bytes(source)}


def test_collecting_stops_at_its_limit_and_at_links_that_leave(site, source, monkeypatch):
    linked = site.run(command("ln", "-s", str(source), "out", collect=("out/*",), measure=("out/a.mbt",)))
    assert (linked.files, linked.measured) == ({}, {})
    assert "leads outside" in linked.error
    monkeypatch.setattr(command_files, "COLLECTED_BYTES", 5)
    large = site.run(shell("echo 12 > a; echo 12 > b", collect=("*",)))
    assert list(large.files) == ["a"]
    assert "b was not collected" in large.error


def test_stdout_goes_to_a_file_whole_up_to_a_limit(site, monkeypatch):
    result = site.run(command("seq", "1000", output_bytes=20, stdout_file="out/n", collect=("out/n",)))
    assert result.files["out/n"].text.split() == [str(number) for number in range(1, 1001)]
    assert list(result.changes) == ["out/n"]
    monkeypatch.setattr(executor_module, "STDOUT_FILE_BYTES", 1000)
    assert site.run(command("yes", stdout_file="{tmp}/n")).limit == "output"


def test_a_stale_file_is_cleared_and_a_new_one_measured(site):
    site.run(shell("echo old | tee report same", checkout="shared"))
    paths = ("{root}/report", "{root}/same")
    result = site.run(shell("echo old > same; chmod 644 same", checkout="shared", clear=paths, measure=paths))
    assert result.measured == {"{root}/same": file_of("old\n")}
    assert result.changes["report"] is None


def test_scratch_folders_stay_out_of_a_source_that_holds_the_temporary_folder(source, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(source / "sub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with site_of(source) as site:
        assert site.run(shell("echo $TMPDIR | grep -q /cache/", checkout="fresh")).succeeded


def test_in_place_passes_all_through_and_stores_it_masked(source, capfd):
    script = "echo finding > report.txt; chmod 644 report.txt; echo $ACME_DEPLOY; pwd >&2; exit 2"
    result = run_in_place(snapshot_of(source), script)
    assert capfd.readouterr() == ("canary-7f3a\n", f"{source}\n")
    assert (result.exit_code, result.stdout.text, result.stderr.text) == (2, "{env:ACME_DEPLOY}\n", "{root}\n")
    assert result.changes == {"report.txt": file_of("finding\n")}
    assert "ACME_DEPLOY" in result.inherited
    assert b"canary" not in stored_bytes(result)


@pytest.mark.parametrize("make", [committed, write])
def test_in_place_gives_no_plain_hash_of_a_new_ignored_file(tmp_path, make):
    result = run_in_place(
        snapshot_of(make(tmp_path, {".gitignore": "*.key\n"})), "echo hunter2 > :a.key; echo open > b"
    )
    assert result.changes[":a.key"].digest != digest(b"hunter2\n")
    assert result.changes["b"].digest == digest(b"open\n")
    assert len(result.probes) == 1
