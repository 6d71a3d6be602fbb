"""The short summary that ends a run or an audit."""

import re
from collections.abc import Iterator

from auditor.report import MutantResult, Report
from profiles.mutation.facts import shorten
from profiles.proof.facts import describe

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def score_text(report: Report) -> str:
    score = report.summary.runtime_score
    return "none" if score is None else f"{int(score * 10) / 10:.1f}%"  # never rounded up to 100


def summary_text(report: Report) -> str:
    return harmless("\n".join(_lines(report)))


def _lines(report: Report) -> Iterator[str]:
    yield f"{report.status}: {report.reason}"
    yield from (f"  {found.code}: {found.message}" for found in report.findings if found.message != report.reason)
    for check in report.checks:
        yield f"{check.outcome:<11} {check.name}" + f": {check.reason}" * (check.outcome != "PASSED")
    yield from (f"{proof.function}: {describe(proof)}" for proof in report.proofs)
    if report.scope.module is None or report.status == "blocked":
        return
    summary, scope = report.summary, report.scope
    counts = ("killed", "survived", "timeout", "crashed", "unviable", "inconclusive", "unevaluated")
    tally = ", ".join(f"{getattr(summary, name)} {name}" for name in counts if getattr(summary, name))
    yield f"Score: {score_text(report)} ({summary.mutants} mutants: {tally})"
    yield f"Scope: {', '.join(scope.packages)} on {scope.target}; operators {', '.join(scope.operators)}"
    yield from (f"  left out: {each.count} {each.what} ({each.reason})" for each in scope.left_out)
    yield from (f"  matches nothing: {exclusion}" for exclusion in scope.unmatched)
    yield from (_survivor(mutant) for mutant in report.mutants if mutant.outcome == "SURVIVED")


def _survivor(mutant: MutantResult) -> str:
    change = f"{shorten(mutant.original, 60)} -> {mutant.replacement}"
    return f"{mutant.path}:{mutant.line}:{mutant.column}: {change}" + " (uncovered)" * (mutant.covered_by == ())
