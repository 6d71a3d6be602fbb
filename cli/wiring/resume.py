"""`run --resume`: the audit of an unsealed run, and then the rest of it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.audit import Terms, audited
from auditor.report import Report
from auditor.resumable import require_same_choices, resumable
from cli.wiring.conduct import Order, advising, concluded, key_path, safeguards_for, snapshot_of, workers_for
from cli.wiring.history import lacks_only_seal
from cli.wiring.runs import LEDGER_NAME, RUNS_FOLDER
from collectors.collection import Collection, Observer, secret_salt
from collectors.head_note import HeadNote
from collectors.resumption import take_up
from collectors.tools import new_toolbox
from ledger.errors import ProofmarkError
from ledger.keys import fingerprint, load_private_key, public_bytes


def resume(asked: Order, folder: Path, has_profile: bool, observe: Observer) -> tuple[Report, Path]:
    """Finishes an interrupted run. Its profile and options are the ledger's: `asked` may only repeat them.

    A sealed run is finished too, if it ended before its history had the seal.
    """
    folder = folder.parent if folder.name == LEDGER_NAME else folder
    if asked.artifact_dir and asked.artifact_dir.resolve() != folder.resolve():
        raise ProofmarkError("A resumed run stays in its folder. Leave out --artifact-dir.")
    if asked.root == Path() and folder.resolve().parent.name == RUNS_FOLDER:
        asked = replace(asked, root=folder.resolve().parent.parent)
    key = load_private_key(key_path(asked))
    with audited(folder / LEDGER_NAME, Terms({public_bytes(key)})) as audit:
        run, history = audit.report.run, asked.history
        is_open_in_history = bool(history and run and lacks_only_seal(history, key, run.id))
        if run and run.sealed and is_open_in_history and run.signer == fingerprint(public_bytes(key)):
            return concluded(folder, key, history), folder
        started = resumable(audit, folder)
        if history and not is_open_in_history:
            raise ProofmarkError(
                f"The history {history} does not list this run as unfinished, and a run cannot join a history later. "
                "Name the history that it began with, or leave out --history."
            )
        require_same_choices(asked.started, started, has_profile=has_profile)
        assert audit.evidence
        ledger, bodies = audit.evidence.ledger, [event.body for event in audit.evidence.events]
        # The merge base is the recorded one, so it is not looked for again.
        as_it_is = Order(started.profile, asked.root, key=asked.key, history=history)
        snapshot = snapshot_of(as_it_is, secret_salt(key, ledger.run_id), [folder])
        note = HeadNote.beside(key_path(asked), ledger.run_id)
        order = replace(asked, profile=started.profile, options=started.options)
        safeguards = safeguards_for(order, key, folder, ledger.run_id)
        with workers_for(order, safeguards) as (open_workers, jobs), suppress(KeyboardInterrupt):
            toolbox = new_toolbox(asked.locators)
            collection = Collection(ledger.run_id, key, started, snapshot, toolbox, jobs, open_workers, note)
            with advising(note, folder):
                take_up(collection, folder / LEDGER_NAME, ledger, bodies, observe)
    return concluded(folder, key, history), folder
