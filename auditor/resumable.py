"""Whether an interrupted run may be resumed, and on which choices."""

from pathlib import Path

from auditor.audit import Audit
from auditor.releases.versions import is_replayable
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of
from profiles.model.events import RunStarted
from profiles.model.options import Options

_FLAGS = {
    "packages": "--package",
    "files": "--file",
    "timeout_seconds": "--timeout",
    "triage": "--no-triage",
    "toolchain": "--moon-home",
}


def resumable(audit: Audit, folder: Path) -> RunStarted:
    """The first event of a run that may be taken up again."""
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
    if why_not := kind_of(evidence.started.profile).why_not_resumed:
        raise ProofmarkError(why_not)
    return evidence.started


def require_same_choices(asked: RunStarted, started: RunStarted, *, has_profile: bool) -> None:
    given, recorded, unset = asked.options, started.options, Options(platform="")
    if given.platform != recorded.platform:
        raise ProofmarkError(f"The run began on {recorded.platform}, and cannot be resumed on {given.platform}.")
    differing = [
        _FLAGS.get(name, f"--{name}")
        for name in Options.__struct_fields__
        if getattr(given, name) not in (getattr(unset, name), getattr(recorded, name))
    ]
    if has_profile and asked.profile != started.profile:
        differing.append("--profile")
    if asked.fail_under not in (None, started.fail_under):
        differing.append("--fail-under")
    if asked.fail_on_survivors and not started.fail_on_survivors:
        differing.append("--fail-on-survivors")
    if differing:
        raise ProofmarkError(
            f"The run did not begin with this {' and this '.join(differing)}. A resumed run keeps its profile and "
            "its options: leave them out, or start a new run."
        )
