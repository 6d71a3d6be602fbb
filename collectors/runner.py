"""Carries out a plan and records it: each request before it starts, then its answer and what the plan concludes."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Protocol

from collectors.tools import Toolbox
from profiles.body import Body, Fact
from profiles.plan import Branch, Plan, Walk
from profiles.requests import Answer, Command, Identify, Request, Result


class Workers(Protocol):
    def run(self, command: Command) -> Result: ...

    def cancel(self) -> None: ...


def carry_out(
    plan: Plan[None], workers: Workers, toolbox: Toolbox, jobs: int, commit: Callable[[Sequence[Body]], None]
) -> None:
    """`commit` makes events durable. Answers that a cancellation cut short are never recorded."""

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
                    ready.append(body)
                    if isinstance(body, Fact):
                        walk.resume(branch)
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
