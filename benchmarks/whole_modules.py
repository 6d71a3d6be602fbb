"""Whole modules against an earlier release, one after the other: the whole command with its audit, and no triage.

Each module must be one that both releases accept, with the same tests. A share of a large one is given as FOLDER@1/4.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from auditor.evidence import read_evidence
from benchmarks.subjects import MeasuredCode, cold_seconds, largest_process, timed_command
from ledger.verify import open_ledger

COLUMNS = [
    *("Module", "Mutants", "Earlier", "Now", "Ratio", "Cold runs"),
    *("Second gos", "Built alone", "Largest process", "Other outcomes"),
]


def report_in(folder):
    return json.loads((folder / "verification-report.json").read_bytes())


def share_of_second_gos(folder):
    """Of the time of all commands. Release 0.1.0 has none: it stops a loop after two million steps."""
    with open_ledger(folder / "ledger.sqlite") as ledger:
        seconds = {step: getattr(event.body, "seconds", 0) for step, event in read_evidence(ledger).answers.items()}
    return sum(each for step, each in seconds.items() if "+longe" in step) / sum(seconds.values())


def compare(text, release, scratch):
    """The ratio of the two times, and the row of the table."""
    folder, _, share = text.partition("@")
    chosen = MeasuredCode(Path(folder).name + (f", share {share}" if share else ""), Path(folder), ())
    options = ("--no-triage", *(("--shard", share) if share else ()))
    with largest_process() as peak:
        now = timed_command(chosen, scratch / "now", *options)
    with largest_process():  # watching has its cost
        earlier = timed_command(chosen, scratch / "earlier", *options, release=release)
    cold, _ = cold_seconds(chosen, scratch / "cold")
    new, old = report_in(scratch / "now"), report_in(scratch / "earlier")
    if len(new["tests"]) != len(old["tests"]):
        raise SystemExit(f"{chosen.name}: {len(new['tests'])} tests ran now, and {len(old['tests'])} earlier.")
    outcomes = {mutant["id"]: mutant["outcome"] for mutant in old["mutants"]}
    pairs = Counter((outcomes.get(mutant["id"], "none"), mutant["outcome"]) for mutant in new["mutants"])
    changed = [f"{count} {was} to {is_now}".lower() for (was, is_now), count in pairs.items() if was != is_now]
    alone = sum(bool(mutant["built_alone"]) for mutant in new["mutants"])
    times = [f"{earlier:.1f} s", f"{now:.1f} s", f"{earlier / now:.2f}x", f"{now / cold:.1f}"]
    more = [f"{share_of_second_gos(scratch / 'now'):.0%}", alone, f"{peak[0]} MiB", ", ".join(changed) or 0]
    judged = sum(mutant["outcome"] != "UNEVALUATED" for mutant in new["mutants"])
    return earlier / now, [chosen.name, judged, *times, *more]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier release")
    parser.add_argument("modules", nargs="+", help="FOLDER, or FOLDER@SHARE")
    arguments = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    ratios = []
    for text in arguments.modules:
        with TemporaryDirectory() as name:
            ratio, row = compare(text, arguments.earlier.resolve(), Path(name))
        ratios.append(ratio)
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
