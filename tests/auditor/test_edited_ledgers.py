"""A signer can put anything in an event. The audit and every view of it must still end in a report."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from auditor.audit import Terms, audited
from auditor.render.detail import detail_text
from auditor.render.folder import derived_files
from auditor.render.junit import junit_xml
from auditor.render.log import log_json, log_lines
from auditor.render.markdown import markdown_text
from auditor.render.sarif import sarif_json
from auditor.render.stryker import stryker_json
from auditor.render.text import summary_text
from ledger.chain import Entry
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path, load_private_key, public_bytes
from profiles.model.body import to_entry
from tests.support.damage import edited
from tests.support.forgery import forge


def show_every_view(path):
    with audited(path, Terms({public_bytes(load_private_key(default_key_path()))})) as audit:
        report = audit.report
        assert report.status in summary_text(report)
        assert report.ok or report.summary.runtime_score is None
        for view in (derived_files, log_lines, log_json, junit_xml, markdown_text, sarif_json, stryker_json):
            with suppress(ProofmarkError):
                assert list(view(audit))
        for name in ("1", *(mutant.id for mutant in report.mutants[:5]), *(check.name for check in report.checks)):
            with suppress(ProofmarkError):
                assert detail_text(audit, name)


def edit_one_event(events, random):
    kind = random.choice(sorted({body.kind for body in events}))
    at = random.choice([at for at, body in enumerate(events) if body.kind == kind])
    entry = to_entry(events[at])
    body = json.dumps(edited(json.loads(entry.body), random)).encode()
    events[at] = Entry(kind, body, {digest: data for digest, data in entry.blobs.items() if digest.encode() in body})


@pytest.mark.parametrize("honest", ["fast", "proved"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=True))
def test_any_edit_of_an_event_ends_in_a_report(request, tmp_path_factory, honest, random):
    path = tmp_path_factory.mktemp("edited") / "ledger.sqlite"
    show_every_view(forge(request.getfixturevalue(honest).folder, lambda events: edit_one_event(events, random), path))
