///|
test "leap years" {
  assert_false(is_leap_year(2023))
  assert_false(is_leap_year(1900))
  assert_true(is_leap_year(2000))
}

///|
test "February" {
  assert_eq(days_in_month(2023, 2), 28)
  assert_eq(days_in_month(2024, 2), 29)
}

///|
test "valid dates" {
  assert_true(is_valid(2024, 2, 29))
  assert_false(is_valid(2023, 2, 29))
  assert_false(is_valid(2023, 13, 5))
  assert_false(is_valid(2023, 0, 5))
}

///|
test "day of the year" {
  assert_eq(day_of_year(2024, 3, 1), 61)
}

///|
test "later year" {
  assert_eq(later_year(1999, 2004), 2004)
  assert_eq(later_year(2004, 1999), 2004)
}
