"""The page of a run that failed, did not finish, is only a part, or cannot be believed."""

import pytest
from playwright.sync_api import expect

from profiles.model.facts.mutation import Verdict
from tests.support.browsing import PHONE, choose_tab, green_texts, open_everything, page_of
from tests.support.forgery import forge
from tests.support.rendering import command, golden

SHARDS = (golden("shard-1")[0], *golden("shard-2"))


def tour(page):
    """All that is green on any tab. Each must fit the screen."""
    green = []
    for title in page.locator("nav a").all_text_contents():
        choose_tab(page, title)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), title
        green += green_texts(page)
    return green


def test_evidence_that_falls_short_looks_it(visit, short, tmp_path):
    status, run = short
    assert command("report", *run, "--format", "html", "-o", tmp_path / "page.html").status == 2
    page = visit(tmp_path / "page.html", size=PHONE)
    assert page.title().startswith(status)
    expect(page.locator("#verdict h2")).to_contain_text(status, ignore_case=True)
    if status == "rejected":
        expect(page.locator("nav a")).to_have_text(["Findings 1", "Events", "Audit"])
        expect(page.locator("#score")).to_have_count(0)
        open_everything(page)
    else:
        expect(page.locator("#score b")).to_contain_text("none" if status == "interrupted" else status)
    assert tour(page) == []


def test_an_untrusted_run_does_not_offer_to_adopt_its_tests(visit, doubtful, mutation, tmp_path):
    page = visit(page_of(tmp_path, *doubtful["foreign"][1]), f"mutants/{mutation.mutant('is_long', '<', '<=')['id']}")
    expect(page.locator("#verdict")).to_contain_text("anyone could have made the results below")
    expect(page.locator(".destination")).to_contain_text("the top folder of the source")
    expect(page.locator(".destination")).not_to_contain_text("adopt")


def test_a_blocked_run_says_why_and_has_no_score(visit, tmp_path):
    page = visit(page_of(tmp_path, *golden("blocked")), size=PHONE)
    expect(page.locator("#verdict h2")).to_have_text("Blocked")
    expect(page.locator("#verdict")).to_contain_text("on the unmutated source")
    expect(page.locator("#score b")).to_have_text("none")
    assert tour(page) == []


@pytest.mark.parametrize(("name", "heading"), [("interrupted", "Interrupted"), ("shard-1", "Inconclusive")])
def test_a_part_of_a_run_gives_no_file_a_score(visit, tmp_path, name, heading):
    page = visit(page_of(tmp_path, *golden(name)), "files", size=PHONE)
    expect(page.locator("#verdict h2")).to_have_text(heading)
    assert (
        page.evaluate("getComputedStyle(document.querySelector('nav'), '::before').content") == f'"{heading.lower()}"'
    )
    assert set(page.locator(".files td:nth-child(2), .files td:nth-child(3)").all_text_contents()) == {"none"}
    assert tour(page) == []


def test_shards_together_have_scores_and_say_which_has_a_mutants_evidence(visit, tmp_path):
    page = visit(page_of(tmp_path, *SHARDS))
    expect(page.locator("#verdict h2")).to_have_text("Evidence accepted")
    expect(page.locator(".files td:nth-child(2)").first).to_contain_text("%")
    choose_tab(page, "Mutants")
    page.locator(".rows summary").first.click()
    expect(page.locator("main")).to_contain_text("The report of shard ")
    choose_tab(page, "Events")
    expect(page.locator("main")).to_have_text("Each shard's own report has its events.")
    choose_tab(page, "Audit")
    expect(page.locator("main")).to_contain_text("Shard 2 of 2")


def test_failed_checks_and_a_missed_gate_do_not_lead_with_green(visit, checks, mutation):
    for run, heading in ((checks, "2 of 3 checks did not pass"), (mutation, "Gate missed")):
        page = visit(run.folder)
        expect(page.locator("#verdict h2")).to_have_text(heading)
        expect(page.locator("#verdict")).to_contain_text("The evidence itself is accepted.")
        assert page.title().startswith(heading)
        assert green_texts(page, "header") == []
    expect(visit(checks.folder).locator("#bar i").last).to_have_class("passed")


def test_a_false_claim_stands_among_the_events_around_it(visit, doubtful, tmp_path):
    page = visit(page_of(tmp_path, *doubtful["forged"][1]))
    expect(page.locator(".chosen > summary")).to_contain_text("KILLEDverdict-unsupported")
    expect(page.locator(".chosen pre")).to_contain_text('"outcome": "KILLED"')
    at = int(page.locator(".chosen .number").text_content())
    expect(page.locator(".number")).to_have_text([str(seq) for seq in range(at - 3, at + 4)])


def test_a_ledger_that_is_no_run_still_shows_its_events(visit, mutation, tmp_path):
    def repeat_a_verdict(events):
        events.insert(-2, next(each for each in events if isinstance(each, Verdict)))

    page = visit(page_of(tmp_path, forge(mutation.folder, repeat_a_verdict, tmp_path / "forged.sqlite")))
    expect(page.locator(".chosen > summary")).to_contain_text("mutant.judgedrepeated-event")
    expect(page.locator(".number")).to_have_count(7)
    choose_tab(page, "Events")
    page.locator(".rows summary", has_text="command.finished").first.click()
    expect(page.locator("pre")).to_contain_text('"step"')


def test_a_broken_chain_shows_the_records_around_the_fault_as_unverified(visit, tmp_path):
    path, *trust = golden("calendar")
    changed = tmp_path / "changed.sqlite"
    changed.write_bytes(path.read_bytes().replace(b'"outcome":"TIMEOUT"', b'"outcome":"CRASHED"'))
    page = visit(page_of(tmp_path, changed, *trust))
    expect(page.locator("#verdict h2")).to_have_text("Evidence rejected")
    expect(page.locator("h3")).to_contain_text("Nothing here is verified.")
    expect(page.locator(".number")).to_have_count(7)
    expect(page.locator("pre")).to_contain_text('"outcome":"CRASHED"')
