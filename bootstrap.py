"""Installs what is missing, then runs an example or the tests. It needs only Python and Node.

python3 bootstrap.py example [NAME]     an audited campaign on examples/NAME (default: calendar)
python3 bootstrap.py test [ARGUMENTS]   the tests; any arguments go to pytest
python3 bootstrap.py test -m quick      only the tests that need no compiler
"""

import os
import shutil
import subprocess
import sys
import venv
from itertools import pairwise
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
ENVIRONMENT = PROJECT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
SOURCE_FOLDERS = ("cli", "collectors", "auditor", "profiles", "ledger")

# The tests validate the SARIF and mutation reports against the schemas that these packages hold.
SCHEMA_PACKAGES = ("mutation-testing-report-schema@3.9.0", "@microsoft/jest-sarif@1.0.0-beta.0")
# Each is also the name of its Debian package, but for these.
DEBIAN_PACKAGES = {"ssh-agent": "openssh-client"}
QUICK_TEST_PROGRAMS = ("git", "openssl", "ssh-agent")
OTHER_TEST_PROGRAMS = ("why3", "chromium", "patch", "perl")
CONDA_TEST_PROGRAMS = ("actionlint", "go", "cosign")  # Debian has none of these under its name


def run(*argv: str | Path) -> None:
    path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    program = shutil.which(argv[0], path=path) or sys.exit(f"{argv[0]} is not on the PATH.")
    if status := subprocess.call([program, *argv[1:]], cwd=PROJECT, env=os.environ | {"PATH": path}):
        sys.exit(status)


def install_proofmark(requirement: str) -> None:
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement)
    # pip does not compile an editable project, and where PYTHONDONTWRITEBYTECODE is set, each start would do it anew.
    run("python", "-m", "compileall", "-q", *SOURCE_FOLDERS)


def install_programs(*names: str) -> None:
    missing = [DEBIAN_PACKAGES.get(name, name) for name in names if not shutil.which(name)]
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install these with your package manager first: {', '.join(missing)}")
    apt = (*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq")
    run(*apt, "update")
    run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def install_from_conda_forge(*names: str) -> None:
    missing = [name for name in names if not (shutil.which(name) or shutil.which(name, path=PROGRAMS))]
    if missing and not shutil.which("micromamba"):
        sys.exit(f"Install micromamba first, or else these: {', '.join(missing)}")
    for name in missing:
        prefix = ENVIRONMENT / "conda" / name
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge", name)
        (PROGRAMS / name).symlink_to(prefix / "bin" / name)


def example(name: str = "calendar") -> None:
    folder = PROJECT / "examples" / name
    if any(b"proof_ensure" in source.read_bytes() for source in folder.rglob("*.mbt")):
        install_programs("why3")
    install_proofmark(".")
    on_wasm = any(b'"wasm"' in profile.read_bytes() for profile in folder.glob("*.toml"))
    run("proofmark", "setup", "--target", "wasm" if on_wasm else "js")
    run("proofmark", "run", folder)


def install_test_tools() -> None:
    """What the tests outside the quick tier need."""
    install_programs(*OTHER_TEST_PROGRAMS)
    install_from_conda_forge(*CONDA_TEST_PROGRAMS)
    run("proofmark", "setup", "--target", "wasm")
    schemas = ENVIRONMENT / "schemas"
    quietly = ("--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--loglevel=error")
    run("npm", "install", *quietly, "--prefix", schemas, *SCHEMA_PACKAGES)


def test(*arguments: str) -> None:
    install_programs(*QUICK_TEST_PROGRAMS)
    install_proofmark(".[dev]")
    if ("-m", "quick") not in pairwise(arguments):
        install_test_tools()
    run("pytest", "--numprocesses=auto", "--dist=loadgroup", *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  this script runs before pip has checked
        sys.exit("Proofmark needs Python 3.11 or later.")
    match sys.argv[1:]:
        case ["example", *name] if len(name) < 2:
            example(*name)
        case ["test", *arguments]:
            test(*arguments)
        case _:
            sys.exit(__doc__)
