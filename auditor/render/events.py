"""A ledger's events and the output that they hold, in words."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from auditor.audit import Audit
from auditor.report import MutantResult
from ledger.chain import Event
from profiles.model.blob import Blob
from profiles.model.body import Body, Fact
from profiles.model.continuity import RunResumed, WorkerIdentified, WorkerRechecked
from profiles.model.events import RunStarted
from profiles.model.facts.checks import REWRITTEN, CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.proof import Proof, describe
from profiles.model.facts.reviewed import HelperVerdict, Regression
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from profiles.model.phrases import plural
from profiles.model.requests import Command, Identified, Identify, Result
from profiles.model.settings.profile import tag_of
from profiles.model.source import Source, SourceRechecked

_PLAIN_WORD = re.compile(r"[\w{}=/.:-]+")  # such as --out={tmp}/x
_READABLE_INPUTS = (".json", ".smt2", ".mlw")  # the others are programs, and sources that Proofmark generates


@dataclass(frozen=True)
class Attachment:
    name: str
    blob: Blob


def with_bodies(audit: Audit) -> Iterator[tuple[Event, Body | None]]:
    """Every event as it was signed. The seal has no decoded body, nor has any where the run could not be read."""
    bodies = {event.seq: event.body for event in audit.evidence.events} if audit.evidence else {}
    return ((event, bodies.get(event.seq)) for event in (audit.ledger.events() if audit.ledger else ()))


def headline(body: Body | None) -> str:
    """One line about an event.

    A fact here is the signer's claim, and only the audit's verdict says whether it stands.
    """
    match body:
        case RunStarted():
            return f"{tag_of(body.profile)} profile, Proofmark {body.release}"
        case Source():
            return f"tree {body.listing.digest[:12]}"
        case Identify():
            return f"{body.step}: {', '.join(body.names)}"
        case Identified():
            found = [f"{name} {tool.version}".strip() for name, tool in body.tools.items()]
            return f"{body.step}: {', '.join(found + [f'{name} missing' for name in body.missing])}"
        case Command():
            return body.step
        case Result():
            return f"{body.step}: {ending(body)}"
        case SourceRechecked():
            return f"{plural(len(body.changes), 'file')} changed"
        case RunResumed():
            return f"{plural(len(body.unfinished), 'step')} to start again"
        case WorkerIdentified() | WorkerRechecked():
            return f"{body.worker}: {'lost' if body.digests is None else ', '.join(body.digests)}"
        case Fact():
            return " ".join(filter(None, ("claims", body.subject, _claim(body))))
    return ""


def _claim(fact: Fact) -> str:
    match fact:
        case Inventory():
            return plural(len(fact.mutants), "mutant")
        case Baseline():
            return plural(len(fact.tests), "test")
        case CheckList():
            return plural(len(fact.checks), "check")
        case CheckVerdict() if REWRITTEN in fact.figures:
            return f"{fact.outcome} on rewritten source"
        case Verdict() | CheckVerdict() | HelperVerdict():
            return fact.outcome
        case Proof():
            return describe(fact)
        case Triage():
            return fact.triage
        case Regression():
            return fact.status
        case Stopped():
            return f"{fact.status}: {fact.reason}"
    return ""


def ending(result: Result) -> str:
    parts = [
        result.exit_code is not None and f"exit {result.exit_code}",
        result.signal is not None and f"signal {result.signal}",
        result.limit and f"hit its {result.limit} limit",
        result.error,
        result.worker and f"on {result.worker}",
        f"{result.seconds:.2f} s",
        result.dropped_bytes and f"{plural(result.dropped_bytes, 'byte')} of output not recorded",
    ]
    return ", ".join(part for part in parts if part)


def command_line(command: Command) -> str:
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else shlex.quote(word) for word in command.argv)


def outputs(command: Command, result: Result) -> list[Attachment]:
    """What a command printed and wrote, without generated programs."""
    files = {
        name: blob
        for name, blob in result.files.items()
        if not any(fnmatchcase(name, glob) for glob in command.collect_exact) or name.endswith(_READABLE_INPUTS)
    }
    return [Attachment(*each) for each in ({"stdout": result.stdout, "stderr": result.stderr} | files).items()]


def inputs(command: Command) -> list[Attachment]:
    given = command.inputs | command.overlay
    return [Attachment(f"input {name}", blob) for name, blob in given.items() if name.endswith(_READABLE_INPUTS)]


def steps_of(mutant: MutantResult) -> tuple[str, ...]:
    proof_steps = mutant.proof_detail.steps if mutant.proof_detail else ()
    regression_steps = mutant.regression.steps if mutant.regression else ()
    steps = (*mutant.steps, *proof_steps, *mutant.triage_steps, *mutant.helper_steps, *regression_steps)
    return tuple(dict.fromkeys(steps))


def excerpt(data: bytes, most: int) -> str:
    """The head and the tail, and how much lay between."""
    if len(data) > most:
        data = b"%s\n[... %d bytes cut here ...]\n%s" % (data[: most // 2], len(data) - most, data[-(most // 2) :])
    return data.decode(errors="replace")
