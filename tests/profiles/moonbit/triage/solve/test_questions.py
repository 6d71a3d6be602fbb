import pytest

from profiles.moonbit.triage.solve import InputValue
from tests.support.solving import is_proved, questions, witnesses, z3

SHARED = """
struct Cell { mut n : Int }
struct Point { x : Int; y : Int } derive(Eq)
struct Odd { n : Int }
enum Color { Red; Green; Mixed(Int) } derive(Eq)
suberror First
suberror Second
impl Add for Odd with fn add(a, b) { { n: a.n + b.n + 1 } }
impl Sub for Odd with fn sub(a, b) { { n: a.n - b.n } }
impl Eq for Odd with fn equal(_, _) { true }
fn outside(n : Int) -> Int { @env.args().length() + n }
fn bump(cell : Cell) -> Int { cell.n += 1; cell.n }
let shared : Cell = { n: 0 }
const ZERO = 0
"""

EQUIVALENT = {
    "minimum": "fn f(a : Int, b : Int) -> Int { if a «< ⇒ <=» b { a } else { b } }",
    "adding a constant zero": "fn f(a : Int) -> Int { a «+ ⇒ -» ZERO }",
    "dividing by one": "fn f(a : Int64) -> Int64 { a «* ⇒ /» 1 }",
    "dominating condition": "fn f(a : Int) -> Int { if a == 0 { return 5 }; if a «> ⇒ >=» 0 { 1 } else { 2 } }",
    "shortcut that copies": """fn f(p : Point, d : Int) -> Point {
        if «d == 0 ⇒ false» { return p }; { ..p, x: p.x + d } }""",
    "between unknown calls": "fn f(a : Int) -> Int { let b = outside(a); outside(if a «< ⇒ <=» b { a } else { b }) }",
    "inside a loop": """fn f(xs : Array[Int]) -> Int {
        let mut best = 0
        for x in xs { if x «> ⇒ >=» best { best = x } }
        best }""",
    "before a loop": """fn f(n : Int) -> Int {
        let mut left = if n «< ⇒ <=» 0 { 0 } else { n }
        while left > 9 { left = outside(left) / 2 }
        left }""",
    "needless guard of a loop": "fn f(n : Int) -> Unit { if n «> ⇒ >=» 0 { for i in 0..<n { println(i) } } }",
    "after a loop": "fn f(n : Int) -> Bool { let mut i = n; while i > 0 { i -= 2 }; «i <= 0 ⇒ true» }",
    "inside a closure": "fn f(xs : Array[Int]) -> Array[Int] { xs.map(x => if x «< ⇒ <=» 0 { -x } else { x }) }",
    "write of the same value": "fn f(c : Cell, n : Int) -> Unit { if n «> ⇒ >=» c.n { c.n = n } }",
    "swap of equal items": """fn f(xs : FixedArray[Int], i : Int, j : Int) -> Unit {
        if xs[i] «> ⇒ >=» xs[j] { let t = xs[i]; xs[i] = xs[j]; xs[j] = t } }""",
    "length is never negative": "fn f(s : String) -> Bool { «s.length() >= 0 ⇒ true» }",
    "recursion": "fn f(n : Int) -> Int { if n == 0 { 0 } else if n «< ⇒ <=» 0 { f(n + 1) } else { f(n - 1) + 1 } }",
    "derived equality": """fn f(c : Color) -> Int {
        if «c == Red ⇒ false» { 1 } else { match c { Mixed(n) => n; _ => 1 } } }""",
    "top-level value": "let f : Int = 60 «* ⇒ /» 1",
    "default of a parameter": "fn f(a : Int, b? : Int = a «+ ⇒ -» 0) -> Int { a * b }",
    "unbounded integers": "fn f(a : BigInt) -> BigInt { if a «< ⇒ <=» 0N { -a } else { a } }",
    "guard that only reads": "fn f(c : Cell) -> Int { match c { { n } if n «> ⇒ >=» 0 => n; _ => 0 } }",
    "copy of a mutable struct": "fn f(c : Cell) -> Int { { ..c, n: c.n «+ ⇒ -» 0 }.n }",
    "same error": "fn f(a : Int) -> Int raise { if «a == -1 ⇒ false» { raise First }; if a < 0 { raise First }; a }",
    "same failure": 'fn f(a : Int) -> Int raise { if «a == -1 ⇒ false» { fail("no") }; if a < 0 { fail("no") }; a }',
    "guard that the library repeats": """fn f(s : String, i : Int) -> Char? {
        if «i < s.length() ⇒ true» { s.get_char(i) } else { None } }""",
    "hint of a size": """fn f(n : Int) -> String {
        let text = StringBuilder(size_hint=n «* ⇒ /» 2); text.write_string("a"); text.to_string() }""",
    "capacity": "fn f(n : Int) -> Array[Int] { Array::new(capacity=n «+ ⇒ -» 1) }",
}

