"""What runs in a Dask worker: one run's own site, tools and blobs."""

import os
import threading
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from collectors.cluster.parcel import Parcel, unpack
from collectors.executor import Site
from collectors.process.bounded import CANCELLED
from collectors.scratch import scratch_folder
from collectors.tools import Locator, Toolbox, new_toolbox
from ledger.chain import digest
from profiles.model.body import decode
from profiles.model.continuity import Digests
from profiles.model.requests import Command, Identify, Result

MakeLocators = Callable[[], Mapping[str, Locator]]


class Gone(ConnectionError):
    """The worker no longer has this run's site, or the cluster no longer has the worker."""


@dataclass
class _Post:
    toolbox: Toolbox
    stack: ExitStack = field(default_factory=ExitStack)
    site: Site | None = None
    blobs: Path = Path()


_posts: dict[str, _Post] = {}


class Lease:
    """Dask keeps this for as long as the coordinator wants it. However that ends, the site and its commands end too."""

    def __init__(self, name: str, make_locators: MakeLocators) -> None:
        _posts[name] = _Post(new_toolbox(make_locators()))
        weakref.finalize(self, _vacate, name)


def _vacate(name: str) -> None:
    threading.Thread(target=_posts.pop(name).stack.close).start()  # this is called in the worker's event loop


def _post(name: str) -> _Post:
    try:
        return _posts[name]
    except KeyError:
        raise Gone from None


def variables_among(passed: Sequence[str]) -> list[str]:
    """Those that are set here. Their values never travel: a test gets the worker's own."""
    return [name for name in passed if name in os.environ]


def identify(name: str, tools: tuple[str, ...]) -> Digests:
    found = _post(name).toolbox.identify(Identify("worker", tools)).tools
    return {tool: found[tool].digest if tool in found else None for tool in tools}


def receive(name: str, parcel: Parcel) -> None:
    post = _post(name)
    folder, _ = post.stack.enter_context(scratch_folder())
    post.blobs = folder / "blobs"
    post.blobs.mkdir()
    post.site = post.stack.enter_context(Site(unpack(parcel, folder / "source"), post.toolbox.paths))
    if name not in _posts:  # the lease ended meanwhile
        post.stack.close()


def run(name: str, command: bytes, sent: Mapping[str, bytes], held: Collection[str]) -> Result:
    """The blobs that are `held` came with earlier commands."""
    post = _post(name)
    if post.site is None:
        raise Gone

    for address, data in sent.items():
        draft = post.blobs / f"draft-{threading.get_ident()}"  # another command may be reading the same blob
        draft.write_bytes(data)
        draft.replace(post.blobs / address)
    decoded = decode(command, Command, {*sent, *held}, lambda address: (post.blobs / address).read_bytes())
    result = post.site.run(decoded, digest(command))
    if result.error == CANCELLED:
        raise Gone
    return result


def recheck(name: str) -> Digests:
    post = _post(name)
    post.stack.close()
    return post.toolbox.recheck().digests
