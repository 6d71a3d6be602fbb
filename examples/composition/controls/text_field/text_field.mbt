///|
/// The range that an input method's unfinished text takes up, when it is typed at `caret`.
pub fn composing_range(caret : Int, typed : String) -> @text.TextRange {
  @text.TextRange::between(caret, caret + @text.utf16_length(typed))
}
