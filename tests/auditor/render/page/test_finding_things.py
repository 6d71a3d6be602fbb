"""The table of files, the filters, and the address that keeps them."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.support.browsing import address, amended_page, choose_tab, page_of
from tests.support.rendering import ODD_FILE, golden, opened


def places(page):
    return page.locator(".group .rows > details > summary .place")


def test_it_opens_on_the_files_worst_first_and_counts_follow_the_filter(visit, daily):
    page = visit(daily.folder)
    expect(page.locator(".files td:nth-child(1)")).to_have_text(["people/weak.mbt", "all.mbt"])
    weak = [each["outcome"] for each in daily.report["mutants"] if each["path"] == "people/weak.mbt"]
    scores = [f"{int(1000 * weak.count('KILLED') / len(weak)) / 10}%", "100.0%"]
    expect(page.locator(".files td:nth-child(2)")).to_have_text(scores)
    page.get_by_role("searchbox").fill("spare *")
    expect(page.locator(".files .badge")).to_have_text(["1 accepted"])
    expect(page.locator("label.badge")).to_contain_text(["killable 0", "accepted 1", "killed 0"])
    expect(page.locator(".files td:nth-child(2)")).to_have_text(scores[:1])
    page.get_by_role("searchbox").blur()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".group h2")).to_have_text(["Survived, and accepted by the profile (1)"])
    assert address(page) == "#mutants?q=spare+*&file=people/weak.mbt"


@pytest.mark.parametrize(
    ("words", "is_wanted"),
    [
        ("  Is_Adult  ", lambda each: each["function"] == "is_adult"),
        ("killed   weak.mbt", lambda each: (each["outcome"], each["path"]) == ("KILLED", "people/weak.mbt")),
        ("survived", lambda each: each["outcome"] == "SURVIVED"),
        ("uncovered", lambda each: each["covered_by"] == []),
        ("accepted", lambda each: each["accepted"]),
        ("all.mbt:1:41: + -> -", lambda each: each["original"] == "+"),
    ],
)
def test_search_takes_several_words_and_knows_the_outcomes(visit, daily, words, is_wanted):
    page = visit(daily.folder, "mutants")
    page.get_by_role("searchbox").fill(words)
    wanted = ["{path}:{line}:{column}".format(**each) for each in daily.report["mutants"] if is_wanted(each)]
    assert wanted
    expect(places(page)).to_have_count(len(wanted))
    assert sorted(places(page).all_text_contents()) == sorted(wanted)


def test_a_fingerprint_is_shown_searched_for_and_linked_to(visit, daily):
    mutant = daily.mutant("spare", "*", "/")
    page = visit(daily.folder, f"mutants?q={mutant['fingerprint']}")
    places(page).click()
    page.get_by_role("link", name=mutant["fingerprint"]).click()
    expect(page.get_by_role("searchbox")).to_have_count(0)
    assert address(page) == f"#mutants/{mutant['fingerprint']}"
    expect(page.locator("dl").first).to_contain_text(mutant["id"])
    expect(page.locator("dl").first).to_contain_text("nobody <b>calls</b> it")


def test_a_stale_acceptance_leads_to_its_mutant(visit, daily):
    page = visit(daily.folder)
    expect(page.locator("main h2")).to_contain_text("Accepted, but no longer surviving")
    page.get_by_role("link", name="in all.mbt: killed").click()
    expect(page.locator("dl").first).to_contain_text(daily.mutant("sum", "+", "-")["id"])


def test_survivors_off_the_changed_lines_have_a_closed_group_of_their_own(visit, daily, tmp_path):
    with opened(daily.folder) as audit:
        amended_page(tmp_path, audit, mutants=tuple(replace(each, outside_gate=True) for each in audit.report.mutants))
    page = visit(tmp_path, "mutants")
    expect(page.locator(".group:not([open]) h2").first).to_contain_text("Survived, on lines that did not change")


def test_back_reload_and_a_sent_link_keep_the_filters_and_the_open_row(visit, mutation):
    mutant = mutation.mutant("is_long", "<", "<=")

    def is_as_it_was_left():
        expect(page.get_by_role("searchbox")).to_have_value("is_long")
        expect(page.get_by_label("File", exact=True)).to_have_value(ODD_FILE)
        expect(page.get_by_label("Operator")).to_have_value(mutant["group"])
        expect(page.get_by_role("checkbox", name="killed")).not_to_be_checked()
        expect(page.locator("summary:focus + .inside")).to_contain_text(mutant["id"])

    page = visit(mutation.folder, "mutants")
    page.get_by_label("File", exact=True).select_option(ODD_FILE)
    page.get_by_role("searchbox").fill("is_long ")
    page.get_by_label("Operator").select_option(mutant["group"])
    page.get_by_role("checkbox", name="killed").uncheck()
    places(page).click()
    sent = address(page)
    page.get_by_role("link", name="See it in source").click()
    expect(page.locator("mark.chosen")).to_have_text("<")
    page.go_back()
    is_as_it_was_left()
    page.reload()
    is_as_it_was_left()
    visit(mutation.folder, sent.removeprefix("#"))
    is_as_it_was_left()
    places(page).click()
    assert "open=" not in address(page)
    choose_tab(page, "Source")
    expect(page.locator("h2.file")).to_have_text(ODD_FILE)
    expect(page.get_by_role("searchbox")).to_have_value("is_long")


def test_the_chosen_file_and_its_open_line_are_kept(visit, daily):
    page = visit(daily.folder, "source")
    page.get_by_label("File", exact=True).select_option("all.mbt")
    page.locator(".source summary").last.click()
    page.reload()
    expect(page.locator("summary:focus")).to_contain_text("pub fn gap")
    page.go_back()
    expect(page.locator("h2.file")).to_have_text("people/weak.mbt")


def test_the_source_marks_the_one_mutant_among_others_on_its_line(visit, daily):
    mutant = daily.mutant("is_adult", ">=", ">")
    page = visit(daily.folder, f"source/{mutant['id']}?hide=killable")
    expect(page.locator("mark.chosen")).to_have_text(">=")
    expect(page.locator("h2.file")).to_have_text(f"people/weak.mbt:1:{mutant['column']} >= → >")
    expect(page.locator("details.chosen .badge")).to_have_text("killable")


@pytest.mark.parametrize(
    ("link", "lacks"),
    [
        ("mutants/m-0", "mutant m-0"),
        ("mutants/%E0%", "mutant %E0%"),
        ("mutants?open=m-0", "mutant m-0"),
        ("mutants?file=gone.mbt", "file gone.mbt"),
        ("files?operator=odd", "mutant of the operator odd"),
        ("source/f-0", "mutant f-0"),
        ("source?file=gone.mbt", "file gone.mbt"),
        ("source?file=plain.mbt&line=999", "line plain.mbt:999"),
        ("proofs/gone", "proof of gone"),
        ("events/99999", "event 99999"),
        ("events/length", "event length"),
        ("checks/<b>", "part checks/<b>"),
    ],
)
def test_a_link_to_something_that_is_not_there_says_so(visit, mutation, link, lacks):
    alert = visit(mutation.folder, link).get_by_role("alert")
    expect(alert).to_contain_text(f"This report has no {lacks}.")
    expect(alert).to_be_in_viewport()


def test_filters_that_nothing_passes_can_be_cleared(visit, daily):
    page = visit(daily.folder, "files?q=nothing")
    page.get_by_role("link", name="Clear them").click()
    expect(page.locator(".files tbody tr")).to_have_count(2)


def test_the_filter_of_events_is_kept(visit, tmp_path):
    page = visit(page_of(tmp_path, *golden("calendar")), "events")
    page.get_by_role("searchbox").fill(" timeout  judged")
    page.locator(".rows summary").click()
    page.reload()
    expect(page.locator(".kind")).to_have_text(["mutant.judged"])
    expect(page.locator("pre")).to_contain_text('"outcome": "TIMEOUT"')
