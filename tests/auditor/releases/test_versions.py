"""Evidence from an earlier or a later release: checked in full, and never passed or accused in doubt."""

import pytest
from msgspec.structs import replace

from auditor.policy.archived_report import ARCHIVED_REPORT
from ledger.archive import write_archive
from ledger.verify import open_ledger
from profiles.model.facts.mutation import Inventory
from profiles.release import MOONBIT_GENERATORS
from tests.support.edits import change_raw, step, swap_tool
from tests.support.forgery import as_released_first, forge, in_a_later_release
from tests.support.ledgers import members_of
from tests.support.retold import codes, started

EARLIER, LATER = started(release="0.0.9"), started(release="100.0.0")
LATER_PLAN = started(release="100.0.0", generators=MOONBIT_GENERATORS | {"plan": 100, "new": 1})


def another_driver(events):
    swap_tool(events, "driver")


def another_field(events):
    change_raw(events, events[0], new_field=1)


def another_request(events):
    events.change_command(step(events, "SURVIVED", "test"), environment={"NEW": "1"})


def another_inventory(events):
    events.change(events.find(Inventory), operators=())


def another_wording(events):
    events.change(events.verdict("SURVIVED"), reason="In other words.")


def a_false_kill(events):
    events.change(events.verdict("SURVIVED"), outcome="KILLED")


def assert_referred(audit, release):
    report = audit.report
    assert (report.ok, report.status, codes(audit)) == (False, "inconclusive", ["other-release"])
    assert (report.summary.runtime_score, report.gate.met, report.assurance) == (None, False, None)
    assert report.reason.endswith(f"Audit it with Proofmark {release}.")


@pytest.mark.parametrize("release", [EARLIER, LATER])
def test_with_the_same_generators_only_the_wording_may_differ(exact, told, release):
    audit, own = told(exact, release, another_wording), told(exact)
    assert (audit.report.ok, audit.report.mutants) == (True, own.report.mutants)
    [unchecked] = set(audit.report.assurance.not_checked) - set(own.report.assurance.not_checked)
    assert "wording" in unchecked


@pytest.mark.parametrize(
    ("edits", "code"),
    [
        ([another_wording], "verdict-unsupported"),
        ([started(generators={})], "generator-unknown"),
        ([started(generators=MOONBIT_GENERATORS | {"smt": 0})], "generator-unknown"),
        ([started(generators=MOONBIT_GENERATORS | {"smt": 100})], "generator-unknown"),
        ([started(generators=MOONBIT_GENERATORS | {"new": 1})], "generator-unknown"),
        ([EARLIER, started(generators={"plan": 1})], "generator-unknown"),
        ([as_released_first, a_false_kill], "verdict-unsupported"),
        ([EARLIER, a_false_kill], "verdict-unsupported"),
        ([EARLIER, another_driver], "tool-unknown"),  # every release knows the tools of those before it
        ([EARLIER, another_field], "malformed-event"),
    ],
)
def test_this_release_judges_its_own_and_earlier_ledgers(exact, told, edits, code):
    audit = told(exact, *edits)
    assert (audit.report.status, codes(audit)) == ("rejected", [code])


@pytest.mark.parametrize("novelty", [another_driver, another_field, another_inventory])
def test_what_a_later_release_brings_is_no_forgery_and_supports_no_result(exact, told, novelty):
    audit = told(exact, LATER, novelty)
    assert_referred(audit, "100.0.0")
    assert audit.report.mutants == ()


@pytest.mark.parametrize("release", [as_released_first, LATER_PLAN])
def test_under_other_generators_the_checker_alone_gives_every_result(exact, told, release):
    other, own = told(exact, release, another_request).report, told(exact).report
    assert (other.status, other.summary, other.mutants) == ("complete", own.summary, own.mutants)
    assert (other.assurance.level, own.assurance.level) == ("supported", "replayed")
    assert any("in order to forge" in line for line in other.assurance.not_checked)


def test_what_the_checker_does_not_support_in_a_later_release_is_no_forgery(exact, told):
    assert_referred(told(exact, LATER_PLAN, a_false_kill), "100.0.0")


def test_checks_have_a_generator_of_their_own(checked, told):
    assert told(checked, EARLIER).report.assurance.level == "replayed"
    with in_a_later_release():
        report = told(checked).report
    assert (report.assurance.level, [check.outcome for check in report.checks]) == ("supported", ["PASSED"] * 2)


def test_a_policy_can_demand_a_replay(exact, under_policy, tmp_path):
    old = forge(exact.folder, as_released_first, tmp_path / "old.sqlite")
    assert under_policy(old, 'least_assurance = "supported"').codes == []
    assert under_policy(old, 'least_assurance = "replayed"').codes == ["assurance-too-low"]
    assert under_policy(exact.folder, 'least_assurance = "replayed"').codes == []


@pytest.mark.parametrize("novelty", [another_inventory, another_field])
def test_a_referred_run_can_be_read_and_archived_and_not_countersigned(exact, command, novelty, tmp_path):
    path = forge(exact.folder, lambda events: (LATER(events), novelty(events)), tmp_path / "new.sqlite")
    formats = [("report", path, "--format", name) for name in ("html", "markdown", "junit", "sarif", "stryker")]
    for arguments in (("audit", path), ("log", path), ("show", path, 2), *formats):
        ended = command(*arguments)
        assert (ended.status, "Proofmark 100.0.0" in ended.text + ended.error) == (2, True), arguments
    assert "cannot be countersigned" in command("attest", "countersign", path).error
    assert command("archive", path, "-o", tmp_path / "new.zip").status == 0
    assert command("audit", tmp_path / "new.zip", "--json").codes == ["other-release"]


def test_only_a_runs_own_release_archives_its_report(exact, command, tmp_path):
    command("archive", forge(exact.folder, EARLIER, tmp_path / "old.sqlite"), "-o", tmp_path / "old.zip")
    assert not any(name.endswith(ARCHIVED_REPORT) for name in members_of(tmp_path / "old.zip"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b"The run finished", b"The run ended", []),
        (b'"SURVIVED"', b'"KILLED"', ["report-mismatch"]),
        (b'"killed": 2', b'"killed": 3', ["report-mismatch"]),
        (b'"schema"', b"\xff", ["report-mismatch"]),
    ],
)
def test_another_releases_archived_report_must_have_the_derived_results(exact, command, old, new, expected, tmp_path):
    path = forge(exact.folder, EARLIER, tmp_path / "old.sqlite")
    report = command("audit", path, "--json").out
    assert old in report
    with open_ledger(path) as ledger:
        write_archive(ledger, tmp_path / "old.zip", {ARCHIVED_REPORT: report.replace(old, new)})
    ended = command("audit", tmp_path / "old.zip", "--json", "--fail-under", 0)
    assert ended.codes == expected
    assert any(ARCHIVED_REPORT in line for line in ended.report["audit"]["not_checked"])


def test_a_first_event_of_another_kind_names_no_release(exact, told):
    def disguise(events):
        LATER(events)
        change_raw(events, events[0])
        events[0] = replace(events[0], kind="run.other")

    assert codes(told(exact, disguise)) == ["unknown-kind"]