DIFFERENT = {
    "other failure": 'fn f(a : Int) -> Int raise { if «a == -1 ⇒ false» { fail("one") }; if a < 0 { fail("no") }; a }',
    "narrower guard": "fn f(s : String, i : Int) -> Char? { if «i > 0 ⇒ true» { s.get_char(i) } else { None } }",
    "hint that may panic": "fn f(xs : Array[Int]) -> Array[Int] { Array::new(capacity=xs[0 «* ⇒ -» 1]) }",
    "size that is no hint": "fn f(n : Int) -> Array[Int] { Array::make(n «+ ⇒ -» 1, 0) }",
    "overflow": "fn f(n : Int) -> Bool { «n + 1 > n ⇒ true» }",
    "smallest integer": "fn f(n : Int) -> Bool { «n.abs() >= 0 ⇒ true» }",
    "64-bit division by zero": "fn f(a : Int64, b : Int64) -> Int64 { if «b == 0 ⇒ false» { 0 } else { a / b } }",
    "index out of range": "fn f(xs : Array[Int], i : Int) -> Bool { «xs[i] == xs[i] ⇒ true» }",
    "not a number": "fn f(x : Double) -> Bool { «x == x ⇒ true» }",
    "signed zero": "fn f(a : Double, b : Double) -> Double { if a «< ⇒ <=» b { a } else { b } }",
    "user's operator": "fn f(a : Odd) -> Odd { a «+ ⇒ -» { n: 0 } }",
    "user's equality": "fn f(a : Odd?, b : Odd?) -> Odd? { if «a == b ⇒ false» { a } else { b } }",
    "generic order": "fn[T : Compare] f(a : T, b : T) -> T { if a «< ⇒ <=» b { a } else { b } }",
    "aliased fields": "fn f(a : Cell, b : Cell) -> Bool { a.n = 1; b.n = 2; «a.n == 1 ⇒ true» }",
    "aliased view": "fn f(a : Array[Int], v : ArrayView[Int]) -> Bool { let x = v[0]; a[1] = 2; «v[0] == x ⇒ true» }",
    "field across a call": "fn f(c : Cell, g : () -> Unit) -> Bool { let n = c.n; g(); «c.n == n ⇒ true» }",
    "length across a call": "fn f(a : Array[Int]) -> Bool { let n = a.length(); a.clear(); «a.length() == n ⇒ true» }",
    "global across a call": "fn f() -> Bool { shared.n = 0; ignore(outside(0)); «shared.n == 0 ⇒ true» }",
    "global's first value": "fn f() -> Bool { «shared.n == 0 ⇒ true» }",
    "effect in a condition": "fn f(c : Cell) -> Int { if «bump(c) > 0 ⇒ true» { 1 } else { 1 } }",
    "count of calls": "fn f() -> Int { if «outside(1) > 0 ⇒ true» { 1 } else { 1 } }",
    "two calls differ": "fn f() -> Int { let a = outside(1); let b = outside(1); if «a == b ⇒ true» { 1 } else { 2 } }",
    "order of calls": """fn f(b : Bool) -> Unit {
        if «b ⇒ true» { println(1); println(2) } else { println(2); println(1) } }""",
    "output before a panic": "fn f(b : Bool) -> Unit { if «b ⇒ false» { println(1) }; panic() }",
    "closure assigns": "fn f() -> Bool { let mut n = 0; let g = fn() { n += 1 }; g(); «n == 0 ⇒ true» }",
    "closure runs later": "fn f() -> Bool { let mut n = 0; let g = fn() { «n == 0 ⇒ true» }; n = 1; g() }",
    "closure reads later": "fn f(c : Cell) -> () -> Bool { c.n = 0; fn() { «c.n == 0 ⇒ true» } }",
    "closure captures": "fn f(a : Int) -> () -> Int { let b = a «+ ⇒ -» 1; fn() { b } }",
    "deferred": "fn f(c : Cell, a : Int) -> Unit { let b = a «+ ⇒ -» 1; defer { c.n = b }; println(a) }",
    "mutable identity": "fn f(c : Cell, b : Bool) -> Cell { if «b ⇒ false» { c } else { { n: c.n } } }",
    "array identity": """fn f(b : Bool) -> (Array[Int], Array[Int]) {
        let a = [1]; let c = [1]; (a, if «b ⇒ true» { a } else { c }) }""",
    "filled arrays": "fn f(n : Int) -> FixedArray[Int] { FixedArray::make(n, 1 «+ ⇒ -» 1) }",
    "unshadowed name": "fn f(n : Int) -> Int { let o = Some(n + 1); if «o is Some(n) ⇒ true» { n } else { 0 } }",
    "block that binds": """fn f(n : Int) -> Bool {
        let m = n; if { Some(m + 1) is Some(n) } { «n == m ⇒ true» } else { true } }""",
    "regrouping": "fn f(a : Bool, b : Bool) -> Bool { true «|| ⇒ &&» a && b }",
    "late iteration": "fn f() -> Int { let mut s = 0; for i in 0..<1000 { if «i < 999 ⇒ true» { s += 1 } }; s }",
    "late write": """fn f(c : Cell) -> Int {
        c.n = 0; for i in 0..<900 { if i == 800 { c.n = 1 } }; if «c.n == 0 ⇒ true» { 1 } else { 2 } }""",
    "write in an earlier iteration": """fn f(c : Cell) -> Unit {
        c.n = 0; for _ in 0..<9 { if «c.n == 0 ⇒ true» { println(0) }; c.n = 1 } }""",
    "nested counters": """fn f() -> Int {
        let mut s = 0
        for i = 0; i < 9; i = i + 1 { for j = 0; j < 9; j = j + 1 { if «i == j ⇒ true» { s += 1 } } }; s }""",
    "start of a loop": """fn f(n : Int) -> Int {
        for i = n «+ ⇒ -» 1, s = 0; i < 99; i = i + 1, s = s + 1 { } nobreak { s } }""",
    "termination": "fn f(n : Int) -> Unit { if «n >= 0 ⇒ true» { let mut i = n; while i != 0 { i = i >> 1 } } }",
    "endless recursion": "fn f(n : Int) -> Int { if «n == 0 ⇒ false» { 0 } else { f(0) } }",
    "another error": "fn f(b : Bool) -> Int raise { if «b ⇒ true» { raise First } else { raise Second } }",
    "state at a catch": """fn f(g : () -> Unit raise) -> Int {
        let mut n = 0; try { n = 1 «+ ⇒ -» 1; g(); n = 5 } catch { _ => () }; n }""",
    "fields in written order": """fn f(c : Cell) -> Point {
        c.n = 0; { y: bump(c), x: if «c.n == 0 ⇒ true» { 1 } else { 2 } } }""",
    "return inside a comprehension": """fn f(b : Bool, xs : Array[Int]) -> Int {
        let _ = [for x in xs => if «b ⇒ true» { return 1 } else { x }]; 0 }""",
    "precondition is not assumed": "fn f(n : Int) -> Bool where { proof_require: n > 0 } { «n > 0 ⇒ true» }",
    "wrapped operand": """struct Meters(Int)
        impl Add for Meters with fn add(a, b) { a.0 + b.0 + 1 }
        impl Sub for Meters with fn sub(a, b) { a.0 - b.0 }
        fn f(m : Map[Int, Meters]) -> Unit { let none = 0; shared.n = (m[1] «+ ⇒ -» none).0 }""",
    "trait's method with a familiar name": """trait Odds { fn to_int(Self) -> Int }
        impl Odds for Int with fn to_int(n) { n + 1 }
        extend Int with Odds::{ to_int }
        fn f(n : Int) -> Bool { «n.to_int() == n ⇒ true» }""",
    "signedness of a literal": "fn f() -> Unit { println(«-1 ⇒ 4294967295U») }",
    "range that wraps below zero": "fn f(n : UInt) -> Unit { if «n > 0 ⇒ true» { for i in n>..0 { println(i) } } }",
    "piped into a constructor": """enum Late { Late(first~ : Bool, Int) }
        fn f(c : Cell) -> Late { c.n = 0; bump(c) |> Late(first=«c.n == 0 ⇒ true») }""",
    "shown before the next part runs": """impl Show for Cell with fn output(c, to) { to.write_object(c.n) }
        fn f(c : Cell, b : Bool) -> String {
          if «b ⇒ true» { "\\{c}\\{bump(c)}" } else { let n = bump(c); "\\{c}\\{n}" } }""",
    "view of an array of unknown type": """fn size(v : ArrayView[Int]) -> Int { v.length() }
        fn f() -> Bool { let a = @other.make(); let n = size(a); a.push(1); let m = size(a); «m == n ⇒ true» }""",
    "wrapper around a value of unknown type": """struct Wrapped(Int?)
        fn is_zero(w : Wrapped) -> Bool { w.0 is Some(0) }
        fn f(b : Bool, n : Int) -> Bool {
          let item = n «+ ⇒ -» 1
          let plain = Some(item)
          let found = if b { @other.make() } else { plain }
          is_zero(found) }""",
    "alias of a method": """#alias(lnot)
        fn Int::itself(n : Int) -> Int { n }
        fn f(n : Int) -> Bool { «n.lnot() != n ⇒ true» }""",
    "alias that hides a trait's method": """trait Sized { fn size(Self) -> Int }
        impl Sized for Point with fn size(_) { 1 }
        #alias(size)
        fn Point::two(_ : Point) -> Int { 2 }
        fn f(p : Point) -> Bool { «p.size() == 1 ⇒ true» }""",
    "alias of `fail`": """#alias(fail)
        fn note(_ : String) -> Unit { () }
        fn f(n : Int) -> Int { fail("no"); if «n > 0 ⇒ true» { 1 } else { 2 } }""",
    "local indexing": """fn FixedArray::op_get(_ : FixedArray[Int], i : Int) -> Int { i }
        fn f(a : FixedArray[Int]) -> Bool { a[0] = 5; «a[0] == 5 ⇒ true» }""",
    "local assignment to an index": """#alias("_[_]=_")
        fn Array::skip(_ : Array[Int], _ : Int, _ : Int) -> Unit { () }
        fn f(a : Array[Int]) -> Bool { a[0] = 5; «a[0] == 5 ⇒ true» }""",
    "local view": """#alias("_[_:_]")
        fn Array::cut(a : Array[Int], start? : Int, end? : Int) -> Int { a.push(1); 0 }
        fn f(a : Array[Int]) -> Bool { let n = a.length(); ignore(a[:]); «a.length() == n ⇒ true» }""",
    "default method that may be replaced": """trait Two { fn one(Self) -> Int = _; fn is_one(Self) -> Bool = _ }
        impl Two with fn one(_) { 1 }
        impl Two with fn is_one(self) { «Two::one(self) == 1 ⇒ true» }""",
    "implementation for another unknown type": """trait Sized { fn size(Self) -> Int }
        impl Sized for @other.A with fn size(_) { 1 }
        impl Sized for @other.B with fn size(_) { 2 }
        fn f(b : @other.B) -> Bool { «Sized::size(b) == 1 ⇒ true» }""",
}
# Different too, and the solver is not asked.
DECLINED = {
    "guard that changes the subject": """fn f(c : Cell) -> Bool {
        c.n = 0; match c { { n } if bump(c) > 5 => n > 0; { n } => «n == 1 ⇒ true» } }""",
    "pattern on an Int16": "fn f(n : Int) -> Bool { let is_it = n.to_int16() is -1; n != -1 || «is_it ⇒ true» }",
    "field that changes the base": """struct Two { mut a : Int; b : Int }
        fn f(t : Two) -> Bool { t.a = 0; let u = { ..t, b: { t.a = 5; 0 } }; «u.a == 5 ⇒ true» }""",
}


