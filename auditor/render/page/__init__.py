"""`report.html`: one file that loads nothing. The verdict is plain HTML, and a script draws the rest on demand."""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

import msgspec

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.artifacts import artifact_facts
from auditor.render.cited import Citations
from auditor.render.marks import mark_lines
from auditor.render.page.data import results
from auditor.render.page.raw import raw_evidence
from auditor.render.text import harmless
from auditor.report import Report
from profiles.model.phrases import plural

_SCRIPTS = (
    *("parts.js", "address.js", "filters.js", "evidence.js", "events.js"),
    *("proofs.js", "mutants.js", "source.js", "files.js", "main.js"),
)
_HEADINGS = {
    "complete": "Evidence accepted",
    "inconclusive": "Inconclusive",
    "blocked": "Blocked",
    "interrupted": "Interrupted",
    "untrusted": "Untrusted signer",
    "rejected": "Evidence rejected",
}


def report_page(audit: Audit) -> str:
    report, citations = audit.report, Citations(audit)
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    name = (report.title or report.scope.module) if report.status != "rejected" else None
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        status=report.status,
        verdict=_shortfall(report) or report.status,
        name=_text(name or "Verification report"),
        cards="".join(_cards(report)),
        results=_packed(results(audit, citations)),
        evidence=_packed(raw_evidence(audit, citations)),
    )


def _shortfall(report: Report) -> str | None:
    """What is wrong with a run whose evidence is sound. It leads the page, which is then not green."""
    if not report.ok or wording.is_gate_met(report):
        return None
    failed = sum(check.outcome != "PASSED" for check in report.checks)
    return f"{failed} of {plural(len(report.checks), 'check')} did not pass" if failed else "Gate missed"


def _cards(report: Report) -> Iterator[str]:
    shortfall = _shortfall(report)
    tone, heading = ("missed", shortfall) if shortfall else (report.status, _HEADINGS[report.status])
    yield f'<section id="verdict" class="card {tone}"><h2>{heading}</h2>'
    yield f"<p>{'The evidence itself is accepted. ' if shortfall else ''}{_text(report.reason)}</p>"
    if caveat := wording.caveat(report):
        yield f"<p><strong>{caveat}</strong></p>"
    if level := wording.level_explained(report):
        yield f'<p id="level">{_text(level)}</p>'
    yield from (f'<p class="marked toned">{_text(line)}</p>' for line in mark_lines(report))
    if report.run:
        yield f'<p class="quiet">Signed with <code>{_text(report.run.signer)}</code></p>'
    yield '<p class="quiet">This page is not signed: <code>proofmark audit</code> checks the ledger.</p></section>'
    if wording.has_campaign(report):
        gate, is_scored = wording.gate_text(report), report.summary.runtime_score is not None
        lines = {
            "tally": wording.tally(report),
            "detection": f"Detection score: {wording.detection_text(report)}" if is_scored else None,
            "difference": wording.TWO_SCORES if is_scored else None,
            "gate": gate and f"Gate {gate}",
            "unproved": _unproved(report),
            "quiet": f"Scope: {wording.scope_text(report)}",
        }
        yield _figure_card(report, "Mutation score", wording.score_text(report), lines)
    elif report.checks and report.status != "rejected":
        passed, _, others = wording.check_tally(report).partition(", ")
        yield _figure_card(report, "Checks", passed, {"gate": others})
        yield from _artifacts_card(report)


def _artifacts_card(report: Report) -> Iterator[str]:
    if report.artifacts:
        yield '<section id="artifacts" class="card"><h2>Artifacts</h2>'
        for artifact in report.artifacts:
            facts = "".join(f"<p>{_text(fact)}</p>" for fact in artifact_facts(artifact, report))
            yield f"<details><summary>{_text(artifact.name)}</summary>{facts}</details>"
        yield "</section>"


def _unproved(report: Report) -> str | None:
    unproved = sum(proof.proof != "PROVED" for proof in report.proofs)
    return f"Not proved: {unproved} of {plural(len(report.proofs), 'contract')}" if unproved else None


def _figure_card(report: Report, title: str, figure: str, lines: dict[str, str | None]) -> str:
    """A card of the page's header. `lines` are by their class in the style sheet."""
    tone = "doubted" if not report.ok else "" if wording.is_gate_met(report) else "missed"
    narrowings = "".join(f"<p>{_text(line)}</p>" for line in wording.narrowings(report))
    return (
        f'<section id="score" class="card {tone}"><h2>{title} <b>{_text(figure)}</b></h2><div id="bar"></div>'
        + "".join(f'<p class="{kind}">{_text(line)}</p>' for kind, line in lines.items() if line)
        + f'<div class="narrowed">{narrowings}</div></section>'
    )


def _text(text: str) -> str:
    return escape(harmless(text))


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()


def _packed(data: object) -> str:
    """Data for the page's script. As Base64, no text of the user's can end the element that holds it."""
    return b64encode(zlib.compress(msgspec.json.encode(data), 1)).decode()
