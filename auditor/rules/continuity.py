"""The rules for resumptions and for a cluster's workers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.tools import identified_tools
from profiles.model.continuity import Digests, RunResumed, WorkerIdentified, WorkerRechecked
from profiles.model.phrases import some
from profiles.model.requests import Command, Identified, Identify, Result, ToolsRechecked
from profiles.model.settings.mutation import MutationProfile


class Worker(Struct):
    name: str
    tools: Digests = {}
    commands: int = 0
    refused: bool = False  # one of its tools is not the run's
    rechecked: bool = False  # its tools were hashed again after its last command


@dataclass
class Continuity:
    resumptions: int = 0
    restarted: int = 0  # how often a step that had started was left to start again
    workers: dict[str, Worker] = field(default_factory=dict)
    lies: list[Finding] = field(default_factory=list)
    changes: list[Finding] = field(default_factory=list)  # an honest run can have these


def check_continuity(evidence: Evidence) -> Continuity:
    found = Continuity()
    expected = {name: tool.body.digest for name, tool in identified_tools(evidence).items()}
    tools: dict[str, str] = {}  # those identified so far
    unanswered: dict[str, Mapping[str, str]] = {}  # each with the tools that its command could name
    present: dict[str, Worker] = {}
    is_distributed = False
    for event in evidence.events:
        seq, lie = event.seq, None
        match body := event.body:
            case Command() | Identify():
                unanswered[body.step] = tools
            case Identified():
                del unanswered[body.step]
                tools = {name: expected[name] for name in (*tools, *body.tools)}
            case Result():
                needed = unanswered.pop(body.step)
                if is_distributed or body.worker is not None:
                    lie = _against_result(body, present.get(body.worker or ""), needed)
            case RunResumed():
                lie = _against_resumption(evidence, body, tools, tuple(sorted(unanswered)))
                found.resumptions += 1
                found.restarted += len(unanswered)
                present, is_distributed = {}, False
            case WorkerIdentified():
                is_distributed = True
                if body.worker not in found.workers:
                    found.workers[body.worker] = present[body.worker] = Worker(body.worker)
                lie = _take_identity(body, present.get(body.worker), expected)
            case WorkerRechecked() if body.worker in present:
                found.changes += _take_recheck(body, present.pop(body.worker), seq)
            case WorkerRechecked():
                lie = "worker-unknown", f"The worker {body.worker:.80} was rechecked, and was not there."
            case ToolsRechecked() if unchecked := [name for name, worker in present.items() if worker.commands]:
                lie = "worker-not-rechecked", f"The run ended without hashing the tools of {some(unchecked)} again."
        if lie:
            found.lies.append(Finding(lie[0], seq, lie[1]))
    return found


def open_points(continuity: Continuity) -> Iterator[str]:
    """What resumptions and workers add to the audit's list of what it could not check."""
    if continuity.resumptions:
        yield (
            f"Why the run was interrupted (resumptions: {continuity.resumptions}), and what the steps then under way "
            f"would have given ({continuity.restarted} started again)."
        )
    if lost := [name for name, worker in continuity.workers.items() if worker.commands and not worker.rechecked]:
        yield f"That the tools of these workers, which were lost, stayed the same: {some(lost)}."
    if continuity.workers:
        yield "That the cluster reported truly: it is trusted like the signer's own machine."


def _against_resumption(
    evidence: Evidence, resumed: RunResumed, tools: Mapping[str, str], unanswered: tuple[str, ...]
) -> tuple[str, str] | None:
    source = evidence.source
    assert source, "it is the second event"
    if not isinstance(evidence.started.profile, MutationProfile):
        return "resumption-false", "The run was resumed, which its kind of profile does not allow."
    if (resumed.source, resumed.ignored) != (source.listing.digest, source.ignored):
        return "resumption-false", "The run was resumed on another source than it began with."
    if resumed.tools != tools:
        return "resumption-false", "The run was resumed with other tools than it began with."
    if resumed.unfinished != unanswered:
        return "resumption-false", "The resumption does not name the steps that were under way."
    return None


def _against_result(result: Result, worker: Worker | None, needed: Mapping[str, str]) -> tuple[str, str] | None:
    if worker is None:
        return "worker-unknown", f"The answer to {result.step} comes from no worker that the run had at the time."
    worker.commands += 1
    if other := [name for name, digest in needed.items() if worker.tools.get(name) != digest]:
        message = f"The answer to {result.step} comes from a worker that did not show the run's {some(other)}."
        return "worker-tools-differ", message
    return None


def _take_identity(
    identity: WorkerIdentified, worker: Worker | None, expected: Mapping[str, str]
) -> tuple[str, str] | None:
    if worker is None:
        return "worker-unknown", f"The worker {identity.worker:.80} was identified after it had left."
    if not worker.tools.keys().isdisjoint(identity.digests):
        return "worker-tools-differ", f"The worker {identity.worker:.80} gave a second hash for one of its tools."
    worker.tools |= identity.digests
    worker.refused |= any(digest != expected.get(name, digest) for name, digest in identity.digests.items())
    return None


def _take_recheck(recheck: WorkerRechecked, worker: Worker, seq: int) -> Iterator[Finding]:
    if recheck.digests is not None:
        worker.rechecked = True
        for name in (name for name, digest in worker.tools.items() if recheck.digests.get(name) != digest):
            message = f"The tool {name:.80} changed on {worker.name:.80} during the run. Run it again."
            yield Finding("tool-changed", seq, message)
