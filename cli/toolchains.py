"""The options that say where a MoonBit campaign's tools are."""

from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from collectors.provers import prover_locators
from collectors.toolchains import embedded
from collectors.toolchains.native import native_locators
from collectors.tools import Locator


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


def moonbit_locators(paths: ToolPaths) -> dict[str, Locator]:
    provers = prover_locators(paths.why3, paths.solver)
    return {**embedded.LOCATORS, **provers, **native_locators(paths.moon_home, paths.turtles_bin, provers)}
