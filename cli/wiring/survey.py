"""`proofmark init` on a MoonBit module: the survey, with the toolchain that builds the most."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from msgspec.structs import replace as amend

from cli.wiring.conduct import Order
from cli.wiring.unrecorded import PlanStopped, carried_out
from collectors.moonbit.native import own_moon_home
from collectors.tools import MissingTool
from profiles.kinds import plan_survey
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
        except PlanStopped as error:
            say(f"Your moon does not help. {error.reason}")
            found = _survey(order)
    assert isinstance(found, Survey)
    return found


def _has_moon() -> bool:
    with suppress(MissingTool):
        return bool(own_moon_home())
    return False


def _survey(order: Order, *, may_give_way: bool = False, refusal: Refusal | None = None) -> Survey | Refusal:
    profile = order.profile
    assert isinstance(profile, MutationProfile)
    return carried_out(order, partial(plan_survey, profile, order.options, may_give_way=may_give_way, refusal=refusal))
