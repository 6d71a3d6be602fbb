"""Writes a release's set of golden evidence: ledgers, archives, signer.pub, and the audit's report of each.

    python -m tests.golden.make 0.2.0

A set is signed with a key that is thrown away, and is never made again. To add kinds to an earlier release, make a set
of another name: give `--kinds`, and that release's checkout as PYTHONPATH.
"""

import argparse
import gzip
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.loopback import running_cluster
from ledger.verify import open_ledger
from tests.support import pilot, stand_ins
from tests.support.golden import CHECKS, GOLDEN, REPORTS, audit, entries
from tests.support.modules import packages, switches, viability
from tests.support.projects import commit
from tests.support.running import COMMAND, copy_example, write_module, write_tree
from tests.support.runs import daily, honest
from tests.support.runs import native as native_runs
from tests.support.runs.reviewed import as_pilot, pilot_options
from tests.support.waiting import has_a_kill, while_running

PROJECTS = GOLDEN / "projects"

STRICT = {
    "proofmark.toml": "deny_warnings = true",
    "a.mbt": viability.SOURCE,
    "a_wbtest.mbt": "test { assert_eq(keeps_all(1), 2) }",
    "a_test.mbt": "test { assert_eq(@module.one_user(1), 0) }",
    "host/moon.pkg": "",
    "host/a.mbt": 'extern "js" fn up() -> Int = "() => ++globalThis.n || 1"\npub fn f() -> Int { up() + 1 }\n',
    "host/a_test.mbt": "test { assert_eq(@host.f(), 2) }",
}
SWITCHES = {"a.mbt": switches.SOURCE, "a_test.mbt": switches.TESTS}
# Both mutants bring the runner down in the last file. Only the first also fails a test before that.
CRASHING = {
    "risky.mbt": "pub fn up(n : Int) -> Int {\n  n + 2\n}\n\npub fn far(n : Int) -> Int {\n  n + 3\n}\n",
    "a_test.mbt": 'test "up" {\n  assert_eq(up(1), 3)\n}\n',
    "z_test.mbt": 'test "last" {\n  ignore(up(far(1)))\n}\n',
}
RELEASING = """profile = "checks"
[[check]]
name = "build"
argv = ["cp", "code", "shop-1.0.whl"]
builds = { wheel = "*.whl" }
artifacts = ["*.whl"]
[[check]]
name = "test"
argv = ["sh", "-c", "grep -q code $0 && echo ok 1 && echo 1..1", "{wheel}"]
tests = { format = "tap" }
"""
CRASHING_MOON = """#!/bin/sh
case "$*" in
  *--dry-run*) ;;
  test\\ *z_test.mbt* | test\\ .\\ * | test\\ --*)
    if grep -q 'n - ' risky.mbt; then echo 'Failed to run the test: module.wasm' >&2; exit 255; fi ;;
esac
exec "$0-sound" "$@"
"""


@dataclass(frozen=True)
class Workshop:
    """Where the set's runs are made, and the folder that keeps them."""

    scratch: Path
    folder: Path

    @property
    def key(self):
        return "--key", self.scratch / "key"

    def start(self, *arguments, cwd=None):
        # `record` lists the names of all variables, so only the needed ones are set.
        environment = {name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPATH") if name in os.environ}
        environment["XDG_CONFIG_HOME"] = str(self.scratch / "configuration")
        return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=cwd or self.scratch, env=environment)

    def proofmark(self, *arguments, cwd=None, exits=0):
        assert self.start(*arguments, cwd=cwd).wait() == exits, arguments

    def run(self, name, root, *options, exits=0):
        self.proofmark("run", root, *self.key, "--artifact-dir", f"{name}-run", *options, exits=exits)
        self.keep(name)

    def ledger(self, name):
        return self.scratch / f"{name}-run" / "ledger.sqlite"

    def keep(self, name):
        """As one file, also where a killed run left a log beside it."""
        with closing(sqlite3.connect(self.ledger(name))) as database:
            database.execute("PRAGMA journal_mode = DELETE")
        shutil.copy(self.ledger(name), self.folder / f"{name}.sqlite")

    def archive(self, name):
        self.proofmark("archive", f"{name}-run", "--trust", "key.pub", "-o", self.folder / f"{name}.zip")


