"""The events and the commands' output, as far as the page has room for them."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from auditor.audit import Audit
from auditor.evidence import Evidence
from auditor.render import events, wording
from auditor.render.cited import Citations
from auditor.render.page.data import Json
from auditor.report import ControlResult, MutantResult, Report
from ledger.verify import NEARBY
from profiles.model.facts.mutation import shorten
from profiles.model.requests import Command, Result

_BODY_BYTES = 4 << 10
_ALL_BODIES_BYTES = 4 << 20
_OUTPUT_BYTES = 128 << 10
_ALL_OUTPUT_BYTES = 4 << 20
_ALL_CITED_BYTES = 4 << 20


def raw_evidence(audit: Audit, citations: Citations) -> Json:
    """The events and their output, which the page unpacks when something first needs them."""
    evidence = audit.evidence
    if evidence is None or not evidence.events:
        listed = list(_events(audit))
        return {"events": listed, "steps": [], "claims": [], "cited": [], "texts": {}, "note": _why_no_run(audit)}
    claims = defaultdict(list)
    for (_, subject), claim in evidence.claims.items():
        claims[subject].append(claim.seq)
    attachments = {step: _attachments(evidence, step) for step in evidence.requests}
    near = _near_findings(audit.report)
    at_fault = [step for step, event in (*evidence.requests.items(), *evidence.answers.items()) if event.seq in near]
    texts, note = _texts(audit.report, attachments, at_fault)
    return {
        "events": list(_events(audit)),
        "steps": [_step(evidence, step, attached) for step, attached in attachments.items()],
        "cited": list(_cited(audit, citations)),
        "claims": list(claims.items()),
        "texts": texts,
        "note": note,
    }


def _why_no_run(audit: Audit) -> str:
    if audit.ledger:
        return "The ledger could not be read as a run, so its events are shown only as they were signed."
    if audit.evidence:
        return "Each shard's own report has its events."
    return "Events cannot be listed for a ledger that does not verify, or for shards that are reported together."


def _near_findings(report: Report) -> set[int]:
    named = (found.event for found in report.findings if found.event is not None)
    return {near for seq in named for near in range(seq - NEARBY, seq + NEARBY + 1)}


def _cited(audit: Audit, citations: Citations) -> Iterator[tuple[str, msgspec.Raw]]:
    """The cited lines, by mutant or control, as far as there is room. What needs attention comes first."""
    room = _ALL_CITED_BYTES
    subjects: list[tuple[str, MutantResult | ControlResult]] = [(c.name, c) for c in wording.controls(audit.report)]
    subjects += ((mutant.id, mutant) for group in wording.by_category(audit.report).values() for mutant in group)
    for name, result in subjects:
        if room <= 0:
            return
        cited = msgspec.json.encode(citations.of(result))
        room -= len(cited)
        yield name, msgspec.Raw(cited)


def _events(audit: Audit) -> Iterator[Json]:
    room, near = _ALL_BODIES_BYTES, _near_findings(audit.report)
    for event, body in events.with_bodies(audit):
        text = events.excerpt(event.body, _BODY_BYTES) if room > 0 or event.seq in near else None
        room -= len(text or "")
        headline = shorten(events.headline(body), 300)
        step = getattr(body, "step", None)
        yield {"seq": event.seq, "time": event.time, "kind": event.kind, "text": headline, "step": step, "body": text}


def _attachments(evidence: Evidence, step: str) -> list[events.Attachment]:
    command, answer = evidence.requests[step].body, evidence.answers.get(step)
    if not isinstance(command, Command):
        return []
    recorded = events.outputs(command, answer.body) if answer and isinstance(answer.body, Result) else []
    return recorded + events.inputs(command)


def _step(evidence: Evidence, step: str, attachments: list[events.Attachment]) -> Json:
    request, answer = evidence.requests[step], evidence.answers.get(step)
    result = answer and answer.body
    return {
        "name": step,
        "events": [request.seq, answer.seq] if answer else [request.seq],
        "command": events.command_line(request.body) if isinstance(request.body, Command) else None,
        "ending": events.ending(result) if isinstance(result, Result) else "" if result else "never finished",
        "attachments": [(each.name, each.blob.digest) for each in attachments],
    }


def _texts(
    report: Report, attachments: dict[str, list[events.Attachment]], at_fault: list[str]
) -> tuple[dict[str, str], str]:
    """The commands' output, as far as there is room, and a note on what is left out.

    What needs attention comes first.
    """
    pressing = [step for check in report.checks if check.outcome != "PASSED" for step in check.steps]
    for name, mutants in wording.by_category(report).items():
        pressing += (step for mutant in mutants if name != "killed" for step in events.steps_of(mutant))
    blobs = {
        each.blob.digest: each.blob
        for step in dict.fromkeys([*at_fault, *pressing, *attachments])
        for each in attachments.get(step, ())
    }
    texts, room, cut = {}, _ALL_OUTPUT_BYTES, 0
    for digest, blob in blobs.items():
        if room <= 0:
            break
        data = blob.data
        texts[digest] = events.excerpt(data, _OUTPUT_BYTES)
        room -= min(len(data), _OUTPUT_BYTES)
        cut += len(data) > _OUTPUT_BYTES
    return texts, (
        f"Inputs and outputs in this page: {len(texts)} of {len(blobs)}, with {cut} cut to {_OUTPUT_BYTES >> 10} KiB. "
        "Generated programs are left out. To see a step in full, use proofmark show RUN STEP."
    )
