"""The things to prove of a function. It is lowered once, with a hole for each; a question then fills the holes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

ObligationKind = Literal[
    "postcondition",
    "safety",  # no panic, no bad index or divisor, and each callee's precondition
    "invariant",
    "assertion",
    "overflow",
    "termination",
    "range",  # never checked: that a value read on the machine fits its type
    "short",  # never checked: that the arrays among the arguments are short
]


@dataclass(frozen=True)
class Obligation:
    kind: ObligationKind
    description: str  # "the invariant at a.mbt:12:5"


@dataclass
class Obligations:
    listed: list[Obligation] = field(default_factory=list)
    _holes: list[tuple[int, str, str]] = field(default_factory=list)

    def add(self, kind: ObligationKind, description: str) -> int:
        self.listed.append(Obligation(kind, description))
        return len(self.listed) - 1

    def hole(self, obligation: int, checked: str, assumed: str = "") -> str:
        self._holes.append((obligation, checked, assumed))
        return f"\0{len(self._holes) - 1}\0"

    def statement(self, kind: ObligationKind, description: str, formula: str) -> str:
        if formula == "true" and kind in ("range", "short"):
            return ""
        return self.hole(self.add(kind, description), f"assert {{ {formula} }};\n", f"assume {{ {formula} }};\n")

    def of(self, *kinds: ObligationKind) -> list[int]:
        return [index for index, obligation in enumerate(self.listed) if obligation.kind in kinds]

    def fill(self, text: str, checked: Collection[int], assumed: Collection[int]) -> str:
        """The text with these obligations checked or assumed, and the others left out."""

        def filling(hole: re.Match[str]) -> str:
            obligation, check, assumption = self._holes[int(hole[1])]
            return check if obligation in checked else assumption if obligation in assumed else ""

        return re.sub("\0([0-9]+)\0", filling, text)
