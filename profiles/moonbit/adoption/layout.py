"""Writes generated tests as a maintainer would: beside their source file, named for what they check."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from profiles.model.adoption import AdoptedFile
from profiles.model.facts.mutation import Mutant, shorten
from profiles.model.facts.triage import PUBLIC, Triage
from profiles.model.plan import Blocked
from profiles.moonbit.module import parse_file, parse_file_partly
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.labels import ACCESS

_LONGEST_CALL, _LONGEST_VALUE = 44, 20
_HEADER = "// Proofmark wrote these tests. They pin what {} did at the time.\n"
_PREFIX = re.compile(r"@[\w/]+\.")


@dataclass(frozen=True)
class Pin:
    """A generated test, with nothing in it about its mutant's place."""

    path: str  # of the file that it goes to
    source: str  # the name of the file whose behaviour it pins
    title: str
    body: str  # with its braces
    caution: str = ""

    @property
    def is_black_box(self) -> bool:
        return self.path.endswith("_test.mbt")


def pin_of(mutant: Mutant, label: Triage) -> Pin:
    text = label.test.data if label.test else b""
    match parse_file(label.test_name or "", text).declarations:
        case [tree.Test(name=str(name), body=body)] if body.statements:
            suffix = "wbtest" if (label.test_name or "").endswith("_wbtest.mbt") else "test"
            caution = next((words for words in ACCESS.values() if words != PUBLIC and words in label.reason), "")
            return Pin(
                f"{mutant.path.removesuffix('.mbt')}_pinned_{suffix}.mbt",
                posixpath.basename(mutant.path),
                _title(text, body.statements[-1], mutant.function, panics=name.startswith("panic")),
                text[body.start : body.end].decode(),
                caution,
            )
    raise Blocked(f"The generated test for {mutant.id} is not one test.")


def _title(text: bytes, check: tree.Node, function: str, *, panics: bool) -> str:
    def plain(node: tree.Node) -> str:
        return " ".join(_PREFIX.sub("", text[node.start : node.end].decode()).replace('"', "'").split())

    subject, ending = check, "returns"
    if isinstance(subject, tree.Try):
        subject, ending = tree.children(subject)[0], "raises"
    match subject:
        case tree.Call(tree.Identifier(None, "ignore"), [given]):
            subject = given.value
        case tree.Call(tree.Identifier(None, "inspect" | "debug_inspect"), [given, content]):
            shown = plain(content.value)[1:-1]
            is_short = len(shown) <= _LONGEST_VALUE and "\\" not in shown
            subject, ending = given.value, f"is {shown or 'empty'}" if is_short else "keeps its value"
    call = plain(subject)
    if len(call) > _LONGEST_CALL or "\\" in call:
        call = shorten(re.sub(r"\(.*", "(...)", call).replace("\\", ""), _LONGEST_CALL)
    if function.rpartition("::")[2] not in call:
        call = f"{function}: {call}"
    # moon expects a panic of any test whose name starts with that word.
    if panics:
        return f"panic in {call}"
    return f"call {call} {ending}" if call.startswith("panic") else f"{call} {ending}"


def is_in(files: Mapping[str, bytes], pin: Pin) -> bool:
    return pin.body.encode() in files.get(pin.path, b"").replace(b"\r\n", b"\n")


def laid_out(files: Mapping[str, bytes], pins: Iterable[Pin]) -> dict[str, AdoptedFile]:
    """The test files with these tests at their ends, in the order given. `files` are the module's."""
    by_path: dict[str, list[Pin]] = defaultdict(list)
    for pin in pins:
        by_path[pin.path].append(pin)
    return {path: AdoptedFile(_extended(files, path, added), len(added)) for path, added in by_path.items()}


def _extended(files: Mapping[str, bytes], path: str, pins: list[Pin]) -> bytes:
    before = files.get(path, b"")
    taken = {each.name for each in parse_file_partly(path, before).declarations if isinstance(each, tree.Test)}
    line_end = "" if before.endswith(b"\n") else "\n"
    text = line_end if before else _HEADER.format(pins[0].source)
    for pin in pins:
        titles = (f"{pin.title} ({number})" if number > 1 else pin.title for number in count(1))
        taken.add(title := next(title for title in titles if title not in taken))
        text += "\n///|\n" + (f"/// {pin.caution}\n" if pin.caution else "") + f'test "{title}" {pin.body}\n'
    model = before or files[posixpath.join(posixpath.dirname(path), pins[0].source)]
    return before + text.replace("\n", "\r\n" if b"\r\n" in model else "\n").encode()
