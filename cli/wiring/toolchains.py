"""The options that say where a MoonBit campaign's tools are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from collectors.moonbit import embedded
from collectors.moonbit.native import native_locators
from collectors.moonbit.provers import prover_locators
from collectors.tools import Locator
from profiles.kinds import kind_of
from profiles.model.settings.profile import Profile


@Parameter(name="*", group="Tools")
@dataclass(frozen=True, kw_only=True)
class ToolPaths:
    moon_home: Path | None = None
    "Use the native MoonBit toolchain in this folder, not the embedded one."
    why3: Path | None = None
    "The Why3 executable; by default the one on the PATH."
    solver: Path | None = None
    "The Z3 executable; by default the one that is installed with Proofmark."
    turtles_bin: Path | None = None
    "The turtles executable, for a reviewed profile that asks for it."

    @property
    def toolchain(self) -> Literal["embedded", "native"]:
        return "native" if self.moon_home else "embedded"

    @property
    def named(self) -> list[str]:
        """The options that were given."""
        return [f"--{name.replace('_', '-')}" for name, path in vars(self).items() if path]


def locators_for(profile: Profile, paths: ToolPaths) -> dict[str, Locator]:
    """Where a run's tools are. A check's programs all come from the PATH, also one called `node` or `z3`."""
    return moonbit_locators(paths) if kind_of(profile).known_tools else {}


def moonbit_locators(paths: ToolPaths) -> dict[str, Locator]:
    provers = prover_locators(paths.why3, paths.solver)
    return {**embedded.LOCATORS, **provers, **native_locators(paths.moon_home, paths.turtles_bin, provers)}
