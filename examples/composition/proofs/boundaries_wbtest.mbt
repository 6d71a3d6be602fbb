///|
test "the widest and the narrowest range" {
  assert_eq(TextRange::{ start: 0, end: 2147483647 }.length(), 2147483647)
  assert_eq(TextRange::{ start: 2147483647, end: 2147483647 }.length(), 0)
}

///|
test "each side of a change in width" {
  let edges = [0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF]
  assert_eq(edges.map(utf8_scalar_width), [1, 2, 2, 3, 3, 4, 4])
  assert_eq(edges.map(utf16_scalar_width), [1, 1, 1, 1, 1, 2, 2])
}
