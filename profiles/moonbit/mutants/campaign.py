"""A mutation campaign on a MoonBit module."""

from dataclasses import dataclass

from profiles.moonbit.module import Module
from profiles.mutation.campaign import Campaign


@dataclass(frozen=True, kw_only=True)
class ModuleCampaign(Campaign):
    module: Module
