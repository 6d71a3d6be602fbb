"""The page of a very large run."""

from dataclasses import replace as amend

from msgspec.structs import replace
from playwright.sync_api import expect

from auditor.facts import Facts
from auditor.render.page import report_page
from profiles.model.blob import Blob
from profiles.model.facts.mutation import Verdict
from tests.support.browsing import choose_tab
from tests.support.rendering import opened


def test_survivors_get_the_room_for_cited_lines_first(visit, mutation, tmp_path):
    with opened(mutation.folder) as audit:
        killed, survivor = (next(m for m in audit.report.mutants if m.outcome == o) for o in ("KILLED", "SURVIVED"))
        verdict = audit.evidence.claim(Verdict, killed.id)
        mutants = (*(replace(killed, id=f"m-{n}") for n in range(20_000)), survivor)
        facts = Facts([*audit.facts, *(replace(verdict, mutant=f"m-{n}") for n in range(20_000))])
        large = amend(audit, report=replace(audit.report, mutants=mutants), facts=facts)
        (tmp_path / "report.html").write_text(report_page(large))
    assert (tmp_path / "report.html").stat().st_size < 2 << 20
    expect(visit(tmp_path, f"mutants/{survivor.id}").locator(".cited").first).to_contain_text("Coverage")
    expect(visit(tmp_path, "mutants/m-19999").locator("main")).to_contain_text("use proofmark show RUN m-19999")


def test_ten_thousand_mutants_are_drawn_on_demand(visit, mutation, tmp_path):
    line = "let value = left + right\n"
    with opened(mutation.folder) as audit:
        model = next(mutant for mutant in audit.report.mutants if (mutant.outcome, mutant.original) == ("KILLED", "+"))
        mutants = tuple(
            replace(model, id=f"m-{n}", line=n + 1, offset=(at := n * len(line) + 17), end=at + 1, outcome="SURVIVED")
            for n in range(10_000)
        )
        source = replace(audit.evidence.source, contents={model.path: Blob.of(line.encode() * 10_000)})
        large = amend(
            audit, report=replace(audit.report, mutants=mutants), evidence=amend(audit.evidence, source=source)
        )
        (tmp_path / "report.html").write_text(report_page(large))
    assert (tmp_path / "report.html").stat().st_size < 1 << 20
    page = visit(tmp_path)
    expect(page.locator(".files .badge")).to_have_text(["10,000 survived"])
    choose_tab(page, "Mutants")
    expect(page.locator(".rows > details")).to_have_count(100)
    page.get_by_role("button", name="Show more (9,900 left)").click()
    expect(page.locator(".rows > details")).to_have_count(200)
    page.locator(".rows summary").nth(150).click()
    page.reload()
    expect(page.locator("summary:focus")).to_contain_text(":151:")
    expect(page.locator("summary:focus")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("m-9999")
    page.locator(".rows summary").click()
    page.get_by_role("link", name="See it in source").click()
    expect(page.locator("summary:focus .number")).to_have_text("10000")
    expect(page.locator("mark.chosen")).to_be_in_viewport()
    expect(page.locator("h2.file")).to_be_in_viewport()
    assert page.locator("*").count() < 10_000
