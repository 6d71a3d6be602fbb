"""`proofmark record`."""

import signal
import sys
from pathlib import Path

from auditor.render.text import harmless
from cli.wiring.conduct import Order, conduct
from ledger.errors import ProofmarkError
from profiles.model.body import Body
from profiles.model.requests import Result
from profiles.model.settings.checks import RecordProfile

# As a shell has them.
_NOT_STARTED = 127
_SIGNAL_BASE = 128


def record(*argv: str, artifact_dir: Path | None = None, key: Path | None = None) -> int:
    """Run one command in place, as a run of its own: proofmark record [OPTIONS] -- ARGV...

    The command's output and exit status pass through. The ledger holds them, and the hashes of the files it changed.

    Parameters
    ----------
    argv
        The command, after --. It is stored as it is, and no shell reads it.
    artifact_dir
        A new folder for the ledger and the report; by default .proofmark/RUN-ID here.
    key
        The private key to sign with; by default your own, which is made on first use.
    """
    if not argv or not argv[0]:
        raise ProofmarkError("There is no command to record. Give one after --, as in: proofmark record -- make")
    for word in argv:
        if word.encode(errors="replace").decode() != word:
            raise ProofmarkError(f"The argument {word!r} is not UTF-8, so a ledger cannot hold it.")
    results: list[Result] = []

    def observe(body: Body) -> None:
        if isinstance(body, Result):
            results.append(body)

    report, folder = conduct(Order(RecordProfile(argv), Path(), artifact_dir=artifact_dir, key=key), observe)
    if not report.ok:
        print(harmless(f"proofmark: {report.reason}"), file=sys.stderr)
    print(harmless(f"proofmark: evidence in {folder}"), file=sys.stderr)
    return _status(results[0]) if results else _SIGNAL_BASE + signal.SIGINT


def _status(result: Result) -> int:
    if result.signal is not None:
        return _SIGNAL_BASE + result.signal
    return _NOT_STARTED if result.exit_code is None else result.exit_code
