"""A document's `moonbit` blocks as a test file in a temporary package."""

import json
import posixpath
import re
from dataclasses import dataclass
from itertools import pairwise

from profiles.checks.globs import selects
from profiles.model.blob import Blob
from profiles.model.settings.checks import Examples
from profiles.model.source import Source

TEST_FILE = "proofmark_examples_test.mbt"
MANIFESTS = ("moon.pkg", "moon.pkg.json")


@dataclass(frozen=True)
class Page:
    """The `moonbit` blocks of one document, as the code of a test file."""

    path: str
    code: str  # each line where it stands in the document, so that the compiler's positions lead there
    blocks: int
    left_out: int

    @property
    def tests(self) -> int:
        """How many tests must pass. One with an attribute is not counted: `#skip` or `#cfg` may turn it off."""
        lines = pairwise(["", *self.code.split("\n")])
        return sum(1 for above, line in lines if re.match(r"(async +)?test\b", line) and not above.startswith("#"))


def documents(examples: Examples, source: Source) -> list[str]:
    """The paths of the documents whose examples are tested."""
    return sorted(path for path in source.files if selects(examples.documents, path))


def pages(examples: Examples, source: Source) -> list[Page]:
    return [_page(path, source.contents[path].data) for path in documents(examples, source)]


def _page(path: str, data: bytes) -> Page:
    from markdown_it import MarkdownIt  # slow to import, and few profiles need it

    lines: list[str] = []
    blocks = left_out = 0
    for token in MarkdownIt("commonmark").parse(data.decode("utf-8-sig", errors="replace")):
        words = token.info.lower().replace(",", " ").split()
        if token.type != "fence" or token.map is None or words[:1] not in (["moonbit"], ["mbt"]):
            continue
        if "nocheck" in words:
            left_out += 1
            continue
        blocks += 1
        lines += [""] * (token.map[0] + 1 - len(lines)) + token.content.removesuffix("\n").split("\n")
    return Page(path, "\n".join(lines) + "\n", blocks, left_out)


def is_package(folder: str, source: Source) -> bool:
    return any(_inside(folder, name) in source.files for name in MANIFESTS)


def overlay(page: Page, examples: Examples, source: Source) -> dict[str, Blob]:
    """The files to add to the checkout, so that `moon test` runs the page's code."""
    files = {TEST_FILE: page.code}
    if not is_package(examples.package, source):
        imports = [_import(line) for line in examples.imports]
        files["moon.pkg.json"] = json.dumps({"test-import": imports}, indent=2) + "\n"
    return {_inside(examples.package, name): Blob.of(text.encode()) for name, text in files.items()}


def _import(line: str) -> str | dict[str, str]:
    path, _, alias = line.partition(" @")
    return {"path": path.strip(), "alias": alias} if alias else path


def _inside(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")
