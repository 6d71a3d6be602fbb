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
