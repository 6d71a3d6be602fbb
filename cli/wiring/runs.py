"""Finding the run that a command names, and the terms on which it is audited."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from cyclopts import Parameter

from auditor.audit import Audit, Terms, audited
from auditor.policy.allowed_signers import load_signers
from auditor.policy.file import load_policy
from auditor.render.text import harmless
from auditor.render.wording import verdict
from ledger.errors import ProofmarkError
from ledger.history.reading import open_history
from ledger.keys import default_key_path, public_key_path
from ledger.verify import Ledger
from profiles.model.settings.mutation import MutationProfile

RUNS_FOLDER = ".proofmark"
LEDGER_NAME = "ledger.sqlite"


@Parameter(name="*", group="Trust")
@dataclass(frozen=True, kw_only=True)
class Trust:
    trust: tuple[Path, ...] = ()
    "A public key or an allowed_signers file to accept; repeatable. With none here or in the policy, your own key."
    policy: Path | None = None
    "A TOML or JSON file with your terms: keys, tools, the expected profile, commit and head, a least score."
    history: Path | None = None
    "The signer's history, which must have the run. The other runs of its source are listed."
    seen: tuple[Path, ...] = ()
    "A checkpoint of that history that you kept earlier; repeatable. Nothing that it covers may be gone."

    def terms(self) -> Terms:
        policy = load_policy(self.policy) if self.policy else None
        signers, default_key = [load_signers(path) for path in self.trust], public_key_path(default_key_path())
        if not signers and not (policy and policy.keys) and default_key.exists():
            signers = [replace(load_signers(default_key), name="your own key")]
        history = open_history(self.history, self.seen)
        return Terms((), policy, policy.profile if policy else None, signers=signers, history=history)


def latest_run() -> Path:
    """The newest run folder here, even if its run ended before it had a ledger: an older one must not stand for it."""
    ledgers = Path(RUNS_FOLDER).glob(f"*/{LEDGER_NAME}")
    latest = max((*Path(RUNS_FOLDER).glob("????????T*Z-*/"), *(each.parent for each in ledgers)), default=None)
    if latest is None:
        raise ProofmarkError(f"There is no run in {RUNS_FOLDER} here. Name a run folder, a ledger or an archive.")
    return latest


def ledger_of(run: Path | None) -> Path:
    """The file to open for a run folder, a ledger file or an archive; by default that of the latest run here."""
    if run is None:
        run = latest_run()
        print(harmless(f"The latest run in {RUNS_FOLDER} is {run.name}."), file=sys.stderr)
    if (run / LEDGER_NAME).is_fifo():  # nobody asked for this pipe, and it would be waited on for ever
        raise ProofmarkError(f"The folder {run} holds no ledger: its {LEDGER_NAME} is a pipe.")
    return run / LEDGER_NAME if run.is_dir() else run


@contextmanager
def accepted(run: Path | None, trust: Trust | None) -> Iterator[tuple[Audit, Ledger]]:
    """Audits a run for a command that passes it on. It may have failed, but must be sound and trusted."""
    with audited(ledger_of(run), (trust or Trust()).terms()) as audit:
        if audit.ledger is None or audit.report.status in ("rejected", "untrusted"):
            raise ProofmarkError(f"The audit does not accept this evidence. {audit.report.reason}")
        yield audit, audit.ledger


@contextmanager
def campaign_and_names(
    words: Sequence[str], trust: Trust | None
) -> Iterator[tuple[Audit, MutationProfile, Sequence[str]]]:
    """For `[RUN] ID...`: the audit of a mutation campaign, its profile, and the names of mutants."""
    has_run = bool(words) and os.path.lexists(words[0])
    with accepted(Path(words[0]) if has_run else None, trust) as (audit, _):
        profile = audit.evidence.started.profile if audit.evidence else None
        if not isinstance(profile, MutationProfile) or audit.report.status == "blocked":
            raise ProofmarkError(f"This run has no results of a mutation profile. It is {verdict(audit.report)}")
        yield audit, profile, words[has_run:]