@pytest.mark.parametrize("source", EQUIVALENT.values(), ids=EQUIVALENT)
def test_equivalent(source):
    asked = questions(SHARED + source)
    assert is_proved(asked), asked.reason


@pytest.mark.parametrize("source", DIFFERENT.values(), ids=DIFFERENT)
def test_not_equivalent(source):
    asked = questions(SHARED + source)
    assert asked.equivalence, asked.reason
    assert not is_proved(asked)


@pytest.mark.parametrize("source", DECLINED.values(), ids=DECLINED)
def test_declined(source):
    asked = questions(SHARED + source)
    assert asked.equivalence is None and asked.reason


def test_a_hint_counts_on_wasm_and_for_a_buffer_of_the_users():
    other = {
        "moon.pkg": 'import { "test/module/other" }',
        "other/moon.pkg": "",
        "other/b.mbt": """pub struct Buffer { n : Int }
        pub fn Buffer::new(size_hint~ : Int) -> Buffer { { n: size_hint } }
        pub fn Buffer::Buffer(size_hint~ : Int) -> Buffer { { n: size_hint } }""",
    }
    assert not is_proved(questions(EQUIVALENT["capacity"], "wasm"))
    for maker in ("Buffer", "Buffer::new"):
        source = f"using @other {{type Buffer}}\nfn f(n : Int) -> Int {{ {maker}(size_hint=n «+ ⇒ -» 1).n }}"
        assert not is_proved(questions(source, **other))


