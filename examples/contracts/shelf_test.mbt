///|
test "room" {
  assert_eq(room(10, 4), 6)
  assert_eq(room(10, 12), 0)
}

///|
test "crates" {
  assert_eq(crates(13, 6), 3)
}

///|
test "order" {
  assert_eq(order(9, 10, 4), 6)
}

///|
test "first empty shelf" {
  assert_eq(first_empty([3, 0, 0]), Some(1))
  assert_eq(first_empty([3]), None)
}
