"""What runs in a Dask worker: one run's own executor, tools and blobs."""

import os
import threading
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from collectors.cluster.parcel import Parcel, unpack
from collectors.executor import Executor
from collectors.process.bounded import CANCELLED
from collectors.process.safeguards import Safeguards
from collectors.tools import Locator, Toolbox, new_toolbox
from ledger.chain import digest
from ledger.keys import default_key_path
from ledger.scratch import scratch_folder
from profiles.model.body import decode
from profiles.model.continuity import Digests
from profiles.model.requests import Command, Identify, Result

MakeLocators = Callable[[], Mapping[str, Locator]]


class Gone(ConnectionError):
    """The worker no longer has this run's executor, or the cluster no longer has the worker."""


@dataclass
class _RunState:
    toolbox: Toolbox
    stack: ExitStack = field(default_factory=ExitStack)
    executor: Executor | None = None
    blobs: Path = Path()


_states: dict[str, _RunState] = {}


class Lease:
    """Ties a run's state on this worker to its coordinator.

    Dask keeps this for as long as the coordinator wants it. However that ends, the executor and its commands end too.
    """

    def __init__(self, name: str, make_locators: MakeLocators) -> None:
        _states[name] = _RunState(new_toolbox(make_locators()))
        weakref.finalize(self, _release, name)


def _release(name: str) -> None:
    threading.Thread(target=_states.pop(name).stack.close).start()  # this is called in the worker's event loop


def _state(name: str) -> _RunState:
    try:
        return _states[name]
    except KeyError:
        raise Gone from None


def variables_among(passed: Sequence[str]) -> list[str]:
    """Which of these environment variables are set here. Their values never travel: a test gets the worker's own."""
    return [name for name in passed if name in os.environ]


def identify(name: str, tools: tuple[str, ...]) -> Digests:
    found = _state(name).toolbox.identify(Identify("worker", tools)).tools
    return {tool: found[tool].digest if tool in found else None for tool in tools}


def receive(name: str, parcel: Parcel, safeguards: Safeguards) -> None:
    state = _state(name)
    folder, _ = state.stack.enter_context(scratch_folder())
    state.blobs = folder / "blobs"
    state.blobs.mkdir()
    safeguards = replace(safeguards, hidden=(*safeguards.hidden, default_key_path()))
    executor = Executor(unpack(parcel, folder / "source"), state.toolbox.paths, safeguards)
    state.executor = state.stack.enter_context(executor)
    if name not in _states:  # the lease ended meanwhile
        state.stack.close()


def run(name: str, command: bytes, sent: Mapping[str, bytes], held: Collection[str]) -> Result:
    """Carry out one encoded command. The blobs that are `held` came with earlier commands."""
    state = _state(name)
    if state.executor is None:
        raise Gone

    for address, data in sent.items():
        draft = state.blobs / f"draft-{threading.get_ident()}"  # another command may be reading the same blob
        draft.write_bytes(data)
        draft.replace(state.blobs / address)
    decoded = decode(command, Command, {*sent, *held}, lambda address: (state.blobs / address).read_bytes())
    result = state.executor.run(decoded, digest(command))
    if result.error == CANCELLED:
        raise Gone
    return result


def recheck(name: str) -> Digests:
    state = _state(name)
    state.stack.close()
    return state.toolbox.recheck().digests
