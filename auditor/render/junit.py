"""JUnit XML. The audit is the first test case, and nothing passes unless it does."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.marks import Marks
from auditor.render.sources import source_files
from auditor.render.text import harmless, summary_text
from auditor.report import Report

Mark = Literal["failure", "error", "skipped"]

_NOT_XML = re.compile("[\ufffe\uffff]")  # besides what `harmless` takes out
_MUTANT_MARKS: dict[str, Mark | None] = {
    "killed": None,
    "equivalent": "skipped",
    "accepted": "skipped",
    "elsewhere": "skipped",
    "unviable": "skipped",
    "inconclusive": "error",
    "unevaluated": "error",
}


@dataclass(frozen=True)
class _Case:
    suite: str
    name: str
    mark: Mark | None
    message: str
    text: str = ""


def junit_xml(audit: Audit) -> bytes:
    cases = list(_run_cases(audit.report))
    if audit.report.status != "rejected":
        cases += (_doubted(case, audit.report) for case in (*_check_cases(audit.report), *_mutant_cases(audit)))
    suites = defaultdict(list)
    for case in cases:
        suites[case.suite].append(case)
    root = ElementTree.Element("testsuites", _counts(cases), name="proofmark")
    for name, members in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(members), name=_text(name))
        for case in members:
            element = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=_text(case.name))
            if case.mark:
                ElementTree.SubElement(element, case.mark, message=_text(case.message)).text = _text(case.text)
            else:
                ElementTree.SubElement(element, "system-out").text = _text(case.text or case.message)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _run_cases(report: Report) -> Iterator[_Case]:
    yield _Case("proofmark", "audit", None if report.ok else "error", wording.verdict(report), summary_text(report))
    if gate := wording.gate_text(report):
        message = f"Gate {gate}. {wording.score_with_scope(report)}"
        yield _Case("proofmark", "score", None if wording.is_gate_met(report) else "failure", message)


def _check_cases(report: Report) -> Iterator[_Case]:
    doubts = Marks(report)
    for check in report.checks:
        mark: Mark = "error" if check.outcome == "UNEVALUATED" else "failure"
        facts = "\n".join(wording.labelled([*doubts.on(check), *wording.check_facts(check)]))
        message = wording.check_explanation(check, doubts)
        yield _Case("checks", check.name, None if check.outcome == "PASSED" else mark, message, facts)
    yield from (_Case("checks", each.name, "skipped", f"Left out: {each.reason}") for each in report.checks_left_out)


def _mutant_cases(audit: Audit) -> Iterator[_Case]:
    files, doubts = source_files(audit, audit.report.mutants), Marks(audit.report)
    for mutant in audit.report.mutants:
        mark = _MUTANT_MARKS.get(wording.category(mutant), "failure")
        diff = files[mutant.path].patch(mutant).decode().replace("\r\n", "\n") if mark == "failure" else ""
        name = f"{wording.place(mutant)} {wording.change(mutant)} [{mutant.id}]"
        yield _Case(mutant.path, name, mark, wording.explanation(mutant, doubts), diff)


def _doubted(case: _Case, report: Report) -> _Case:
    if report.ok or case.mark:
        return case
    return _Case(case.suite, case.name, "skipped", f"Not counted, as the run is {report.status}. {case.message}")


def _counts(cases: list[_Case]) -> dict[str, str]:
    marks = Counter(case.mark for case in cases)
    counts = {"tests": len(cases), "failures": marks["failure"], "errors": marks["error"], "skipped": marks["skipped"]}
    return {name: str(count) for name, count in counts.items()}


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", harmless(text))
