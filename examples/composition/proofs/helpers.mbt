///|
pub struct TextRange {
  start : Int
  end : Int
}

///|
pub fn TextRange::length(self : TextRange) -> Int where {
  proof_require: is_ordered(self),
  proof_ensure: length => self.start + length == self.end,
  proof_ensure: length => fits_an_int(length),
} {
  self.end - self.start
}

///|
fn utf8_scalar_width(scalar : Int) -> Int where {
  proof_require: is_scalar(scalar),
  proof_ensure: bytes => is_shortest_utf8(scalar, bytes),
} {
  if scalar <= 0x7F {
    1
  } else if scalar <= 0x7FF {
    2
  } else if scalar <= 0xFFFF {
    3
  } else if scalar <= 0x10FFFF {
    4
  } else {
    3
  }
}

///|
fn utf16_scalar_width(scalar : Int) -> Int where {
  proof_require: is_scalar(scalar),
  proof_ensure: units => is_shortest_utf16(scalar, units),
} {
  if scalar <= 0xFFFF {
    1
  } else {
    2
  }
}

///|
/// Shows that the precondition of `length` can be met.
pub fn widest_range() -> TextRange where {
  proof_ensure: range => is_ordered(range),
} {
  { start: 0, end: 2147483647 }
}