def test_a_private_method_does_not_hide_a_traits_in_another_package():
    other = {
        "moon.pkg": 'import { "test/module/other" }',
        "other/moon.pkg": "",
        "other/b.mbt": """pub struct Bag { n : Int }
        pub trait Sized { fn size(Self) -> Int }
        pub impl Sized for Bag with fn size(_) { 2 }
        fn Bag::size(_ : Bag) -> Int { 1 }""",
    }
    assert not is_proved(questions("fn f(b : @other.Bag) -> Bool { «b.size() == 1 ⇒ true» }", **other))


@pytest.mark.parametrize(
    "test",
    [
        {"a_test.mbt": "test { assert_true(physical_equal(1, 1)) }"},
        {"b.mbt": 'extern "js" fn same(a : Point, b : Point) -> Bool = "(a, b) => a === b"'},
    ],
)
def test_a_copy_differs_where_some_code_can_compare_identities(test):
    assert not is_proved(questions(SHARED + EQUIVALENT["shortcut that copies"], **test))
    assert is_proved(questions(SHARED + EQUIVALENT["minimum"], **test))


def test_nothing_is_claimed_of_another_target():
    asked = questions(EQUIVALENT["minimum"], target="native")
    assert (asked.equivalence, asked.witness) == (None, None) and "js" in asked.reason


