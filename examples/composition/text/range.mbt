///|
/// A stretch of text, in UTF-16 code units. `end` is excluded.
pub struct TextRange {
  start : Int
  end : Int
} derive(Eq)

///|
/// The range between two offsets, given in either order. A negative offset counts as zero.
pub fn TextRange::between(anchor : Int, caret : Int) -> TextRange {
  let (anchor, caret) = (anchor.max(0), caret.max(0))
  { start: anchor.min(caret), end: anchor.max(caret) }
}

///|
pub fn TextRange::length(self : TextRange) -> Int {
  self.end - self.start
}
