"""report.html in Chromium. Any request, dialog, script error or breach of the page's policy fails the test."""

import shutil
from dataclasses import replace as amend

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from auditor.facts import Facts
from auditor.render.page import report_page
from profiles.model.blob import Blob
from profiles.model.facts.mutation import Verdict
from tests.support.rendering import FAULT, MARKUP, ODD_FILE, REMEDY, command, golden, mark_everything, opened

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(offline=True)
        page.set_default_timeout(20_000)
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda message: page.faults.append(message.text))
        page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.is_navigation_request() or page.faults.append(request.url))
        yield page
        browser.close()


@pytest.fixture
def visit(tab):
    def go(path, view="", size=DESKTOP, theme="light"):
        tab.set_viewport_size(size)
        tab.emulate_media(color_scheme=theme)
        tab.goto("about:blank")
        tab.goto(f"{(path / 'report.html' if path.is_dir() else path).as_uri()}#{view}")
        tab.wait_for_selector("nav [aria-current]")
        return tab

    tab.faults.clear()
    yield go
    assert tab.faults == []


def open_everything(page):
    for _ in range(3):
        page.evaluate("document.querySelectorAll('details').forEach(row => { row.open = true })")
        page.wait_for_selector("details[open]:not(:has(> .inside))", state="detached")


def choose_tab(page, title):
    page.locator("nav a", has_text=title).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(title)


def test_the_verdict_signer_score_and_scope_come_first(visit, mutation):
    page = visit(mutation.folder)
    expect(page.locator("#verdict h2")).to_have_text("Evidence accepted, gate missed")
    expect(page.locator("#verdict")).to_contain_text(mutation.report["run"]["signer"])
    expect(page.locator("#level")).to_contain_text("Level: replayed.")
    for words in ("Gate missed", "Scope: test/module on js", "left out: 1 mutant", "a <i>reason</i>"):
        expect(page.locator("#score")).to_contain_text(words)
    choose_tab(page, "Audit")
    expect(page.locator("main")).to_contain_text(mutation.report["tools"][0]["sha256"])
    expect(page.locator("main")).to_contain_text("Not checked")


def test_a_survivor_opens_onto_its_diff_tests_and_raw_output(visit, mutation):
    mutant = mutation.mutant("is_long", "<", "<=")
    page = visit(mutation.folder, f"mutants/{mutant['id']}")
    expect(page.locator(".added .text")).to_have_text('  "é漢😀".length() <= n')
    expect(page.locator(".removed del")).to_have_text("<")
    expect(page.locator("dd li")).to_have_text(f'all_test.mbt:2 "{MARKUP}"')
    assert page.locator("pre").first.text_content() == (mutation.folder / mutant["test"]).read_text()
    _, step, trial = next(cite for cite in mutant["cites"] if cite[0] == "run")
    run = page.locator(".cited", has_text="Run with the mutant 1 test passed.")
    expect(run.locator("pre")).to_have_text([f'{{"type":"finished","trial":{trial},"ran":1}}'])
    expect(page.locator(".cited h4")).to_contain_text([MARKUP])
    run.get_by_text(step, exact=True).click()
    expect(run).to_contain_text(f'"trial":{trial + 1},')
    page.get_by_role("link", name="event").last.click()
    expect(page.locator(".kind")).to_have_text(["command.finished"])


def test_the_source_has_its_mutants_in_place(visit, mutation):
    page = visit(mutation.folder, f"source/{mutation.mutant('is_long', '<', '<=')['id']}")
    expect(page.get_by_label("File")).to_have_value(ODD_FILE)
    expect(page.locator(".source .line")).to_have_count(8)
    expect(page.locator("summary:focus .number")).to_have_text("4")
    expect(page.locator("mark")).to_have_text(["<", "*"])
    expect(page.locator(".source")).to_contain_text(f"// → \\u2028 {MARKUP}")


def test_a_proof_keeps_its_limits_and_shows_its_goals(visit, mutation):
    page = visit(mutation.folder, "proofs")
    page.get_by_text("proved for unbounded integers only").click()
    expect(page.locator("table")).to_contain_text("unsat")
    open_everything(page)
    expect(page.locator("main")).to_contain_text("(check-sat")


