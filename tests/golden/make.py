"""Writes a new set of golden ledgers: `python -m tests.golden.make NAME`. Older sets stay as they are.

A set is needed whenever a generator's version or the format's is raised. It is signed with a key that is thrown away.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import COMMAND, copy_example, write_tree

GOLDEN = Path(__file__).parent
CHECKS = """profile = "checks"
[[check]]
name = "greets"
argv = ["sh", "-c", "echo hello > greeting; echo done"]
output_contains = ["done"]
[[check]]
name = "fails"
argv = ["false"]
"""


def results(report):
    """What a later release must still derive from the same evidence."""
    mutants = {m["id"]: [m["outcome"], m["proof"], m["triage"]] for m in report["mutants"]}
    checks = {check["name"]: check["outcome"] for check in report["checks"]}
    return {"head": report["run"]["head"], "summary": report["summary"], "mutants": mutants, "checks": checks}


def make(folder, scratch):
    # `record` lists the names of all variables, so only the needed ones are set.
    environment = {name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPATH") if name in os.environ}

    def proofmark(*arguments, cwd=scratch):
        assert subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, env=environment).returncode < 2

    proofmark("keygen", "key")
    shutil.copy(scratch / "key.pub", folder / "signer.pub")
    roots = {name: copy_example(name, scratch / name) for name in ("calendar", "contracts", "composition")}
    roots["checks"] = roots["record"] = write_tree(scratch / "checks", {"proofmark.toml": CHECKS})
    expected = {}
    for name, root in roots.items():
        run = scratch / f"{name}-run"
        options = ("--key", scratch / "key", "--artifact-dir", run)
        proofmark(*(("record", *options, "--", "touch", "made") if name == "record" else ("run", *options)), cwd=root)
        shutil.copy(run / "ledger.sqlite", folder / f"{name}.sqlite")
        expected[f"{name}.sqlite"] = results(json.loads((run / "verification-report.json").read_bytes()))
    proofmark("archive", "checks-run", "--trust", "key.pub", "-o", folder / "checks.zip")
    expected["checks.zip"] = expected["checks.sqlite"]
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    (GOLDEN / sys.argv[1]).mkdir()
    with TemporaryDirectory() as name:
        make((GOLDEN / sys.argv[1]).resolve(), Path(name))
