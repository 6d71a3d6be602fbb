"""Finds the mutants in a file that Proofmark 0.1.0 wrote over the source, by matching its text to their edits.

It put `if proofmark_on(N) { MUTATED } else ` before an expression, and only brackets and `!` around the two. So once
those branches are cut out, the file's other characters are the source's, and counting them gives each branch's place.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.syntax.lexer import tokenize

# What may have been added. The last two make a constant's twin, and give a switched value its type.
_ADDED = re.compile(rb"[\s(){}!]+|proofmark_|: (?:Bool|Array\[Bool\]|_) (?==)")
_TWIN = re.compile(rb"\nlet proofmark_(\S+) : [^=]*= ")
_PROBE = b"{ () };"


@dataclass(frozen=True)
class Branch:
    number: int  # the switch; 0 for a copy that was only checked
    start: int  # in the overlay
    end: int
    mutants: list[Mutant]  # whose edit gives its text; two edits seldom give the same


def _bare(text: bytes) -> bytes:
    return _ADDED.sub(b"", text)


def branches(source: bytes, overlay: bytes, mutants: Sequence[Mutant]) -> Iterator[Branch]:
    """Each switch or copy in a file's overlay, with those of the file's `mutants` that it may be."""
    bare, places = _places(source, mutants)
    ordered = sorted(mutants, key=lambda mutant: mutant.offset)
    starts = [places[mutant.offset] for mutant in ordered]
    at, done, twin = 0, 0, None  # `at` counts the bare characters before `done`, from the twin's value if in one
    for number, opening, start, end, resumes in _cuts(overlay):
        between = overlay[done:opening]
        for found in _TWIN.finditer(between):
            at, twin, between = 0, found[1], found.string[found.end() :]
        at, done = at + len(_bare(between)), resumes
        place = at if twin is None else at + _value_of(twin, source, ordered)
        text = _bare(overlay[start:end])
        near = ordered[bisect_left(starts, place) : bisect_left(starts, place + len(text) + 1)]
        yield Branch(number, start, end, [each for each in near if _gives(text, each, bare, place, places)])


def _cuts(overlay: bytes) -> Iterator[tuple[int, int, int, int, int]]:
    """Each branch's number, the offsets of its `if`, of its `{` and behind its `}`, and where the source goes on."""
    tokens, _ = tokenize(overlay)
    for index, (_, text, _, _) in enumerate(tokens):
        if text == "proofmark_on" and tokens[index - 1][0] == "if":
            depth, last = 0, index + 3
            while depth or last == index + 3:
                last += 1
                depth += {"{": 1, "\\{": 1, "}": -1}.get(tokens[last][0], 0)
            start, end = tokens[index + 4][2], tokens[last][3]
            is_probe = overlay.startswith(_PROBE, start)
            yield int(tokens[index + 2][1]), tokens[index - 1][2], start, end, end + len(b";" if is_probe else b" else")


def _places(source: bytes, mutants: Sequence[Mutant]) -> tuple[bytes, dict[int, int]]:
    """The source's bare characters, and how many of them come before each end of each edit."""
    places, count, before = {}, 0, 0
    for offset in sorted({each for mutant in mutants for each in (mutant.offset, mutant.end)}):
        count, before = count + len(_bare(source[before:offset])), offset
        places[offset] = count
    return _bare(source), places


def _value_of(constant: bytes, source: bytes, mutants: Sequence[Mutant]) -> int:
    """How many bare characters come before the value of a mutated constant."""
    inside = next((mutant.offset for mutant in mutants if mutant.function.encode() == constant), 0)
    ends = [found.end() for found in re.finditer(rb"\bconst\s+%s\b[^=]*=" % re.escape(constant), source[:inside])]
    return len(_bare(source[: max(ends, default=0)]))


def _gives(text: bytes, mutant: Mutant, bare: bytes, place: int, places: dict[int, int]) -> bool:
    edited = bare[place : places[mutant.offset]] + _bare(mutant.replacement.encode())
    is_changed = not bare.startswith(text, place) or len(text) == len(edited)
    return is_changed and text.startswith(edited) and bare.startswith(text[len(edited) :], places[mutant.end])


def deletions(source: bytes, overlay: bytes, mutants: Sequence[Mutant]) -> list[tuple[Mutant, int]]:
    """The conditions and bodies that were replaced in place, each with its offset in the overlay."""
    found, shift, done = [], 0, 0
    for mutant in sorted(mutants, key=lambda mutant: mutant.offset):
        if mutant.group in ("condition", "body") and mutant.offset >= done:
            following = re.compile(rb"\s*.?", re.DOTALL).match(source, mutant.end)
            replacement = mutant.replacement.encode()
            if following and overlay.startswith(replacement + following[0], mutant.offset + shift):
                found.append((mutant, mutant.offset + shift))
                shift, done = shift + len(replacement) - (mutant.end - mutant.offset), mutant.end
    return found
