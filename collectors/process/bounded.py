"""Running a process tree within limits of time, memory and output."""

import math
import os
import select
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from collectors.process.masking import Mask
from collectors.process.programs import Launch, Restriction
from collectors.process.safeguards import Safeguards
from profiles.model.requests import LimitHit, Limits

if sys.platform == "win32":
    from collectors.process.windows import Keeper
else:
    from collectors.process.posix import Keeper

CANCELLED = "The run was cancelled."
GAP = b"\n[...]\n"
_CHUNK = 1 << 16
_PIPE_CHUNKS = 64  # more than a pipe holds
_MEMORY_POLL_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Ending:
    """How a process tree ended: by itself, at a limit, or with an error."""

    status: int | None  # negative for a signal
    limit: LimitHit | None = None
    error: str | None = None


class Capture:
    """The head and tail of one stream, with all of it optionally copied to a descriptor."""

    def __init__(self, limit: int, mask: Mask, copy_to: int | None = None, copy_limit: float = math.inf) -> None:
        self._limit, self._mask, self._copy_to, self._copy_limit = limit, mask, copy_to, copy_limit
        self._room = limit + mask.longest  # a secret that lies across a cut must still be recognised
        self._head, self._tail = bytearray(), bytearray()
        self._total = 0

    @property
    def overflowed(self) -> bool:
        return self._total > self._copy_limit

    @property
    def unmasked(self) -> bytes | None:
        """All that was written, unless it was cut."""
        return bytes(self._head) if self._total <= self._limit else None

    def add(self, data: bytes) -> None:
        self._total += len(data)
        self._head += data[: self._room - len(self._head)]
        self._tail += data
        del self._tail[: max(0, len(self._tail) - self._room)]
        while data and self._copy_to is not None:
            try:
                data = data[os.write(self._copy_to, data) :]
            except BlockingIOError:  # a child can make the terminal that it shares with us non-blocking
                select.select([], [self._copy_to], [])

    def stored(self) -> tuple[bytes, int]:
        """The masked text, within the limit, and the number of bytes left out."""
        head, tail = bytes(self._head), bytes(self._tail)
        gap = GAP if self._limit > len(GAP) else b""
        half = (self._limit - len(gap)) // 2
        if self._total <= self._limit:
            whole = self._mask.apply(head)
            if len(whole) <= self._limit:
                return whole, 0
            return whole[:half] + gap + whole[len(whole) - half :], len(whole) - 2 * half
        head = head[: self._mask.around(head, half)[0]]
        tail = tail[self._mask.around(tail, len(tail) - half)[1] :]
        dropped = self._total - len(head) - len(tail)
        head, tail = self._mask.apply(head), self._mask.apply(tail)
        return head[:half] + gap + tail[max(0, len(tail) - half) :], dropped


class Launcher:
    """Starts process trees, from any thread, and can end them all."""

    def __init__(self, lifeline: int, safeguards: Safeguards, scratch: Path) -> None:
        """`lifeline` is a descriptor that is held open until every tree has ended."""
        self.cancelled = False
        self._lifeline = lifeline
        self._lock = threading.RLock()  # `cancel` may be called from a signal handler
        self._idle = [self._first_keeper(safeguards, scratch)]
        self._keepers = set(self._idle)

    def _first_keeper(self, safeguards: Safeguards, scratch: Path) -> Keeper:
        """Finds the best confinement that works. It then stands, so that no command can bring about a weaker one."""
        failures, hidden, agent = [], safeguards.hidden_here(), safeguards.agent_here()
        for choice in safeguards.choices():
            self.confinement = choice
            restriction = Restriction(choice.by, choice.guards, hidden, str(scratch), agent)
            self._restriction = restriction if choice.guards else None
            try:
                return Keeper(self._lifeline, self._restriction)
            except OSError as error:
                if not choice.guards:
                    raise
                failures.append(str(error))
        raise safeguards.refusal(failures)

    def take(self) -> Keeper:
        with self._lock:
            if self.cancelled:
                raise OSError(CANCELLED)
            keeper = self._idle.pop() if self._idle else Keeper(self._lifeline, self._restriction)
            self._keepers.add(keeper)
            return keeper

    def give_back(self, keeper: Keeper) -> None:
        with self._lock:
            if keeper.reusable:
                self._idle.append(keeper)
                return
            self._keepers.remove(keeper)
        keeper.close()

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            for keeper in self._keepers:
                keeper.stop()

    def close(self) -> None:
        self.cancel()
        while self._keepers:
            self._keepers.pop().close()


