/// ```mbt test
/// assert_eq(fenced(1), 2)
/// ```
pub fn fenced(n : Int) -> Int { n + 1 }

/// ```mbt check
/// test { assert_eq(checked(1), 2) }
/// ```
pub fn checked(n : Int) -> Int { n + 1 }

pub fn awaited(n : Int) -> Int { n + 1 }

pub fn quoted(n : Int) -> Int { n + 1 }
