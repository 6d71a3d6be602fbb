"""What a plain audit says that it left open."""

import pytest

from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.source import Base, File
from tests.support.retold import again, source


def ignoring(events):
    for place in (1, -2):
        events.change(events[place], ignored="f" * 64)


def linking(events):
    links = dict.fromkeys(("read.mbt", "unread.txt"), File("f" * 64, 1, 0o777, link=True))
    events.change(events[1], listing=Blob.of(encode(events[1].files | links)))


@pytest.mark.parametrize(
    ("edit", "endings"),
    [
        (source(base=Base("c" * 40, {})), ["merge base (--source-root).", "the revision named."]),
        (ignoring, ["the ledger does not list them."]),
        (linking, ["lead to, if anything: read.mbt."]),
    ],
)
def test_what_the_ledger_cannot_show_of_its_source_is_listed(exact, told, edit, endings):
    usual = told(exact, again).report.assurance.not_checked
    added = [line for line in told(exact, edit, again).report.assurance.not_checked if line not in usual]
    assert [line[-len(ending) :] for line, ending in zip(added, endings, strict=True)] == endings


def test_checks_have_no_score_and_no_known_tool(checked, told):
    assurance = told(checked).report.assurance
    assert assurance.does_not_prove[0] == "That the commands test what their names suggest."
    assert not any("Proofmark knows" in line for line in assurance.checked)
