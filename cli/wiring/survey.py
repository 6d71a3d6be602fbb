"""`proofmark init` on a MoonBit module: carries out the survey as a run's plan is, but with no ledger."""

import os
from collections.abc import Sequence

from cli.wiring.conduct import Order, cores, key_path, snapshot_of
from cli.wiring.safeguards import hiding, require_no_link_to_key, safeguards_of
from collectors.collection import Observer
from collectors.executor import Executor
from collectors.runner import carry_out
from collectors.tools import new_toolbox
from ledger.errors import ProofmarkError
from profiles.kinds import plan_survey
from profiles.model.body import Body
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Plan
from profiles.model.settings.mutation import MutationProfile
from profiles.model.survey import Survey


def surveyed(order: Order, observe: Observer) -> Survey:
    profile = order.profile
    assert isinstance(profile, MutationProfile)
    snapshot, toolbox = snapshot_of(order, salt=os.urandom(32)), new_toolbox(order.locators)
    require_no_link_to_key(snapshot, key_path(order))
    found: list[Survey] = []

    def plan() -> Plan[None]:
        found.append((yield from plan_survey(profile, order.options, snapshot.source)))

    def show(bodies: Sequence[Body]) -> None:
        for body in bodies:
            if isinstance(body, Stopped):
                raise ProofmarkError(f"{body.reason}\nNothing was written.")
            observe(body)

    with Executor(snapshot, toolbox.paths, hiding(safeguards_of(order.started))) as executor:
        carry_out(plan(), executor, toolbox, order.jobs or cores(), show)
    return found[0]
