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

from tests.mutation import test_switched, test_viability, test_what_moon_tests
from tests.native import stand_ins
from tests.reviewed import pilot
from tests.reviewed.runs import as_pilot, pilot_options
from tests.support import COMMAND, copy_example, write_module, write_tree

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
STRICT = {
    "proofmark.toml": "deny_warnings = true",
    "a.mbt": test_viability.SOURCE,
    "a_wbtest.mbt": "test { assert_eq(keeps_all(1), 2) }",
    "a_test.mbt": "test { assert_eq(@module.one_user(1), 0) }",
    "host/moon.pkg": "",
    "host/a.mbt": 'extern "js" fn up() -> Int = "() => ++globalThis.n || 1"\npub fn f() -> Int { up() + 1 }\n',
    "host/a_test.mbt": "test { assert_eq(@host.f(), 2) }",
}
# Between them they reach each branch of the plans: the folder's maker, and the options of the run.
RUNS = {
    "calendar": (lambda root: copy_example("calendar", root), ()),
    "contracts": (lambda root: copy_example("contracts", root), ()),
    "composition": (lambda root: copy_example("composition", root), ()),
    "checks": (lambda root: write_tree(root, {"proofmark.toml": CHECKS}), ()),
    "packages": (lambda root: write_tree(root, test_what_moon_tests.FILES), ("--no-triage",)),
    "switches": (
        lambda root: write_module(root, {"a.mbt": test_switched.SOURCE, "a_test.mbt": test_switched.TESTS}),
        ("--no-triage",),
    ),
    "strict": (lambda root: write_module(root, STRICT), ("--no-triage",)),
    "exact": (lambda root: write_module(root, STRICT), ("--exact", "--no-triage", "--package", "host")),
}
KINDS = {*(f"{name}.sqlite" for name in (*RUNS, "record", "pilot")), "checks.zip"}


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
    key = ("--key", scratch / "key")
    for name, (write, options) in RUNS.items():
        proofmark("run", write(scratch / name), *key, "--artifact-dir", f"{name}-run", *options)
    proofmark("record", *key, "--artifact-dir", scratch / "record-run", "--", "touch", "made", cwd=scratch / "checks")
    home = stand_ins.install(scratch / "moon")
    root, profile = write_tree(scratch / "pilot", pilot.sources(home)), scratch / "pilot.json"
    profile.write_text(json.dumps(pilot.written_profile(home)))
    assert as_pilot(root, "run", *pilot_options(profile, root, scratch / "pilot-run", home), *key).returncode == 0
    expected = {}
    for name in (*RUNS, "record", "pilot"):
        run = scratch / f"{name}-run"
        shutil.copy(run / "ledger.sqlite", folder / f"{name}.sqlite")
        expected[f"{name}.sqlite"] = results(json.loads((run / "verification-report.json").read_bytes()))
    proofmark("archive", "checks-run", "--trust", "key.pub", "-o", folder / "checks.zip")
    expected["checks.zip"] = expected["checks.sqlite"]
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    (GOLDEN / sys.argv[1]).mkdir()
    with TemporaryDirectory() as name:
        make((GOLDEN / sys.argv[1]).resolve(), Path(name))
