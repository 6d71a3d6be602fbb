"""The results that the page's script draws. Their wording is settled here, so that it agrees with the other views."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from auditor.audit import Audit
from auditor.render import events, wording
from auditor.render.cited import Citations
from auditor.render.contracts import contract_text
from auditor.render.marks import Marks
from auditor.render.proof_wording import function_meaning, goal_meaning, mutant_meaning
from auditor.render.sources import generated_tests
from auditor.report import CheckResult, ControlResult, MutantResult, Report
from auditor.results import summarise
from ledger.verify import NEARBY
from profiles.model.blob import Blob
from profiles.model.facts.mutation import shorten
from profiles.model.facts.proof import FunctionProof, Goal, describe, is_refuted
from profiles.model.facts.triage import PUBLIC

Json = dict[str, object]


def results(audit: Audit, citations: Citations) -> Json:
    """The results, which the page unpacks when it opens."""
    report = audit.report
    is_shown = report.status != "rejected"
    mutants = [citations.reworded(mutant) for group in wording.by_category(report).values() for mutant in group]
    proofs, stale = (report.proofs, report.stale_acceptances) if is_shown else ((), ())
    files = audit.evidence.source.contents if audit.evidence and audit.evidence.source else {}
    paths = {mutant.path for mutant in mutants} | {proof.path for proof in proofs}
    tests, marks = generated_tests(audit), Marks(report)
    return {
        "findings": report.findings,
        "eventsAround": NEARBY,
        "unverified": [(position, data.decode(errors="replace")) for position, data in audit.unverified.items()],
        "categories": wording.CATEGORIES,
        "pinsBehaviour": wording.PINS_BEHAVIOUR,
        "files": _files(report, mutants),
        "mutants": [
            _mutant(mutant) | {"test": _test(report, mutant, tests.get(mutant.id)), "marks": marks.on(mutant)}
            for mutant in mutants
        ],
        "stale": {"title": wording.STALE_ACCEPTANCES, "lines": [(e.fingerprint, wording.stale_text(e)) for e in stale]},
        "sources": [(path, files[path].text) for path in sorted(paths) if path in files],
        "tests": list(map(str, report.tests)),
        "proofs": [_proof(each, files) | {"marks": marks.on(each)} for each in sorted(proofs, key=_strength)],
        "controls": [_control(each) | {"marks": marks.on(each)} for each in wording.controls(report)],
        "checks": [_check(each) | {"marks": marks.on(each)} for each in report.checks] if is_shown else [],
        "identity": wording.identity(report),
        "tools": report.tools,
        "leftOut": report.scope.left_out if is_shown else [],
        "sections": [*wording.limits(report.audit or report.assurance), *wording.review_sections(report)],
    }


def _files(report: Report, mutants: Sequence[MutantResult]) -> list[Json]:
    """Worst first: by score, and then by how many mutants were not killed. Without the run's score, no file has one."""
    by_path = defaultdict(list)
    for mutant in mutants:
        by_path[mutant.path].append(mutant)
    is_scored = report.summary.runtime_score is not None
    summaries = {path: summarise(own, scored=is_scored) for path, own in by_path.items()}

    def rank(path: str) -> tuple[bool, float, int, str]:
        own = summaries[path]
        return own.runtime_score is None, own.runtime_score or 0, own.killed + own.unviable - own.mutants, path

    return [
        {
            "path": path,
            "score": wording.percent(summaries[path].runtime_score),
            "detection": wording.percent(summaries[path].detection_score),
        }
        for path in sorted(summaries, key=rank)
    ]


def _mutant(mutant: MutantResult) -> Json:
    proof = mutant.proof_detail
    return {
        "id": mutant.id,
        "fingerprint": mutant.fingerprint,
        "path": mutant.path,
        "place": wording.place(mutant),
        "offset": mutant.offset,
        "end": mutant.end,
        "group": mutant.group,
        "function": mutant.function,
        "original": shorten(mutant.original, 60),
        "replacement": mutant.replacement,
        "outcome": mutant.outcome.lower(),
        "triage": (mutant.triage or "").lower(),
        "category": wording.category(mutant),
        "uncovered": wording.is_uncovered(mutant),
        "shard": mutant.shard,
        "reasons": [*(each for each in wording.reasons(mutant) if each[0] != "Proof"), *wording.mapping_facts(mutant)],
        "proof": proof
        and {
            "function": proof.function,
            "meaning": mutant_meaning(proof),
            "text": describe(proof),
            "goals": _goals(proof.goals),
        },
        "killedBy": mutant.killed_by,
        "coveredBy": mutant.covered_by,
        "steps": events.steps_of(mutant),
    }


def _test(report: Report, mutant: MutantResult, text: str | None) -> Json | None:
    if not (text and mutant.test):
        return None
    private = "" if PUBLIC in (mutant.triage_reason or "") else " --private"
    can_adopt = report.ok and report.run and mutant.triage
    return {
        "text": text,
        "name": posixpath.basename(mutant.test),
        "folder": posixpath.dirname(mutant.path),
        "adopt": f"proofmark adopt {mutant.id}{private}" if can_adopt else None,
    }


def _strength(proof: FunctionProof) -> tuple[bool, ...]:
    return proof.proof == "PROVED", not is_refuted(proof), proof.overflow_ruled_out and not proof.assumptions


def _proof(proof: FunctionProof, files: Mapping[str, Blob]) -> Json:
    label, meaning, tone = function_meaning(proof)
    return {
        "name": proof.function,
        "path": proof.path,
        "line": proof.line,
        "label": label,
        "meaning": meaning,
        "tone": tone,
        "text": describe(proof).removeprefix(label).removeprefix("; ") if proof.proof == "PROVED" else proof.reason,
        "contract": contract_text(proof, files),
        "assumptions": proof.assumptions if proof.proof == "PROVED" else None,
        "goals": _goals(proof.goals),
        "steps": proof.steps,
    }


def _control(control: ControlResult) -> Json:
    return {
        "name": control.name,
        "label": "caught" if control.qualified else "not caught",
        "tone": "passed" if control.qualified else "limited",
        "text": wording.control_text(control),
        "goals": _goals(control.goals),
        "steps": control.steps,
    }


def _goals(goals: Iterable[Goal]) -> list[tuple[str, ...]]:
    return [(*goal_meaning(goal), goal.part, f"{goal.question} {goal.name}: {goal.answer}") for goal in goals]


def _check(check: CheckResult) -> Json:
    facts = [("Outcome", f"{check.outcome}. {check.reason}"), *wording.check_facts(check)]
    shown = {"name": check.name, "outcome": check.outcome.lower(), "facts": facts, "steps": check.steps}
    return shown | {"rewritten": bool(check.rewritten)}
