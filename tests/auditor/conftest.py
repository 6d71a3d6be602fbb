import json
import shutil
from typing import NamedTuple

import pytest

from cli.main import dispatch
from tests.auditor.retold import told
from tests.checks.projects import run_checks, sh
from tests.lies.honest import exact, fast, proved
from tests.support import write_tree

__all__ = ["exact", "fast", "proved", "told"]


class Ended(NamedTuple):
    status: int
    out: bytes
    error: str

    @property
    def text(self):
        return self.out.decode()

    @property
    def report(self):
        return json.loads(self.out)

    @property
    def codes(self):
        return [finding["code"] for finding in self.report["findings"]]


@pytest.fixture
def command(capsysbinary):
    """The command line, in this process."""

    def run(*arguments):
        status = dispatch([str(argument) for argument in arguments])
        out, error = capsysbinary.readouterr()
        return Ended(status, out, error.decode())

    return run


@pytest.fixture
def under_policy(command, tmp_path):
    def run(folder, text, *options, name="policy.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return command("audit", folder, "--json", "--policy", tmp_path / name, *options)

    return run


@pytest.fixture
def folder(fast, tmp_path):
    """A copy of a run's folder, to attach things to."""
    return shutil.copytree(fast.folder, tmp_path / "run")


@pytest.fixture(scope="session")
def checked(tmp_path_factory):
    checks = [
        {
            "name": "first {n}",
            **sh("true {n}"),
            "matrix": {"n": ["1", "2"]},
            "exclude": [{"where": {"n": "2"}, "reason": "Slow."}],
        },
        {"name": "second", **sh("true"), "needs": ["first 1"]},
    ]
    return run_checks(write_tree(tmp_path_factory.mktemp("status") / "project", {"a": ""}), {"check": checks})
