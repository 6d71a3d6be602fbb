///|
/// Whether a year of the Gregorian calendar has a 29 February.
///
/// ```mbt check
/// test {
///   inspect(@calendar.is_leap_year(2024), content="true")
/// }
/// ```
pub fn is_leap_year(year : Int) -> Bool {
  year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

///|
pub fn days_in_month(year : Int, month : Int) -> Int {
  match month {
    2 => if is_leap_year(year) { 29 } else { 28 }
    4 | 6 | 9 | 11 => 30
    _ => 31
  }
}

///|
pub fn is_valid(year : Int, month : Int, day : Int) -> Bool {
  month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(year, month)
}

///|
/// 1 for 1 January.
pub fn day_of_year(year : Int, month : Int, day : Int) -> Int {
  let mut days = day
  for earlier = 1; earlier < month; earlier = earlier + 1 {
    days = days + days_in_month(year, earlier)
  }
  days
}

///|
pub fn later_year(first : Int, second : Int) -> Int {
  if first > second {
    first
  } else {
    second
  }
}
