"""Each construct, with a true claim that proves and a false one that is SAT."""

import re

import pytest

from tests.support.proving import proved

SHARED = """
struct Point { x : Int; y : Int } derive(Eq)
struct Counter { mut count : Int; step : Int; name : String }
struct Shelf { items : FixedArray[Int] }
enum Shape { Dot; Line(Int); Box(Int, Int) }
enum Chain { End; Link(Int, Chain) }
const LIMIT : Int = 10
let doubled : Int = LIMIT * 2
fn twice(x : Int) -> Int { if x == 0 { return 0 }; x + x }
fn padded(x : Int, by~ : Int = x + 1) -> Int { x + by }
fn bump(c : Counter) -> Int { c.count += 1; c.count }
fn[T] first(a : T, b : T) -> T where { proof_ensure: r => r == a } { a }
fn clear(to : FixedArray[Int], from : FixedArray[Int]) -> Unit where {
  proof_require: 0 < to.length() && 0 < from.length(), proof_ensure: _ => to[0] == 0 } { to[0] = 0 }
"""
LOGIC = """
fn size(c : Chain) -> Int { match c { End => 0; Link(_, rest) => 1 + size(rest) } }
fn sum_to(n : Int) -> Int { if n <= 0 { 0 } else { n + sum_to(n - 1) } }
fn area(s : Shape) -> Int { match s { Box(w, h) => w * h; _ => 0 } }
"""

# parameters and result, precondition, body, a true postcondition, a false one
CASES = {
    "division": ("() -> Int", "true", "-7 / 2 * 100 + 7 / -2 * 10 + -7 / -2", "r == -327", "r == -436"),
    "any_division": ("(a : Int, b : Int) -> Int", "0 <= a && 0 < b", "a / b", "r * b <= a", "r * b == a"),
    "remainder": ("() -> Int", "true", "-7 % 3 * 10 + 7 % -3", "r == -9", "r == 21"),
    "shifts": ("(a : Int) -> Int", "a == -7", "(a >> 1) * 100 + (a << 33) + (a & 3)", "r == -413", "r == -313"),
    "unsigned": ("(a : UInt) -> UInt", "a == 0", "a - 1", "r == 4294967295", "r < a"),
    "bytes": ("(b : Bytes) -> Int", "0 < b.length()", "b[0].to_int()", "0 <= r && r < 256", "r < 255"),
    "narrowing": ("(a : Int) -> Int", "a == -1", "a.to_byte().to_int()", "r == 255", "r == -1"),
    "characters": ("(c : Char) -> Bool", "c == 'b'", "c is ('a'..='z')", "r", "!r"),
    "booleans": ("(a : Bool, b : Bool) -> Bool", "true", "a != b", "r == ((a || b) && !(a && b))", "r == (a || b)"),
    "short_circuit": ("(a : Int) -> Bool", "true", "a != 0 && 6 / a == 2", "r == (a == 3)", "r == (a == 2)"),
    "structs": ("(p : Point) -> Point", "true", "{ ..p, x: p.y }", "r.x == r.y", "r == p"),
    "tuples": ("(a : Int) -> (Int, Bool)", "true", "let (b, c) = (a, a + 1)\n(c, b < c)", "r.1 && r.0 > a", "r.0 == a"),
    "enums": (
        "(s : Shape) -> Int",
        "true",
        "match s { Line(0) | Dot => 0; Box(w, h) if w != 0 => w * h; _ => 0 }",
        "r == area(s)",
        "r == 0",
    ),
    "alternatives": (
        "(s : Shape) -> Int",
        "s is Box(1, 2)",
        "match s { Line(n) | Box(1, n) | Box(n, _) => n; Dot => 0 }",
        "r == 2",
        "r == 1",
    ),
    "options": ("(o : Int?) -> Int", "true", "if o is Some(n) && n > 0 { n } else { 1 }", "r > 0", "r == 1"),
    "guards": ("(o : Int?) -> Int", "true", "guard o is Some(n) else { return 0 }\nn * n", "r >= 0", "r > 0"),
    "panics": ("(a : Int) -> Int", "a > 0", 'if a < 0 { abort("no") } else { a }', "r == a", "r > 1"),
    "variables": ("(a : Int) -> Int", "true", "let mut b = a\nlet c = b\nb += 2\nb - c", "r == 2", "r == 0"),
    "constants": ("() -> Int", "true", "doubled + LIMIT", "r == 30", "r == 20"),
    "helpers": ("(a : Int) -> Int", "true", "twice(a) + padded(a) + padded(0, by=1)", "r == 4 * a + 2", "r == 4 * a"),
    "generic_calls": ("(a : Int) -> Int", "true", "first(a, 0)", "r == a", "r == 0"),
    "order_of_effects": ("(c : Counter) -> Int", "c.count == 0", "bump(c) * 10 + bump(c)", "r == 12", "r == 21"),
    "fields": ("(c : Counter) -> Unit", "c.step > 0", "c.count = c.step", "c.count > 0", "c.count > 1"),
    "aliases": ("() -> Int", "true", "let a = FixedArray::make(2, 0)\nlet b = a\nb[1] = 5\na[1]", "r == 5", "r == 0"),
    "nested_aliases": (
        "() -> Int",
        "true",
        "let a : FixedArray[Int] = [1, 2]\nlet s = { items: a }\ns.items[0] = 7\na[0] + a[1]",
        "r == 9",
        "r == 3",
    ),
    "callee_effects": (
        "(a : FixedArray[Int], b : FixedArray[Int]) -> Int",
        "a.length() == 2 && b.length() == 1 && a[1] == 4 && b[0] == 3",
        "clear(a, b)\na[0] + b[0]",
        "r == 3",
        "a[1] == 4",
    ),
    "tables": ("(t : FixedArray[FixedArray[Int]]) -> Int", "t.length() > 0", "t[0].length()", "r >= 0", "r > 0"),
    "while_loops": (
        "(n : Int) -> Int",
        "0 <= n",
        "let mut i = 0\nwhile i < n { i += 1 } where { proof_invariant: i <= n }\ni",
        "r == n",
        "r == 0",
    ),
    "jumps": (
        "(n : Int) -> Int",
        "0 <= n",
        "for i = 0; i < n; i = i + 1 { if i < 3 { continue }; if i > 5 { return -1 }; break i } nobreak { 3 } "
        "where { proof_invariant: i <= 3 }",
        "r == 3",
        "r == -1",
    ),
    "simultaneous_updates": (
        "() -> Int",
        "true",
        "for a = 1, b = 2, n = 0; n < 1; { continue b, a, n + 1 } nobreak { a * 10 + b } "
        "where { proof_invariant: (n == 0 && a == 1 && b == 2) || (n == 1 && a == 2 && b == 1) }",
        "r == 21",
        "r == 22",
    ),
    "quantifiers": ("(a : Int) -> Int", "true", "a + a", "∃ h : Int, r == 2 * h", "∀ h : Int, h < a → h < r"),
    "many_branches": (
        "(a : Int) -> Int",
        "true",
        "let mut n = 0\n" + "".join(f"if a > {i} {{ n += 1 }}\n" for i in range(40)) + "n",
        "0 <= r && r <= 40",
        "r < 40",
    ),
}
RECURSIVE = """
fn length(c : Chain) -> Int where { proof_ensure: r => r == size(c) } {
  match c { End => 0; Link(_, rest) => length(rest) + 1 }
}
fn triangle(n : Int) -> Int where { proof_require: 0 <= n, proof_ensure: r => r == sum_to(n) } {
  for i = 0, sum = 0; i < n; { continue i + 1, sum + i + 1 } nobreak { sum }
  where { proof_invariant: 0 <= i && i <= n && sum == sum_to(i) }
}
fn empty_only(c : Chain) -> Int where { proof_require: size(c) == 0, proof_ensure: r => r == size(c) } { 0 }
fn[T : Compare] larger(a : T, b : T) -> T where { proof_ensure: r => a <= r && b <= r } { if a < b { b } else { a } }
fn[T : Compare] dense(a : T, b : T) -> Unit where { proof_require: a < b, proof_ensure: _ => ∃ c : T, c < a } { () }
fn val(end : Int, result : Int, größe : Int) -> Int where { proof_ensure: r => r == end + result + größe } {
  end + result + größe
}
"""
# a function, and the construct that its proof stops at
OUT_OF_REACH = {
    "text": ('(a : Int) -> Int where { proof_ensure: r => r == a } { println("a"); a }', "println"),
    "closure": ("(a : Int) -> Int where { proof_ensure: r => r == a } { let f = fn(b : Int) { b }; f(a) }", "closure"),
    "doubles": ("(a : Double) -> Double where { proof_ensure: r => r == a } { a }", "Double"),
    "bits": ("(a : Int) -> Int where { proof_ensure: r => r == a } { a | a }", "`|`"),
    "rows": (
        "(t : FixedArray[FixedArray[Int]]) -> Int where { proof_ensure: r => r == 0 } { t[0][0] = 1; 0 }",
        "assignment to something inside",
    ),
    "moving_alias": (
        "(a : FixedArray[Int], b : FixedArray[Int]) -> Int where { proof_ensure: r => r == 0 } "
        "{ let mut c = a; c = b; c[0] = 1; 0 }",
        "a variable that changes",
    ),
}


