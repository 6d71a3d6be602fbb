"""A campaign through the user's own moon, against the embedded toolchain and against a build for each mutant.

The latter is an earlier release with the same moon and its warm build folders. It runs a seeded sample, and its time is
scaled to all mutants from those that came after each worker's first, cold build.
"""

import argparse
import json
import os
import random
import sys
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.evidence import read_evidence
from benchmarks.subjects import SUBJECT_HELP, subject, timed_command
from ledger.verify import open_ledger
from profiles.model.facts.mutation import Verdict


def outcomes_in(folder):
    report = json.loads((folder / "verification-report.json").read_bytes())
    return {mutant["id"]: mutant["outcome"] for mutant in report["mutants"]}


def warm_seconds_each(folder):
    with open_ledger(folder / "ledger.sqlite") as ledger:
        events = read_evidence(ledger).events
    times = [datetime.fromisoformat(event.time) for event in events if isinstance(event.body, Verdict)]
    warm = times[os.cpu_count() - 1 :]
    return (warm[-1] - warm[0]).total_seconds() / (len(warm) - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("moon_home", type=Path)
    parser.add_argument("subjects", nargs="+", help=SUBJECT_HELP)
    parser.add_argument("--target", default="js")
    parser.add_argument("--earlier", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--sample", type=int, default=12, help="how many mutants the earlier release runs")
    arguments = parser.parse_args()
    options = ("--no-triage", "--target", arguments.target)
    through_moon = (*options, "--moon-home", arguments.moon_home)
    differing = 0
    for text in arguments.subjects:
        with TemporaryDirectory() as name:
            scratch = Path(name)
            chosen = subject(text, scratch)
            embedded = timed_command(chosen, scratch / "embedded", *options)
            native = timed_command(chosen, scratch / "native", *through_moon)
            outcomes = outcomes_in(scratch / "native")
            others = outcomes.items() - outcomes_in(scratch / "embedded").items()
            differing += len(others)
            print(f"{chosen.name}: {len(outcomes)} mutants, {len(others)} with another verdict {sorted(others)}")
            print(f"  {native:.1f} s through moon, {embedded:.1f} s embedded", flush=True)
            if arguments.earlier:
                sample, folder = random.Random(0).sample(list(outcomes), arguments.sample), scratch / "earlier"
                whole = timed_command(chosen, folder, *through_moon, "--only", *sample, release=arguments.earlier)
                each, alike = warm_seconds_each(folder), len(outcomes_in(folder).items() & outcomes.items())
                scaled = whole + each * (len(outcomes) - len(sample))
                print(f"  earlier: {each:.1f} s a mutant, {scaled:.0f} s for all, {scaled / native:.0f}x")
                print(f"  {alike} of its {len(sample)} verdicts are the same", flush=True)
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
