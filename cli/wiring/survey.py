"""`proofmark init` on a MoonBit module: carries out the survey as a run's plan is, but with no ledger."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as amend

from cli.wiring.conduct import Order, cores, key_path, snapshot_of
from cli.wiring.progress import progress
from cli.wiring.safeguards import hiding, require_no_link_to_key, safeguards_of
from collectors.executor import Executor
from collectors.moonbit.native import own_moon_home
from collectors.runner import carry_out
from collectors.tools import MissingTool, new_toolbox
from ledger.errors import ProofmarkError
from profiles.kinds import plan_survey
from profiles.model.body import Body
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Plan
from profiles.model.settings.mutation import MutationProfile
from profiles.model.survey import Refusal, Survey


def surveyed(order: Order, say: Callable[[str], None]) -> Survey:
    """With the toolchain that was asked for. If none was, with the user's own where that builds more."""
    assert isinstance(order.profile, MutationProfile)
    is_open = order.options.toolchain == "embedded" and order.profile.toolchain is None
    found = _survey(order, may_give_way=is_open and _has_moon())
    if isinstance(found, Refusal):
        say(f"The embedded compiler refuses {next(iter(found.refused.values()))}")
        say("Trying your own moon.")
        try:
            found = _survey(replace(order, options=amend(order.options, toolchain="native")), refusal=found)
        except _Stopped as error:
            say(f"Your moon does not help. {error.reason}")
            found = _survey(order)
    assert isinstance(found, Survey)
    return found


class _Stopped(ProofmarkError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}\nNothing was written.")
        self.reason = reason


def _has_moon() -> bool:
    with suppress(MissingTool):
        return bool(own_moon_home())
    return False


def _survey(order: Order, *, may_give_way: bool = False, refusal: Refusal | None = None) -> Survey | Refusal:
    profile = order.profile
    assert isinstance(profile, MutationProfile)
    snapshot, toolbox = snapshot_of(order, salt=os.urandom(32)), new_toolbox(order.locators)
    require_no_link_to_key(snapshot, key_path(order))
    found: list[Survey | Refusal] = []

    def plan() -> Plan[None]:
        options, source = order.options, snapshot.source
        found.append((yield from plan_survey(profile, options, source, may_give_way=may_give_way, refusal=refusal)))

    def show(bodies: Sequence[Body]) -> None:
        for body in bodies:
            if isinstance(body, Stopped):
                raise _Stopped(body.reason)
            observe(body)

    with progress() as observe, Executor(snapshot, toolbox.paths, hiding(safeguards_of(order.started))) as executor:
        carry_out(plan(), executor, toolbox, order.jobs or cores(), show)
    return found[0]
