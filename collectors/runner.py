"""Carries out a plan and records it: each request before it starts, then its answer and what the plan concludes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

from collectors.tools import Toolbox
from profiles.model.body import Body, Fact
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Branch, Plan, Walk
from profiles.model.requests import Answer, Command, Identify, Request, Result

Commit = Callable[[Sequence[Body]], None]
_Running = dict[Future[Answer], tuple[Branch, Request]]


class Workers(Protocol):
    """Whatever carries out commands: this machine, or a cluster."""

    def run(self, command: Command) -> Result: ...

    def cancel(self) -> None: ...


@dataclass(frozen=True)
class Earlier:
    """What the ledger of a resumed run holds already. None of it is recorded again, and its answers stand."""

    started: Collection[str]  # steps
    answers: Mapping[str, Answer]
    claims: Collection[tuple[str, str]]  # kinds and subjects

    def holds(self, body: Request | Fact) -> bool:
        return (body.kind, body.subject) in self.claims if isinstance(body, Fact) else body.step in self.started


NOTHING_YET = Earlier((), {}, ())


def carry_out(
    plan: Plan[None], workers: Workers, toolbox: Toolbox, jobs: int, commit: Commit, earlier: Earlier = NOTHING_YET
) -> None:
    """Answer the requests of a plan, `jobs` at a time, and record each event.

    `commit` makes events durable. Answers that a cancellation cut short are never recorded. Once the plan is blocked,
    no command starts and those that run are ended. Tools are still identified: that is quick, and cannot be ended.
    """

    def answer(request: Request) -> Answer:
        return toolbox.identify(request) if isinstance(request, Identify) else workers.run(request)

    walk = Walk(plan)
    running: _Running = {}
    ready: list[Body] = []
    is_stopping = (Stopped.kind, "") in earlier.claims
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while not walk.finished:
                starting: list[tuple[Branch, Request]] = []
                while is_stopping or len(running) + len(starting) < jobs:
                    step = walk.next(may_stop=is_stopping and not (running or starting))
                    if walk.is_blocked and not is_stopping:
                        is_stopping, running = True, _without_commands(running, workers)
                        starting = [(branch, request) for branch, request in starting if isinstance(request, Identify)]
                    if step is None:
                        break
                    branch, body = step
                    if isinstance(body, Fact):
                        walk.resume(branch)
                    elif body.step in earlier.answers:
                        walk.resume(branch, earlier.answers[body.step])
                    elif isinstance(body, Command) and is_stopping:
                        continue
                    else:
                        starting.append((branch, body))
                    if not earlier.holds(body):
                        ready.append(body)
                commit(ready)
                ready = []
                running |= {pool.submit(answer, request): (branch, request) for branch, request in starting}
                assert running or walk.finished or walk.is_blocked, "a plan went on after it was blocked"
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    ready.append(future.result())
                    walk.resume(running.pop(future)[0], future.result())
        except BaseException:
            workers.cancel()
            raise


def _without_commands(running: _Running, workers: Workers) -> _Running:
    """Ends the commands, and gives what is left."""
    left = {future: asked for future, asked in running.items() if isinstance(asked[1], Identify)}
    if len(left) < len(running):
        workers.cancel()
    return left
