"""A toolchain whose test programs Proofmark's own driver starts, whoever has built them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from profiles.model.plan import Plan
from profiles.model.results import Build, Built, Overlay, TestRun
from profiles.model.tests import Test
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.trials import NO_MUTANT, Session, Trial, run_trials
from profiles.mutation.toolchain import Toolchain


@dataclass(frozen=True)
class Driven:
    bench: Bench
    node_version: str
    merge: bool = False  # see `compiling.build`
    advice: str = ""

    @property
    def takes_inputs(self) -> bool:
        """Whether the searcher can call its code with generated inputs. For that, Node must host the program."""
        return not self.bench.runs_apart

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        return building.build(self.bench, step, overlay, packages, tests, merge=self.merge)

    def test(self, step: str, built: Built, tests: Sequence[Test], seconds: float, *, thorough: bool) -> Plan[TestRun]:
        session = Session(self.bench, self.node_version, built, tests, seconds)
        answers = yield from run_trials(session, step, [Trial(NO_MUTANT, tuple(range(len(tests))))], thorough=thorough)
        return answers.runs[0]


def merging(toolchain: Toolchain) -> Toolchain:
    """The same toolchain, with suites in one program where it can do that."""
    return replace(toolchain, merge=True) if isinstance(toolchain, Driven) else toolchain
