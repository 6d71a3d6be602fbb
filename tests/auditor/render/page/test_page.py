"""What the page shows of a sound run."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import PHONE, choose_tab, open_everything, page_of
from tests.support.rendering import FAULT, MARKUP, ODD_FILE, REMEDY, command, golden, mark_everything


def test_the_verdict_signer_score_and_scope_come_first(visit, mutation):
    page = visit(mutation.folder)
    expect(page.locator("#verdict h2")).to_have_text("Gate missed")
    expect(page.locator("#verdict")).to_contain_text(mutation.report["run"]["signer"])
    expect(page.locator("#level")).to_contain_text("Level: replayed.")
    for words in ("Gate missed", "Scope: test/module on js", "left out: 1 mutant", "a <i>reason</i>"):
        expect(page.locator("#score")).to_contain_text(words)
    expect(page.locator("#score .detection")).to_contain_text(f"{int(mutation.report['summary']['detection_score'])}.")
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
    expect(page.locator(".cited").first).to_contain_text("In 1 line it gave the same value as the original code")
    _, step, trial = next(cite for cite in mutant["cites"] if cite[0] == "run")
    run = page.locator(".cited", has_text="Run with the mutant (generated test)")
    expect(run.locator("pre")).to_have_text([f'{{"type":"finished","trial":{trial},"ran":1}}'])
    run.get_by_text("The raw line").click()
    expect(run.locator("pre").first).to_contain_text(f'{{"type":"end","trial":{trial},')
    expect(page.locator(".cited h4")).to_contain_text([MARKUP])
    run.get_by_text(step, exact=True).click()
    expect(run).to_contain_text(f'"trial":{trial + 1},')
    page.get_by_role("link", name="event").last.click()
    expect(page.locator(".chosen .kind")).to_have_text(["command.finished"])


def test_the_source_has_its_mutants_in_place(visit, mutation):
    page = visit(mutation.folder, f"source/{mutation.mutant('is_long', '<', '<=')['id']}")
    expect(page.get_by_label("File", exact=True)).to_have_value(ODD_FILE)
    expect(page.locator(".source .line:not(.diff *)")).to_have_count(8)
    expect(page.locator("summary:focus .number")).to_have_text("4")
    expect(page.locator("mark")).to_have_text(["<", "*"])
    expect(page.locator(".source").first).to_contain_text(f"// → \\u2028 {MARKUP}")


def test_filters_and_rows_work_by_keyboard(visit, mutation):
    page = visit(mutation.folder, "mutants")
    page.keyboard.press("/")
    page.keyboard.type("unused")
    expect(page.get_by_role("status")).to_have_text(f"1 of {len(mutation.outcomes)} shown")
    for key in ("Tab", "Tab", "Tab", "j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".added")).to_contain_text("n / 2")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("checkbox", name="killed").press("Space")
    expect(page.get_by_role("status")).to_contain_text(
        f"{len(mutation.outcomes) - mutation.report['summary']['killed']} of"
    )


@pytest.mark.parametrize("has_clipboard", [True, False])
@pytest.mark.parametrize("by", ["keyboard", "finger"])
def test_a_generated_test_is_copied_and_says_where_it_goes(visit, daily, by, has_clipboard):
    mutant = daily.mutant("is_adult", ">=", ">")
    page = visit(daily.folder, f"mutants/{mutant['id']}", size=PHONE)
    expect(page.locator(".destination")).to_contain_text("in the folder people/, which is the mutant's package")
    expect(page.locator(".destination")).to_contain_text(f"proofmark adopt {mutant['id']}.")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("(window.board = navigator.clipboard).writeText('something else')")
    if not has_clipboard:
        page.evaluate("() => { delete Navigator.prototype.clipboard }")
    button = page.get_by_role("button", name="Copy the test")
    button.press("Enter") if by == "keyboard" else button.tap()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("board.readText()") == (daily.folder / mutant["test"]).read_text()


@pytest.mark.parametrize(
    ("edit", "expected", "actual"),
    [(("sum", "+", "-"), '5 left"', '-1 left"'), (("gap", "-", "+"), '2\\n"', '8\\n"')],
)
def test_a_failure_reads_as_expected_against_actual(visit, daily, edit, expected, actual):
    mutant = daily.mutant(*edit)
    page = visit(daily.folder, f"mutants/{mutant['id']}")
    expect(page.locator(".mismatch u")).to_have_text([expected, actual])
    for text in (page.locator("dd").first.text_content(), command("show", daily.folder, mutant["id"]).out):
        assert f"{expected}, and got " in text
        assert f"{actual} (at all_test.mbt:" in text
    assert " failed: expected " in mutant["reason"]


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
    expect(page.locator("main")).to_contain_text("with 1 cut")


def test_the_policy_stops_any_other_script(visit, checks):
    page = visit(checks.folder)
    page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch {} }")
    page.evaluate(
        "() => { const s = document.createElement('script'); s.append('window.ran = 1'); document.body.append(s) }"
    )
    assert page.evaluate("window.ran") is None
    expect(page.locator("#verdict")).to_be_visible()
    page.faults.clear()


@pytest.mark.parametrize(("name", "view"), [("calendar", "mutants"), ("contracts", "proofs"), ("checks", "checks")])
def test_a_marked_result_says_so_in_the_header_in_its_row_and_inside(visit, monkeypatch, tmp_path, name, view):
    mark_everything(monkeypatch)
    page = visit(page_of(tmp_path, *golden(name)), view)
    expect(page.locator("#verdict .marked").first).to_contain_text(f"{FAULT} {REMEDY}")
    row = page.locator(".rows > details").first
    expect(row.locator("> summary .marked")).to_have_text("in doubt")
    row.evaluate("row => { row.open = true }")
    expect(row.locator("p.marked").first).to_contain_text(f"{FAULT} {REMEDY}")
