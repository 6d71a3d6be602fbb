"""turtles with report schema 3. Like the real one, it takes `moon` from the PATH and any failure for a kill."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from msgspec.structs import asdict

from profiles.moonbit.mutants.discovery import discover, fnv1a
from profiles.moonbit.mutants.turtles_config import parse_turtles_config
from profiles.moonbit.syntax import parse


def main(words):
    parser = argparse.ArgumentParser("turtles", allow_abbrev=False)
    for option in ("--dir", "--json", "--output-dir"):
        parser.add_argument(option, type=Path)
    for option in ("--jobs", "--timeout", "--fail-under"):
        parser.add_argument(option, type=int)
    parser.add_argument("--target")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--emit-regressions", action="store_true")
    options = parser.parse_args(words)
    files = {path.name: path.read_bytes() for path in sorted(options.dir.iterdir())}
    config = parse_turtles_config(files["turtles.toml"])
    mutants = [
        mutant
        for name in filter(config.selects, files)
        for mutant in discover(name, files[name], parse(files[name]), config.operators, options.target, "").mutants
    ]
    print(f"Found {len(mutants)} mutation(s).")
    if options.list:
        for each in mutants:
            print(f"{each.path}:{each.line}:{each.column}: {each.original} -> {each.replacement} [public]")
        print(f"Target {options.target}: 0 target-inactive mutation(s) not listed")
        return 0
    if _outcome(options, {})["outcome"] != "SURVIVED":
        return 2
    rows = [asdict(each) | _outcome(options, {each.path: each.applied_to(files[each.path])}) for each in mutants]
    _write_report(options, files, rows)
    return 0


def _outcome(options, changed):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(options.dir, Path(scratch, "copy"))
        for name, data in changed.items():
            (copy / name).write_bytes(data)
        if subprocess.run(["moon", "check", "--target", options.target], cwd=copy, capture_output=True).returncode:
            return {"outcome": "UNVIABLE"}
        command = ["moon", "test", "--target", options.target, "--test-failure-json"]
        tested = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    rows = [json.loads(line) for line in tested.stdout.splitlines() if line.startswith("{")]
    return {"outcome": "KILLED", "killed_by": list(map(_kill, rows))} if tested.returncode else {"outcome": "SURVIVED"}


def _kill(row):
    witness = re.search(r"QuickCheck falsified.*\ncounterexample: (.*)", row.pop("message"))
    kind = {"kind": "Property", "counterexample": witness[1]} if witness else {"kind": "Assertion"}
    return row | {"index": int(row["index"])} | kind


def _write_report(options, files, rows):
    templates = [f"regressions/{row['id']}.mbt" for row in rows if "counterexample" in json.dumps(row)]
    (options.output_dir / "regressions").mkdir(parents=True)
    for name in templates if options.emit_regressions else ():
        (options.output_dir / name).write_text("// Fill in the property's input here.\n")
    outcomes = [row["outcome"].lower() for row in rows]
    report = {
        "schema": 3,
        "module": str(options.dir.resolve()),
        "turtles_version": "0.4.3",
        "target": options.target,
        "inactive_mutants": 0,
        "inactive_files": [],
        "test_scope": "module",
        "mutants": [row | {"visibility": "public", "duration_ms": "1", "reused": False} for row in rows],
        "summary": {key: outcomes.count(key) for key in ("killed", "survived", "timeout", "unviable", "reused")},
        "skipped_files": [],
        "files": {name: fnv1a(data) for name, data in files.items()},
        "regressions": templates,
    }
    options.json.write_text(json.dumps(report, indent=2))
