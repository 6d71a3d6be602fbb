"""How many survivors triage settles, why the others stay unknown, and how long it takes.

Each package gets a whole campaign on the real collectors, with no ledger. Only its triage is timed.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from cli.wiring.toolchains import ToolPaths, moonbit_locators
from collectors.executor import Executor
from collectors.runner import carry_out
from collectors.source.snapshot import take_snapshot
from collectors.tools import Toolbox
from profiles.model.body import Body
from profiles.model.facts.mutation import Inventory, Mutant
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.requests import Identify
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.module import is_compiler_input
from profiles.moonbit.mutants.inventory import module_of
from profiles.moonbit.plan import plan_mutation
from profiles.moonbit.triage.labels import ACCESS
from profiles.moonbit.typed import form
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import TUPLE, Type


@dataclass(frozen=True)
class Survivor:
    triage: Triage
    is_integer_code: bool
    seconds: float  # its share of its package's triage
    processor_seconds: float


def main(arguments: Sequence[str]) -> None:
    print(f"{'':24} survivors  public  private  raw  equivalent  unknown  settled  s each  CPU s each")
    everything = []
    for argument in arguments:
        root, _, packages = argument.partition(":")
        for package in packages.split(","):
            survivors = list(measure(Path(root), package))
            print_row(package or Path(root).name, survivors)
            everything += survivors
    print_row("all", everything)
    print_row("loop-free integer code", [survivor for survivor in everything if survivor.is_integer_code])
    reasons = (survivor.triage.reason for survivor in everything if survivor.triage.triage == "UNKNOWN")
    print("\nWhy a survivor stays unknown:")
    for reason, count in Counter(part for text in reasons for part in text.rstrip(".").split(". ")).most_common(10):
        print(f"{count:5}  {reason}")


def measure(root: Path, package: str) -> Iterator[Survivor]:
    snapshot = take_snapshot(root, is_compiler_input, salt=b"")
    options = Options(platform="", packages=(package,) if package else ())
    toolbox = Toolbox(moonbit_locators(ToolPaths()))
    bodies: list[Body] = []
    started = clocks()

    def note(batch: Sequence[Body]) -> None:
        nonlocal started
        bodies.extend(batch)
        if any(isinstance(body, Identify) and body.step.startswith("triage/") for body in batch):
            started = clocks()

    with Executor(snapshot, toolbox.paths) as site:
        carry_out(plan_mutation(MutationProfile(), options, snapshot.source), site, toolbox, os.cpu_count() or 1, note)
        seconds, processor = (now - then for now, then in zip(clocks(), started, strict=True))
    if stopped := next((body for body in bodies if isinstance(body, Stopped)), None):
        raise SystemExit(stopped.reason)
    mutants = {mutant.id: mutant for body in bodies if isinstance(body, Inventory) for mutant in body.mutants}
    facts = [body for body in bodies if isinstance(body, Triage)]
    program = Program(module_of(snapshot.source, options))
    for fact in facts:
        is_plain = is_integer_code(program, mutants[fact.mutant])
        yield Survivor(fact, is_plain, seconds / len(facts), processor / len(facts))


def clocks() -> tuple[float, float]:
    """The time, and the processor time of this process and of all that it has started."""
    process = psutil.Process()
    return time.perf_counter(), sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def is_integer_code(program: Program, mutant: Mutant) -> bool:
    """Integers and truth values go in and come out, and there is no loop in it or in what it calls."""
    signature = program.enclosing(mutant.path, mutant.offset)
    if signature is None or not all(map(is_integer, [signature.result, *(each.type for each in signature.parameters)])):
        return False
    called = [signature.name]
    for name in called:
        body = program.function(name).body
        nodes = list(form.walk(body)) if body else []
        if not nodes or any(isinstance(node, form.Loop) for node in nodes):
            return False
        called += {node.function for node in nodes if isinstance(node, form.Call)}.difference(called)
    return True


def is_integer(type: Type) -> bool:
    return type.name in (*SCALARS, "Bool", "Unit", "Option", TUPLE) and all(map(is_integer, type.arguments))


def print_row(name: str, survivors: Sequence[Survivor]) -> None:
    labels = Counter(survivor.triage.triage for survivor in survivors)
    public, private, raw = (sum(way in each.triage.reason for each in survivors) for way in ACCESS.values())
    count, killable, unknown = len(survivors), labels["KILLABLE"], labels["UNKNOWN"]
    share, seconds = (count - unknown) / (count or 1), sum(each.seconds for each in survivors) / (count or 1)
    processor = sum(each.processor_seconds for each in survivors) / (count or 1)
    counts = f"{count:9} {public:7} {private:8} {raw:4} {count - killable - unknown:11} {unknown:8}"
    print(f"{name:24} {counts} {share:8.0%} {seconds:7.2f} {processor:11.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", metavar="MODULE[:PACKAGE,...]", help="a module's folder and its packages")
    main(parser.parse_args().modules)
