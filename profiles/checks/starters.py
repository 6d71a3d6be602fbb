"""A first checks profile for a project in a common language: one check, which runs its tests."""

import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress

from profiles.model.phrases import some
from profiles.model.settings.writing import value

Read = Callable[[str], str]  # a file's text by its path from the source root, or "" if there is none
Keys = dict[str, object]

_HEADING = """\
# `proofmark run` runs these checks in a copy of the source, and signs what they did.
# Add a [[check]] for each further command of your routine, such as a linter. A command gets the PATH and an empty
# HOME; name any other variable that it needs in pass_environment.
profile = "checks"
"""
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "pytest.ini", "Pipfile")
_PYTHON_TEST = re.compile(r"(\w+/)*test\w*\.py")
_JUNIT = "{tmp}/tests.xml"
_COUNTED: Keys = {"tests": {"format": "junit", "path": _JUNIT, "at_least": 1}}


def starter_profile(paths: Collection[str], read: Read, platform: str, modules: Collection[str]) -> str | None:
    """None if the `paths` near the top of the source root show no known language. `modules` are MoonBit's."""
    checks: dict[str, Keys] = {}
    if any(name in paths for name in _PYTHON_FILES):
        checks["Python"] = _python(paths, read, platform)
    if "package.json" in paths:
        checks["Node"] = _node(paths, read)
    if "Cargo.toml" in paths:
        checks["Rust"] = {
            "argv": ["cargo", "test", "--workspace"],
            "pass_environment": ["HOME", "CARGO_HOME", "RUSTUP_HOME"],
            "output_contains": ["test result: ok."],
        }
    if "go.mod" in paths:
        checks["Go"] = {
            "argv": ["go", "test", "-json", "-count=1", "-coverprofile={tmp}/cover.out", "./..."],
            "pass_environment": ["HOME", "GOPATH", "GOMODCACHE", "GOCACHE", "GOFLAGS", "GOPROXY", "GOPRIVATE"],
            "stdout": "{tmp}/tests.json",  # where it is not cut at output_mib
            "tests": {"format": "go-test", "at_least": 1},
            "coverage": {"format": "go-cover", "path": "{tmp}/cover.out", "unit": "statements", "min_percent": 0},
        }
    others = (
        f"\n# `proofmark init FOLDER` prepares a MoonBit module for mutation: {some(list(map(value, modules)), 10)}\n"
    )
    return _HEADING + (others if modules else "") + "".join(map(_table, checks, checks.values())) if checks else None


def _table(language: str, keys: Keys) -> str:
    whole = {"name": f"{language} tests", **keys, "timeout_seconds": 1800}
    lines = "".join(f"{key} = {value(each)}\n" for key, each in whole.items())
    return (
        f'\n[[check]]\n{lines}# proves = "What a pass shows, in your words."\n# does_not_prove = "What it does not."\n'
    )


def _python(paths: Collection[str], read: Read, platform: str) -> Keys:
    python, inside = ("python", "Scripts/python.exe") if platform == "windows" else ("python3", "bin/python")
    python = next((f"{name}/{inside}" for name in (".venv", "venv") if f"{name}/pyvenv.cfg" in paths), python)
    # An editable installation leads to the user's own tree, and the tests are to use the copy.
    keys: Keys = {"environment": {"PYTHONPATH": "{root}/src"}} if "src" in paths else {}
    if "/" not in python:  # the home folder may hold its packages, or the choice of its version
        keys["pass_environment"] = ["HOME"]
    tests = sorted(filter(_PYTHON_TEST.fullmatch, paths), key=lambda path: (path.count("/"), path))
    names_pytest = "pytest.ini" in paths or any("pytest" in read(path) for path in (*_PYTHON_FILES, *tests))
    if names_pytest or not tests or not all("unittest" in read(path) for path in tests):
        return {"argv": [python, "-m", "pytest", "--junitxml", _JUNIT], **keys, **_COUNTED}
    folder = tests[0].rpartition("/")[0]
    start = ["-s", folder] if folder and f"{folder}/__init__.py" not in paths else []
    return {"argv": [python, "-m", "unittest", "discover", *start], **keys, "output_lacks": ["Ran 0 tests"]}


def _node(paths: Collection[str], read: Read) -> Keys:
    script = ""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        script = str(json.loads(read("package.json"))["scripts"]["test"])
    if script in ("", "node --test") or "no test specified" in script:
        return {
            "argv": ["node", "--test", "--test-reporter=junit", f"--test-reporter-destination={_JUNIT}"],
            **_COUNTED,
        }
    if ".pnp.cjs" in paths:  # there is no node_modules, so only Yarn finds the packages
        return {"argv": ["yarn", "test"], "environment": {"CI": "true"}, "pass_environment": ["HOME"]}
    return {"argv": ["npm", "test"], "environment": {"CI": "true"}}  # or some runners would wait for edits
