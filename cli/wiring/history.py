"""`--history`: noting a run's start and its seal in the signer's log."""

import shlex
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from auditor.history import seal_entry
from auditor.report import Report
from ledger.errors import ProofmarkError
from ledger.history.entries import Start
from ledger.history.reading import is_log_name, read_log
from ledger.history.writing import append
from ledger.keys import public_bytes


def require_own_folder(history: Path, root: Path, key: Path) -> None:
    """A history is hidden from the commands, left out of the source and published, so nothing else may be in it."""
    real = history.resolve()
    if real.exists() and not real.is_dir():
        raise ProofmarkError(f"The history {history} is not a folder.")
    for what, path in (("source root", root), ("signing key", key), ("temporary folder", Path(tempfile.gettempdir()))):
        if path.resolve().is_relative_to(real):
            raise ProofmarkError(f"The history {history} holds the {what}. Give --history a folder of its own.")
    if real.is_relative_to(root.resolve()) and real.exists():
        for path in sorted(real.iterdir()):
            if not (is_log_name(path.name) or path.name in (".git", ".DS_Store")):
                raise ProofmarkError(
                    f"The history {history} holds {path.name}, which is no log, and would be left out of the source. "
                    "Give --history a folder of its own, or one outside the source root."
                )


def lacks_only_seal(history: Path, key: Ed25519PrivateKey, run: str) -> bool:
    return [type(entry) for entry in read_log(history, public_bytes(key)).entries_of(run)] == [Start]


def note_seal(history: Path, key: Ed25519PrivateKey, report: Report, folder: Path) -> None:
    """An interrupted run has none, and stays in the log as unfinished."""
    if (entry := seal_entry(report)) is None:
        return
    try:
        append(history, key, entry)
    except ProofmarkError as error:
        again = shlex.join(["proofmark", "run", "--resume", str(folder), "--history", str(history)])
        raise ProofmarkError(f"{error} The ledger is sealed and safe. Once that is fixed, run: {again}") from error
