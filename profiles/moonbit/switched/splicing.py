"""Inserts switches into a source file, and tells afterwards whose text a position is."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Generic, TypeVar

from profiles.model.citations import Copy
from profiles.model.facts.mutation import Mutant
from profiles.model.results import Diagnostic, Overlay
from profiles.moonbit.module import Module, positions
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains.diagnostics import LAST_COLUMN, LAST_LINE

Owner = TypeVar("Owner")

# The test driver supplies the two `$` names, and the import.
_ON_JS = b"""
#cfg(target="js")
extern "js" fn proofmark_on(number : Int) -> Bool = "(number) => ($reached[number] = 1, number === $active)"
"""
_ON_WASM = b"""#cfg(target="wasm")
fn proofmark_on(number : Int) -> Bool = "proofmark" "on"
"""
# In a process of its own, the switch that is on is the length of a variable. Each switch tells of its first pass, and
# whenever its passes have doubled.
_APART = b"""#cfg(not(target="js"))
let proofmark_active : Int = @moonbitlang/core/env.get_env_var("PROOFMARK_SWITCH").unwrap().length()
#cfg(not(target="js"))
let proofmark_passes : FixedArray[Int] = FixedArray::make(%d, 0)
#cfg(not(target="js"))
fn proofmark_on(number : Int) -> Bool {
  let passes = proofmark_passes[number] + 1
  proofmark_passes[number] = passes
  if (passes & (passes - 1)) == 0 && (proofmark_active == 0 || passes > 65536) {
    @moonbitlang/core/prelude.println("@proofmark \\{number} \\{passes}")
  }
  number == proofmark_active
}
"""
# For code that is only checked. It draws no warning on any target.
NEVER_ON = b"\n\nfn proofmark_on(number : Int) -> Bool {\n  number < 0\n}\n"


def switch_definition(highest: int, *, runs_apart: bool) -> bytes:
    """The function that every switch calls, for the run's target and for its twin on js."""
    return b"\n" + _ON_JS + (_APART % (highest + 1) if runs_apart else _ON_WASM)


class Rank(IntEnum):
    """The order of insertions at one offset."""

    CLOSING = 0  # of a switch; inner ones first
    OPENING = 1  # outer ones first
    WITHIN = 2  # a part of the original expression
    TWIN = 3
    DEFINITION = 4


@dataclass(frozen=True)
class Insertion(Generic[Owner]):
    """Text to put into a file. An error in that text is blamed on its `owner`."""

    offset: int
    rank: tuple[int, ...]  # a Rank, and the order within it
    text: bytes
    owner: Owner | None = None


@dataclass(frozen=True)
class Spliced(Generic[Owner]):
    """A file with its insertions, and the way back to positions in the original."""

    text: bytes
    starts: list[int]  # of its pieces
    origins: list[tuple[int, Owner | None]]  # where each piece starts in the original, and an insertion's owner

    def origin(self, diagnostic: Diagnostic) -> tuple[int, Owner | None]:
        """The offset in the original at which the diagnostic stands, and the owner of the insertion there."""
        offset = positions(self.text).offset(*diagnostic.start)
        piece = bisect_right(self.starts, offset) - 1
        start, owner = self.origins[piece]
        following = self.origins[piece + 1][0] if piece + 1 < len(self.origins) else offset
        return min(start + offset - self.starts[piece], max(start, following)), owner

    def insertions(self) -> Iterator[tuple[Owner, int, int]]:
        """The owner, the start and the end of each insertion that has an owner."""
        spans = zip(self.origins, pairwise([*self.starts, len(self.text)]), strict=True)
        return ((owner, start, end) for (_, owner), (start, end) in spans if owner is not None)


def is_reportable(position: tuple[int, int]) -> bool:
    """Whether a diagnostic at this line and column tells where it stands."""
    return position[0] < LAST_LINE and position[1] < LAST_COLUMN


def copy_at(text: bytes, start: int, end: int) -> Copy:
    """The lines that a span of `text` takes, for a legend."""
    locate = positions(text).locate
    return Copy(locate(start)[0], locate(end)[0])


def mutated(source: bytes, mutants: Iterable[Mutant], node: tree.Node | None = None) -> bytes:
    """All of the source, or only `node`, with edits that do not overlap."""
    start, end = (node.start, node.end) if node else (0, len(source))
    text = source[start:end]
    for mutant in sorted(mutants, key=lambda mutant: -mutant.offset):
        text = mutant.applied_to(text, start)
    return text


def overlay_with(module: Module, mutants: Iterable[Mutant]) -> Overlay:
    """The files that the mutants change, with all their edits made and no switch."""
    by_path = defaultdict(list)
    for mutant in mutants:
        by_path[mutant.path].append(mutant)
    return {path: mutated(module.files[path], in_file) for path, in_file in by_path.items()}


def switch(
    source: bytes,
    node: tree.Node,
    branches: Sequence[tuple[int, bytes, Owner]],
    *,
    braced: bool = False,
    branched_on: bool = False,
) -> list[Insertion[Owner]]:
    """`if proofmark_on(number) { text } else ... { node }` around `node`, which stays where it is."""
    is_block = isinstance(node, tree.Block)
    last_line = source[node.start : node.end].rpartition(b"\n")[2]
    opener, closer = (b"", b"") if is_block else (b"{ ", b"\n}" if b"#|" in last_line or b"$|" in last_line else b" }")
    before, after = (b"{ ", b" }") if is_block or braced else (b"(", b")")
    if branched_on and not is_block:
        # The compiler makes `if (if c { x } else { l && o is P }) { 5 } else { 7 }` give `false` where `l` is false.
        before, after = b"(!(!(", b")))"
    pieces: list[tuple[bytes, Owner | None]] = [(before, None)]
    for number, text, owner in branches:
        pieces += [(b"if proofmark_on(%d) " % number + opener, None), (text, owner)]
        pieces.append((closer + b" else ", None))
    pieces.append((opener, None))
    return [
        *(Insertion(node.start, (Rank.OPENING, -node.end, order), *piece) for order, piece in enumerate(pieces)),
        Insertion(node.end, (Rank.CLOSING, -node.start), closer + after),
    ]


def splice(
    source: bytes, insertions: Iterable[Insertion[Owner]], start: int = 0, end: int | None = None
) -> Spliced[Owner]:
    pieces: list[bytes] = []
    starts: list[int] = []
    origins: list[tuple[int, Owner | None]] = []
    length = 0

    def add(text: bytes, offset: int, owner: Owner | None) -> None:
        nonlocal length
        pieces.append(text)
        starts.append(length)
        origins.append((offset, owner))
        length += len(text)

    for insertion in sorted(insertions, key=lambda insertion: (insertion.offset, insertion.rank)):
        add(source[start : insertion.offset], start, None)
        add(insertion.text, insertion.offset, insertion.owner)
        start = insertion.offset
    add(source[start:end], start, None)
    return Spliced(b"".join(pieces), starts, origins)