def test_filters_and_rows_work_by_keyboard(visit, mutation):
    page = visit(mutation.folder)
    page.keyboard.press("/")
    page.keyboard.type("unused")
    expect(page.get_by_role("status")).to_have_text(f"1 of {len(mutation.outcomes)} shown")
    for key in ("Tab", "Tab", "j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".added")).to_contain_text("n / 2")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("checkbox", name="killed").press("Space")
    expect(page.get_by_role("status")).to_contain_text(
        f"{len(mutation.outcomes) - mutation.report['summary']['killed']} of"
    )


@pytest.mark.parametrize("kind", ["mutation", "checks"])
def test_every_view_fits_a_dark_phone_and_keeps_text_as_text(visit, request, kind):
    page = visit(request.getfixturevalue(kind).folder, size=PHONE, theme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 19, 24)"
    for title in page.locator("nav a").all_text_contents():
        choose_tab(page, title)
        if kind == "checks" or title.startswith(("Source", "Proofs")):
            open_everything(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], title
        expect(page.locator("img, main b, main script")).to_have_count(0)


def test_checks_show_their_output_and_what_was_cut(visit, checks):
    page = visit(checks.folder)
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.locator("#score h2")).to_contain_text("1 of 3 passed")
    open_everything(page)
    expect(page.locator("main")).to_contain_text(f"{MARKUP}\\u001b[2J")
    expect(page.locator("main")).to_contain_text("bytes cut here")
    choose_tab(page, "Events")
    expect(page.locator(".timeline")).to_contain_text("flood")
    expect(page.locator("main")).to_contain_text("1 of them cut")


def test_the_policy_stops_any_other_script(visit, checks):
    page = visit(checks.folder)
    page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch {} }")
    page.evaluate(
        "() => { const s = document.createElement('script'); s.append('window.ran = 1'); document.body.append(s) }"
    )
    assert page.evaluate("window.ran") is None
    expect(page.locator("#verdict")).to_be_visible()
    page.faults.clear()


def test_evidence_that_falls_short_looks_it(visit, short, tmp_path):
    status, run = short
    assert command("report", *run, "--format", "html", "-o", tmp_path / "page.html").status == 2
    page = visit(tmp_path / "page.html")
    assert page.title().startswith(status)
    expect(page.locator("#verdict h2")).to_contain_text(status, ignore_case=True)
    if status == "rejected":
        expect(page.locator("nav a")).to_have_text(["Findings 1", "Events", "Audit"])
        expect(page.locator("#score")).to_have_count(0)
        open_everything(page)
    else:
        expect(page.locator("#score b")).to_contain_text("none" if status == "interrupted" else status)


@pytest.mark.parametrize(("name", "view"), [("calendar", "mutants"), ("contracts", "proofs"), ("checks", "checks")])
def test_a_marked_result_says_so_in_the_header_in_its_row_and_inside(visit, monkeypatch, tmp_path, name, view):
    mark_everything(monkeypatch)
    command("report", *golden(name), "--format", "html", "-o", tmp_path / "report.html")
    page = visit(tmp_path, view)
    expect(page.locator("#verdict .marked").first).to_contain_text(f"{FAULT} {REMEDY}")
    row = page.locator(".rows > details").first
    expect(row.locator("> summary .marked")).to_have_text("in doubt")
    row.evaluate("row => { row.open = true }")
    expect(row.locator("p.marked").first).to_contain_text(f"{FAULT} {REMEDY}")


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
    expect(page.locator(".rows > details")).to_have_count(100)
    page.get_by_role("button", name="Show more (9,900 left)").click()
    expect(page.locator(".rows > details")).to_have_count(200)
    page.get_by_role("searchbox").fill("m-9999")
    page.locator(".rows summary").click()
    page.get_by_role("link", name=model.function).click()
    expect(page.locator("summary:focus .number")).to_have_text("10000")
    expect(page.locator("summary:focus")).to_be_in_viewport()
    assert page.locator("*").count() < 10_000
