"""Machine arithmetic, as the compiler's targets have it. Proofs and triage both take it from here."""

from msgspec import Struct

TARGETS = ("js", "wasm")  # whose arithmetic is known


class Integer(Struct, frozen=True):
    bits: int
    signed: bool

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    def division_by_zero_panics(self, target: str) -> bool:
        """Whether a zero divisor panics. Where it does not, quotient and remainder are both 0."""
        return self.bits == 64 or target == "wasm"

    def overflowing_division_panics(self, target: str) -> bool:
        """Whether the smallest value over -1 panics. Where it does not, it wraps. The remainder is always 0."""
        return target == "wasm" and self.signed and self.bits >= 32

    @property
    def shift_mask(self) -> int:
        """The bits of a shift count that matter. The narrow types shift as `Int` does, and then drop the excess."""
        return max(self.bits, 32) - 1

    def wrap(self, value: int) -> int:
        return (value - self.low) % (1 << self.bits) + self.low


INTEGERS = {
    "Int": Integer(32, signed=True),
    "UInt": Integer(32, signed=False),
    "Int64": Integer(64, signed=True),
    "UInt64": Integer(64, signed=False),
    "Int16": Integer(16, signed=True),
    "UInt16": Integer(16, signed=False),
    "Byte": Integer(8, signed=False),
}
# A `Char` is held as an `Int`, and the unchecked conversions can put any `Int` into one.
SCALARS = INTEGERS | {"Char": INTEGERS["Int"]}


def quotient(dividend: int, divisor: int) -> int:
    """Divides, truncating towards zero."""
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude
