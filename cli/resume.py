"""`run --resume`: the audit of an unsealed run, and then the rest of it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.audit import Audit, Terms, audited
from auditor.releases import is_replayable
from auditor.report import Report
from cli.conduct import Order, concluded, hired, key_path
from cli.runs import LEDGER_NAME, RUNS_FOLDER
from collectors.collection import Collection, Observer, secret_salt
from collectors.head_note import HeadNote
from collectors.resumption import take_up
from collectors.snapshot import take_snapshot
from collectors.tools import new_toolbox
from ledger.errors import ProofmarkError
from ledger.keys import load_private_key, public_bytes
from profiles.campaigns import is_moonbit, read_by
from profiles.events import RunStarted
from profiles.mutation.schema import MutationProfile
from profiles.options import Options

_FLAGS = {"packages": "--package", "timeout_seconds": "--timeout", "triage": "--no-triage", "toolchain": "--moon-home"}


def resume(asked: Order, folder: Path, has_profile: bool, observe: Observer) -> tuple[Report, Path]:
    """The profile and the options are the ledger's. `asked` may repeat them, and may not differ."""
    folder = folder.parent if folder.name == LEDGER_NAME else folder
    if asked.artifact_dir and asked.artifact_dir.resolve() != folder.resolve():
        raise ProofmarkError("A resumed run stays in its folder. Leave out --artifact-dir.")
    if asked.root == Path() and folder.resolve().parent.name == RUNS_FOLDER:
        asked = replace(asked, root=folder.resolve().parent.parent)
    key = load_private_key(key_path(asked))
    with audited(folder / LEDGER_NAME, Terms({public_bytes(key)})) as audit:
        started = _resumable(audit, folder)
        _require_same_choices(asked, started, has_profile)
        assert audit.evidence
        ledger, bodies = audit.evidence.ledger, [event.body for event in audit.evidence.events]
        snapshot = take_snapshot(asked.root, read_by(started.profile), secret_salt(key, ledger.run_id), skip=[folder])
        note = HeadNote.beside(key_path(asked), ledger.run_id)
        with hired(replace(asked, profile=started.profile)) as (hire, jobs), suppress(KeyboardInterrupt):
            toolbox = new_toolbox(asked.locators)
            collection = Collection(ledger.run_id, key, started, snapshot, toolbox, jobs, hire, note)
            take_up(collection, folder / LEDGER_NAME, ledger, bodies, observe)
    return concluded(folder, key), folder


def _resumable(audit: Audit, folder: Path) -> RunStarted:
    report, evidence = audit.report, audit.evidence
    if report.run and report.run.sealed:
        raise ProofmarkError(f"{folder} is sealed: its run is finished, and nothing can be added. Start a new run.")
    if report.run and report.status == "untrusted":
        raise ProofmarkError(f"{folder} was signed by another key, {report.run.signer}. Give that one with --key.")
    if evidence is None or evidence.source is None or report.findings:
        cause = report.findings[0].message if report.findings else "It holds no source."
        raise ProofmarkError(f"{folder} cannot be resumed: it does not pass its audit. {cause}")
    if not is_replayable(evidence.started):
        release = evidence.started.release
        raise ProofmarkError(f"{folder} was begun by Proofmark {release}. Resume it with that, or start a new run.")
    if not is_moonbit(evidence.started.profile):
        raise ProofmarkError("A run of checks cannot be resumed: the checkout that they shared is gone. Run it again.")
    if not isinstance(evidence.started.profile, MutationProfile):
        raise ProofmarkError(
            "A run under a reviewed profile cannot be resumed: it must be made in one go. Run it again."
        )
    return evidence.started


def _require_same_choices(asked: Order, started: RunStarted, has_profile: bool) -> None:
    given, recorded, unset = asked.options, started.options, Options(platform="")
    if given.platform != recorded.platform:
        raise ProofmarkError(f"The run began on {recorded.platform}, and cannot be resumed on {given.platform}.")
    differing = [
        _FLAGS.get(name, f"--{name}")
        for name in Options.__struct_fields__
        if getattr(given, name) not in (getattr(unset, name), getattr(recorded, name))
    ]
    differing += ["--profile"] * (has_profile and asked.profile != started.profile)
    differing += ["--fail-under"] * (asked.fail_under not in (None, started.fail_under))
    if differing:
        raise ProofmarkError(
            f"The run did not begin with this {' and this '.join(differing)}. A resumed run keeps its profile and "
            "its options: leave them out, or start a new run."
        )
