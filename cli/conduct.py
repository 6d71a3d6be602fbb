"""A whole run: collect a ledger, audit it, and write what is derived from it."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from auditor.audit import Terms, audited
from auditor.render.folder import derived_files
from auditor.report import Report
from cli.progress import Observer
from cli.runs import LEDGER_NAME, RUNS_FOLDER
from collectors.collection import Collection, collect, new_run_id, secret_salt
from collectors.snapshot import take_snapshot
from collectors.tools import Locator
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path, load_or_generate_key, load_private_key, public_bytes
from profiles.campaigns import generators_of, read_by
from profiles.events import RunStarted
from profiles.options import Options
from profiles.release import RELEASE
from profiles.schema import Profile

PLATFORM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)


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

    @property
    def started(self) -> RunStarted:
        return RunStarted(RELEASE, generators_of(self.profile), self.profile, self.options, self.fail_under)


def conduct(order: Order, observe: Observer = lambda _: None) -> tuple[Report, Path]:
    """Gives the report and the run folder. Ctrl-C ends the collection, and the interrupted run is still audited."""
    run_id = new_run_id()
    folder = order.artifact_dir or order.root / RUNS_FOLDER / run_id
    if os.path.lexists(folder):
        raise ProofmarkError(f"{folder} already exists. Give --artifact-dir a new folder; nothing is overwritten.")
    key = _signing_key(order.key, order.root)
    snapshot = take_snapshot(order.root, read_by(order.profile), secret_salt(key, run_id), skip=[folder])
    folder.mkdir(parents=True)
    if order.artifact_dir is None:
        (folder.parent / ".gitignore").write_text("*\n")
    collection = Collection(run_id, key, order.started, snapshot, order.locators, order.jobs or _cores())
    with suppress(KeyboardInterrupt):
        collect(collection, folder / LEDGER_NAME, observe)
    with audited(folder / LEDGER_NAME, Terms({public_bytes(key)})) as audit:
        for name, data in derived_files(audit):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return audit.report, folder


def _signing_key(chosen: Path | None, root: Path) -> Ed25519PrivateKey:
    path = chosen or default_key_path()
    if path.resolve().is_relative_to(root.resolve()):
        raise ProofmarkError(
            f"The key {path} is inside the source root, where the code under test could read it. "
            "Give --key a key that lies elsewhere."
        )
    return load_private_key(path) if chosen else load_or_generate_key(path)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
