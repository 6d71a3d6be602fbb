"""The default mode against `--exact --jobs 1`, side by side: the whole command with its audit, and no triage.

The exact time is that of a seeded sample of the mutants, scaled to all of them, plus one baseline.
"""

import argparse
import json
import random
import time
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.evidence import read_evidence
from benchmarks.subjects import SUBJECT_HELP, exact_report, largest_process, subject, timed_command
from ledger.verify import open_ledger
from profiles.model.facts.mutation import Baseline


def exact_seconds(chosen, ids, size, folder):
    sample = random.Random(0).sample(ids, min(size, len(ids)))
    started = time.perf_counter()
    exact_report(chosen, sample, folder, jobs=1)
    whole = time.perf_counter() - started
    with open_ledger(folder / "ledger.sqlite") as ledger:
        events = read_evidence(ledger).events
    baseline = next(event for event in events if isinstance(event.body, Baseline))
    each = (datetime.fromisoformat(events[-1].time) - datetime.fromisoformat(baseline.time)).total_seconds() / len(
        sample
    )
    return whole + each * (len(ids) - len(sample)), each


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", help=SUBJECT_HELP)
    parser.add_argument("--sample", type=int, default=10, help="how many mutants to time in exact mode")
    arguments = parser.parse_args()
    print("| Package | Mutants | Default | Exact, a mutant | Exact, all | Ratio | Largest process | Ledger |")
    print("|---|---|---|---|---|---|---|---|")
    for text in arguments.subjects:
        with TemporaryDirectory() as name:
            scratch = Path(name)
            chosen = subject(text, scratch)
            with largest_process() as peak:
                fast = timed_command(chosen, scratch / "fast", "--no-triage")
            report = json.loads((scratch / "fast" / "verification-report.json").read_bytes())
            ids = [mutant["id"] for mutant in report["mutants"]]
            exact, each = exact_seconds(chosen, ids, arguments.sample, scratch / "exact")
            size = (scratch / "fast" / "ledger.sqlite").stat().st_size / 1e6
            figures = (
                f"{fast:.1f} s | {each:.1f} s | {exact:.0f} s | {exact / fast:.0f}x | {peak[0]} MiB | {size:.1f} MB"
            )
            print(f"| {chosen.name} | {len(ids)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