def _function(name, signature, precondition, body, postcondition):
    contract = f"proof_require: {precondition}, proof_ensure: r => {postcondition}"
    return f"fn {name}{signature} where {{ {contract} }} {{\n{body}\n}}\n"


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    code = SHARED + RECURSIVE + "".join(f"fn {name}{text}\n" for name, (text, _) in OUT_OF_REACH.items())
    for name, (*parts, true, false) in CASES.items():
        code += _function(name, *parts, true) + _function(f"{name}_false", *parts, false)
    return proved(tmp_path_factory.mktemp("language"), code, LOGIC)


@pytest.mark.parametrize("name", CASES)
def test_a_true_claim_proves(proofs, name):
    assert proofs.function(name).proof == "PROVED", proofs.function(name).reason


@pytest.mark.parametrize("name", CASES)
def test_a_false_claim_is_sat_at_its_postcondition(proofs, name):
    proof = proofs.function(f"{name}_false")
    assert proof.proof == "INCONCLUSIVE"
    assert re.fullmatch(r"the postcondition at code.mbt:\d+:\d+ does not prove on pristine source", proof.reason)
    assert proof.goals[-1].answer == "sat"


@pytest.mark.parametrize("name", ["length", "triangle", "empty_only", "val"])
def test_recursive_definitions_and_odd_names_prove_with_nothing_assumed(proofs, name):
    assert (proofs.function(name).proof, proofs.function(name).assumptions) == ("PROVED", ())


def test_a_type_parameter_is_any_total_order(proofs):
    assert proofs.function("larger").assumptions == ("`Compare` on a type parameter is a total order",)
    assert proofs.function("dense").proof == "INCONCLUSIVE"


@pytest.mark.parametrize("name", OUT_OF_REACH)
def test_anything_else_is_named_with_its_position(proofs, name):
    proof = proofs.function(name)
    assert proof.proof == "INCONCLUSIVE"
    assert OUT_OF_REACH[name][1] in proof.reason
    assert f" at code.mbt:{proof.line}:" in proof.reason
