"""An installed Proofmark runs the example from outside the checkout."""

import json
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.running import PROJECT, copy_example


def call(*argv, cwd=None):
    done = subprocess.run(list(map(str, argv)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "dist")
    root = shutil.copytree(PROJECT, tmp_path_factory.mktemp("install") / "repository", ignore=unwanted)
    call("git", "init", "-q", cwd=root)
    call("git", "add", ".", cwd=root)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "all", cwd=root)
    return root


def wheel(repository):
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", repository.parent / "dist", repository)
    return next((repository.parent / "dist").glob("*.whl"))


def git_url(repository):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installation_runs_the_example(repository, tmp_path, monkeypatch, requirement):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    # The dependencies come from this environment. Its own link to the checkout is not followed from there.
    packages = Path(call(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    install = ("-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--ignore-installed")
    call(python, *install, requirement(repository))

    example = copy_example("calendar", tmp_path / "calendar")
    assert call(python, "-c", "import cli; print(cli.__file__)", cwd=example).startswith(str(packages))
    command = python.with_name("proofmark")
    call(command, "run", cwd=example)
    report = json.loads(call(command, "audit", "--json", cwd=example))
    assert report["ok"]
    assert report["summary"]["killed"] > 0
    assert {mutant["triage"] for mutant in report["mutants"]} == {None, "KILLABLE", "EQUIVALENT"}
    assert (example / ".proofmark" / report["run"]["id"] / "report.html").exists()
    call(command, "archive", "-o", tmp_path / "run.zip", cwd=example)
