"""Lowers the fixture, pristine or with one edit, and has each of its goals exported and solved."""

from dataclasses import dataclass

from profiles.model.blob import Blob, blobs_of
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.proof import Goal, Label
from profiles.model.plan import Plan, execute
from profiles.model.requests import Command, Limits, escape
from profiles.model.results import ending
from profiles.moonbit.proof import why3
from profiles.moonbit.proof.asking import SETTINGS
from profiles.moonbit.proof.labels import UNDECIDED
from profiles.moonbit.proof.whyml.modules import lower_package
from profiles.moonbit.proof.whyml.theory import OutOfReach
from profiles.moonbit.reviewed.preparation import Preparation
from profiles.moonbit.toolchains.native.commands import ENVIRONMENT

OFFICIAL_TOOLS = ("moon_prelude", "moon_prelude_interface", "moon_why3_data", "why3_prove")

_WHYML = "{tmp}/implementation.mlw"
_OFFICIAL = why3.Why3(
    (*why3.PROVE, "-L", "{moon_prelude}", "-L", "{moon_why3_data}/stdlib"),
    ("-a", "inline_all", "-a", "remove_unused", "-D", "{moon_why3_data}/drivers/z3_471.drv"),
    {"WHY3DATA": "{moon_why3_data}"},
)
_OFFICIAL_SETTINGS = ("-t:5000",)  # five seconds, and Z3's own tactic, as in the reviewed export
_UNDECIDED = UNDECIDED | {"missing": "Why3 did not export exactly one task for {}"}


@dataclass(frozen=True)
class GoalAnswers:
    """The solver's answers to all the goals of one version of the fixture."""

    steps: tuple[str, ...]
    goals: tuple[Goal, ...] = ()
    problem: str | None = None  # why the goals are not the reviewed ones

    def label(self, changed_goal: str | None) -> tuple[Label, str]:
        if self.problem:
            return "INCONCLUSIVE", self.problem
        for goal in self.goals:
            if goal.answer in _UNDECIDED:
                return "INCONCLUSIVE", _UNDECIDED[goal.answer].format(goal.name)
        false = [goal.name for goal in self.goals if goal.answer == "sat"]
        if not false:
            count = len(self.goals)
            return "PROVED", "the one goal is UNSAT" if count == 1 else f"all {count} goals are UNSAT"
        if false == [changed_goal]:
            return "COUNTEREXAMPLE", f"only {changed_goal} is SAT; the solver was not asked for an input"
        return (
            "INCONCLUSIVE",
            f"{next(name for name in false if name != changed_goal)} is SAT, and its code is unchanged",
        )


def solve_goals(prepared: Preparation, step: str, edit: Mutant | None) -> Plan[GoalAnswers]:
    is_native = prepared.fixture.options.toolchain == "native"
    steps: tuple[str, ...] = (f"{step}/emit",) if is_native else ()
    whyml = (yield from _emitted(prepared, steps[0], edit)) if is_native else _lowered(prepared, edit)
    if isinstance(whyml, str):
        return GoalAnswers(steps, problem=whyml)
    caller, settings = (_OFFICIAL, _OFFICIAL_SETTINGS) if is_native else (why3.BUILTIN, SETTINGS)
    export, goals = yield from why3.solve_file(step, whyml, caller, *settings)
    steps = tuple(dict.fromkeys((*steps, *export.steps, *(goal.step for goal in goals))))
    return GoalAnswers(steps, tuple(goals), export.problem or _difference(goals, prepared.profile.fixture.goals))


def _difference(goals: list[Goal], reviewed: tuple[str, ...]) -> str | None:
    names = [goal.name for goal in goals]
    if sorted(names) == sorted(reviewed):
        return None
    lacking, extra = (
        ", ".join(sorted({*one} - {*other})) or "none" for one, other in ((reviewed, names), (names, reviewed))
    )
    return f"the goals are not the reviewed ones (lacking: {lacking}; extra: {extra})"


def _lowered(prepared: Preparation, edit: Mutant | None) -> Blob | str:
    """The WhyML, or why there is none."""
    try:
        text, _ = lower_package(prepared.program, prepared.fixture.module.name, edit)
    except OutOfReach as error:
        return f"the lowering does not support it: {error}"
    return Blob.of(text.encode())


def _emitted(prepared: Preparation, step: str, edit: Mutant | None) -> Plan[Blob | str]:
    module = prepared.fixture.module
    package = module.packages[module.name]
    files = {**module.files, **(prepared.fixture.overlay(edit) if edit else {})}
    result = yield from execute(
        Command(
            step=step,
            argv=(
                *("{moonc}", "prove", *(escape(f"./{path}") for path in package.sources + package.proofs)),
                *("-i", "{moon_prelude_interface}:prelude", "-pkg", module.name, "-pkg-type", "library", "-emit-only"),
                *("-whyml-output-path", _WHYML, "-proof-report-output-path", "{tmp}/emit-only.json"),
            ),
            limits=Limits(prepared.profile.timeout_seconds, memory_mib=8192),
            overlay=blobs_of(files),
            environment=ENVIRONMENT,
            collect=(_WHYML,),
        )
    )
    if not result.succeeded:
        return f"`moonc prove` did not lower it: {ending(result)}"
    if result.changes.keys() & files.keys():
        return "the source changed while `moonc prove` lowered it"
    return result.files.get(_WHYML) or "`moonc prove` wrote no WhyML"
