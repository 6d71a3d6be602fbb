"""The folders that one executor's commands get, all below its scratch folder."""

import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from collectors.checkout.copying import Copier
from collectors.checkout.workspace import Workspace
from collectors.source.snapshot import Snapshot, stored_part
from ledger.scratch import discard
from profiles.model.requests import Command
from profiles.model.source import Probe


class Checkouts:
    """Lends each command the kind of checkout that it asks for. May be used from any thread, and must be closed."""

    def __init__(self, snapshot: Snapshot, scratch: Path) -> None:
        self._snapshot = snapshot
        self._scratch = scratch
        self._numbers = itertools.count()
        self._copier = Copier(snapshot, self._new_folder)
        self._restorable: dict[bool, list[Workspace]] = {False: [], True: []}  # by whether they hold only a part
        self._shared: tuple[Workspace, Path] | None = None
        self._turn = threading.Lock()  # for the shared one

    @contextmanager
    def lend(self, command: Command, probes: list[Probe]) -> Iterator[tuple[Workspace, Path]]:
        """The command's checkout, and its surroundings."""
        if command.checkout == "shared":
            with self._turn:
                self._shared = self._shared or (self._new_shared(probes), self.new_surroundings())
                yield self._shared
            return
        snapshot = self._stored_part if command.stored_only else self._snapshot
        surroundings = self.new_surroundings()
        try:
            if command.checkout == "restored":
                with self._restored(snapshot) as workspace:
                    yield workspace, surroundings
            elif command.checkout == "fresh" and command.with_repository:
                yield Workspace.with_repository(surroundings / "root", snapshot, self._copier, probes), surroundings
            elif command.checkout == "fresh":
                yield Workspace.copy(surroundings / "root", snapshot, self._copier), surroundings
            else:
                (surroundings / "root").mkdir()
                yield Workspace(surroundings / "root", snapshot, empty=True), surroundings
        finally:
            discard(surroundings)

    def new_surroundings(self) -> Path:
        """A folder with a `tmp` and a `home`."""
        folder = self._new_folder()
        (folder / "tmp").mkdir()
        (folder / "home").mkdir()
        return folder

    def close(self) -> None:
        with ThreadPoolExecutor() as threads:  # removing a large tree is mostly waiting for the disk
            list(threads.map(_abandon, itertools.chain(*self._restorable.values())))
        if self._shared:
            self._shared[0].close()

    @cached_property
    def _stored_part(self) -> Snapshot:
        return stored_part(self._snapshot)

    def _new_folder(self) -> Path:
        folder = self._scratch / str(next(self._numbers))
        folder.mkdir()
        return folder

    def _new_shared(self, probes: list[Probe]) -> Workspace:
        return Workspace.with_repository(self._new_folder(), self._snapshot, self._copier, probes, lasts=True)

    @contextmanager
    def _restored(self, snapshot: Snapshot) -> Iterator[Workspace]:
        idle = self._restorable[snapshot is not self._snapshot]
        workspace = self._put_back(idle) or Workspace.copy(
            self._new_folder() / "root", snapshot, self._copier, lasts=True
        )
        try:
            yield workspace
        except BaseException:  # nothing has measured what it holds now
            _abandon(workspace)
            raise
        idle.append(workspace)

    def _put_back(self, idle: list[Workspace]) -> Workspace | None:
        with suppress(IndexError):
            workspace = idle.pop()
            try:
                workspace.restore(self._copier)
                return workspace
            except OSError:
                _abandon(workspace)
        return None


def _abandon(workspace: Workspace) -> None:
    workspace.close()
    discard(workspace.root.parent)
