"""A project's verification page, in Markdown, from the audited report of its checks."""

import shlex
from collections import Counter
from collections.abc import Iterator

from auditor.render.artifacts import artifact_facts
from auditor.render.marks import Marks, mark_lines
from auditor.render.markup import block, code, items, text
from auditor.render.wording import check_claims, check_lists, level_explained
from auditor.report import CheckResult, Report
from profiles.model.facts.checks import CheckOutcome

_OUTCOMES: dict[CheckOutcome, str] = {
    "PASSED": "passed",
    "FAILED": "failed",
    "TIMEOUT": "hit a limit",
    "UNEVALUATED": "not evaluated",
}


def verification_page(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# {text(report.title or 'Verification')}"
    if not report.ok:
        yield f"> **This run verifies nothing as a whole: it is {report.status}.** {text(report.reason)}"
    if report.status == "rejected":
        yield items(f"{code(finding.code)}: {text(finding.message)}" for finding in report.findings)
        return
    if level := level_explained(report):
        yield text(level)
    if doubts := mark_lines(report):
        yield items(map(text, doubts))
    if report.checks:
        yield _tally(report)
        rows = (f"| {text(check.name)} | {_outcome(check)} |" for check in report.checks)
        yield "\n".join(["| Check | Result |", "|---|---|", *rows])
    if report.checks_left_out:
        yield "The profile leaves out:"
        yield items(f"{text(one.name)}: {text(one.reason)}" for one in report.checks_left_out)
    for artifact in report.artifacts:
        yield f"Artifact {code(artifact.name)}:\n\n{items(map(text, artifact_facts(artifact, report)))}"
    marks = Marks(report)
    for check in report.checks:
        yield from _section(check, marks)
    yield from _evidence(report)


def _tally(report: Report) -> str:
    counts = Counter(check.outcome for check in report.checks)
    others = [f"{counts[key]} {words}" for key, words in _OUTCOMES.items() if key != "PASSED" and counts[key]]
    return (
        f"**Checks passed: {counts['PASSED']} of {len(report.checks)}**" + "".join(f", {one}" for one in others) + "."
    )


def _outcome(check: CheckResult) -> str:
    if check.outcome == "PASSED" and check.rewritten:
        return "passed **on rewritten source**"
    return _OUTCOMES[check.outcome] if check.outcome == "PASSED" else f"**{_OUTCOMES[check.outcome]}**"


def _section(check: CheckResult, marks: Marks) -> Iterator[str]:
    yield f"## {text(check.name)}"
    yield block(shlex.join(check.argv), "sh")
    yield f"Result: {_outcome(check)}." + ("" if check.outcome == "PASSED" else f" {text(check.reason)}")
    yield from (f"**{label}:** {text(words)}" for label, words in (*marks.on(check), *check_claims(check)))
    yield from (f"{label}:\n\n{items(map(text, lines))}" for label, lines in check_lists(check))


def _evidence(report: Report) -> Iterator[str]:
    run, source = report.run, report.source
    if run is None:
        return
    yield "## Evidence"
    facts = [f"Run {code(run.id)}, started {text(run.started or 'at an unknown time')} by the signer's clock"]
    if source:
        facts.append(f"Source {code(source.digest)}, files: {source.files}")
    if source and source.commit:
        edits = f", and files that differ from it: {len(source.uncommitted)}" if source.uncommitted else ""
        facts.append(f"Commit {code(source.commit)}{edits}")
    facts += [f"Tool {code(tool.name)}, SHA-256 {code(tool.sha256)}" for tool in report.tools]
    facts += [f"Ledger of {run.events} events, the last {code(run.head)}", f"Signed with the key {code(run.signer)}"]
    yield items(facts)
    yield (
        "The results and figures were derived from the output in the signed ledger. What a check proves is in its "
        "author's words. To derive this page again, run `proofmark report RUN --trust PUBLIC_KEY --format markdown`."
    )
