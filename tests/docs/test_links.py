"""The manual leads only to files that exist."""

import re

import pytest

from tests.support.running import PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_every_path_in_the_architecture_page_exists():
    text = (PROJECT / "docs/architecture.md").read_text()
    paths = re.findall(r"`((?:cli|collectors|auditor|profiles|ledger|tests|docs)/[\w/.]*)`", text)
    assert len(paths) > 20
    assert [path for path in paths if not (PROJECT / path).exists()] == []


def test_the_readme_lists_every_page():
    manual = (PROJECT / "README.md").read_text().partition("\n## Manual\n")[2]
    assert {PROJECT / name for name in re.findall(r"\]\((.*?)\)", manual)} == set(PAGES[1:])
