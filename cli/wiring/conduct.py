"""A whole run: collect a ledger, audit it, and write what is derived from it."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from auditor.audit import Terms, audited
from auditor.history import start_entry
from auditor.render.folder import derived_files
from auditor.report import Report
from cli.wiring.history import note_seal, require_own_folder
from cli.wiring.runs import LEDGER_NAME, RUNS_FOLDER
from cli.wiring.safeguards import guarding, hiding, require_no_link_to_key, safeguards_of
from collectors.collection import Collection, Observer, OpenWorkers, collect, local_workers, new_run_id, secret_salt
from collectors.executor import Executor
from collectors.head_note import HeadNote
from collectors.process.safeguards import Safeguards
from collectors.runner import Workers
from collectors.source.merge_base import with_base
from collectors.source.snapshot import Snapshot, take_snapshot
from collectors.tools import Locator, new_toolbox
from ledger.errors import ProofmarkError
from ledger.files import make_lasting_folder, write_whole
from ledger.history.writing import append
from ledger.keys import default_key_path, load_or_generate_key, load_private_key, public_bytes
from ledger.store import CannotWrite
from profiles.kinds import kind_of, narrowing_of, read_by
from profiles.model.events import RunStarted
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import Profile
from profiles.model.source import Gathering
from profiles.release import RELEASE

PLATFORM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)

_LEAST_CLUSTER_JOBS = 64  # so that workers which join later find something to do


@dataclass(frozen=True)
class Scheduler:
    address: str
    make_locators: Callable[[], Mapping[str, Locator]]  # each worker calls it, so it must be one that can be pickled
    warn: Callable[[str], None]


@dataclass(frozen=True)
class Order:
    profile: Profile
    root: Path
    options: Options = Options(platform=PLATFORM)  # noqa: RUF009  it is frozen
    fail_under: float | None = None
    artifact_dir: Path | None = None
    key: Path | None = None
    jobs: int | None = None
    locators: Mapping[str, Locator] = field(default_factory=dict)
    scheduler: Scheduler | None = None
    workers: Callable[..., AbstractContextManager[Workers]] = local_workers
    profile_file: Path | None = None  # if the user named one
    safeguards: Safeguards | None = None  # in place of the profile's
    gather: Gathering | None = None  # in place of the kind's
    fail_on_survivors: bool = False
    history: Path | None = None

    @property
    def started(self) -> RunStarted:
        generators = dict(kind_of(self.profile).generators)
        return RunStarted(RELEASE, generators, self.profile, self.options, self.fail_under, self.fail_on_survivors)


def conduct(order: Order, observe: Observer = lambda _: None) -> tuple[Report, Path]:
    """Gives the report and the run folder. Ctrl-C ends the collection, and the interrupted run is still audited."""
    run_id = new_run_id()
    folder = order.artifact_dir or order.root / RUNS_FOLDER / run_id
    if os.path.lexists(folder):
        raise ProofmarkError(f"{folder} already exists. Give --artifact-dir a new folder; nothing is overwritten.")
    key = signing_key(order)
    snapshot = snapshot_of(order, secret_salt(key, run_id), skip=[folder])
    note = HeadNote.beside(key_path(order), run_id) if isinstance(order.profile, MutationProfile) else None
    require_no_link_to_key(snapshot, key_path(order))
    safeguards = safeguards_for(order, key, folder, run_id)
    if safeguards.is_required and safeguards.strictness != "none" and order.scheduler is None:
        with Executor(snapshot, {}, safeguards):  # a refusal must come before there is a run to leave behind
            pass
    with workers_for(order, safeguards) as (open_workers, jobs):
        make_lasting_folder(folder)
        if order.artifact_dir is None:
            (folder.parent / ".gitignore").write_text("*\n")
        if order.history:
            try:
                append(order.history, key, start_entry(run_id, order.started, snapshot.source))
            except ProofmarkError:
                folder.rmdir()  # a refusal leaves no run behind
                raise
        collection = Collection(
            run_id, key, order.started, snapshot, new_toolbox(order.locators), jobs, open_workers, note
        )
        with suppress(KeyboardInterrupt), advising(note, folder):
            collect(collection, folder / LEDGER_NAME, observe)
    return concluded(folder, key, order.history), folder


def snapshot_of(order: Order, salt: bytes, skip: Sequence[Path] = ()) -> Snapshot:
    keep, narrow, kind = read_by(order.profile), narrowing_of(order.profile), kind_of(order.profile)
    gather = order.gather or kind.gathers
    if order.history:
        require_own_folder(order.history, order.root, order.key or default_key_path())
        skip = [*skip, order.history]
    snapshot = take_snapshot(order.root, keep, salt, skip, narrow, in_place=kind.runs_in_place, gather=gather)
    if order.options.since is None:
        return snapshot
    assert isinstance(order.profile, MutationProfile)
    return with_base(snapshot, order.options.since, order.profile, order.profile_file)


def safeguards_for(order: Order, key: Ed25519PrivateKey, folder: Path, run_id: str) -> Safeguards:
    asked, note = order.safeguards or safeguards_of(order.started), HeadNote.beside(key_path(order), run_id)
    if order.history:
        asked = replace(asked, hidden=(*asked.hidden, order.history.resolve()))
    return replace(guarding(hiding(asked, note.path, folder), key, key_path(order)), run_folder=folder.absolute())


@contextmanager
def workers_for(order: Order, safeguards: Safeguards) -> Iterator[tuple[OpenWorkers, int]]:
    """Who carries out the commands, and how many are under way at once."""
    if order.scheduler is None:
        yield partial(order.workers, safeguards), order.jobs or cores()
        return
    from collectors.cluster.coordinator import Cluster
    from collectors.cluster.members import connected

    assert isinstance(order.profile, MutationProfile)
    with connected(order.scheduler.address) as members:
        scheduler, passed = order.scheduler, order.profile.pass_environment
        cluster = Cluster(members, scheduler.make_locators, passed, scheduler.warn, safeguards)
        threads = members.wait_for_threads()
        yield cluster.open_workers, order.jobs or max(2 * threads, _LEAST_CLUSTER_JOBS)


@contextmanager
def advising(note: HeadNote | None, folder: Path) -> Iterator[None]:
    """Says what to do after the ledger could not be written. A run can be resumed only from a noted event."""
    try:
        yield
    except CannotWrite as error:
        step = "start a new run."
        if note and note.read():
            step = f"run the same command again with: --resume {shlex.quote(str(folder))}"
        raise ProofmarkError(f"{error} Make room or fix the cause, then {step}") from error


def concluded(folder: Path, key: Ed25519PrivateKey, history: Path | None) -> Report:
    with audited(folder / LEDGER_NAME, Terms({public_bytes(key)})) as audit:
        if history:
            note_seal(history, key, audit.report, folder)
        try:
            for name, data in derived_files(audit):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                write_whole(folder / name, data)
        except OSError as error:
            raise ProofmarkError(
                f"Cannot write {error.filename}: {error.strerror}. The ledger is safe. "
                f"Make room or fix the cause, then get the report with `proofmark report {shlex.quote(str(folder))}`."
            ) from error
        return audit.report


def signing_key(order: Order) -> Ed25519PrivateKey:
    return (load_private_key if order.key else load_or_generate_key)(key_path(order))


def key_path(order: Order) -> Path:
    path = order.key or default_key_path()
    if path.resolve().is_relative_to(order.root.resolve()):
        raise ProofmarkError(
            f"The key {path} is inside the source root, where the code under test could read it. "
            "Give --key a key that lies elsewhere."
        )
    return path


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
