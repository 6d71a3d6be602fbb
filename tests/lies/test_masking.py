"""Lies about what masking did to a check's output, each validly signed."""

import pytest

from profiles.model.facts.checks import CheckVerdict
from tests.support.forgery import assert_refused, audit, forge, in_a_later_release, lie
from tests.support.projects import run_checks, sh
from tests.support.running import write_tree

LIES = []


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    checks = [
        sh("echo warning", name="warns", output_lacks=["warning"]),
        sh("echo warn", name="twice", repeat={"runs": 2, "same_stdout": True}),
    ]
    root = write_tree(tmp_path_factory.mktemp("masking") / "project", {"a": ""})
    return run_checks(root, {"check": checks, "pass_environment": ["LEVEL"]}, env={"LEVEL": "warn"}).folder


@lie(LIES, "check-verdict-unsupported")
def a_rule_passes_on_what_masking_left(events):
    events.change(events.find(CheckVerdict), outcome="PASSED", reason="Every rule held.")


@lie(LIES, "check-verdict-unsupported")
def runs_that_differ_under_the_mask_are_called_identical(events):
    events.change(events.result_of("2.2 twice"), compared="salted:00")


@lie(LIES, "result-impossible")
def a_reading_is_invented(events):
    events.change(events.result_of("1 warns"), misread=(7,))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_a_lie_is_refused(honest, told, tmp_path):
    assert_refused(honest, told, tmp_path)


def test_the_checker_requires_that_masking_was_watched(honest, tmp_path):
    def tell(events):
        a_rule_passes_on_what_masking_left(events)
        events.change(events.result_of("1 warns"), misread=())
        events.change_command("1 warns", readings=())

    forged = forge(honest, tell, tmp_path / "forged.sqlite")
    with in_a_later_release():
        assert "masking was not watched" in audit(forged).reason
