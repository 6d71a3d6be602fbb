"""The mutants of a report in the schema of Stryker (mutation-testing-report-schema)."""

import re
from collections import Counter

from profiles.checks.formats.documents import json_document
from profiles.checks.formats.results import Unreadable

_VERSION = re.compile(r"[12](?:\.[0-9]+){0,2}")
_OUTCOMES = {
    "Killed": "killed",
    "Survived": "survived",
    "NoCoverage": "uncovered",
    "Timeout": "timed out",
    "RuntimeError": "crashed",
    "CompileError": "unviable",
    "Ignored": "ignored",
}


def stryker_mutants(data: bytes) -> Counter[str]:
    """How many mutants have each outcome. A report of a run that has not finished is refused."""
    match json_document(data):
        case {"schemaVersion": str(version), "files": dict(files)} if _VERSION.fullmatch(version):
            return Counter(_outcome(mutant) for file in files.values() for mutant in _mutants(file))
    raise Unreadable('is no mutation report with "files" and a "schemaVersion" of 1 or 2')


def _mutants(file: object) -> list[object]:
    match file:
        case {"mutants": list(mutants)}:
            return mutants
    raise Unreadable('has a file without a list "mutants"')


def _outcome(mutant: object) -> str:
    match mutant:
        case {"status": "Pending"}:
            raise Unreadable("has a mutant that is still Pending, so it gives no score")
        case {"status": str(status)} if status in _OUTCOMES:
            return _OUTCOMES[status]
    raise Unreadable("has a mutant without a known status")
