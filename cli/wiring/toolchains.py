"""The options that say where a MoonBit campaign's tools are."""

from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from collectors.moonbit import embedded
from collectors.moonbit.native import native_locators
from collectors.moonbit.provers import prover_locators
from collectors.tools import Locator
from profiles.kinds import kind_of
from profiles.model.options import ToolchainName
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import Profile


@Parameter(name="*", group="Tools")
@dataclass(frozen=True, kw_only=True)
class ToolPaths:
    moon_home: Path | None = None
    "Use the MoonBit toolchain in this folder, whatever the profile says."
    why3: Path | None = None
    "The Why3 executable; by default the one on the PATH."
    solver: Path | None = None
    "The Z3 executable; by default the one that is installed with Proofmark."
    turtles_bin: Path | None = None
    "The turtles executable, for a reviewed profile that asks for it."

    def toolchain_for(self, profile: Profile | None) -> ToolchainName:
        is_asked_for = isinstance(profile, MutationProfile) and profile.toolchain == "native"
        return "native" if self.moon_home or is_asked_for else "embedded"

    @property
    def named(self) -> list[str]:
        """The options that were given."""
        return [f"--{name.replace('_', '-')}" for name, path in vars(self).items() if path]


def locators_for(profile: Profile, paths: ToolPaths, *, finds_moon: bool = False) -> dict[str, Locator]:
    """Where a run's tools are. A check's programs all come from the PATH, also one called `node` or `z3`.

    With `finds_moon`, the user's own toolchain need not be named. An audit never has that: its ledger would decide.
    """
    return moonbit_locators(paths, finds_moon=finds_moon) if kind_of(profile).known_tools else {}


def moonbit_locators(paths: ToolPaths, *, finds_moon: bool = False) -> dict[str, Locator]:
    provers = prover_locators(paths.why3, paths.solver)
    native = native_locators(paths.moon_home, paths.turtles_bin, provers, finds_home=finds_moon)
    return {**embedded.LOCATORS, **provers, **native}
