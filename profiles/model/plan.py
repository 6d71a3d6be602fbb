"""Plans: pure generators that ask for observations and state what follows from them.

The same plan runs twice. The runner answers its requests from the world, the auditor from the ledger. So a plan may
depend on nothing but its arguments and its answers: no clock, no randomness, no set order, no state that its branches
share and change.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

from ledger.errors import ProofmarkError
from profiles.model.body import Fact
from profiles.model.facts.stop import Stopped
from profiles.model.requests import Command, Identified, Identify, Request, Result, Tool

T = TypeVar("T")
U = TypeVar("U")
F = TypeVar("F", bound=Fact)


@dataclass(frozen=True)
class _Fork:
    plans: Iterator["Plan[Any]"]


@dataclass(frozen=True)
class _Recall:
    kind: str
    subject: str


Plan: TypeAlias = Generator[Request | Fact | _Fork | _Recall, Any, T]


class Blocked(ProofmarkError):
    """The campaign cannot go on, or its evidence contradicts itself.

    Raised in one branch, it ends the others too. So a plan may catch it from a branch only to raise it in other words.
    """


class Inconclusive(ProofmarkError):
    """The campaign cannot reach a result that may be relied on."""


def execute(command: Command) -> Plan[Result]:
    return cast(Result, (yield command))


def identify(step: str, *names: str) -> Plan[dict[str, Tool]]:
    answer = cast(Identified, (yield Identify(step, names)))
    for name in names:
        if name not in answer.tools:
            raise Blocked(answer.missing.get(name, f"The tool {name} is missing."))
    return answer.tools


def require_pins(pins: Mapping[str, str]) -> Plan[None]:
    tools = (yield from identify("tools/pinned", *pins)) if pins else {}
    for name, pinned in pins.items():
        if tools[name].digest != pinned.lower():
            raise Blocked(f"The profile pins {name} to the SHA-256 {pinned}, but this one has {tools[name].digest}.")


def state(*facts: Fact) -> Plan[None]:
    for fact in facts:  # noqa: UP028  a tuple's iterator cannot be sent to
        yield fact


def recall(kind: type[F], subject: str) -> Plan[F | None]:
    """In an audit, what the signer stated there; in a run, None. It is hostile input, and no claim may rest on it."""
    return cast(F | None, (yield _Recall(kind.kind, subject)))


def together(plans: Iterable[Plan[T]]) -> Plan[list[T]]:
    """Run plans side by side, starting each only when a worker is free. The first one's error is raised at the end.

    Only `Blocked` does not wait for the others' commands.
    """
    return cast(list[T], (yield _Fork(iter(plans))))


def both(first: Plan[T], second: Plan[U]) -> Plan[tuple[T, U]]:
    plans: list[Plan[Any]] = [first, second]
    one, other = yield from together(plans)
    return one, other


def _until_stopped(plan: Plan[None]) -> Plan[None]:
    try:
        yield from plan
    except ProofmarkError as error:
        yield Stopped("inconclusive" if isinstance(error, Inconclusive) else "blocked", str(error))


@dataclass(eq=False)
class Branch:
    """One thread of a plan."""

    plan: Plan[Any]
    parent: "Branch | None" = None
    position: int = 0
    after: int = -1  # the newest event that this branch depends on
    incoming: Any = None
    unstarted: Iterator[Plan[Any]] | None = None
    results: list[Any] = field(default_factory=list)
    running: int = 0
    joined_after: int = -1

    @property
    def path(self) -> tuple[int, ...]:
        return (*self.parent.path, self.position) if self.parent else ()


Stated: TypeAlias = Callable[[str, str], Fact | None]  # answers `recall`, by kind and subject


class Walk:
    """Steps through a plan and its branches. Whoever drives it takes steps with `next` and replies with `resume`."""

    def __init__(self, plan: Plan[None], after: int = -1, stated: Stated = lambda *_: None) -> None:
        self._stated = stated
        self.finished = False
        self.after = after
        self._ready = [Branch(_until_stopped(plan), after=after)]
        self._blocked: list[Branch] = []  # whose parents still wait for other branches

    @property
    def is_blocked(self) -> bool:
        """Whether the plan will stop whatever the answers, so that no more commands need to be carried out."""
        return bool(self._blocked)

    def resume(self, branch: Branch, answer: object = None, seq: int = -1) -> None:
        branch.incoming = answer
        branch.after = max(branch.after, seq)
        self._ready.append(branch)

    def next(self, *, may_stop: bool = True) -> tuple[Branch, Request | Fact] | None:
        """The next request or fact, with its branch. None once the plan has finished, or while every branch waits.

        A blocked plan first goes as far as its answers take it, and then, if it `may_stop`, waits for no more. So what
        it states depends on which answers it got, and not on their order.
        """
        while self._ready or (self._blocked and may_stop):
            if not self._ready:
                self._stop_waiting()
            branch = self._ready.pop()
            if branch.unstarted is not None:
                self._start_child(branch, branch.unstarted)
                continue
            try:
                if isinstance(branch.incoming, ProofmarkError):
                    step = branch.plan.throw(branch.incoming)
                else:
                    step = branch.plan.send(branch.incoming)
            except StopIteration as stop:
                self._end(branch, stop.value)
            except ProofmarkError as error:
                self._end(branch, error)
            else:
                if isinstance(step, _Recall):
                    self.resume(branch, self._stated(step.kind, step.subject))
                elif isinstance(step, _Fork):
                    branch.unstarted, branch.results = step.plans, []
                    self._ready.append(branch)
                else:
                    return branch, step
        return None

    def _start_child(self, parent: Branch, unstarted: Iterator[Plan[Any]]) -> None:
        plan = next(unstarted, None)
        if plan is None:
            parent.unstarted = None
            self._join(parent)
            return
        self._ready += [parent, Branch(plan, parent, len(parent.results), parent.after)]
        parent.results.append(None)
        parent.running += 1

    def _end(self, branch: Branch, result: object) -> None:
        parent = branch.parent
        if parent is None:
            self.finished, self.after = True, branch.after
            return
        parent.results[branch.position] = result
        parent.running -= 1
        if isinstance(result, Blocked):
            self._blocked.append(branch)
        parent.joined_after = max(parent.joined_after, branch.after)
        self._join(parent)

    def _stop_waiting(self) -> None:
        parent = min(self._blocked, key=lambda branch: branch.path).parent
        assert parent
        parent.running, self._blocked = 0, []
        self._join(parent)

    def _join(self, parent: Branch) -> None:
        if parent.running == 0 and parent.unstarted is None:
            self._blocked = [branch for branch in self._blocked if branch.parent is not parent]
            error = next((result for result in parent.results if isinstance(result, ProofmarkError)), None)
            self.resume(parent, error or parent.results, parent.joined_after)
