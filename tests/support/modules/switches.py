"""A module with all that fast mutation tools get wrong."""

SOURCE = """
fn grow(n : Int) -> Int { n + 1 }
let limit : Int = grow(2)
let verbose = true
const WIDTH : Int = 4 * 2
const DOUBLE : Int = WIDTH * 2
const MATCHED : Int = 1 + 2
const RATIO : Int = 6 / (2 + 2)
pub fn settings() -> (Int, Bool, Int, Int) { (limit, verbose, DOUBLE, RATIO) }
pub fn is_matched(n : Int) -> Bool { n is MATCHED }

fn positive(n : Int) -> Int { guard n > 0; n }
let checked : Int = positive(3 - 2)
pub fn read_checked() -> Int { checked }

let total : Ref[Int] = { val: 0 }
pub fn add(n : Int) -> Unit { total.val = total.val + n }
pub fn current() -> Int { total.val }
pub fn scaled(n : Int) -> Int { n * 1 }

pub fn chain(a : Bool, b : Bool, c : Bool) -> Bool { a && b && c }
pub fn bound(x : Int?) -> Int { if x is Some(n) && n > 0 { n } else if x is Some(_n) { 0 } else { 7 } }
pub fn guarded(x : Int?, open : Bool) -> Int { guard open && x is Some(_n) else { return 0 }; 1 }
pub fn matched(l : Bool, o : Int?) -> Int { if l && o is Some(_) { 5 } else { 7 } }
pub fn nested(l : Bool, o : Int?) -> Bool { (l && o is Some(_)) || o is None }
pub fn greet(name : String, n : Int) -> String { "é漢😀" + name + (n + 1).to_string() }
pub fn negated(n : Int) -> Int { -n }
pub fn inferred() -> Int {
  let items = []
  if items.contains("a") { 0 } else { items.get(0).map_or(1, s => s.length()) }
}
priv struct Cell { mut seen : Bool }
pub fn assigns() -> Bool {
  let cell = { seen: false }
  if { cell.seen = true; cell.seen } { cell.seen } else { 1 == 2 }
}
pub fn defaulted(step? : Int = 1 + 1) -> Int { step }

pub fn fill() -> Int { let items = []; let mut i = 0; while i < 10 { items.push(i); println(i); i = (i + 1) * 1 }; i }
pub fn spins(n : Int) -> Int { for ;; { if n == 1 { abort("stop") } } }
pub fn depth(n : Int) -> Int { if n == 0 { 0 } else { 1 | depth(n - 1) } }
"""
TESTS = """
test "first" { () }
test "settings" { assert_eq(settings(), (3, true, 16, 1)); assert_true(is_matched(3)); assert_eq(read_checked(), 1) }
test "leaves state" { add(5) }
test "needs that state" { assert_eq(scaled(current()), 5) }
test "chain" { assert_false(chain(false, true, true)); assert_false(chain(false, false, false)) }
test "bindings" { assert_eq((bound(Some(2)), bound(None), guarded(Some(1), false)), (2, 7, 0)) }
test "conditions" { assert_eq(matched(true, Some(1)), 5); assert_true(nested(true, Some(1))) }
test "text" { inspect(greet("x", 1), content="é漢😀x2") }
test "others" { assert_eq((inferred(), defaulted(), assigns()), (1, 2, true)) }
test "loops" { assert_eq(fill(), 10); assert_eq(depth(3), 1) }
test "panic after a loop" { ignore(spins(1)) }
"""
