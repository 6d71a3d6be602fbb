"""What came of holding one thing to the compiler."""

from dataclasses import dataclass

AGREED, ABSTAINED, DIFFERED = OUTCOMES = "agreed", "abstained", "differed"


@dataclass(frozen=True)
class Comparison:
    outcome: str
    difference: str = ""  # the program, and what each side said of it
