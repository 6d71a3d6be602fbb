"""Finding the run that a command names, and the terms on which it is audited."""

from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from auditor.audit import Terms
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path, load_public_key, public_key_path

RUNS_FOLDER = ".proofmark"
LEDGER_NAME = "ledger.sqlite"


@Parameter(name="*", group="Trust")
@dataclass(frozen=True, kw_only=True)
class Trust:
    trust: tuple[Path, ...] = ()
    "A public key whose signatures you accept; repeatable. With none, your own key."

    def terms(self) -> Terms:
        own = public_key_path(default_key_path())
        return Terms({load_public_key(path) for path in self.trust or ([own] if own.exists() else [])})


def ledger_of(run: Path | None) -> Path:
    """RUN is a run folder, a ledger file or an archive; the default is the latest run here."""
    if run is None:
        latest = max(Path(RUNS_FOLDER).glob(f"*/{LEDGER_NAME}"), default=None)
        if latest is None:
            raise ProofmarkError(f"There is no run in {RUNS_FOLDER} here. Name a run folder, a ledger or an archive.")
        return latest
    return run / LEDGER_NAME if run.is_dir() else run
