const WIDTH : Int = 4 * 2

pub fn width() -> Int { WIDTH }

// A mutant that counts down never ends.
pub fn count(limit : Int64) -> Int64 {
  let mut i = 0L
  while i < limit { i = i + 1L }
  i
}

// A mutant that counts up overflows the stack.
pub fn depth(n : Int) -> Int { if n == 0 { 0 } else { 1 | depth(n - 1) } }

pub fn checked(n : Int) -> Int { if n < 0 { abort("negative") } else { n } }

pub fn label(n : Int) -> String { (n + 1).to_string() }

// The same text twice: `a - b` compiles only for the numbers.
pub fn twins(a : Int, b : Int) -> String {
  let sum = a + b
  let a = a.to_string()
  let b = b.to_string()
  let text = a + b
  "\{sum} \{text}"
}
