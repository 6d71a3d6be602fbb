"""Carries out a plan and records it: each request before it starts, then its answer and what the plan concludes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

from collectors.tools import Toolbox
from profiles.model.body import Body, Fact
from profiles.model.plan import Branch, Plan, Walk
from profiles.model.requests import Answer, Command, Identify, Request, Result

Commit = Callable[[Sequence[Body]], None]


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

    `commit` makes events durable. Answers that a cancellation cut short are never recorded.
    """

    def answer(request: Request) -> Answer:
        return toolbox.identify(request) if isinstance(request, Identify) else workers.run(request)

    walk = Walk(plan)
    running: dict[Future[Answer], Branch] = {}
    ready: list[Body] = []
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while not walk.finished:
                starting: list[tuple[Branch, Request]] = []
                while len(running) + len(starting) < jobs and (step := walk.next()):
                    branch, body = step
                    if not earlier.holds(body):
                        ready.append(body)
                    if isinstance(body, Fact):
                        walk.resume(branch)
                    elif body.step in earlier.answers:
                        walk.resume(branch, earlier.answers[body.step])
                    else:
                        starting.append((branch, body))
                commit(ready)
                ready = []
                running |= {pool.submit(answer, request): branch for branch, request in starting}
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    ready.append(future.result())
                    walk.resume(running.pop(future), future.result())
        except BaseException:
            workers.cancel()
            raise
