"""The results that rewritten source or a known fault of an earlier release puts in doubt, in words."""

from collections import defaultdict

from auditor.releases.corrections import Mark
from auditor.report import CheckResult, ControlResult, MutantResult, Report
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Inventory, Verdict, shorten
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression
from profiles.model.facts.triage import Triage
from profiles.model.phrases import some

_OF_A_MUTANT = {
    Verdict.kind: "outcome",
    MutantProof.kind: "proof",
    Triage.kind: "triage",
    HelperVerdict.kind: "helper's outcome",
    Regression.kind: "regression test",
}
_NOUNS = _OF_A_MUTANT | {
    FunctionProof.kind: "proof",
    CheckVerdict.kind: "outcome",
    ControlPassed.kind: "control",
    Inventory.kind: "inventory",
    Baseline.kind: "baseline",
    CheckList.kind: "list of checks",
}


def mark_lines(report: Report) -> list[str]:
    """A line of the summary for each mark, and one for the checks that passed on rewritten source."""
    if report.status == "rejected":
        return []
    lines = list(map(_line, report.marks))
    if names := [shorten(check.name, 80) for check in passed_on_rewritten(report)]:
        lines.append(f"Passed on source that an earlier check rewrote: {some(names, 3)}")
    return lines


def passed_on_rewritten(report: Report) -> list[CheckResult]:
    return [check for check in report.checks if check.outcome == "PASSED" and check.rewritten]


def _line(mark: Mark) -> str:
    subjects = some([shorten(subject, 80) for subject in mark.subjects if subject], 3)
    where = f" ({subjects})" if subjects else ""
    return f"{_label(mark)}{where}: {mark.fault} {mark.remedy}"


def _label(mark: Mark) -> str:
    return f"{_NOUNS.get(mark.kind, mark.kind).capitalize()} in doubt"


class Marks:
    """A report's marks, to be looked up by result."""

    def __init__(self, report: Report) -> None:
        self._by_claim: dict[tuple[str, str], list[Mark]] = defaultdict(list)
        for mark in report.marks:
            for subject in mark.subjects:
                self._by_claim[mark.kind, subject].append(mark)

    def on(self, result: MutantResult | FunctionProof | CheckResult | ControlResult) -> list[tuple[str, str]]:
        """For each mark, a label, and the fault with its remedy."""
        rewritten = []
        if isinstance(result, CheckResult) and result.rewritten:
            rewritten = [("On rewritten source", f"An earlier check changed {result.rewritten}.")]
        if not self._by_claim:
            return rewritten
        match result:
            case MutantResult():
                claims = [(Inventory.kind, str(result)), *((kind, result.id) for kind in _OF_A_MUTANT)]
            case FunctionProof():
                claims = [(FunctionProof.kind, result.function)]
            case CheckResult():
                claims = [(CheckVerdict.kind, result.name)]
            case ControlResult():
                claims = [(ControlPassed.kind, result.name)]
        found = (mark for claim in claims for mark in self._by_claim.get(claim, ()))
        return rewritten + [(_label(mark), f"{mark.fault} {mark.remedy}") for mark in found]
