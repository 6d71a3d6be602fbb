"""What is read from Why3's two commands, with made-up results."""

import pytest

from profiles.model.blob import Blob
from profiles.model.plan import Walk
from profiles.model.requests import Result
from profiles.moonbit.proof import why3

GOAL = ";; Goal f\n"


def solved(listing=None, exporting=None, task=None):
    """Why3 lists the goal `f`, and exports `task`."""
    returned = []

    def plan():
        returned.append((yield from why3.solve_file("file", Blob.of(b""), why3.BUILTIN)))

    clean = {"exit_code": 0, "stdout": Blob.of(b"  goal f : true"), "stderr": Blob.of(b"no such theory")}
    files = {"f.smt2": Blob.of(task.encode())} if task else {}
    fields = {"file/list": listing or {}, "file/export": {"files": files} | (exporting or {})}
    walk = Walk(plan())
    while step := walk.next():
        branch, command = step
        given = clean | fields[command.step]
        walk.resume(branch, Result(step=command.step, request="", executable=None, input_tree="", seconds=0, **given))
    return returned[0]


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"listing": {"exit_code": 1}}, "Why3 failed: no such theory"),
        ({"listing": {"dropped_bytes": 1}}, "Why3 failed: no such theory"),
        ({"listing": {"exit_code": None, "limit": "time"}}, "Why3 reached its time limit"),
        ({"exporting": {"exit_code": None, "error": "it did not start"}}, "Why3 failed: it did not start"),
        ({"task": GOAL * 2}, "Why3 exported a goal that it did not list"),
    ],
)
def test_a_fault_in_either_command_leaves_no_goal(fault, problem):
    export, goals = solved(**{"task": GOAL} | fault)
    assert (export.problem, goals) == (problem, [])


def test_a_goal_without_a_file_is_missing():
    export, goals = solved()
    assert (export.problem, [(goal.name, goal.answer) for goal in goals]) == (None, [("f", "missing")])
