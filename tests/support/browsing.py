"""Ways to make report.html, and to use it in a browser."""

from dataclasses import replace as amend

from msgspec.structs import replace
from playwright.sync_api import expect

from auditor.render.page import report_page
from tests.support.rendering import command

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
GREEN = "rgb(23, 112, 58)"


def page_of(folder, *run):
    command("report", *run, "--format", "html", "-o", folder / "report.html")
    return folder


def amended_page(folder, audit, **fields):
    """The page of an audit whose report has these fields changed."""
    (folder / "report.html").write_text(report_page(amend(audit, report=replace(audit.report, **fields))))
    return folder


def open_everything(page):
    for _ in range(3):
        page.evaluate("document.querySelectorAll('details').forEach(row => { row.open = true })")
        page.wait_for_selector("details[open]:not(:has(> .inside))", state="detached")


def choose_tab(page, title):
    page.locator("nav a", has_text=title).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(title)


def address(page):
    return page.evaluate("location.hash")


def green_texts(page, within="body"):
    script = "(all, green) => all.filter(each => getComputedStyle(each).color === green).map(each => each.textContent)"
    return page.locator(f"{within} *").evaluate_all(script, GREEN)
