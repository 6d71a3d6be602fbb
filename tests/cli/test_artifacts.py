"""From a file back to the run that made it."""

import base64
import hashlib
import json
import shutil
import subprocess

import pytest

from ledger.keys import default_key_path, public_key_path
from tests.support.projects import checks_of, commit, run_checks, sh
from tests.support.running import proofmark, write_tree
from tests.support.ssh import ssh_key

WHEEL = "dist/shop-1.2.whl"
DIGEST = hashlib.sha256(b"code\n").hexdigest()
BUILD = sh(f"mkdir -p dist; cp code {WHEEL}", name="build", builds={"wheel": "dist/*.whl"}, artifacts=["dist/*.whl"])
TEST = {"name": "test", "argv": ["grep", "code", "{wheel}"]}


def run_of(folder, *checks, files=()):
    return run_checks(write_tree(folder / "project", {"code": "code\n", **dict(files)}), {"check": checks})


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    base = tmp_path_factory.mktemp("released")
    commit(base / "project", {"code": "code\n"})
    return run_of(base, BUILD, TEST, sh("true", name="smoke", needs=["build"]), sh("true", name="lint"))


@pytest.fixture
def download(released, tmp_path):
    return shutil.copy(released.folder / "artifacts" / "1" / WHEEL, tmp_path / "download.whl")


def test_the_report_says_which_checks_ran_on_the_bytes(released, command):
    assert released.report["artifacts"] == [
        {
            "name": WHEEL,
            "sha256": DIGEST,
            "size": 5,
            "kept_as": f"artifacts/1/{WHEEL}",
            "made_by": "build",
            "given_to": ["test"],
            "followed_by": ["smoke"],
        }
    ]
    for view in ("markdown", "html"):
        assert DIGEST in command("report", released.folder, "--format", view).text


def test_a_download_is_recognised_from_an_archive_and_a_public_key(released, download, tmp_path):
    assert "but not the contents" in proofmark("archive", released.folder, "-o", tmp_path / "run.zip").stdout
    shutil.copy(public_key_path(default_key_path()), tmp_path / "signer.pub")
    words = ("audit", "run.zip", "--trust", "signer.pub", "--artifact", download.name)
    done = proofmark(*words, cwd=tmp_path, env={"XDG_CONFIG_HOME": str(tmp_path / "none")})
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"download.whl is this run's {WHEEL}:" in done.stdout
    assert "Ran on these bytes: test (PASSED)\n" in done.stdout


def test_one_changed_byte_is_refused(released, download, command):
    download.write_bytes(b"coda\n")
    refused = command("audit", released.folder, "--artifact", download, "--json")
    assert (refused.status, refused.report["status"], refused.codes) == (2, "rejected", ["artifact-unknown"])
    assert "Result: FAILED" in command("audit", released.folder, "--artifact", download).text


def test_a_source_file_is_no_artifact(tmp_path, command):
    old = {"dist/old-1.0.whl": "committed\n"}
    run = run_of(tmp_path, BUILD, TEST, sh("true", name="idle", artifacts=["dist/old*"]), files=old)
    assert [each["name"] for each in run.report["artifacts"]] == [WHEEL]
    assert checks_of(run)["idle"]["reason"] == "It wrote no file that matches dist/old*."
    assert command("audit", run.folder, "--artifact", tmp_path / "project/dist/old-1.0.whl").status == 2


def test_a_file_that_was_swapped_is_not_called_tested(tmp_path):
    run = run_of(tmp_path, BUILD, sh(f"echo more code >> {WHEEL}", name="swap"), TEST)
    [artifact] = run.report["artifacts"]
    assert (artifact["sha256"], artifact["given_to"]) == (DIGEST, [])
    assert checks_of(run)["test"]["outcome"] == "UNEVALUATED"
    assert (run.folder / artifact["kept_as"]).read_text() == "code\n"


def test_the_file_of_a_failed_run_is_recognised_and_does_not_pass(tmp_path, command):
    run = run_of(tmp_path, BUILD, {"name": "test", "argv": ["grep", "absent", "{wheel}"]})
    audit = command("audit", run.folder, "--artifact", run.folder / "artifacts/1" / WHEEL)
    assert (audit.status, "Ran on these bytes: test (FAILED)" in audit.text) == (1, True)
    stated = command("attest", "statement", run.folder, "--unsigned")
    assert (stated.status, stated.report["predicate"]["result"]) == (1, "FAILED")
    assert stated.report["predicate"]["failedTests"] == ["test"]


def test_a_pattern_in_builds_must_match_one_file(tmp_path):
    run = run_of(tmp_path, sh("touch a.whl b.whl", name="build", builds={"wheel": "*.whl"}), TEST)
    assert "must be one file that matches *.whl, and it wrote a.whl" in checks_of(run)["build"]["reason"]
    assert (checks_of(run)["test"]["outcome"], run.report["artifacts"]) == ("UNEVALUATED", [])


def test_folders_exclusions_the_scratch_folder_and_repeats(tmp_path):
    script = 'mkdir -p site/css; touch site/css/a.css site/b.map "$1/é x.tgz"'
    patterns = ["site", "!site/*.map", "{tmp}/*.tgz"]
    check = {"name": "site", "argv": ["sh", "-c", script, "sh", "{tmp}"], "artifacts": patterns}
    run = run_of(tmp_path, check | {"repeat": {"runs": 2, "same_stdout": True}})
    kept = [f"artifacts/1.{number}/{name}" for number in (1, 2) for name in ("site/css/a.css", "tmp/é x.tgz")]
    assert [each["kept_as"] for each in run.report["artifacts"]] == kept
    assert all((run.folder / name).is_file() for name in kept)


