"""A Dask cluster's workers as they come and go, and calls to one of them."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from secrets import token_hex
from typing import Any, TypeVar, cast

from collectors.cluster.worker import Gone
from ledger.errors import ProofmarkError
from profiles.model.continuity import Digests
from profiles.model.phrases import plural

try:
    import dask.config
    from dask.utils import parse_timedelta
    from distributed import Client, KilledWorker
except ImportError as error:
    raise ProofmarkError("--scheduler needs Dask. Install it with: pip install 'proofmark[cluster]'") from error

T = TypeVar("T")

_POLL_SECONDS = 1.0


@dataclass(eq=False)
class RemoteWorker:
    """One Dask worker, and what this run has asked of it and sent to it."""

    address: str
    threads: int
    name: str = field(default_factory=lambda: f"worker-{token_hex(4)}")
    busy: int = 0
    turns: int = 0
    lost: bool = False
    refusal: str | None = None
    admission: threading.Lock = field(default_factory=threading.Lock)
    lease: object = None
    digests: Digests = field(default_factory=dict)
    has_source: bool = False
    blobs: set[str] = field(default_factory=set)


@contextmanager
def connected(address: str) -> Iterator["Members"]:
    if not address.strip():  # Dask would start a cluster of its own
        raise ProofmarkError("--scheduler takes the address of a Dask scheduler, such as tls://HOST:8786.")
    # The source goes in a task, so that it needs no path from here to a worker. Dask advises against large tasks.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = cast(Any, Client)(address, set_as_default=False, direct_to_workers=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ProofmarkError(
                f"There is no Dask scheduler to be reached at {address}: {error}. Start one with `dask scheduler`."
            ) from error
        try:
            yield Members(client)
        finally:
            client.close()


class Members:
    """Keeps track of the cluster's workers, and shares commands among them.

    Every method may be called from any thread.
    """

    def __init__(self, client: Any) -> None:
        self.all: list[RemoteWorker] = []
        self.cancelled = False
        self._client = client
        self.patience = float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))
        self._change = threading.Condition()
        self._polling = threading.Lock()
        self._next_poll = 0.0

    def wait_for_threads(self) -> int:
        """How many commands the cluster can run at once, as soon as it has a worker."""
        with self.turn():
            return sum(member.threads for member in self._usable())

    @contextmanager
    def turn(self) -> Iterator[RemoteWorker]:
        """A thread of the least busy worker."""
        member = self._take()
        try:
            yield member
        finally:
            with self._change:
                member.busy -= 1
                self._change.notify()

    def call(self, member: RemoteWorker, function: Callable[..., T], *arguments: object) -> T:
        """Run a function on one worker and wait for its value.

        Raises `Gone` if the worker is lost before it has answered.
        """
        future = self.start(member, function, *arguments)
        try:
            return cast(T, self.wait_for(member, future))
        finally:
            future.release()

    def wait_for(self, member: RemoteWorker, future: Any) -> object:
        """A task's value, or `Gone` once its worker is lost: Dask itself would wait for ever."""
        # `future.result(timeout)` would abandon the fetch at each timeout, so that a slow one never ended.
        fetching = self._client.gather(future, asynchronous=True)
        value = asyncio.run_coroutine_threadsafe(fetching, self._client.loop.asyncio_loop)
        try:
            while not (member.lost or self.cancelled):
                if wait([value], _POLL_SECONDS).done or value.cancelled():
                    return value.result()
                self._poll()
        except (KilledWorker, CancelledError) as error:
            raise Gone from error
        finally:
            value.cancel()
        raise Gone

    def start(
        self, member: RemoteWorker, function: Callable[..., object], *arguments: object, actor: bool = False
    ) -> Any:
        key = f"proofmark-{token_hex(16)}"
        task = partial(function, *arguments)  # or Dask would search the arguments for tasks and keys
        return self._client.submit(task, key=key, workers=[member.address], actor=actor)

    def call_outside_tasks(self, member: RemoteWorker, function: Callable[..., T], *arguments: object) -> T:
        """Run a function on one worker directly.

        Unlike a task, this reports a function that the worker cannot import.
        """
        try:
            answers = self._client.run(function, *arguments, workers=[member.address], callback_timeout=self.patience)
        except OSError as error:
            raise Gone from error
        return cast(T, answers[member.address])

    def cancel(self) -> None:
        with self._change:
            self.cancelled = True
            self._change.notify_all()

    def _usable(self) -> list[RemoteWorker]:
        return [member for member in self.all if not (member.lost or member.refusal)]

    def _take(self) -> RemoteWorker:
        deadline = time.monotonic() + self.patience
        while not self.cancelled:
            self._poll()
            with self._change:
                usable = self._usable()
                if free := [member for member in usable if member.busy < member.threads]:
                    member = min(free, key=lambda member: (member.busy / member.threads, member.turns))
                    member.busy += 1
                    member.turns += 1
                    return member
                if usable:
                    deadline = time.monotonic() + self.patience
                elif time.monotonic() > deadline:
                    raise self._no_worker()
                self._change.wait(_POLL_SECONDS)
        raise Gone

    def _poll(self) -> None:
        if time.monotonic() < self._next_poll or not self._polling.acquire(blocking=False):
            return
        try:
            threads = self._client.nthreads(callback_timeout=self.patience)
            self._next_poll = time.monotonic() + _POLL_SECONDS
            with self._change:
                for member in self.all:
                    member.lost |= member.address not in threads
                known = {member.address for member in self.all if not member.lost}
                self.all += [RemoteWorker(address, count) for address, count in threads.items() if address not in known]
                self._change.notify_all()
        except (OSError, RuntimeError, CancelledError) as error:
            raise ProofmarkError(f"The Dask scheduler no longer answers: {error}. Go on with --resume.") from error
        finally:
            self._polling.release()

    def _no_worker(self) -> ProofmarkError:
        refusals = dict.fromkeys(member.refusal for member in self.all if member.refusal)
        cause = f"Its workers were refused: {'; '.join(refusals)}." if refusals else "Start some with `dask worker`."
        return ProofmarkError(f"The cluster has had no usable worker for {plural(self.patience, 'second')}. {cause}")