def plain(value: InputValue):
    return value.value if value.value is not None else (value.variant, *map(plain, value.members))


def best(source):
    return tuple(map(plain, witnesses(questions(SHARED + source))[0]))


def test_the_witness_of_an_overflow_is_the_largest_integer():
    assert best(DIFFERENT["overflow"]) == (2147483647,)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("fn f(n : UInt64) -> Bool { n «< ⇒ <=» 18446744073709551615 }", (18446744073709551615,)),
        ("fn f(p : Point, c : Char) -> Bool { p.x «> ⇒ >=» 3 && p.y == -4 && c == 'é' }", ((0, 3, -4), 233)),
        ("fn f(c : Color?) -> Bool { c is Some(Mixed(n)) && n «> ⇒ >=» 7 }", ((1, (2, 7)),)),
        ("fn f(s : String) -> Bool { s.length() == 1 && s[0] «> ⇒ >=» 'k' }", ("k",)),
        ("fn f(xs : Array[Int]) -> Bool { xs.length() == 2 && xs[0] == 1 && xs[1] «> ⇒ >=» 5 }", ((0, 1, 5),)),
        ("fn f(c : Cell) -> Unit { if c.n «> ⇒ >=» 9 { c.n = 0 } }", ((0, 9),)),
        ("fn f(n : Int) -> Bool { let mut s = 0; for i in 0..<n { s += i }; s «> ⇒ >=» 6 }", (4,)),
        ("fn f(n : Int) -> Int { if n <= 0 { 0 } else if f(n - 1) «> ⇒ >=» 1 { 9 } else { n } }", (2,)),
        ("fn f(n : BigInt) -> Bool { n «< ⇒ <=» -99999999999999999999N }", (-99999999999999999999,)),
    ],
)
def test_the_only_witness_is_found(source, expected):
    assert best(source) == expected