def copy_project(name, root):
    return shutil.copytree(PROJECTS / name, root)


def one_run(write, *options, exits=0, archived=False):
    """The recipe of a kind that is just a run on the project which `write(root)` makes."""

    def recipe(shop, name):
        shop.run(name, write(shop.scratch / name), *options, exits=exits)
        if archived:
            shop.archive(name)

    return recipe


def record(shop, name):
    root = write_tree(shop.scratch / name, {"kept": "text"})
    shop.proofmark("record", *shop.key, "--artifact-dir", shop.ledger(name).parent, "--", "touch", "made", cwd=root)
    shop.keep(name)


def reviewed_pilot(shop, name):
    home = stand_ins.install(shop.scratch / "pilot-moon")
    root, profile = write_tree(shop.scratch / name, pilot.sources(home)), shop.scratch / "pilot.json"
    profile.write_text(json.dumps(pilot.written_profile(home)))
    options = pilot_options(profile, root, shop.ledger(name).parent, home)
    assert as_pilot(root, "run", *options, *shop.key).returncode == 0
    shop.keep(name)


def artifacts(shop, name):
    root = commit(shop.scratch / name, {"proofmark.toml": RELEASING, "code": "code\n"})
    shop.run(name, root, "--history", shop.folder / "history")
    shop.archive(name)
    for lock in shop.folder.glob("history/*/lock"):
        lock.unlink()


def accepted(shop, name):
    """A second run, after one survivor was accepted."""
    root = write_module(shop.scratch / name, {"lib.mbt": honest.LIBRARY})
    shop.proofmark("run", root, *shop.key, "--no-triage", "--artifact-dir", "before")
    mutants = json.loads((shop.scratch / "before/verification-report.json").read_bytes())["mutants"]
    survivor = next(mutant["id"] for mutant in mutants if mutant["outcome"] == "SURVIVED")
    shop.proofmark("accept", "../before", survivor, "--reason", "harmless", "--trust", "../key.pub", cwd=root)
    shop.run(name, root, "--no-triage", "--fail-on-survivors")


def shards(shop, name):
    root = commit(shop.scratch / name, daily.FILES)
    for number in (1, 2):
        shop.run(f"shard-{number}", root, "--shard", f"{number}/2", "--timeout", 60)


def since(shop, name):
    root = commit(shop.scratch / name, daily.FILES)
    changed = daily.FILES["low/low.mbt"].replace("a < b", "a + 1 <= b")
    shop.run(name, write_tree(root, {"low/low.mbt": changed}), "--since", "HEAD")


def fences_since(shop, name):
    """Only a `test` fence and a function beside it have changed."""
    root = commit(copy_project("listing", shop.scratch / name), {})
    changed = (root / "a.mbt").read_text().replace("(fenced(1), 2)", "(fenced(1), 3)").replace("n + 1", "n + 2", 1)
    shop.run(name, write_tree(root, {"a.mbt": changed}), "--since", "HEAD", "--no-triage")


def killed_after_a_verdict(shop, name):
    root = commit(shop.scratch / name, daily.FILES)
    process = shop.start("run", root, *shop.key, "--artifact-dir", f"{name}-run", "--jobs", 1)
    while_running(process, lambda: has_a_kill(shop.ledger(name)))
    process.kill()
    process.wait()
    return root


def interrupted(shop, name):
    killed_after_a_verdict(shop, name)
    shop.keep(name)
    shop.archive(name)


def resumed(shop, name):
    shop.proofmark("run", killed_after_a_verdict(shop, name), *shop.key, "--resume", f"{name}-run")
    shop.keep(name)


