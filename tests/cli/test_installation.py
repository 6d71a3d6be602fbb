"""An installed Proofmark works outside the checkout, beside a project that uses our five folders' names itself."""

import json
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from benchmarks import loopback
from hatch_build import FOLDERS, prefixed
from tests.support.running import PROJECT, copy_example, write_tree

IMPORT_ALL = f"import {', '.join(FOLDERS)}; assert {' and '.join(f'{name}.THEIRS' for name in FOLDERS)}"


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


@pytest.fixture(scope="module")
def wheel(repository):
    """Built from the source distribution, which must therefore hold all that the build needs."""
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", repository.parent / "dist", repository)
    return next((repository.parent / "dist").glob("*.whl"))


def install(folder, *requirement):
    """The `proofmark` command of a new environment."""
    venv.create(folder)
    python = folder / "bin" / "python"
    # The dependencies come from this environment. Its own link to the checkout is not followed from there.
    packages = Path(call(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    call(python, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--ignore-installed", *requirement)
    return python.with_name("proofmark")


@pytest.fixture(scope="module")
def command(wheel):
    return install(wheel.parent / "env", wheel)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    files = {f"{name}.py" if name == "cli" else f"{name}/__init__.py": "THEIRS = True\n" for name in FOLDERS}
    root = write_tree(tmp_path / "project", files)
    monkeypatch.setenv("PYTHONPATH", str(root))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return root


def test_the_wheel_holds_one_name(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition("/")[0] for name in archive.namelist()}
    assert names == {"proofmark", f"proofmark-{wheel.name.split('-')[1]}.dist-info"}


@pytest.mark.parametrize("origin", ["wheel", "git URL"])
def test_an_installation_runs_the_example(repository, command, tmp_path, origin):
    if origin == "git URL":
        command = install(tmp_path / "env", f"git+{repository.as_uri()}")
    example = copy_example("calendar", tmp_path / "calendar")
    call(command, "run", cwd=example)
    report = json.loads(call(command, "audit", "--json", cwd=example))
    assert report["ok"]
    assert report["summary"]["killed"] > 0
    assert {mutant["triage"] for mutant in report["mutants"]} == {None, "KILLABLE", "EQUIVALENT"}
    assert (example / ".proofmark" / report["run"]["id"] / "report.html").exists()
    call(command, "archive", "-o", tmp_path / "run.zip", cwd=example)


def test_every_installed_module_imports_only_ours(command):
    script = f"""
import importlib, pkgutil, sys, proofmark
for module in pkgutil.walk_packages(proofmark.__path__, "proofmark."):
    if not module.name.endswith(("__main__", "windows")):
        importlib.import_module(module.name)
assert "proofmark.cli.run" in sys.modules and sys.modules.keys().isdisjoint({FOLDERS})
"""
    call(command.with_name("python"), "-P", "-c", script)


def test_the_users_commands_import_the_projects_modules(command, project):
    argv = [
        sys.executable,
        "-BP",
        "-c",
        f"{IMPORT_ALL}; import os; assert os.environ['PYTHONPATH'] == {str(project)!r}",
    ]
    check = f'name = "imports"\nargv = {json.dumps(argv)}\npass_environment = ["PYTHONPATH"]\n'
    (project / "proofmark.toml").write_text(f'profile = "checks"\n[[check]]\n{check}')
    for arguments in (["run"], ["record", "--", *argv]):
        call(command, *arguments, cwd=project)
        report = json.loads(call(command, "audit", "--json", cwd=project))
        assert [check["outcome"] for check in report["checks"]] == ["PASSED"]


def test_a_worker_serves_both_proofmark_and_the_project(command, tmp_path):
    example, python = copy_example("calendar", tmp_path / "calendar"), command.with_name("python")
    with loopback.running_cluster(tmp_path / "cluster", python) as cluster:
        cluster.add_worker()
        client = f"from distributed import Client; client = Client({cluster.address!r})"
        task = f"{client}; client.submit(exec, {IMPORT_ALL!r}, {{}}, pure=False).result()"
        call(python, "-P", "-c", task)
        call(command, "run", "--no-triage", "--scheduler", cluster.address, cwd=example)
        call(python, "-P", "-c", task)
    report = json.loads(call(command, "audit", "--json", cwd=example))
    assert (report["ok"], len(report["workers"])) == (True, 1)
    assert report["summary"]["killed"] > 0


def test_an_editable_install_runs_the_checkout(repository, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    command = install(tmp_path / "env", "--editable", repository)
    where = call(command.with_name("python"), "-c", "import cli; print(cli.__file__)", cwd=tmp_path)
    assert Path(where.strip()) == repository / "cli" / "__init__.py"
    assert call(command, "--version") == call(command.with_name("python"), "-m", "cli", "--version", cwd=tmp_path)


def test_an_import_that_cannot_take_the_prefix_stops_the_build():
    assert prefixed("from ledger.chain import a\nfrom client import b") == (
        "from proofmark.ledger.chain import a\nfrom client import b"
    )
    with pytest.raises(ValueError, match=r"`import ledger\.chain` would not work"):
        prefixed("def f():\n    import ledger.chain\n")
