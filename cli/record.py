"""`proofmark record`."""

import os
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.render.text import harmless
from cli.wiring.conduct import Order, conduct, signing_key
from cli.wiring.exit_codes import Exit
from cli.wiring.parameters import History, Key, Words
from cli.wiring.runs import LEDGER_NAME, RUNS_FOLDER
from collectors.recorder import Recorder
from ledger.errors import ProofmarkError
from ledger.keys import secret_forms
from profiles.checks.expansion import recorded_check
from profiles.model.settings.checks import RecordProfile

# As a shell has them.
_WRITE_FAILED = 1
_NOT_STARTED = 127
_SIGNAL_BASE = 128


def record(
    *argv: str,
    artifact: Words = (),
    artifact_dir: Path | None = None,
    key: Key = None,
    history: History = None,
) -> int:
    """Run one command in place, and sign what it did: proofmark record [OPTIONS] -- ARGV...

    The command's output and exit status pass through. The ledger holds them, and the hashes of the files it changed.

    Parameters
    ----------
    argv
        The command, after --. It is stored with its secrets masked, and no shell reads it.
    artifact
        A pattern, in quotes, of files that the command makes. They are kept with the run, and their SHA-256 is signed.
    artifact_dir
        A new folder for the ledger and the report; by default .proofmark/RUN-ID here.
    """
    if not argv or not argv[0]:
        raise ProofmarkError("There is no command to record. Give one after --, as in: proofmark record -- make")
    profile = RecordProfile(argv, tuple(map(_from_here, artifact)))
    recorded_check(profile)  # a bad pattern is refused before anything runs
    order = Order(profile, Path(), artifact_dir=artifact_dir, key=key, history=history)
    evidence = [*_evidence_folders(artifact_dir), *([history.resolve()] if history else [])]
    recorder = Recorder(argv, secret_forms(signing_key(order)), evidence)
    stored = RecordProfile(recorder.stored_argv, profile.artifacts)
    try:
        report, folder = conduct(replace(order, profile=stored, workers=recorder.open))
    except (ProofmarkError, OSError, KeyboardInterrupt) as error:
        if recorder.status is None:
            raise
        _say(f"The command ran, but its evidence is incomplete. {error}")
        return _status(recorder) or Exit.OTHER
    if not report.ok:
        _say(report.reason)
    lacks_artifact = bool(artifact) and recorder.status == 0 and not report.gate.met
    if lacks_artifact and report.ok:
        _say(report.checks[0].reason)
    _say(f"evidence in {folder}")
    if recorder.status == -signal.SIGINT and recorder.signals.stopped_by == signal.SIGINT and os.isatty(0):
        # After Ctrl-C, a shell stops its script only if the command dies of it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    if recorder.status is None and (report.status == "interrupted" or recorder.signals.stopped_by):
        return _SIGNAL_BASE + signal.SIGINT
    return _status(recorder) or (Exit.GATE_MISSED if lacks_artifact else Exit.OK)


def _from_here(pattern: str) -> str:
    """A pattern as it is stored: relative to this folder, with forward slashes."""
    sign, path = ("!", Path(pattern[1:])) if pattern.startswith("!") else ("", Path(pattern))
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    if path.anchor or path.parts[:1] in ((), ("{tmp}",), ("..",)):
        raise ProofmarkError(f"--artifact takes files below the current folder, and {pattern!r} names none.")
    return sign + path.as_posix()


def _status(recorder: Recorder) -> int:
    if recorder.status is None:
        return _NOT_STARTED
    if recorder.status < 0:
        return _SIGNAL_BASE - recorder.status
    return recorder.status or (_WRITE_FAILED if recorder.lost_output else 0)  # as the bare command's write would have


def _evidence_folders(artifact_dir: Path | None) -> list[Path]:
    """The default place of runs, this run's folder, and the runs beside it here."""
    folders = [Path(RUNS_FOLDER).absolute()]
    if artifact_dir:
        folders.append(own := artifact_dir.resolve())
        if own.is_relative_to(Path.cwd()):
            folders += (ledger.parent for ledger in own.parent.glob(f"*/{LEDGER_NAME}"))
    return folders


def _say(message: str) -> None:
    """Standard error is the command's too. If it is full or closed, that must not change the exit status."""
    if sys.stderr:
        with suppress(OSError):
            os.write(2, harmless(f"proofmark: {message}\n").encode(errors="backslashreplace"))
