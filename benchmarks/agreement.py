"""Whether the default mode gives the verdicts of `--exact`, on a seeded sample of each package's mutants.

Up to half of the sample is kept for the outcomes other than a kill, which are rarer.
"""

import argparse
import json
import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.subjects import SUBJECT_HELP, exact_report, subject, timed_command


def drawn(mutants, size):
    shuffled = random.Random(0).sample(mutants, len(mutants))
    unusual = [mutant for mutant in shuffled if mutant["outcome"] not in ("KILLED", "SURVIVED")][: size // 4]
    survivors = [mutant for mutant in shuffled if mutant["outcome"] == "SURVIVED"][: size // 4]
    return list({mutant["id"]: mutant for mutant in unusual + survivors + shuffled}.values())[:size]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", help=SUBJECT_HELP)
    parser.add_argument("--sample", type=int, default=80, help="mutants from each package")
    arguments = parser.parse_args()
    total = Counter()
    for text in arguments.subjects:
        with TemporaryDirectory() as name:
            scratch = Path(name)
            chosen = subject(text, scratch)
            timed_command(chosen, scratch / "fast", "--no-triage")
            report = json.loads((scratch / "fast" / "verification-report.json").read_bytes())
            sample = {mutant["id"]: mutant for mutant in drawn(report["mutants"], arguments.sample)}
            counts = Counter()
            for exact in exact_report(chosen, sample, scratch / "exact").mutants:
                fast = sample[exact.id]
                if fast["outcome"] == exact.outcome:
                    counts["same"] += 1
                    continue
                runaway = "ran out of steps" in fast["reason"] and exact.outcome in ("KILLED", "SURVIVED")
                counts["runaway loops that the clock lets finish" if runaway else "DIFFERENT"] += 1
                print(f"  {exact.path}:{exact.line}:{exact.column} {fast['reason']} / exact: {exact.reason}")
            outcomes = dict(Counter(mutant["outcome"] for mutant in sample.values()))
            print(f"{chosen.name}: {dict(counts)} of {outcomes}", flush=True)
            total += counts
    print(f"All: {dict(total)}")
    sys.exit("DIFFERENT" in total)


if __name__ == "__main__":
    main()