class Child:
    """A running process tree. It must be closed."""

    def __init__(self, launcher: Launcher, launch: Launch) -> None:
        self._launcher = launcher
        self._next_poll = time.monotonic() + _MEMORY_POLL_SECONDS
        self._pipes: dict[int, int] = {}  # descriptor -> 0 for stdout, 1 for stderr
        self._stdin: int | None = None
        self._keeper = launcher.take()
        self._started = False
        try:
            self._start(launch)
        except BaseException:
            self.close()
            raise

    def _start(self, launch: Launch) -> None:
        with ExitStack() as theirs:
            if launch.stdin == "pipe":
                stdin, self._stdin = os.pipe()
            else:
                stdin = os.open(os.devnull, os.O_RDONLY)
            theirs.callback(os.close, stdin)
            streams = [stdin]
            for stream in range(2):
                reader, writer = os.pipe()
                theirs.callback(os.close, writer)
                self._pipes[reader] = stream
                streams.append(writer)
            self._keeper.start(launch, streams)
            self._started = True

    @property
    def alive(self) -> bool:
        return self._keeper.status is None

    def tell(self, data: bytes) -> None:
        assert self._stdin is not None
        os.write(self._stdin, data)

    def watch(
        self,
        limits: Limits,
        sinks: Sequence[Callable[[bytes], None]],
        answered: Callable[[], bool] = lambda: False,
        overflowed: Callable[[], bool] = lambda: False,
    ) -> Ending:
        """Feed stdout and stderr to `sinks` until the tree has ended or, with a status of None, has `answered`."""
        deadline = math.inf if limits.seconds is None else time.monotonic() + limits.seconds
        limit: LimitHit | None = None
        while self.alive and not answered():
            wake = min(deadline, math.inf if limits.memory_mib is None else self._next_poll)
            self._pump(sinks, min(max(0, wake - time.monotonic()), _LONGEST_WAIT_SECONDS))
            if self.alive and not answered():
                limit = "output" if overflowed() else self._exceeded(deadline, limits.memory_mib)
                if limit:
                    self._end()
        self.drain(sinks)
        if self._launcher.cancelled:
            return Ending(self._keeper.status, limit, CANCELLED)
        if self._keeper.lost:
            return Ending(None, limit, "The process that watched over the command was killed.")
        return Ending(self._keeper.status, limit)

    def drain(self, sinks: Sequence[Callable[[bytes], None]]) -> None:
        """Read what has been written, without waiting for a writer that may never close its end."""
        for _ in range(_PIPE_CHUNKS):
            if not self._pump(sinks, 0):
                return

    def _exceeded(self, deadline: float, memory_mib: int | None) -> LimitHit | None:
        now = time.monotonic()
        if now >= deadline:
            return "time"
        if memory_mib is not None and now >= self._next_poll:
            self._next_poll = now + _MEMORY_POLL_SECONDS
            if self._keeper.resident_bytes() > memory_mib << 20:
                return "memory"
        return None

    def _pump(self, sinks: Sequence[Callable[[bytes], None]], seconds: float) -> bool:
        ready = self._keeper.wait(self._pipes, seconds)
        for pipe in ready:
            data = os.read(pipe, _CHUNK)
            try:
                sinks[self._pipes[pipe]](data)
            except BrokenPipeError:  # whoever read our output has gone, and the child should learn that
                data = b""
            if not data:
                del self._pipes[pipe]
                os.close(pipe)
        return bool(ready)

    def _end(self) -> None:
        self._keeper.stop()
        while self.alive:
            self._keeper.wait((), None)

    def close(self) -> None:
        if self._started and self.alive:
            self._end()
        for descriptor in (*self._pipes, self._stdin):
            if descriptor is not None:
                os.close(descriptor)
        self._launcher.give_back(self._keeper)
