"""Carries out a plan as a run's is, but with no ledger. For the commands that write to the source root."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from cli.wiring.conduct import Order, cores, key_path, snapshot_of
from cli.wiring.progress import progress
from cli.wiring.safeguards import hiding, require_no_link_to_key, safeguards_of
from collectors.executor import Executor
from collectors.runner import carry_out
from collectors.tools import new_toolbox
from ledger.errors import ProofmarkError
from profiles.model.body import Body
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Plan
from profiles.model.source import Source

T = TypeVar("T")


class PlanStopped(ProofmarkError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}\nNothing was written.")
        self.reason = reason


def carried_out(order: Order, plan_for: Callable[[Source], Plan[T]]) -> T:
    snapshot, toolbox = snapshot_of(order, salt=os.urandom(32)), new_toolbox(order.locators)
    require_no_link_to_key(snapshot, key_path(order))
    found: list[T] = []

    def plan() -> Plan[None]:
        found.append((yield from plan_for(snapshot.source)))

    def show(bodies: Sequence[Body]) -> None:
        for body in bodies:
            if isinstance(body, Stopped):
                raise PlanStopped(body.reason)
            observe(body)

    with progress() as observe, Executor(snapshot, toolbox.paths, hiding(safeguards_of(order.started))) as executor:
        carry_out(plan(), executor, toolbox, order.jobs or cores(), show)
    return found[0]
