"""The manual's pages, for the tests that hold them to the code."""

import re

from ledger.chain import digest
from tests.support.running import PROJECT

AUDIT = (PROJECT / "docs" / "audit.md").read_text(encoding="utf-8")
FORMAT = (PROJECT / "docs" / "format.md").read_text(encoding="utf-8")


def section(page, title):
    return page.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


BLOBS = {digest(b"hello\n"): b"hello\n"}


def vector(label):
    return re.search(rf"^```\w+ {label}\n(.*?)^```", FORMAT, re.MULTILINE | re.DOTALL)[1].encode()
