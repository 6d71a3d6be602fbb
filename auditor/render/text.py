"""The short summary that ends a run or an audit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from auditor.render import wording
from auditor.render.artifacts import artifact_facts
from auditor.render.marks import mark_lines
from auditor.report import MutantResult, Report
from profiles.model.facts.proof import describe

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_LISTED = 20
_FEW = 5
_LISTED = {"killable": _MOST_LISTED, "unknown": _MOST_LISTED, "survived": _MOST_LISTED} | dict.fromkeys(
    ("timeout", "crashed", "inconclusive"), _FEW
)


def harmless(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def one_line(text: str) -> str:
    """Harmless text on one line, so that none of it can pass for a line of ours."""
    return harmless(text).replace("\n", "\\n")


def json_file(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def summary_text(report: Report, folder: Path | None = None, heading: Sequence[str] = ()) -> str:
    """The summary for a terminal. With the run's `folder`, it says where the generated tests and the artifacts are."""
    return "\n".join([verdict_text(report, heading=heading), *map(one_line, _results(report, folder))])


def verdict_text(report: Report, *, with_level: bool = True, heading: Sequence[str] = ()) -> str:
    """The lines that come first in every view for a terminal."""
    first, *rest = wording.verdict(report).split("\n")  # a reason may quote the lines that would mend a profile
    findings = [f"  {found.code}: {found.message}" for found in report.findings if found.message != report.reason]
    level = wording.level_explained(report) if with_level else None
    lines = [first, *(f"  {line}" for line in rest), *filter(None, [level]), *heading, *cut(findings, _MOST_LISTED)]
    return "\n".join(map(one_line, lines))


def scope_lines(report: Report) -> Iterator[str]:
    if report.status == "rejected":
        return
    if wording.has_campaign(report):
        yield f"Score: {wording.score_text(report)} ({wording.tally(report)})"
        yield from filter(None, [wording.detection_line(report)])
        yield f"Scope: {wording.scope_text(report)}"
    elif report.checks:
        yield f"Checks: {wording.check_tally(report)}"
    yield from cut([f"  {line}" for line in wording.narrowings(report)], _MOST_LISTED)
    yield from cut(mark_lines(report), _MOST_LISTED)


def _results(report: Report, folder: Path | None) -> Iterator[str]:
    if report.status == "rejected" or (report.status == "blocked" and not report.checks):
        return
    if (caveat := wording.caveat(report)) and (report.checks or report.mutants):
        yield caveat
    yield from scope_lines(report)
    if gate := wording.gate_text(report):
        yield f"Gate: {gate}"
    if continuity := wording.continuity_text(report):
        yield f"It was {continuity}."
    if report.assurance and any(held.by == "nothing" for held in report.assurance.confinement):
        yield "Some commands ran unconfined, and could have reached the signing key."
    yield from _checks(report)
    yield from _artifacts(report, folder)
    yield from _proofs(report)
    yield from _review(report)
    if withdrawn := wording.withdrawn_text(report):
        yield from ("", withdrawn)
    for name, mutants in wording.by_category(report).items():
        if name == "equivalent":
            yield from ("", f"{wording.equivalents_text(mutants)}: see the report.")
        elif name in ("elsewhere", "accepted"):
            yield from ("", f"{wording.CATEGORIES[name]} ({len(mutants)}): see the report.")
        elif name in _LISTED:
            yield from ("", f"{wording.CATEGORIES[name]} ({len(mutants)}):")
            yield from cut([_mutant(mutant, folder) for mutant in mutants], _LISTED[name])
            if name == "killable":
                yield f"  {wording.PINS_BEHAVIOUR} `proofmark adopt` adds the tests."
            elif name == "unknown":
                yield "  `proofmark show ID` says why. Write a test that kills each, or use `proofmark accept`."
    if stale := report.stale_acceptances:
        yield from ("", f"{wording.STALE_ACCEPTANCES} ({len(stale)}):")
        yield from cut([f"  {wording.stale_text(each)}" for each in stale], _MOST_LISTED)


def _checks(report: Report) -> Iterator[str]:
    for check in report.checks:
        if check.outcome != "PASSED":
            yield f"  {check.outcome:<11} {check.name}: {check.reason}"
        elif check.rewritten:
            yield f"  {check.outcome:<11} {check.name}: on rewritten source ({check.rewritten})"
        elif len(report.checks) <= _MOST_LISTED:
            yield f"  {check.outcome:<11} {check.name}"


def _artifacts(report: Report, folder: Path | None) -> Iterator[str]:
    """Those that the auditor asked about, or else all."""
    asked = report.audit.files if report.audit else {}
    titled = [
        (f"{name} is this run's {each.name}", each)
        for name, digest in asked.items()
        for each in report.artifacts
        if each.sha256 == digest
    ] or [
        (f"Artifact {each.name}" + (f", kept as {folder / each.kept_as}" if folder else ""), each)
        for each in report.artifacts
    ]
    for title, artifact in titled[: None if asked else _FEW]:
        yield from ("", f"{title}:", *(f"  {fact}" for fact in artifact_facts(artifact, report)))
    if len(titled) > _FEW and not asked:
        yield f"  ... and {len(titled) - _FEW} more in the report"


def _proofs(report: Report) -> Iterator[str]:
    if report.proofs:
        yield from ("", f"Contracts on unmutated source ({len(report.proofs)}):")
        weakest_first = sorted(report.proofs, key=lambda proof: (proof.proof == "PROVED", proof.overflow_ruled_out))
        yield from cut([f"  {proof.function}: {describe(proof)}" for proof in weakest_first], _MOST_LISTED)


def _review(report: Report) -> Iterator[str]:
    if report.review:
        helpers = Counter(str(mutant.helper_outcome).lower() for mutant in report.mutants)
        yield from ("", f"Extracted helpers, not scored: {', '.join(f'{n} {name}' for name, n in helpers.items())}")
        yield from (f"  control {each.name}: {wording.control_text(each)}" for each in report.review.controls)
        yield from (f"  hashed, not run: {name}" for name in report.review.hashed_not_run)


def _mutant(mutant: MutantResult, folder: Path | None) -> str:
    line = f"  {wording.place(mutant)}: {wording.change(mutant)}" + wording.if_uncovered(mutant)
    return f"{line}  [{mutant.id}]" + (f"  test: {folder / mutant.test}" if folder and mutant.test else "")


def cut(lines: Sequence[str], most: int, where: str = "the report") -> list[str]:
    if len(lines) <= most + 1:
        return list(lines)
    return [*lines[:most], f"  ... and {len(lines) - most} more in {where}"]
