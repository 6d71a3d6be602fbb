"""The coordinator's CPU time for a mutant on a cluster, and how many workers that can keep busy.

One coordinator is one Python process, so it keeps up with as many worker threads as the workers' time for a mutant is
times its own. Two runs of different sizes part the cost of a mutant from that of the run.
"""

import argparse
import random
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.evidence import read_evidence
from benchmarks.loopback import running_cluster
from benchmarks.subjects import SUBJECT_HELP, subject
from cli.wiring.conduct import PLATFORM, Order, Scheduler, conduct
from cli.wiring.toolchains import ToolPaths, moonbit_locators
from ledger.verify import open_ledger
from profiles.model.facts.mutation import Inventory
from profiles.model.options import Options
from profiles.model.requests import Result, ToolsRechecked
from profiles.model.settings.mutation import MutationProfile

WORKERS = 100


def measure(chosen, address, folder, *, exact, only):
    """The mutants' ids; then the CPU seconds of coordinating and of the audit, and the workers' seconds."""
    options = Options(platform=PLATFORM, packages=chosen.packages, exact=exact, triage=False, only=only)
    locators = partial(moonbit_locators, ToolPaths())
    scheduler = Scheduler(address, locators, print)
    order = Order(
        MutationProfile(), chosen.root, options, artifact_dir=folder, locators=locators(), scheduler=scheduler
    )
    clock = {}
    report, _ = conduct(order, lambda body: clock.setdefault(type(body), time.process_time()))
    audit = time.process_time() - clock[ToolsRechecked]
    assert report.ok, report.reason
    with open_ledger(folder / "ledger.sqlite") as ledger:
        work = sum(event.body.seconds for event in read_evidence(ledger).events if isinstance(event.body, Result))
    return [mutant.id for mutant in report.mutants], (clock[ToolsRechecked] - clock[Inventory], audit, work)


def row(mode, count, large, small):
    coordinating, audit, work = ((more - less) / count for more, less in zip(large, small, strict=True))
    load = WORKERS * coordinating / work
    costs = f"{1000 * coordinating:.1f} ms | {1000 * audit:.1f} ms | {1000 * work:.0f} ms"
    print(f"| {mode} | {costs} | {work / coordinating:.0f} | {load:.0%} | {small[2]:.1f} s |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", help=SUBJECT_HELP)
    parser.add_argument("--sample", type=int, default=10, help="how many mutants to run in exact mode")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name, running_cluster(Path(name, "cluster")) as cluster:
        scratch = Path(name)
        cluster.add_worker()
        cluster.add_worker()
        run = partial(measure, subject(arguments.subject, scratch), cluster.address)
        print(
            "| Mode | Coordinator | Audit | Workers | Threads kept busy | Load with 100 threads | Workers, once a run |"
        )
        print("|---|---|---|---|---|---|---|")
        ids, whole = run(scratch / "whole", exact=False, only=None)
        sample = tuple(random.Random(0).sample(ids, arguments.sample))
        row("default", len(ids) - 1, whole, run(scratch / "one", exact=False, only=sample[:1])[1])
        large, small = (run(scratch / f"exact-{len(only)}", exact=True, only=only)[1] for only in (sample, ()))
        row("--exact", len(sample), large, small)


if __name__ == "__main__":
    main()
