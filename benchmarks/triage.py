"""How many survivors triage settled in some finished runs, why the others stay unknown, and how long it took."""

import argparse
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

from auditor.audit import audited
from cli.wiring.runs import Trust, ledger_of
from profiles.moonbit.triage.labels import ACCESS

COLUMNS = [
    *("Module", "Survivors", "Public test", "Private test", "Maybe impossible", "Equivalent", "Unknown"),
    *("Settled", "Public or proved", "Triage"),
]


def kind_of(survivor):
    if survivor.triage == "KILLABLE":
        return next(access for access, words in ACCESS.items() if words in survivor.triage_reason)
    return "unknown" if survivor.triage == "UNKNOWN" else "equivalent"


def read(run):
    """The module's name, its survivors, and the seconds from triage's first step to its last."""
    with audited(ledger_of(run), Trust().terms()) as audit:
        if not (audit.report.ok or any(shard.done for shard in audit.report.shards)):
            raise SystemExit(f"{run}: {audit.report.reason}")
        events = (event for event in audit.evidence.events if getattr(event.body, "step", "").startswith("triage/"))
        times = [datetime.fromisoformat(event.time) for event in events]
        survivors = [mutant for mutant in audit.report.mutants if mutant.triage]
        return audit.report.scope.module, survivors, (max(times) - min(times)).total_seconds()


def print_row(name, survivors, seconds):
    kinds, count = Counter(map(kind_of, survivors)), len(survivors)
    counts = [
        kinds["public"],
        kinds["private"],
        kinds["raw"] + kinds["contrived"],
        kinds["equivalent"],
        kinds["unknown"],
    ]
    shares = [1 - kinds["unknown"] / count, (kinds["public"] + kinds["equivalent"]) / count]
    print(f"| {' | '.join(map(str, [name, count, *counts, *(f'{each:.0%}' for each in shares)]))} | {seconds:.0f} s |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="run folders, of any release")
    rows = list(map(read, parser.parse_args().runs))
    everything = [survivor for _, survivors, _ in rows for survivor in survivors]
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for row in (*rows, ("All", everything, sum(seconds for *_, seconds in rows))):
        print_row(*row)
    reasons = (each.triage_reason.partition(". No proof")[0] for each in everything if each.triage == "UNKNOWN")
    print("\nWhy a survivor stays unknown:")
    for reason, count in Counter(re.sub(r"\d+ inputs? |: in `.*", "", text) for text in reasons).most_common():
        print(f"{count:5}  {reason}")


if __name__ == "__main__":
    main()
