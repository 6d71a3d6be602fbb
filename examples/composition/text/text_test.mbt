///|
test "a range has the same length in either direction" {
  assert_eq(@text.TextRange::between(2, 7).length(), 5)
  assert_eq(@text.TextRange::between(7, 2).length(), 5)
}

// Nothing here needs four bytes. The campaign finds that gap.

///|
test "letters take one to three bytes" {
  assert_eq(@text.utf8_length("a"), 1)
  assert_eq(@text.utf8_length("é"), 2)
  assert_eq(@text.utf8_length("漢"), 3)
}
