"""Fixtures that audit a run in this process."""

import json
import shutil
from typing import NamedTuple

import pytest

from cli.main import dispatch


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
