"""What a campaign needs of a MoonBit toolchain, and what either one reports back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from profiles.blob import Blob
from profiles.citations import Row
from profiles.moonbit.diagnostics import Diagnostic
from profiles.moonbit.module import Module
from profiles.moonbit.suites import Test
from profiles.plan import Plan
from profiles.requests import Checkout, Result

Overlay = Mapping[str, bytes]  # whole files, by path from the source root


@dataclass(frozen=True)
class Bench:
    """Where and how a module is built and tested."""

    module: Module
    exact: bool  # a new checkout and a cold compiler for every command
    deny_warnings: bool
    memory_mib: int
    passed: tuple[str, ...] = ()
    added: Overlay = field(default_factory=dict)  # the module's files that are not the user's
    stands_alone: bool = False  # all of its files are in `added`
    ignore_warnings: bool = False  # for generated code: only the compiler's own errors stop a build
    stored_only: bool = False  # no test can read a file, so a checkout needs only what the compiler reads

    @property
    def checkout(self) -> Checkout:
        return "empty" if self.stands_alone else "fresh" if self.exact else "restored"

    def overlay(self, changed: Overlay) -> dict[str, Blob]:
        return {path: Blob.of(data) for path, data in sorted({**self.added, **changed}.items())}


@dataclass(frozen=True)
class Built:
    steps: tuple[str, ...]
    overlay: Overlay
    programs: Mapping[tuple[str, str], Blob] = field(default_factory=dict)  # by package and suite, if kept


@dataclass(frozen=True)
class Refused:
    """The compiler gave these reasons, each with a place in the source."""

    steps: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Broken:
    """The build ended in any other way."""

    steps: tuple[str, ...]
    reason: str


Build = Built | Refused | Broken


@dataclass(frozen=True)
class Failure:
    test: Test
    message: str


@dataclass(frozen=True)
class Halt:
    """Why the tests ended early, with no failure to show for it."""

    cause: Literal["time", "steps", "memory", "crash", "unclear"]
    detail: str
    test: Test | None = None  # where the limit was that test's own


@dataclass(frozen=True)
class TestRun:
    """With no failure and no halt, every test that was asked for passed."""

    __test__ = False

    step: str
    failures: tuple[Failure, ...] = ()  # in declared order, all before the halt
    halt: Halt | None = None
    seconds: float = 0
    changed: tuple[str, ...] = ()  # the checkout's files that the tests wrote or removed
    rows: tuple[Row, ...] = ()  # where all this was read; `moon` may need several commands for one run

    @property
    def passed(self) -> bool:
        return not self.failures and self.halt is None


class Toolchain(Protocol):
    @property
    def bench(self) -> Bench: ...

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        """Compile `packages`, and whatever `tests` need."""

    def test(self, step: str, built: Built, tests: Sequence[Test], seconds: float, *, thorough: bool) -> Plan[TestRun]:
        """Run `tests` in order. Unless `thorough`, it may stop at the first failure."""


def ending(result: Result) -> str:
    """How a command that did not succeed ended, in words."""
    if result.limit:
        return f"it ran out of {result.limit}"
    if result.error:
        return result.error
    how = f"signal {result.signal}" if result.exit_code is None else f"exit status {result.exit_code}"
    lines = result.stderr.text.strip().splitlines()
    telling = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "")
    return f"it ended with {how}" + (f": {telling.strip()[:300]}" if telling else "")
