"""The files that a run folder holds beside its ledger."""

import re
from collections.abc import Iterator

from auditor.audit import Audit
from auditor.render.page import report_page
from auditor.render.replay_file import replay_json
from auditor.render.sources import source_files
from auditor.report import to_json
from auditor.results import generated_test_path
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of
from profiles.model.facts.triage import Triage

REPORT_NAME = "verification-report.json"
PAGE_NAME = "report.html"
REPLAY_NAME = "replay.json"

_NO_FILE_NAME = re.compile(r"[. ]*|.*[\x00-\x1f\\:].*", re.DOTALL)  # on Windows too


def derived_files(audit: Audit) -> Iterator[tuple[str, bytes]]:
    """The files of a run folder, each with its path there."""
    yield REPORT_NAME, to_json(audit.report)
    yield PAGE_NAME, report_page(audit).encode()
    if audit.evidence is None or audit.report.status == "rejected":
        return
    if audit.report.review is None:
        yield REPLAY_NAME, replay_json(audit.report, audit.evidence)
    for path, data in _named_by_evidence(audit):
        if any(map(_NO_FILE_NAME.fullmatch, path.split("/"))):
            raise ProofmarkError(f"The evidence names the file {path!r:.200}, which has no place in a run folder.")
        yield path, data


def _named_by_evidence(audit: Audit) -> Iterator[tuple[str, bytes]]:
    survivors = [mutant for mutant in audit.report.mutants if mutant.outcome == "SURVIVED"]
    files = source_files(audit, survivors)
    yield from ((f"survivors/{mutant.id}.diff", files[mutant.path].patch(mutant)) for mutant in survivors)
    for triage in audit.facts.all(Triage):
        if triage.test and (path := generated_test_path(triage)):
            yield path, triage.test.data
    if audit.evidence and (own_files := kind_of(audit.evidence.started.profile).derived_files):
        yield from own_files(audit.facts)
