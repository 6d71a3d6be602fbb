"""A blocked plan starts nothing more, ends what runs, and stops for a reason that its recorded answers give again."""

import threading

import pytest

from collectors.runner import Earlier, carry_out
from collectors.tools import Toolbox
from profiles.model.blob import Blob
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Blocked, Inconclusive, Walk, both, execute, together
from profiles.model.requests import Command, Limits, Result


class Workers:
    """The command `endless` runs until it is cancelled."""

    def __init__(self):
        self.ran, self.cancelled = [], threading.Event()

    def run(self, command):
        self.ran.append(command.step)
        assert command.step != "endless" or self.cancelled.wait(30)
        output = {"stdout": Blob.of(b""), "stderr": Blob.of(b"")}
        return Result(step=command.step, request="", executable=None, input_tree="", exit_code=0, seconds=0, **output)

    def cancel(self):
        self.cancelled.set()


def step(name, error=None):
    yield from execute(Command(step=name, argv=("true",), limits=Limits(None)))
    if error:
        raise error(name)


def blocked_at_once():
    raise Blocked("at once")
    yield


def carried_out(plan, jobs, **earlier):
    workers, bodies = Workers(), []
    carry_out(plan, workers, Toolbox({}), jobs, bodies.extend, **earlier)
    return workers, bodies


def replayed(plan, bodies):
    answers, walk, facts = {body.step: body for body in bodies if isinstance(body, Result)}, Walk(plan), []
    while found := walk.next():
        branch, body = found
        if isinstance(body, Stopped):
            facts.append(body)
            walk.resume(branch)
        elif body.step in answers:
            walk.resume(branch, answers[body.step])
    return facts


def nested():
    return both(step("endless"), together([step("bad", Blocked), *(step(f"later {n}") for n in range(50))]))


def test_nothing_more_starts_and_what_runs_is_ended():
    workers, bodies = carried_out(nested(), 2)
    assert sorted(workers.ran) == ["bad", "endless"]
    assert [body.kind for body in bodies] == [Command.kind, Command.kind, Result.kind, Stopped.kind]
    assert replayed(nested(), bodies) == bodies[-1:] == [Stopped("blocked", "bad")]


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_of_several_faults_the_replay_finds_the_same(jobs):
    def plan():
        return together([both(step("a"), step("b", Blocked)), step("c", Blocked), blocked_at_once()])

    _, bodies = carried_out(plan(), jobs)
    assert replayed(plan(), bodies) == bodies[-1:]


def test_a_run_that_had_stopped_starts_nothing_when_it_is_resumed():
    _, bodies = carried_out(nested(), 2)
    workers, more = carried_out(
        nested(), 1, earlier=Earlier({"endless", "bad"}, {"bad": bodies[2]}, {(Stopped.kind, "")})
    )
    assert (workers.ran, more) == ([], [])


def test_an_inconclusive_branch_lets_the_others_finish():
    workers, bodies = carried_out(together([step("doubtful", Inconclusive), step("other")]), 1)
    assert (workers.ran, bodies[-1]) == (["doubtful", "other"], Stopped("inconclusive", "doubtful"))