def test_small_witnesses_come_first():
    assert all(abs(value) <= 128 for value in best("fn f(a : Int64, b : Int64) -> Int64 { a «+ ⇒ -» b }"))


def test_witnesses_meet_the_precondition():
    logic = {
        "a.mbtp": """predicate rising(xs : FixedArray[Int]) {
        ∀ i : Int, (0 < i && i < xs.length()) → xs[i - 1] < xs[i] }"""
    }
    source = """fn f(xs : FixedArray[Int], n : Int) -> Int
        where { proof_require: rising(xs) && xs.length() > 2, proof_require: n + 1000 > 5000 } { xs[0] «+ ⇒ -» n }"""
    found = witnesses(questions(source, **logic))
    assert found
    for xs, n in found:
        items = plain(xs)[1:]
        assert len(items) > 2 and list(items) == sorted(set(items)) and n.value > 4000


def test_no_witness_is_sought_under_a_precondition_that_is_out_of_reach():
    source = SHARED + "fn f(n : Int) -> Int where { proof_require: outside(n) > 0 } { n «+ ⇒ -» 1 }"
    assert questions(source).witness is None
    assert questions(source.replace("outside(n)", "n")).witness


@pytest.mark.parametrize(
    "spoil",
    [
        lambda output: '(error "line 1: canceled")\n' + output,
        lambda output: output + '(error "line 9: canceled")\n',
        lambda output: output + "unsat\n",
        lambda output: "WARNING: odd\n" + output,
        lambda output: output[:-3],
        lambda output: "",
    ],
)
def test_output_that_is_not_exactly_the_answers_is_void(spoil):
    proved, refuted = questions(EQUIVALENT["minimum"]), questions(DIFFERENT["overflow"])
    proof, model = z3(proved.equivalence), z3(refuted.witness)
    assert proved.is_equivalent(proof) and refuted.inputs(model)
    assert not proved.is_equivalent(spoil(proof))
    assert refuted.inputs(spoil(model)) == []


def test_scripts_are_the_same_each_time_and_hold_none_of_the_users_text():
    source = 'fn f(secret : Int) -> String { "secret) (exit)" + (secret «+ ⇒ -» 1).to_string() }'
    first, second = questions(source), questions(source)
    assert (first.equivalence, first.witness) == (second.equivalence, second.witness)
    assert "secret" not in first.equivalence + first.witness


@pytest.mark.parametrize("length", [60, 3000])
def test_long_chains_are_answered_or_declined(length):
    asked = questions("fn f(n : Int) -> Int { n «+ ⇒ -» 0" + " + n" * length + " }")
    assert is_proved(asked) if length < 100 else "nested" in asked.reason


def test_numbers_that_would_fill_the_memory_are_declined():
    asked = questions("fn f(n : BigInt) -> BigInt { let mut x = 3N; for _ in 0..<60 { x *= x }; x «+ ⇒ -» n }")
    assert (asked.equivalence, asked.witness, asked.reason) == (None, None, "a number is too large")
