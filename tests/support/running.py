"""Runs Proofmark as a user does, or one plan on the real collectors."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cli.wiring.toolchains import ToolPaths, moonbit_locators
from collectors.executor import Executor
from collectors.runner import carry_out
from collectors.source.snapshot import take_snapshot
from collectors.tools import Toolbox
from profiles.moonbit.module import is_compiler_input

PROJECT = Path(__file__).parents[2]
COMMAND = (sys.executable, "-P", "-m", "cli")


def proofmark(*arguments, cwd=None, env=None):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True
    )


def write_tree(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def write_module(root, files):
    """A module `test/module` whose root is a package."""
    return write_tree(root, {"moon.mod": 'name = "test/module"\n', "moon.pkg": ""} | files)


def copy_example(name, destination):
    return shutil.copytree(PROJECT / "examples" / name, destination, ignore=shutil.ignore_patterns(".proofmark"))


@dataclass
class Run:
    root: Path
    folder: Path
    process: subprocess.CompletedProcess

    @property
    def report(self):
        assert (self.folder / "verification-report.json").exists(), self.process.stderr
        return json.loads((self.folder / "verification-report.json").read_bytes())

    @property
    def outcomes(self):
        return {mutant["id"]: mutant["outcome"] for mutant in self.report["mutants"]}

    def mutant(self, function, original, replacement):
        wanted = (function, original, replacement)
        [found] = [m for m in self.report["mutants"] if (m["function"], m["original"], m["replacement"]) == wanted]
        return found


def campaign(root, *arguments, name="run", env=None):
    """`proofmark run`, with the run folder beside `root`."""
    folder = root.parent / f"{root.name}-{name}"
    return Run(root, folder, proofmark("run", root, "--artifact-dir", folder, *arguments, env=env))


def drive(make_plan, root, locators=None, jobs=2):
    """Carries out `make_plan(source)` with no ledger. Gives what the plan returns, and every event's body."""
    snapshot = take_snapshot(root, is_compiler_input, salt=b"test")
    toolbox = Toolbox(moonbit_locators(ToolPaths()) | (locators or {}))
    bodies, returned = [], []

    def plan():
        returned.append((yield from make_plan(snapshot.source)))

    with Executor(snapshot, toolbox.paths) as site:
        carry_out(plan(), site, toolbox, jobs, bodies.extend)
    return returned[0] if returned else None, bodies
