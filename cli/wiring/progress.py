"""Progress on stderr: a bar with counts and time left on a terminal, plain lines otherwise."""

import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from auditor.render.text import one_line
from collectors.collection import Observer
from profiles.model.body import Body
from profiles.model.events import RunStarted
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.proof import Proof
from profiles.model.facts.triage import Triage
from profiles.model.options import Shard
from profiles.model.phrases import some
from profiles.model.requests import Command, Result
from profiles.mutation.shares import shard_numbers

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_BUILDS = 2
_DOINGS = {
    "viability": "checking the mutants of",
    "mutant": "checking the mutants of",
    "switched": "building the mutants into",
}


@dataclass
class _Tally:
    stage: str = "starting"
    done: int = 0
    total: int | None = None
    counts: Counter[str] = field(default_factory=Counter)
    shard: Shard | None = None
    early_labels: list[str] = field(default_factory=list)  # a reviewed run labels each survivor as it goes
    module: str = ""
    running: dict[str, str] = field(default_factory=dict)  # while it builds: the package of each step under way

    def add(self, body: Body) -> None:
        match body:
            case RunStarted():
                self.shard = body.options.shard
            case Inventory():
                self.stage, self.total, self.module = "building", len(body.mutants), body.module
                if self.shard:
                    self.total = list(shard_numbers(body.mutants, self.shard.of).values()).count(self.shard.number)
            case Command() if self.stage == "building":
                self.running[body.step] = self._package_in(body.step)
            case Result():
                self.running.pop(body.step, None)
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

    def _package_in(self, step: str) -> str:
        """A package's name ends the step's, or is followed by what is done to it."""
        rest = step.partition(f"/{self.module}")[2]
        return self.module + re.split(r"/(?:apart|cold|deletions|start|\d+)(?:[/.]|$)", rest)[0]

    @property
    def count(self) -> str:
        """No mutant is judged while it builds, so a count would stand still."""
        return "" if self.stage == "building" or self.total is None else f"{self.done}/{self.total}"

    @property
    def detail(self) -> str:
        if self.stage == "building":
            doing: dict[str, dict[str, None]] = defaultdict(dict)
            for step, package in self.running.items():
                verb = "testing" if step.split("/")[1:2] == ["test"] else "compiling"
                doing[_DOINGS.get(step.partition("/")[0], verb)][package] = None
            return one_line("; ".join(f"{verb} {some(list(names), 3)}" for verb, names in doing.items()))
        return ", ".join(f"{count} {label}" for label, count in self.counts.most_common())


@contextmanager
def progress() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield _plain_lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeRemainingColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(20), "{task.fields[count]}", TimeRemainingColumn())
    detail, tally = TextColumn("{task.fields[detail]}", markup=False), _Tally()
    with Progress(*columns, detail, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(tally.stage, total=None, count="", detail="")

        def observe(body: Body) -> None:
            tally.add(body)
            bar.update(task, description=tally.stage, count=tally.count, detail=tally.detail)
            if tally.count:
                bar.update(task, completed=tally.done, total=tally.total)

        yield observe


def _plain_lines() -> Observer:
    tally, stage, shown, last = _Tally(), "starting", "", time.monotonic()

    def observe(body: Body) -> None:
        nonlocal stage, shown, last
        tally.add(body)
        is_building = tally.stage == "building"
        if tally.stage == "starting" or (is_building and not isinstance(body, Command)):
            return
        pause = _SECONDS_BETWEEN_BUILDS if is_building else _SECONDS_BETWEEN_LINES
        if tally.stage != stage or time.monotonic() - last > pause:
            line = f"{tally.stage}: {', '.join(filter(None, [tally.count, tally.detail]))}".removesuffix(": ")
            if line != shown:
                stage, shown, last = tally.stage, line, time.monotonic()
                print(line, file=sys.stderr, flush=True)

    return observe
