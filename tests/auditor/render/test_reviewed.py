"""The parts that only a reviewed campaign has, put on the shared run's report."""

from dataclasses import replace as amend

import pytest
from msgspec.structs import replace

from auditor.render.detail import detail_text
from auditor.render.junit import junit_xml
from auditor.render.markdown import markdown_text
from auditor.render.page import report_page
from auditor.render.sarif import sarif_json
from auditor.render.stryker import stryker_json
from auditor.render.text import summary_text
from auditor.report import ControlResult, RegressionResult, ReviewResult
from profiles.model.facts.reviewed import Covered
from tests.support.rendering import opened

REVIEW = ReviewResult(
    declarations=(Covered("plain.mbt", "next", "next'vc"),),
    goals=("next'vc",),
    controls=(
        ControlResult("off by one", qualified=True, failed_test="numbers"),
        ControlResult("lax", qualified=False),
    ),
    pinned_files={},
    hashed_not_run=("prove.sh",),
    lowering="proofmark",
    helper_oracle="proofmark",
    helper_target="js",
    seeds=(1, 2),
    cases=100,
    not_verified=("the parser",),
)


@pytest.fixture(scope="module")
def reviewed(mutation):
    with opened(mutation.folder) as audit:
        regression = RegressionResult("replayed", "It failed on the mutant.", "(0, 1)", ())
        first = replace(audit.report.mutants[0], helper_outcome="KILLED", helper_reason="No.", regression=regression)
        yield amend(audit, report=replace(audit.report, review=REVIEW, mutants=(first,)))


@pytest.mark.parametrize("view", [markdown_text, report_page, junit_xml, sarif_json, stryker_json])
def test_what_is_not_verified_stands_beside_the_score(reviewed, view):
    text = str(view(reviewed))
    assert "only the 1 declaration of a reviewed profile" in text
    assert "not verified: the parser" in text


def test_the_summary_keeps_helpers_and_controls_apart_from_the_score(reviewed):
    lines = summary_text(reviewed.report).splitlines()
    assert "Extracted helpers, not scored: 1 killed" in lines
    assert "  control lax: did not qualify" in lines
    assert "  hashed, not run: prove.sh" in lines


def test_show_gives_a_helpers_outcome_a_witness_and_a_control(reviewed):
    text = detail_text(reviewed, reviewed.report.mutants[0].id)
    assert "Extracted helper, not scored: KILLED. No." in text
    assert "Witness: (0, 1)" in text
    assert "it failed numbers" in detail_text(reviewed, "off by one")
