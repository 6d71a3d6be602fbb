"""A source with mutants that the compiler refuses."""

SOURCE = """
fn helper(n : Int) -> Bool { n % 2 == 0 }
pub fn only_user(n : Int) -> Int { if helper(n) { n } else { 0 } }
pub fn unused_binding(x : Int?) -> Bool { x is Some(n) && n == 1 }
pub fn text(a : String) -> String { a + a }
priv struct Money(Int)
impl Add for Money with fn add(a, _) { a }
pub fn money() -> Int { (Money(1) + Money(2)).0 }
pub fn only_parameter(n : Int, flag : Bool) -> Int { if flag { n } else { 0 } }
pub fn keeps_all(n : Int) -> Int { if n is 0 { 1 } else if n is 1 { 2 } else { n } }
fn shared(n : Int) -> Bool { n is 0 }
pub fn one_user(n : Int) -> Int { if shared(n) { n } else { 0 } }
pub fn other_user(n : Int) -> Int { if shared(n) { n } else { 0 } }
pub struct Counter { priv mut count : Int }
fn raising(n : Int) -> Bool raise { guard n > 0 else { fail("no") }; n is 1 }
pub fn only_raiser(n : Int) -> Int raise { if raising(n) { n } else { 0 } }
pub fn counter() -> Counter { { count: 0 } }
pub fn only_writer(c : Counter) -> Int { if [c].all(each => { each.count = 1; c.count is 1 }) { c.count } else { 0 } }
"""

# Each function named `infers_...` has a condition that tells a type to code outside its own branch.
BRANCHES = """
fn takes(items : Array[Int]) -> Bool { items.is_empty() }
fn[T] nothing() -> Array[T] { [] }
pub(all) enum Shape { Dot; Line(Int, label~ : String); Pair(Shape, Shape) }
pub fn apart(shape : Shape, n : Int) -> String raise {
  let trimmed = n.to_string()
  match (shape, n) {
    (Dot, 0) => trimmed + "."
    (Dot, _) => return "a" + (n + 1).to_string()
    (Line(size, label~), _) if size > n =>
      if size * 2 > 5 { label + "!" } else if n < 0 { fail("a" + label) } else { "" }
    (Line(_), _) => {
      let items = []
      if takes(items) { "" } else { items[0].abs().to_string() }
    }
    (Pair(first, _), _) => if first is Line(size, ..) && size > 1 { size.to_string() } else { "" }
  }
}
pub fn infers_for_a_local(n : Int) -> Int {
  let items = []
  match n { 0 => if takes(items) { 1 } else { 2 }; _ => items[0].abs() }
}
pub fn infers_through_a_pattern(n : Int) -> Int {
  match (nothing(), n) { (items, _) => match n { 0 => if takes(items) { 1 } else { 2 }; _ => items[0].abs() } }
}
pub fn infers_through_a_subject(n : Int) -> Int {
  let items = []
  match (items, n) { (same, 0) => if takes(same) { 1 } else { 2 }; (same, _) => same[0].abs() }
}
pub fn infers_for_a_shadow(n : Int, items : Array[Int]) -> Int {
  guard (items.length(), nothing()) is (0, items) else { 0 }
  match n { 0 => if takes(items) { 1 } else { 2 }; _ => items[0].abs() }
}
pub fn infers_through_a_closure(n : Int) -> Int {
  let items = []
  fn get() { items }
  match n { 0 => if takes(get()) { 1 } else { 2 }; _ => items[0].abs() }
}
"""
