"""Puts many queries to Why3 in one call, and each to Z3 on its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from profiles.model.blob import Blob
from profiles.model.facts.proof import Answer, Goal, Question
from profiles.model.plan import Plan, both, together
from profiles.moonbit.proof import why3
from profiles.moonbit.proof.solver import solve
from profiles.moonbit.proof.whyml.modules import Query

# Z3's default tactic gives up on some methods after a number of seconds, so its answers would depend on the load.
SETTINGS = ("rlimit=1000000", "tactic.default_tactic=smt")
MODELS_ONLY = ("smt.ematching=false",)  # where SAT is hoped for, matching on quantifiers only uses up the limit
_BATCH = 48


@dataclass(frozen=True)
class Task:
    """A goal as Why3 exported it for the solver."""

    goal: str
    file: Blob | None
    steps: tuple[str, ...]  # the listing and the export
    problem: str | None  # why there is no file


@dataclass(frozen=True)
class Reply:
    goal: Goal
    steps: tuple[str, ...]
    problem: str | None = None
    task: Blob | None = None  # what the solver was given

    @property
    def answer(self) -> Answer:
        return self.goal.answer


def exported(step: str, queries: Sequence[Query]) -> Plan[list[Task]]:
    starts = range(0, len(queries), _BATCH)
    batches = yield from together(_batch(f"{step}/{start}", queries[start : start + _BATCH]) for start in starts)
    return [task for batch in batches for task in batch]


def answered(step: str, task: Task, question: Question, part: str = "", *settings: str) -> Plan[Reply]:
    if task.file is None:
        return Reply(Goal(task.goal, question, "missing", task.steps[-1], part), task.steps, task.problem)
    answer = yield from solve(step, task.file, *SETTINGS, *settings, *(MODELS_ONLY if question == "no_input" else ()))
    return Reply(Goal(task.goal, question, answer, step, part), (*task.steps, step), task=task.file)


def asked(step: str, queries: Sequence[tuple[str, Question, Query]]) -> Plan[list[Reply]]:
    """Exports and solves the queries. Each comes with the step of the function or mutant that it is about."""
    tasks = yield from exported(step, [query for _, _, query in queries])
    pairs = zip(queries, tasks, strict=True)
    return (
        yield from together(answered(f"{about}/{question}", task, question) for (about, question, _), task in pairs)
    )


def _batch(step: str, queries: Sequence[Query]) -> Plan[list[Task]]:
    names = [f"{query.name}'0{number}" for number, query in enumerate(queries)]  # no other name has a leading zero
    whyml = "".join(f"module Q{number}\n{query.named(names[number])}\nend\n\n" for number, query in enumerate(queries))
    export = yield from why3.export(step, Blob.of(whyml.encode()), why3.BUILTIN)
    if export.problem and len(queries) > 1:  # one module that Why3 refuses must not take the others with it
        half = len(queries) // 2
        first, second = yield from both(_batch(f"{step}a", queries[:half]), _batch(f"{step}b", queries[half:]))
        return first + second

    tasks = []
    for name, query in zip(names, queries, strict=True):
        file = export.tasks.get(f"{name}'vc")
        problem = export.problem or f"Why3 did not list and export the goal {query.goal}"
        tasks.append(Task(query.goal, file, export.steps, None if file else problem))
    return tasks
