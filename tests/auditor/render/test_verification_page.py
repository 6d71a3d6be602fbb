import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from auditor.findings import Finding
from auditor.render.verification_page import verification_page
from auditor.report import CheckResult, Report
from profiles.model.facts.checks import LeftOut
from tests.support.forgery import audit
from tests.support.projects import commit, run_checks, sh

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    tests = sh(
        "echo Total tests: 3, passed: 3, failed: 0. >&{fd}", tests={"format": "moon"}, matrix={"fd": ["1", "2", "3"]}
    )
    claims = {"proves": "Sums are right.", "does_not_prove": "Speed."}
    exclude = [{"where": {"fd": "3"}, "reason": "It is closed."}]
    profile = {"title": "How we test", "check": [{"name": "tests", "exclude": exclude, **tests, **claims}]}
    run = run_checks(commit(tmp_path_factory.mktemp("page") / "project", {"a": ""}), profile)
    return audit(run.folder / "ledger.sqlite")


def test_the_page_gives_commands_results_claims_and_identities(report):
    page = verification_page(report)
    assert page.startswith("# How we test\n\nLevel: replayed.")
    assert page.split("\n\n")[2] == "**Checks passed: 1 of 2**, 1 failed."
    _, passed, failed, evidence = page.split("\n## ")
    assert "- tests (3): It is closed." in page
    for text in ("failed: 0. >&1'\n```", "**Proves:** Sums", "**Does not prove:** Speed.", "tests passed: 3"):
        assert text in passed
    assert "Result: **failed**. Standard output has no line" in failed
    assert "**Proves:**" not in failed
    assert all(identity in evidence for identity in (report.source.commit, report.run.head, report.run.signer))


@pytest.mark.parametrize("status", ["inconclusive", "blocked", "interrupted", "untrusted", "rejected"])
def test_evidence_that_does_not_qualify_says_so_first(report, status):
    page = verification_page(replace(report, ok=False, status=status, findings=(Finding("a-code", 3, "Why."),)))
    assert page.split("\n\n")[1].startswith(f"> **This run verifies nothing as a whole: it is {status}.**")
    assert ("passed" in page) == (status != "rejected")


def structure(text):
    check = CheckResult(text, (text,), text, text, (text,), "FAILED", text, figures={text: text})
    keys = {"title": text, "checks": (check,), "checks_left_out": (LeftOut(text, text),)}
    tokens = MARKDOWN.parse(verification_page(Report(ok=False, status="blocked", reason=text, **keys)))
    inline = [child.type for token in tokens for child in token.children or () if child.type != "text"]
    return [token.type for token in tokens], inline, "".join(child.content for child in tokens[1].children)


@settings(max_examples=100)
@given(st.text("ab1 \n\\`*_[]()<>#|~&;$!-+=.:/{}%", min_size=1).filter(str.strip))
@example("<script>x</script> ![a](b) <https://example.org> &amp;")
@example("1. a\n\n# b\n```\n| c |")
@example("--- #")
def test_a_users_text_stays_text(text):
    *shape, title = structure(text)
    assert shape == list(structure("plain")[:2])
    assert title == " ".join(text.split())
