"""A project's verification page, in Markdown, from the audited report of its checks."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from auditor.render.text import harmless
from auditor.report import CheckResult, Report
from profiles.checks.facts import CheckOutcome

_OUTCOMES: dict[CheckOutcome, str] = {
    "PASSED": "passed",
    "FAILED": "failed",
    "TIMEOUT": "hit a limit",
    "UNEVALUATED": "not evaluated",
}
# Besides markup: what would become a link on GitHub, a template tag on a static site, or a list at the start of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|:(?=//)|(?<=www)\.|(?<=\{)[{%]|^[-+=]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^([0-9]+)([.)])(?= |$)")


def verification_page(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# {_text(report.title or 'Verification')}"
    if not report.ok:
        yield f"> **This run verifies nothing as a whole: it is {report.status}.** {_text(report.reason)}"
    if report.status == "rejected":
        yield _items(f"{_code(finding.code)}: {_text(finding.message)}" for finding in report.findings)
        return
    if report.checks:
        yield _tally(report)
        rows = (f"| {_text(check.name)} | {_outcome(check)} |" for check in report.checks)
        yield "\n".join(["| Check | Result |", "|---|---|", *rows])
    if report.checks_left_out:
        yield "The profile leaves out:"
        yield _items(f"{_text(one.name)}: {_text(one.reason)}" for one in report.checks_left_out)
    for check in report.checks:
        yield from _section(check)
    yield from _evidence(report)


def _tally(report: Report) -> str:
    counts = Counter(check.outcome for check in report.checks)
    others = [f"{counts[key]} {words}" for key, words in _OUTCOMES.items() if key != "PASSED" and counts[key]]
    return (
        f"**Checks passed: {counts['PASSED']} of {len(report.checks)}**" + "".join(f", {one}" for one in others) + "."
    )


def _outcome(check: CheckResult) -> str:
    return _OUTCOMES[check.outcome] if check.outcome == "PASSED" else f"**{_OUTCOMES[check.outcome]}**"


def _section(check: CheckResult) -> Iterator[str]:
    passed = check.outcome == "PASSED"
    yield f"## {_text(check.name)}"
    command = harmless(shlex.join(check.argv))
    fence = _fence(command, 3)
    yield f"{fence}sh\n{command}\n{fence}"
    yield f"Result: {_outcome(check)}." + ("" if passed else f" {_text(check.reason)}")
    claims = {
        "Proves" if passed else "Would prove, had it passed": check.proves,
        "Does not prove": check.does_not_prove,
    }
    yield from (f"**{label}:** {_text(words)}" for label, words in claims.items() if words)
    figures = [f"{label}: {value}" for label, value in check.figures.items()]
    for label, lines in (("Rules", check.requires), ("Observed", figures)):
        if lines:
            yield f"{label}:\n\n{_items(map(_text, lines))}"


def _evidence(report: Report) -> Iterator[str]:
    run, source = report.run, report.source
    if run is None:
        return
    yield "## Evidence"
    facts = [f"Run {_code(run.id)}, started {_text(run.started or 'at an unknown time')} by the signer's clock"]
    if source:
        facts.append(f"Source {_code(source.digest)}, files: {source.files}")
    if source and source.commit:
        edits = f", and files that differ from it: {len(source.uncommitted)}" if source.uncommitted else ""
        facts.append(f"Commit {_code(source.commit)}{edits}")
    facts += [f"Tool {_code(tool.name)}, SHA-256 {_code(tool.sha256)}" for tool in report.tools]
    facts += [f"Ledger of {run.events} events, the last {_code(run.head)}", f"Signed with the key {_code(run.signer)}"]
    yield _items(facts)
    yield (
        "The results and figures were derived from the output in the signed ledger. What a check proves is in its "
        "author's words. To derive this page again, run `proofmark report RUN --trust PUBLIC_KEY --format markdown`."
    )


def _items(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def _text(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", _one_line(text)))


def _code(text: str) -> str:
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{_one_line(text)}{space}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
