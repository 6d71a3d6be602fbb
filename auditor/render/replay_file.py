"""`replay.json`: what it takes to run a campaign, or one of its mutants, again."""

from auditor.evidence import Evidence
from auditor.render.text import json_file
from auditor.report import Report
from profiles.model.events import RunStarted
from profiles.model.settings.checks import RecordProfile

_EDIT = ("id", "path", "offset", "end", "original", "replacement")


def replay_json(report: Report, evidence: Evidence) -> bytes:
    contents = evidence.source.contents if evidence.source else {}
    replay = {
        "schema": 1,
        "status": report.status,
        "run": evidence.ledger.run_id,
        "release": evidence.started.release,
        "argv": _argv(evidence.started),
        "profile": evidence.started.profile,
        "options": evidence.started.options,
        "source": report.source,
        "tools": report.tools,
        "files": {mutant.path: contents[mutant.path].digest for mutant in report.mutants},
        "mutants": [{name: getattr(mutant, name) for name in _EDIT} for mutant in report.mutants],
    }
    return json_file(replay)


def _argv(started: RunStarted) -> list[str]:
    """The command line that repeats the run.

    PROFILE.json and MOON_HOME are for the reader to fill in: no path of the signer's is recorded.
    """
    if isinstance(started.profile, RecordProfile):
        artifacts = (f"--artifact={pattern}" for pattern in started.profile.artifacts)
        return ["proofmark", "record", *artifacts, "--", *started.profile.argv]
    options = started.options
    values = [
        ("--profile", "PROFILE.json"),
        ("--moon-home", "MOON_HOME" if options.toolchain == "native" else None),
        ("--target", options.target),
        *(("--package", package) for package in options.packages),
        *(("--file", path) for path in options.files),
        *(("--only", mutant) for mutant in options.only or ()),
        ("--timeout", options.timeout_seconds),
        ("--since", options.since),
        ("--shard", options.shard and f"{options.shard.number}/{options.shard.of}"),
        ("--fail-under", started.fail_under),
    ]
    words = [str(word) for pair in values if pair[1] is not None for word in pair]
    flags = {
        "--exact": options.exact,
        "--no-triage": not options.triage,
        "--fail-on-survivors": started.fail_on_survivors,
    }
    return ["proofmark", "run", *words, *(flag for flag, is_given in flags.items() if is_given)]
