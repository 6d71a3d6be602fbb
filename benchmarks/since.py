"""`run --since` on a one-line change, with default options, against one cold build and test of the same package.

The cold run is what `--exact` does for a mutant that survives, taken from a ledger's own record: no start of Python, no
audit. A line whose mutants are all killed needs no triage, so both kinds of line are timed.
"""

import argparse
import json
import random
import shutil
import subprocess
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.subjects import SUBJECT_HELP, children_cpu, cold_seconds, subject, timed_command


def committed_copy(chosen, folder):
    shutil.copytree(chosen.root, folder, ignore=shutil.ignore_patterns(".git", ".proofmark", "_build"))
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "commit.gpgsign=false")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", "-C", folder, *identity, *words], check=True)
    return replace(chosen, root=folder)


def lines_by_kind(chosen, folder):
    timed_command(chosen, folder, "--no-triage")
    outcomes = defaultdict(set)
    for mutant in json.loads((folder / "verification-report.json").read_bytes())["mutants"]:
        outcomes[mutant["path"], mutant["line"]].add(mutant["outcome"])
    return {
        "all killed": [line for line, found in outcomes.items() if found == {"KILLED"}],
        "with a survivor": [line for line, found in outcomes.items() if "SURVIVED" in found],
    }


def since_seconds(chosen, path, line, folder):
    """Wall-clock seconds, CPU seconds and the number of mutants."""
    file = chosen.root / path
    pristine = file.read_bytes()
    lines = pristine.split(b"\n")
    lines[line - 1] = b" " + lines[line - 1]
    file.write_bytes(b"\n".join(lines))
    before = children_cpu()
    seconds = timed_command(chosen, folder, "--since", "HEAD")
    file.write_bytes(pristine)
    count = json.loads((folder / "verification-report.json").read_bytes())["summary"]["mutants"]
    return seconds, children_cpu() - before, count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", help=SUBJECT_HELP)
    parser.add_argument("--lines", type=int, default=2, help="how many lines of each kind to draw")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        chosen = committed_copy(subject(arguments.subject, scratch), scratch / "module")
        kinds = lines_by_kind(chosen, scratch / "whole")
        cold, cold_cpu = cold_seconds(chosen, scratch / "cold")
        print(f"One cold build and test of {chosen.name}: {cold:.1f} s, {cold_cpu:.1f} s of CPU\n")
        print("| Changed line | Its mutants | --since | CPU | Times the cold run |\n|---|---|---|---|---|")
        for kind, lines in kinds.items():
            for path, line in random.Random(0).sample(lines, min(arguments.lines, len(lines))):
                seconds, cpu, count = since_seconds(chosen, path, line, scratch / "since")
                figures = f"{seconds:.1f} s | {cpu:.1f} s | {seconds / cold:.1f}"
                print(f"| {path}:{line} | {count}, {kind} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
