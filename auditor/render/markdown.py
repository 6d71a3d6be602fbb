"""A mutation campaign as a comment for a pull request."""

from collections.abc import Iterator, Sequence

from auditor.audit import Audit
from auditor.render import markup, wording
from auditor.render.marks import mark_lines
from auditor.render.sources import generated_tests, source_files
from auditor.render.verification_page import verification_page
from auditor.report import MutantResult, Report
from profiles.model.facts.mutation import shorten
from profiles.model.facts.proof import describe

_MOST_CHARACTERS = 60_000  # GitHub takes a comment of 65,536
_MOST_LISTED = 30
_MOST_IN_FULL = 5
_LONGEST_BLOCK = 2000
_LONGEST_MARK = 800
_UNLISTED = ("killed", "unviable", "unevaluated")


def markdown_text(audit: Audit) -> str:
    report = audit.report
    if report.run and report.run.profile in ("checks", "record"):
        return verification_page(report)
    blocks, ending = list(_opening(report)), _evidence(report)
    room = _MOST_CHARACTERS - sum(map(len, blocks)) - len(ending)
    for block in _results(audit):
        room -= len(block) + 2
        if room < 0:
            blocks.append("The rest does not fit in a comment: see `report.html`.")
            break
        blocks.append(block)
    return "\n\n".join(filter(None, [*blocks, ending])) + "\n"


def _opening(report: Report) -> Iterator[str]:
    yield f"## Proofmark: {report.status}"
    reason = markup.text(shorten(report.reason, _LONGEST_BLOCK))
    yield reason if report.ok else f"> **{wording.caveat(report)}** {reason}"
    yield markup.text(wording.level_explained(report) or "")
    yield _list([f"{markup.code(each.code)}: {_short(each.message)}" for each in report.findings])
    if wording.has_campaign(report):
        gate = wording.gate_text(report)
        yield f"**Score: {wording.score_text(report)}** ({wording.tally(report)})" + (f". Gate {gate}." if gate else "")
        yield wording.detection_line(report) or ""
        yield f"Scope: {markup.text(wording.scope_text(report))}"
        yield _list([_short(line) for line in wording.narrowings(report)])


def _results(audit: Audit) -> Iterator[str]:
    report = audit.report
    yield _list([markup.text(shorten(line, _LONGEST_MARK)) for line in mark_lines(report)])
    yield markup.text(wording.withdrawn_text(report) or "")
    for name, mutants in wording.by_category(report).items():
        if name == "equivalent":
            yield _folded(wording.equivalents_text(mutants), _list([_line(mutant) for mutant in mutants]))
        elif name == "elsewhere":
            yield f"{wording.CATEGORIES[name]}: {len(mutants)}, in `report.html`."
        elif name == "accepted":  # those of the change itself are for the reviewer to judge
            lines = [f"{_line(each)}: {_short(each.accepted or '')}" for each in mutants if not each.outside_gate]
            yield _folded(f"{wording.CATEGORIES[name]} ({len(lines)})", _list(lines)) if lines else ""
        elif name not in _UNLISTED:
            yield f"### {wording.CATEGORIES[name]} ({len(mutants)})"
            yield _list([_line(mutant) for mutant in mutants])
            yield from _generated_tests(audit, [mutant for mutant in mutants if mutant.test][:_MOST_IN_FULL])
    if report.stale_acceptances and report.status != "rejected":
        yield f"### {wording.STALE_ACCEPTANCES}"
        yield _list([_short(wording.stale_text(each)) for each in report.stale_acceptances])
    if report.proofs and report.status != "rejected":
        yield f"### Contracts on unmutated source ({len(report.proofs)})"
        yield _list([f"{markup.code(proof.function)}: {markup.text(describe(proof))}" for proof in report.proofs])
    if controls := wording.controls(report):
        yield "### Controls"
        yield _list([f"{markup.code(each.name)}: {markup.text(wording.control_text(each))}" for each in controls])
    for section in (*wording.review_sections(report), *wording.limits(report.audit or report.assurance)):
        yield _folded(section.title, _list([markup.text(line) for line in section.lines]))


def _generated_tests(audit: Audit, mutants: Sequence[MutantResult]) -> Iterator[str]:
    files, tests = source_files(audit, mutants), generated_tests(audit)
    for mutant in mutants:
        diff = files[mutant.path].patch(mutant).decode()
        if max(len(diff), len(tests[mutant.id])) <= _LONGEST_BLOCK:
            parts = [markup.block(diff, "diff"), markup.block(tests[mutant.id], "moonbit"), wording.PINS_BEHAVIOUR]
            yield _folded(f"The test that kills {mutant.id}", "\n\n".join(parts))


def _line(mutant: MutantResult) -> str:
    old, new = map(markup.code, wording.edit(mutant))
    line = f"{markup.code(wording.place(mutant))}: {old} becomes {new}"
    return f"{line}{wording.if_uncovered(mutant)} ({mutant.id})"


def _evidence(report: Report) -> str:
    facts = [f"{label}: {markup.code(shorten(value, 300))}" for label, value in wording.identity(report)]
    return _folded("Evidence", _list(facts)) if facts else ""


def _short(text: str) -> str:
    return markup.text(shorten(text, 300))


def _list(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED} more, in `report.html`"] if len(lines) > _MOST_LISTED else []
    return markup.items([*lines[:_MOST_LISTED], *more])


def _folded(title: str, body: str) -> str:
    """A list that opens on a click. `title` is our own text, and is not escaped."""
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
