"""Contracts, their labels and their goals."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import green_texts, open_everything, page_of
from tests.support.rendering import golden


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return page_of(tmp_path_factory.mktemp("proofs"), *golden("proofs"))


def test_a_proof_keeps_its_limits_and_shows_its_goals(visit, mutation):
    page = visit(mutation.folder, "proofs")
    page.get_by_text("proved for unbounded integers only").click()
    expect(page.locator("summary .badge").first).to_have_text("proved, with limits")
    expect(page.locator("tr", has_text="rule out overflow").locator("strong")).to_have_text("no")
    open_everything(page)
    expect(page.locator("main")).to_contain_text("(check-sat")


def test_a_failed_proof_is_counted_in_the_header_comes_first_and_is_not_green(visit, proofs):
    page = visit(proofs, "proofs")
    expect(page.locator("#score .unproved")).to_contain_text("Not proved: ")
    first = page.locator(".rows > details").first
    expect(first.locator("summary")).to_contain_text("proof failedgolden/proofs.wrong")
    first.locator("summary").click()
    expect(first.locator("pre").first).to_have_text(
        "pub fn wrong(a : Int) -> Int where { proof_ensure: result => result > a }"
    )
    expect(first.locator("tr", has_text="keep its contract?").locator("strong")).to_have_text("no")
    assert green_texts(page, ".rows > details:first-child") == []


def test_a_good_sat_reads_as_yes(visit, proofs):
    page = visit(proofs, "proofs/golden/proofs.next")
    expect(page.locator("summary .badge").first).to_have_text("proved")
    expect(page.locator("tr", has_text="no_input")).to_contain_text("Can some input meet the precondition?yes")
    expect(page.locator("tr", has_text="no_input")).to_contain_text(": sat")
    expect(page.locator(".goals .failed")).to_have_count(0)


def test_assumptions_are_listed(visit, proofs):
    page = visit(proofs, "proofs/golden/proofs.trusting")
    expect(page.locator("li")).to_have_text(["`trusted` keeps its contract"])


def test_a_lemma_links_to_its_line_in_a_file_without_mutants(visit, proofs):
    page = visit(proofs, "proofs/golden/proofs.size_is_natural")
    expect(page.locator("pre").first).to_contain_text("fn size(chain : Chain) -> Int { match chain {")
    page.get_by_role("link", name="See it in source").click()
    expect(page.locator("h2.file")).to_have_text("logic.mbtp")
    expect(page.locator(".target")).to_contain_text("lemma size_is_natural")


@pytest.mark.parametrize(
    ("words", "meaning"),
    [("most equivalent", "It does not catch this mutant"), ("next killed +", "It catches this mutant")],
)
def test_a_mutants_proof_says_whether_the_contract_catches_it(visit, proofs, words, meaning):
    page = visit(proofs, f"mutants?q={words}")
    page.locator(".rows summary").first.click()
    expect(page.locator("main")).to_contain_text(meaning)
    assert green_texts(page, ".goals") == []
    page.get_by_role("link", name="See the contract").click()
    expect(page.locator("pre").first).to_contain_text(f"pub fn {words.split()[0]}(")


def test_a_reviewed_campaign_has_its_fixtures_contracts_and_its_controls(visit, tmp_path):
    page = visit(page_of(tmp_path, *golden("composition")), "proofs")
    open_everything(page)
    expect(page.locator("main")).to_contain_text("predicate is_shortest_utf8(")
    expect(page.locator(".badge", has_text="caught")).to_have_count(2)
