"""Finding the run that a command names, and the terms on which it is audited."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from cyclopts import Parameter

from auditor.audit import Audit, Terms, audited
from auditor.policy.allowed_signers import load_signers
from auditor.policy.file import load_policy
from auditor.render.text import harmless
from auditor.render.wording import verdict
from ledger import bag
from ledger.errors import ProofmarkError
from ledger.history.reading import open_history
from ledger.keys import default_key_path, public_key_path
from ledger.verify import Ledger
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import tag_of

RUNS_FOLDER = ".proofmark"
LEDGER_NAME = "ledger.sqlite"

_NAME_A_RUN = "Name a run folder, a ledger file or an archive."


@Parameter(name="*", group="Trust")
@dataclass(frozen=True, kw_only=True)
class Trust:
    trust: tuple[Path, ...] = ()
    "The signer's public key, or an allowed_signers file; repeatable. By default the policy's keys, else your own."
    policy: Path | None = None
    "A TOML or JSON file with what you require, such as keys, tools, a commit or a minimum score."
    history: Path | None = None
    "The signer's history folder. The run must be in it, and other runs of the same source are listed."
    seen: tuple[Path, ...] = ()
    "A checkpoint file that you kept from that history, to check that no run was removed since; repeatable."

    def terms(self) -> Terms:
        policy = load_policy(self.policy) if self.policy else None
        signers, default_key = [load_signers(path) for path in self.trust], public_key_path(default_key_path())
        if not signers and not (policy and policy.keys) and default_key.exists():
            signers = [replace(load_signers(default_key), name="your own key")]
        history = open_history(self.history, self.seen)
        return Terms((), policy, policy.profile if policy else None, signers=signers, history=history)


def latest_run() -> Path:
    """The newest run folder here, even if its run ended before it had a ledger: an older one must not stand for it."""
    times = {each.parent: _last_written(each) for each in Path(RUNS_FOLDER).glob(f"*/{LEDGER_NAME}")}
    times |= {folder: folder.name for folder in Path(RUNS_FOLDER).glob("????????T*Z-*/")}
    if not times:
        raise ProofmarkError(f"There is no run in {RUNS_FOLDER} here. {_NAME_A_RUN}")
    return max(times, key=lambda folder: (times[folder], folder))


def _last_written(ledger: Path) -> str:
    """The time of a run whose folder the user named, in a form that sorts among the ids of runs."""
    return f"{datetime.fromtimestamp(ledger.lstat().st_mtime, UTC):%Y%m%dT%H%M%S.%f}"


def ledger_of(run: Path | None) -> Path:
    """The file to open for a run folder, a ledger file or an archive; by default that of the latest run here."""
    if run is None:
        run = latest_run()
        print(harmless(f"The latest run in {RUNS_FOLDER} is {run.name}."), file=sys.stderr)
    if not run.is_dir():
        return run
    if (run / LEDGER_NAME).is_fifo():  # nobody asked for this pipe, and it would be waited on for ever
        raise ProofmarkError(f"The folder {run} holds no ledger: its {LEDGER_NAME} is a pipe.")
    if not os.path.lexists(run / LEDGER_NAME):
        raise ProofmarkError(f"The folder {run} holds no {LEDGER_NAME}. {_what_to_name(run)}")
    return run / LEDGER_NAME


def _what_to_name(folder: Path) -> str:
    for unzipped in (folder, folder / bag.TOP):
        if (unzipped / bag.EVENTS).is_file():
            again = shlex.join(["python3", "-m", "zipfile", "-c", "again.zip", str(unzipped)])
            return f"It is an unzipped archive. Name the zip file, or make that again: {again}"
    if inner := [*folder.glob(f"*/{LEDGER_NAME}"), *folder.glob(f"{RUNS_FOLDER}/*/{LEDGER_NAME}")]:
        return f"Name one of the runs in it, such as {max(inner).parent}."
    return _NAME_A_RUN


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
        if profile is None or audit.report.status == "blocked":
            raise ProofmarkError(f"This run has no results. It is {verdict(audit.report)}")
        if not isinstance(profile, MutationProfile):
            raise ProofmarkError(f"This is a run of a {tag_of(profile)} profile. Name a run of a mutation profile.")
        yield audit, profile, words[has_run:]
