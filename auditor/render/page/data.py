"""What the page's script draws. All wording is settled here, so that the page agrees with the other views."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from auditor.audit import Audit
from auditor.evidence import Evidence
from auditor.render import events, wording
from auditor.render.cited import Citations
from auditor.render.marks import Marks
from auditor.render.sources import generated_tests, source_files
from auditor.report import CheckResult, ControlResult, MutantResult, Report
from profiles.model.facts.mutation import shorten
from profiles.model.facts.proof import FunctionProof, describe
from profiles.model.requests import Command, Result

Json = dict[str, object]

_BODY_BYTES = 4 << 10
_ALL_BODIES_BYTES = 4 << 20
_OUTPUT_BYTES = 128 << 10
_ALL_OUTPUT_BYTES = 4 << 20
_ALL_CITED_BYTES = 4 << 20


def results(audit: Audit) -> Json:
    """The results, which the page unpacks when it opens."""
    report = audit.report
    is_shown = report.status != "rejected"
    mutants = [mutant for group in wording.by_category(report).values() for mutant in group]
    tests, marks = generated_tests(audit), Marks(report)
    return {
        "findings": report.findings,
        "categories": wording.CATEGORIES,
        "pinsBehaviour": wording.PINS_BEHAVIOUR,
        "mutants": [_mutant(mutant, tests.get(mutant.id)) | {"marks": marks.on(mutant)} for mutant in mutants],
        "sources": [(path, file.data.decode()) for path, file in sorted(source_files(audit, mutants).items())],
        "tests": list(map(str, report.tests)),
        "proofs": [_proof(each) | {"marks": marks.on(each)} for each in report.proofs] if is_shown else [],
        "controls": [_control(each) | {"marks": marks.on(each)} for each in wording.controls(report)],
        "checks": [_check(each) | {"marks": marks.on(each)} for each in report.checks] if is_shown else [],
        "identity": wording.identity(report),
        "tools": report.tools,
        "leftOut": report.scope.left_out if is_shown else [],
        "sections": [*wording.limits(report.audit or report.assurance), *wording.review_sections(report)],
    }


def _mutant(mutant: MutantResult, test: str | None) -> Json:
    return {
        "id": mutant.id,
        "path": mutant.path,
        "place": wording.place(mutant),
        "offset": mutant.offset,
        "end": mutant.end,
        "group": mutant.group,
        "function": mutant.function,
        "original": shorten(mutant.original, 60),
        "replacement": mutant.replacement,
        "category": wording.category(mutant),
        "underContract": mutant.triage == "EQUIVALENT_UNDER_DECLARED_CONTRACT",
        "uncovered": wording.is_uncovered(mutant),
        "reasons": [*wording.reasons(mutant), *wording.mapping_facts(mutant)],
        "goals": mutant.proof_detail.goals if mutant.proof_detail else (),
        "killedBy": mutant.killed_by,
        "coveredBy": mutant.covered_by,
        "steps": events.steps_of(mutant),
        "test": test and {"path": mutant.test, "text": test},
    }


def _proof(proof: FunctionProof) -> Json:
    is_whole = proof.proof == "PROVED" and proof.overflow_ruled_out and not proof.assumptions
    return {
        "name": proof.function,
        "place": f"{proof.path}:{proof.line}",
        "text": describe(proof),
        "tone": "passed" if is_whole else "limited" if proof.proof == "PROVED" else "inconclusive",
        "goals": proof.goals,
        "steps": proof.steps,
    }


def _control(control: ControlResult) -> Json:
    text, tone = wording.control_text(control), "passed" if control.qualified else "inconclusive"
    return {"name": control.name, "text": text, "tone": tone, "goals": control.goals, "steps": control.steps}


def _check(check: CheckResult) -> Json:
    facts = [("Outcome", f"{check.outcome}. {check.reason}"), *wording.check_facts(check)]
    shown = {"name": check.name, "outcome": check.outcome.lower(), "facts": facts, "steps": check.steps}
    return shown | {"rewritten": bool(check.rewritten)}


def raw_evidence(audit: Audit) -> Json:
    """The events and their output, which the page unpacks when something first needs them."""
    evidence = audit.evidence
    if evidence is None or not evidence.events:
        note = "Each shard's own report has its events." if evidence else "The ledger could not be read as a run."
        return {"events": [], "steps": [], "claims": [], "cited": [], "texts": {}, "note": note}
    claims = defaultdict(list)
    for (_, subject), claim in evidence.claims.items():
        claims[subject].append(claim.seq)
    attachments = {step: _attachments(evidence, step) for step in evidence.requests}
    texts, note = _texts(audit.report, attachments)
    return {
        "events": list(_events(audit)),
        "steps": [_step(evidence, step, attached) for step, attached in attachments.items()],
        "cited": list(_cited(audit)),
        "claims": list(claims.items()),
        "texts": texts,
        "note": note,
    }


def _cited(audit: Audit) -> Iterator[tuple[str, msgspec.Raw]]:
    """The cited lines, by mutant or control, as far as there is room. What needs attention comes first."""
    citations, room = Citations(audit), _ALL_CITED_BYTES
    subjects: list[tuple[str, MutantResult | ControlResult]] = [(c.name, c) for c in wording.controls(audit.report)]
    subjects += ((mutant.id, mutant) for group in wording.by_category(audit.report).values() for mutant in group)
    for name, result in subjects:
        if room <= 0:
            return
        cited = msgspec.json.encode(citations.of(result))
        room -= len(cited)
        yield name, msgspec.Raw(cited)


def _events(audit: Audit) -> Iterator[Json]:
    room = _ALL_BODIES_BYTES
    for event, body in events.with_bodies(audit):
        text = events.excerpt(event.body, _BODY_BYTES) if room > 0 else None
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


def _texts(report: Report, attachments: dict[str, list[events.Attachment]]) -> tuple[dict[str, str], str]:
    """The commands' output, as far as there is room, and a note on what is left out.

    What needs attention comes first.
    """
    pressing = [step for check in report.checks if check.outcome != "PASSED" for step in check.steps]
    for name, mutants in wording.by_category(report).items():
        pressing += (step for mutant in mutants if name != "killed" for step in events.steps_of(mutant))
    blobs = {
        each.blob.digest: each.blob
        for step in dict.fromkeys([*pressing, *attachments])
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
        f"This page holds {len(texts)} of the run's {len(blobs)} distinct outputs and readable inputs, {cut} of them "
        f"cut to {_OUTPUT_BYTES >> 10} KiB, and no generated program. proofmark show RUN STEP gives a step's in full."
    )