def test_a_link_out_of_the_copy_is_not_followed(tmp_path):
    (tmp_path / "private").write_text("private")
    run = run_of(tmp_path, sh(f"ln -s {tmp_path / 'private'} out.whl", name="build", artifacts=["*.whl"]))
    assert (checks_of(run)["build"]["outcome"], run.report["artifacts"]) == ("UNEVALUATED", [])
    assert not (run.folder / "artifacts").exists()


@pytest.mark.parametrize(("script", "status"), [("cp code a.whl", "complete"), ("date +%N > a.whl", "inconclusive")])
def test_reproduce_says_whether_it_came_out_the_same(script, status, tmp_path, command):
    run = run_of(tmp_path, sh(script, name="build", artifacts=["*.whl"]))
    options = ("--reproduce", "all", "--profile", tmp_path / "run.json", "--source-root", tmp_path / "project")
    again = command("audit", run.folder, *options, "--json")
    [compared] = again.report["audit"]["reproduction"]["artifacts"]
    assert (again.report["status"], compared["result"] == "same") == (status, status == "complete")
    assert again.codes == ([] if status == "complete" else ["artifact-not-reproduced"])


def test_record_keeps_what_the_command_made(tmp_path, command):
    root = write_tree(tmp_path / "project", {"code": "code\n", "old.tgz": "", ".gitignore": "*.tgz\n"})
    for pattern in ("**/*.tgz", root / "*.tgz"):  # the second run must not take the first one's copy
        assert proofmark("record", "--artifact", pattern, "--", "cp", "code", "new.tgz", cwd=root).returncode == 0
    for run in (root / ".proofmark").glob("2*"):
        report = command("audit", run, "--artifact", root / "new.tgz", "--json").report
        assert [(each["name"], each["sha256"]) for each in report["artifacts"]] == [("new.tgz", DIGEST)]
        assert (run / report["artifacts"][0]["kept_as"]).read_text() == "code\n"


def test_the_replay_file_of_a_record_repeats_it_with_its_artifacts(tmp_path):
    root = write_tree(tmp_path / "project", {"code": "code\n"})
    proofmark("record", "--artifact", "*.tgz", "!b.tgz", "--", "touch", "a.tgz", "b.tgz", cwd=root)
    [first] = root.glob(".proofmark/*/replay.json")
    assert proofmark(*json.loads(first.read_bytes())["argv"][1:], cwd=root).returncode == 0
    reports = [json.loads(path.read_bytes()) for path in root.glob(".proofmark/*/verification-report.json")]
    assert [[each["name"] for each in report["artifacts"]] for report in reports] == [["a.tgz"], ["a.tgz"]]


def test_record_fails_without_the_artifact_and_takes_no_expanded_name_for_the_command(tmp_path):
    root = write_tree(tmp_path / "project", {"a.tgz": "", "b.tgz": ""})
    done = proofmark("record", "--artifact", "a.tgz", "b.tgz", "--", "echo", "ran", cwd=root)
    assert (done.returncode, done.stdout) == (1, "ran\n")
    assert "It wrote no file that matches a.tgz." in done.stderr


@pytest.mark.parametrize("pattern", ["../*.tgz", "/elsewhere/*", "{tmp}/a", "!a", "", "a/../../b"])
def test_record_refuses_a_pattern_before_it_runs(pattern, tmp_path):
    done = proofmark("record", "--artifact", pattern, "--", "touch", "ran", cwd=tmp_path)
    assert (done.returncode, "--artifact" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_the_statement_names_the_artifacts_and_the_ledger(released, command):
    envelope = command("attest", "statement", released.folder).report
    stated = json.loads(base64.b64decode(envelope["payload"]))
    assert stated == command("attest", "statement", released.folder, "--unsigned").report
    assert [(each["name"], each["digest"]) for each in stated["subject"]] == [(WHEEL, {"sha256": DIGEST})]
    ledger, source = stated["predicate"]["configuration"]
    assert ledger["digest"] == {"sha256": released.report["run"]["head"]}
    assert source["digest"]["gitCommit"] == released.report["source"]["commit"]
    assert stated["predicate"]["result"] == "PASSED"


def test_a_run_without_artifacts_has_no_statement(tmp_path):
    done = proofmark("attest", "statement", run_of(tmp_path, sh("true", name="idle")).folder)
    assert (done.returncode, done.stdout, "this run has none" in done.stderr) == (2, "", True)


@pytest.mark.needs_tools
def test_cosign_verifies_the_statement(released, download, tmp_path):
    key = ssh_key(tmp_path / "id").with_suffix("")
    done = proofmark("attest", "statement", released.folder, "--key", key, "-o", tmp_path / "statement.json")
    (tmp_path / "signer.pem").write_text(done.stderr.partition("It states")[0])
    verify = ["cosign", "verify-blob-attestation", "--key", "signer.pem", "--signature", "statement.json"]
    verify += ["--type", "https://in-toto.io/attestation/test-result/v0.1", "--insecure-ignore-tlog", download]
    verified = subprocess.run(verify, cwd=tmp_path, capture_output=True, text=True)
    assert verified.returncode == 0, verified.stderr
    download.write_bytes(b"coda\n")
    assert subprocess.run(verify, cwd=tmp_path, capture_output=True).returncode == 1
