"""Progress on stderr: a bar with counts and time left on a terminal, plain lines otherwise."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from collectors.collection import Observer
from profiles.model.body import Body
from profiles.model.events import RunStarted
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.proof import Proof
from profiles.model.facts.triage import Triage
from profiles.model.options import Shard
from profiles.mutation.shares import shard_numbers

_SECONDS_BETWEEN_LINES = 10


@dataclass
class _Tally:
    stage: str = "starting"
    done: int = 0
    total: int | None = None
    counts: Counter[str] = field(default_factory=Counter)
    shard: Shard | None = None
    early_labels: list[str] = field(default_factory=list)  # a reviewed run labels each survivor as it goes

    def add(self, body: Body) -> None:
        match body:
            case RunStarted():
                self.shard = body.options.shard
            case Inventory() if self.shard:
                numbers = list(shard_numbers(body.mutants, self.shard.of).values())
                self.stage, self.total = "building", numbers.count(self.shard.number)
            case Inventory():
                self.stage, self.total = "building", len(body.mutants)
            case Baseline():
                self.stage = "mutants"
            case CheckList():
                self.stage, self.total = "checks", len(body.checks)
            case Verdict() | CheckVerdict():
                self._count(body.outcome)
            case Proof() if self.stage != "triage":
                self.stage = "proofs"
            case Triage():
                self.early_labels.append(body.triage)
                if self.stage != "triage" and self.done == self.total:
                    self.stage, self.done, self.total, self.counts = "triage", 0, self.counts["survived"], Counter()
                while self.stage == "triage" and self.early_labels:
                    self._count(self.early_labels.pop())

    def _count(self, label: str) -> None:
        self.done += 1
        self.counts[label.lower()] += 1

    @property
    def detail(self) -> str:
        return ", ".join(f"{count} {label}" for label, count in self.counts.most_common())


@contextmanager
def progress() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield _plain_lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeRemainingColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn())
    tally = _Tally()
    with Progress(*columns, "{task.fields[detail]}", console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(tally.stage, total=None, detail="")

        def observe(body: Body) -> None:
            tally.add(body)
            bar.update(task, description=tally.stage, completed=tally.done, total=tally.total, detail=tally.detail)

        yield observe


def _plain_lines() -> Observer:
    tally, shown, last = _Tally(), "starting", time.monotonic()

    def observe(body: Body) -> None:
        nonlocal shown, last
        tally.add(body)
        if tally.stage != shown or time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            shown, last = tally.stage, time.monotonic()
            count = "" if tally.total is None else f": {tally.done}/{tally.total}"
            print(f"{tally.stage}{count} {tally.detail}".rstrip(), file=sys.stderr, flush=True)

    return observe
