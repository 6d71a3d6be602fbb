"""Has Why3 list the goals of a WhyML file, and export each as a file for the solver."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from profiles.model.blob import Blob
from profiles.model.facts.proof import Answer, Goal
from profiles.model.plan import Plan, both, execute, together
from profiles.model.requests import Command, Limits, Result
from profiles.moonbit.proof.solver import solve

_INPUT = "goals.mlw"
_LIMITS = Limits(seconds=300, memory_mib=2048, output_bytes=32 << 20)
_LISTED = re.compile(r"^  goal (\S+) :", re.MULTILINE)
_EXPORTED = re.compile(r'^;; Goal "?([^"\s]+)"?\s*$', re.MULTILINE)  # Why3 1.7 quotes the name


@dataclass(frozen=True)
class Why3:
    """How to call Why3: with which library, transformations and driver."""

    prove: tuple[str, ...]  # the command up to and including the options of `prove` that both calls share
    export: tuple[str, ...]  # the transformations and the driver
    environment: Mapping[str, str] = field(default_factory=dict)


# With `-C`, Why3 does not read the user's own configuration.
PROVE = ("{why3}", "-C", "{why3_config}", "prove", "--no-load-default-plugins", "--no-stdlib")
BUILTIN = Why3((*PROVE, "-L", "{why3_prelude}", "-L", "{why3_loadpath}"), ("-D", "{why3_driver}"))
TOOLS = ("why3", "why3_config", "why3_driver", "why3_plugins", "why3_loadpath", "why3_prelude", "z3")


@dataclass(frozen=True)
class Export:
    steps: tuple[str, str]  # the listing and the export
    tasks: dict[str, Blob | None]  # for each listed goal; None unless exactly one file has it
    problem: str | None = None  # why there are no tasks


def export(step: str, whyml: Blob, why3: Why3) -> Plan[Export]:
    """Has Why3 write a solver's file for each goal. No two goals may have the same name."""
    steps = f"{step}/list", f"{step}/export"
    command = partial(Command, limits=_LIMITS, overlay={_INPUT: whyml}, environment=dict(why3.environment))
    listing, exporting = yield from both(
        execute(command(step=steps[0], argv=(*why3.prove, "--print-theory", _INPUT))),
        execute(
            command(
                step=steps[1], argv=(*why3.prove, *why3.export, "-o", ".", _INPUT), collect_exact=("{root}/*.smt2",)
            )
        ),
    )
    if not listing.succeeded or listing.dropped_bytes:
        return Export(steps, {}, _complaint(listing))
    if not exporting.succeeded:
        return Export(steps, {}, _complaint(exporting))

    found: dict[str, list[Blob]] = {goal: [] for goal in _LISTED.findall(listing.stdout.text)}
    for task in exporting.files.values():
        names = _EXPORTED.findall(task.text)
        if len(names) != 1 or names[0] not in found:
            return Export(steps, {}, "Why3 exported a goal that it did not list")
        found[names[0]].append(task)
    return Export(steps, {goal: files[0] if len(files) == 1 else None for goal, files in found.items()})


def solve_file(step: str, whyml: Blob, why3: Why3, *settings: str) -> Plan[tuple[Export, list[Goal]]]:
    """Every goal of any WhyML file, with Z3's answer. The caller compares the names with those that it expects."""
    exported = yield from export(step, whyml, why3)

    def answered(number: int, name: str, task: Blob | None) -> Plan[Goal]:
        if task is None:
            return Goal(name, "correct", "missing", exported.steps[1])
        answer: Answer = yield from solve(f"{step}/solve/{number}", task, *settings)
        return Goal(name, "correct", answer, f"{step}/solve/{number}")

    tasks = enumerate(exported.tasks.items())
    return exported, (yield from together(answered(number, name, task) for number, (name, task) in tasks))


def _complaint(result: Result) -> str:
    if result.limit or result.error:
        return f"Why3 reached its {result.limit} limit" if result.limit else f"Why3 failed: {result.error}"
    last = result.stderr.text.rpartition('File "')[2]  # warnings come first, each with its position
    return f"Why3 failed: {' '.join(re.sub(r'^.*characters [-0-9]+:', '', last).split())[:300]}"
