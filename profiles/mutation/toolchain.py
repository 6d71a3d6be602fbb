"""What a campaign needs of a toolchain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from profiles.model.citations import Citation
from profiles.model.plan import Plan
from profiles.model.results import Build, Built, Overlay, TestRun
from profiles.model.tests import Test


class Toolchain(Protocol):
    @property
    def advice(self) -> str:
        """A sentence for a user whose unmutated source it does not build, or nothing."""

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        """Compile `packages`, and whatever `tests` need."""

    def test(self, step: str, built: Built, tests: Sequence[Test], seconds: float, *, thorough: bool) -> Plan[TestRun]:
        """Run `tests` in order. Unless `thorough`, it may stop at the first failure."""


@dataclass(frozen=True)
class Oracle:
    """A toolchain on which the campaign's tests have passed."""

    toolchain: Toolchain
    pristine: Built
    seconds: float  # the limit for one run of tests
    cites: tuple[Citation, ...] = ()  # the two runs in which they passed
    # Given a step, a mutant's build and tests of which one halts: those to run so that another fails, if there are any.
    failing_past_a_halt: Callable[[str, Built, Sequence[Test]], Plan[Sequence[Test]]] | None = None