def cluster(shop, name):
    with running_cluster(shop.scratch / "workers") as workers:
        workers.add_worker()
        workers.add_worker()
        shop.run(name, commit(shop.scratch / name, daily.FILES), "--no-triage", "--scheduler", workers.address)


def native(shop, name):
    home = stand_ins.install(shop.scratch / "native-moon")
    shutil.copy(home / "bin/moon", home / "bin/moon-sound")
    (home / "bin/moon").write_text(CRASHING_MOON)
    root = write_module(shop.scratch / name, native_runs.SOURCES | CRASHING)
    shop.run(name, root, "--moon-home", home, "--target", "wasm-gc", "--no-triage")


FAILING = {"lib.mbt": honest.LIBRARY + 'test "fails" {\n  assert_eq(double(1), 3)\n}\n'}
# Between them they reach each branch of the plans.
KINDS = {
    "calendar": one_run(partial(copy_example, "calendar")),
    "contracts": one_run(partial(copy_example, "contracts")),
    "composition": one_run(partial(copy_example, "composition")),
    "checks": one_run(partial(write_tree, files={"proofmark.toml": CHECKS}), exits=1, archived=True),
    "packages": one_run(partial(write_tree, files=packages.FILES), "--no-triage"),
    "switches": one_run(partial(write_module, files=SWITCHES), "--no-triage"),
    "strict": one_run(partial(write_module, files=STRICT), "--no-triage"),
    "exact": one_run(partial(write_module, files=STRICT), "--exact", "--no-triage", "--package", "host"),
    "record": record,
    "pilot": reviewed_pilot,
    "shards": shards,
    "since": since,
    "listing": one_run(partial(copy_project, "listing"), "--no-triage"),
    "fences-since": fences_since,
    "resumed": resumed,
    "interrupted": interrupted,
    "cluster": cluster,
    "native": native,
    "halts": one_run(partial(copy_project, "halts"), "--no-triage"),
    "proofs": one_run(partial(copy_project, "proofs"), archived=True),
    "missed-gate": one_run(partial(write_module, files={"lib.mbt": honest.LIBRARY}), "--fail-under", 90, exits=1),
    "blocked": one_run(partial(write_module, files=FAILING), exits=2),
    "artifacts": artifacts,
    "accepted": accepted,
    "wasm": one_run(partial(write_module, files={"lib.mbt": honest.LIBRARY}), "--target", "wasm"),
    "rules": one_run(partial(copy_project, "rules"), exits=2),
}


def require_no_local_path(path, scratch):
    places = [str(place).encode() for place in (scratch, Path.home(), GOLDEN.parents[1], Path(COMMAND[0]).parents[1])]
    with open_ledger(path) as ledger:
        for text in (*(event.body for event in ledger.events()), *map(ledger.blob, ledger.container.blob_digests())):
            assert not any(place + b"/" in text for place in places), (path, text[:200])


def make(folder, kinds, scratch):
    shop = Workshop(scratch, folder)
    shop.proofmark("keygen", "key")
    shutil.copy(scratch / "key.pub", folder / "signer.pub")
    for kind in kinds:
        KINDS[kind](shop, kind)
    for path in folder.glob("*.sqlite"):
        require_no_local_path(path, scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", help="the new folder in tests/golden")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, metavar="KIND", help="by default all")
    parser.add_argument("--also-audit", nargs="+", default=[], metavar="SET", help="sets that lack reports")
    options = parser.parse_args()
    folder = GOLDEN / options.name
    folder.mkdir()
    with TemporaryDirectory() as scratch:
        make(folder, options.kinds, Path(scratch))
    reports = {entry: audit(entry) for name in (*options.also_audit, options.name) for entry in entries(GOLDEN / name)}
    (folder / REPORTS).write_bytes(gzip.compress(json.dumps(reports).encode(), mtime=0))


if __name__ == "__main__":
    main()
