"""Evidence from an earlier or a later release: derived as far as it can be, and never passed or accused in doubt."""

import pytest
from msgspec.structs import replace

from auditor.archived_report import ARCHIVED_REPORT
from ledger.archive import write_archive
from ledger.verify import open_ledger
from profiles.mutation.facts import Inventory
from profiles.release import CHECKS_GENERATORS, MOONBIT_GENERATORS, RELEASE
from profiles.requests import Limits
from tests.auditor.retold import codes, started
from tests.ledger.support import members_of
from tests.lies.forgery import forge
from tests.lies.test_mutation import step, swap_tool
from tests.lies.test_structure import change_raw

EARLIER, LATER = started(release="0.0.9"), started(release="100.0.0")
OTHER_PLAN = started(release="0.0.9", generators=MOONBIT_GENERATORS | {"plan": 0})


def another_driver(events):
    swap_tool(events, "driver")


def another_field(events):
    change_raw(events, events[0], new_field=1)


def another_request(events):
    events.change_command(step(events, "SURVIVED", "test"), limits=Limits(1))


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
        ([started(generators={})], "malformed-event"),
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


@pytest.mark.parametrize("generators", [{"plan": 1}, MOONBIT_GENERATORS | {"new": 1}, MOONBIT_GENERATORS | {"smt": 0}])
def test_other_generators_are_inconclusive_even_where_all_replays(exact, told, generators):
    audit = told(exact, started(release="0.0.9", generators=generators), recheck=pytest.fail, reproduce=pytest.fail)
    assert_referred(audit, "0.0.9")
    assert audit.report.mutants == told(exact).report.mutants


def test_a_build_with_this_releases_name_may_have_other_generators_too(exact, told):
    audit = told(exact, started(generators=MOONBIT_GENERATORS | {"smt": 0}))
    assert_referred(audit, RELEASE)
    assert "the smt generator" in audit.report.reason


def test_under_another_plan_a_verdict_is_derived_where_its_requests_are_todays(exact, told):
    audit = told(exact, OTHER_PLAN, another_request, a_false_kill)
    assert_referred(audit, "0.0.9")
    expected = [outcome.replace("SURVIVED", "UNEVALUATED") for outcome in exact.outcomes.values()]
    assert [mutant.outcome for mutant in audit.report.mutants] == expected
    assert "cannot derive" in audit.report.mutants[expected.index("UNEVALUATED")].reason


def test_checks_have_a_generator_of_their_own(checked, told):
    assert told(checked, EARLIER).report.ok
    audit = told(checked, started(release="0.0.9", generators=dict.fromkeys(CHECKS_GENERATORS, 0)))
    assert_referred(audit, "0.0.9")
    assert [check.outcome for check in audit.report.checks] == ["PASSED", "PASSED"]


@pytest.mark.parametrize("novelty", [another_request, another_inventory, another_field])
def test_it_can_be_read_and_archived_and_not_countersigned(exact, command, novelty, tmp_path):
    path = forge(exact.folder, lambda events: (OTHER_PLAN(events), novelty(events)), tmp_path / "old.sqlite")
    formats = [("report", path, "--format", name) for name in ("html", "markdown", "junit", "sarif", "stryker")]
    for arguments in (("audit", path), ("log", path), ("show", path, 2), *formats):
        ended = command(*arguments)
        assert (ended.status, "Proofmark 0.0.9" in ended.text + ended.error) == (2, True), arguments
    assert "cannot be countersigned" in command("attest", "countersign", path).error
    assert command("archive", path, "-o", tmp_path / "old.zip").status == 0
    assert command("audit", tmp_path / "old.zip", "--json").codes == ["other-release"]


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
        OTHER_PLAN(events)
        change_raw(events, events[0])
        events[0] = replace(events[0], kind="run.other")

    assert codes(told(exact, disguise)) == ["unknown-kind"]
