"""Histories that a signer writes by hand, true or not."""

import shutil

from auditor.audit import Terms, audited
from auditor.history import seal_entry, start_entry
from ledger.history.entries import Start, line_of
from ledger.history.reading import origin
from ledger.keys import default_key_path, load_or_generate_key, public_bytes
from ledger.standards import merkle
from ledger.standards.note import Checkpoint, signed_note


def own_signing_key():
    return load_or_generate_key(default_key_path())


def log_folder(history, key=None):
    return history / public_bytes(key or own_signing_key()).hex()


def some_start(run):
    return Start(run, "checks", "-", "0" * 64, "-", "-", "-", "-")


def true_entries(folder):
    """The start and the seal of the run in this folder."""
    with audited(folder / "ledger.sqlite", Terms({public_bytes(own_signing_key())})) as audit:
        evidence = audit.evidence
        return start_entry(evidence.ledger.run_id, evidence.started, evidence.source), seal_entry(audit.report)


def sign_log(history, entries, key=None):
    """Replaces the key's log with these entries or raw lines, which `append` might refuse."""
    key = key or own_signing_key()
    lines = [entry if isinstance(entry, bytes) else line_of(entry) for entry in entries]
    folder, name = log_folder(history, key), origin(public_bytes(key), lines[0])
    text = Checkpoint(name, len(lines), merkle.root(lines)).text()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "entries").write_bytes(b"\n".join([*lines, b""]))
    (folder / "checkpoint").write_bytes(signed_note(text, name, public_bytes(key), key.sign(text)))
    return history


def kept_checkpoint(history, key=None):
    return shutil.copy(log_folder(history, key) / "checkpoint", history.parent / "seen")
