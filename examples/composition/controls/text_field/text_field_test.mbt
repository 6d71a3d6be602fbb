///|
test "an emoji takes two code units" {
  assert_eq(@text_field.composing_range(4, "か").length(), 1)
  assert_eq(@text_field.composing_range(4, "😀").length(), 2)
}
