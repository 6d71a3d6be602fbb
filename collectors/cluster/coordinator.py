"""Sends a run's commands to a Dask cluster. Tools are identified here, and each worker is held to them."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from collectors.cluster import worker as remote
from collectors.cluster.members import Members, RemoteWorker
from collectors.cluster.parcel import Parcel, pack
from collectors.cluster.worker import Gone, MakeLocators
from collectors.process.masking import Mask
from collectors.process.safeguards import NO_SAFEGUARDS, Safeguards
from collectors.runner import Commit, Workers
from collectors.source.snapshot import Snapshot
from collectors.tools import Toolbox
from ledger.errors import ProofmarkError
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.continuity import Digests, WorkerIdentified, WorkerRechecked
from profiles.model.requests import Command, Identify, Result

_MOST_LOSSES = 5  # under one command: by then it is likely the cause


@dataclass(frozen=True)
class Cluster:
    """A connected Dask cluster, and what its workers must match to take part in a run."""

    members: Members
    make_locators: MakeLocators
    passed: Sequence[str]  # the names of the environment variables that tests get
    warn: Callable[[str], None]
    safeguards: Safeguards = NO_SAFEGUARDS

    @contextmanager
    def open_workers(self, snapshot: Snapshot, toolbox: Toolbox, commit: Commit) -> Iterator[Workers]:
        toolbox.identify(Identify("cluster", ("proofmark",)))  # even the first command waits for this comparison
        dispatcher = _Dispatcher(self, pack(snapshot), toolbox, commit)
        yield dispatcher
        admitted = [member for member in self.members.all if member.has_source]
        with ThreadPoolExecutor(len(admitted) or 1) as pool:
            commit(list(pool.map(dispatcher.recheck, admitted)))


@dataclass(frozen=True)
class _Dispatcher:
    cluster: Cluster
    parcel: Parcel
    toolbox: Toolbox
    commit: Commit

    def run(self, command: Command) -> Result:
        losses = 0
        while losses < _MOST_LOSSES:
            with self.cluster.members.turn() as member:
                try:
                    if self._is_admitted(member):
                        return self._run_on(member, command)
                except Gone:
                    losses += 1
                    self._lose(member)
                except ProofmarkError:
                    raise
                except Exception as error:  # Dask hands on whatever failed on the scheduler or the worker
                    self._refuse(member, f"it failed with {error!r:.300}")
        raise ProofmarkError(f"{losses} workers were lost while they had {command.step}. Their logs may say why.")

    def cancel(self) -> None:
        self.cluster.members.cancel()

    def recheck(self, member: RemoteWorker) -> WorkerRechecked:
        try:
            return WorkerRechecked(member.name, self.cluster.members.call(member, remote.recheck, member.name))
        except Exception:  # whatever the cause, the ledger then says that it could not be done
            return WorkerRechecked(member.name, None)

    def _run_on(self, member: RemoteWorker, command: Command) -> Result:
        files = (*command.overlay.values(), *command.scaffolding.values(), *command.inputs.values())
        blobs = (*files, *filter(None, [command.legend]))
        held = {blob.digest for blob in blobs if blob.digest in member.blobs}
        sent = {blob.digest: blob.data for blob in blobs if blob.digest not in held}
        result = self.cluster.members.call(member, remote.run, member.name, encode(command), sent, held)
        member.blobs.update(sent)
        return replace(_masked(result, Mask(self.cluster.safeguards.secrets, ())), worker=member.name)

    def _is_admitted(self, member: RemoteWorker) -> bool:
        """Whether the worker has the same tools as this machine; if so, it is sent the source.

        A plan identifies tools as it goes, so this comes before every command. A refused worker gets no source.
        """
        members, wanted = self.cluster.members, self.toolbox.digests()
        with member.admission:
            if member.lost:
                return False
            if not (member.refusal or member.lease):
                self._introduce(member)
            if not member.refusal and (names := tuple(name for name in wanted if name not in member.digests)):
                self._compare(member, members.call(member, remote.identify, member.name, names), wanted)
            if not (member.refusal or member.has_source):
                without_key = dataclasses.replace(self.cluster.safeguards, secrets={})
                members.call(member, remote.receive, member.name, self.parcel, without_key)
                member.has_source = True
        return not member.refusal

    def _introduce(self, member: RemoteWorker) -> None:
        members, passed = self.cluster.members, self.cluster.passed
        try:
            present = members.call_outside_tasks(member, remote.variables_among, passed)
        except Gone:
            raise
        except Exception as error:  # Dask gives a failed import no type of its own
            self.commit([WorkerIdentified(member.name, {"proofmark": None})])
            self._refuse(member, f"this Proofmark is not installed there ({error!s:.200})")
            return
        if other := [name for name in passed if (name in os.environ) != (name in present)]:
            self._refuse(member, f"{', '.join(other)} must be set both here and there, or in neither place")
            return
        member.lease = members.start(member, remote.Lease, member.name, self.cluster.make_locators, actor=True)
        members.wait_for(member, member.lease)

    def _compare(self, member: RemoteWorker, found: Digests, wanted: Digests) -> None:
        self.commit([WorkerIdentified(member.name, found)])
        member.digests |= found
        if other := [name for name in found if found[name] != wanted[name]]:
            self._refuse(member, f"these tools are missing there or differ from the ones here: {', '.join(other)}")

    def _refuse(self, member: RemoteWorker, reason: str) -> None:
        member.refusal = reason
        self.cluster.warn(f"The worker at {member.address} ({member.name}) is refused: {reason}.")

    def _lose(self, member: RemoteWorker) -> None:
        member.lost = True
        if not self.cluster.members.cancelled:
            self.cluster.warn(f"The worker at {member.address} ({member.name}) was lost. Its command runs again.")


def _masked(result: Result, mask: Mask) -> Result:
    """A worker is never sent the key, so cannot mask it; yet it may share a disk with this machine."""

    def masked(blob: Blob) -> Blob:
        return Blob.of(mask.apply(blob.data)) if mask.holds_secret(blob.data) else blob

    files = {path: masked(blob) for path, blob in result.files.items()}
    return replace(result, stdout=masked(result.stdout), stderr=masked(result.stderr), files=files)
