import json

from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.comparison import Change, compared
from auditor.render.comparison import comparison_markdown, comparison_text
from ledger.keys import load_public_key
from tests.support.rendering import command
from tests.support.running import PROJECT

GOLDEN = PROJECT / "tests/golden/0.1.0"
TRUST = ("--trust", GOLDEN / "signer.pub")


def report_of(name):
    with audited(GOLDEN / f"{name}.sqlite", Terms({load_public_key(GOLDEN / "signer.pub")})) as audit:
        return audit.report


def with_first(report, wanted, **fields):
    first = next(mutant for mutant in report.mutants if wanted in (mutant.outcome, mutant.triage))
    return replace(report, mutants=tuple(replace(m, **fields) if m is first else m for m in report.mutants))


def test_runs_of_the_first_release_are_compared():
    done = command("compare", GOLDEN / "calendar.sqlite", GOLDEN / "switches.sqlite", "--json", *TRUST)
    found = json.loads(done.out)
    assert (done.status, found["ok"]) == (1, False)
    assert {each["old"] for each in found["new_survivors"]} == {None}
    assert "module" in [each["name"] for each in found["scope_changes"]]
    assert found["gone_survivors"]


def test_only_runs_that_qualify_and_are_of_one_kind_are_compared():
    untrusted = command("compare", GOLDEN / "calendar.sqlite", GOLDEN / "calendar.sqlite")
    mixed = command("compare", GOLDEN / "calendar.sqlite", GOLDEN / "checks.zip", *TRUST)
    assert (untrusted.status, untrusted.out, mixed.status, mixed.out) == (2, "", 2, "")
    assert "since it is untrusted" in untrusted.err
    assert "nothing in common" in mixed.err


def test_a_check_that_fails_or_is_dropped_passes_no_more():
    old = report_of("checks")
    passed = next(check for check in old.checks if check.outcome == "PASSED")
    others = tuple(check for check in old.checks if check is not passed)
    assert compared(old, old).ok
    for checks, now in (((*others, replace(passed, outcome="FAILED")), "FAILED"), (others, None)):
        found = compared(old, replace(old, checks=checks))
        assert (found.ok, found.checks_no_longer_passed) == (False, [passed.name])
        assert Change(passed.name, "PASSED", now) in found.check_changes
        assert comparison_text(found).startswith("1 check no longer passed.")


def test_an_equivalent_survivor_is_new_once_a_test_can_kill_it_and_not_for_lack_of_triage():
    old = report_of("calendar")
    assert compared(old, with_first(old, "EQUIVALENT", triage=None)).ok
    assert not compared(old, with_first(old, "EQUIVALENT", triage="KILLABLE")).ok


def test_a_kill_that_became_a_timeout_and_another_tool_are_reported_and_pass():
    old = report_of("calendar")
    tools = (replace(old.tools[0], version="<b>@all\x1b"), *old.tools[1:])
    found = compared(old, replace(with_first(old, "KILLED", outcome="TIMEOUT"), tools=tools))
    assert (found.ok, len(found.no_longer_killed), len(found.tool_changes)) == (True, 1, 1)
    assert "<b>@all\\x1b" in comparison_text(found)
    assert f"- `{old.tools[0].name}: " in comparison_markdown(found)
