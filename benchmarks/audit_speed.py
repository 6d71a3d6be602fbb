"""The seconds that the whole `proofmark audit` takes for each 1,000 mutants of a finished run."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.subjects import PROOFMARK


def timed_audit(folder):
    """The wall-clock seconds, the CPU seconds and the report."""
    before, started = os.times(), time.perf_counter()
    done = subprocess.run([*PROOFMARK, "audit", folder, "--json"], capture_output=True, text=True)
    seconds, after = time.perf_counter() - started, os.times()
    if done.returncode:
        sys.exit(f"{folder}: {done.stderr or json.loads(done.stdout)['reason']}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, cpu, json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="the folders of runs that your key signed")
    parser.add_argument("--repeat", type=int, default=5, help="how many audits to take the median of")
    arguments = parser.parse_args()
    for folder in arguments.runs:
        audits = sorted((timed_audit(folder) for _ in range(arguments.repeat)), key=lambda audit: audit[0])
        seconds, cpu, report = audits[len(audits) // 2]
        mutants, level = len(report["mutants"]), (report.get("assurance") or {}).get("level")
        if not mutants:
            sys.exit(f"{folder}: the run has no mutants.")
        rate = f"{1000 * seconds / mutants:.2f} s for each 1,000 (CPU {1000 * cpu / mutants:.2f} s)"
        print(f"{folder}: {mutants} mutants in {seconds:.2f} s, {rate}" + (f", level {level}" if level else ""))


if __name__ == "__main__":
    main()
