"""The files that a run folder holds beside its ledger."""

from collections.abc import Iterator

from auditor.audit import Audit
from auditor.report import to_json
from auditor.results import generated_test_path
from profiles.triage.facts import Triage

REPORT_NAME = "verification-report.json"


def derived_files(audit: Audit) -> Iterator[tuple[str, bytes]]:
    """Each with its path in the run folder."""
    yield REPORT_NAME, to_json(audit.report)
    for triage in audit.replay.all(Triage):
        if triage.test and (path := generated_test_path(triage)):
            yield path, triage.test.data
