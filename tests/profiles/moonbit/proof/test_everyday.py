"""Ordinary contracts: each true one proves with nothing assumed, and its false twin does not."""

import pytest

from tests.support.proving import proved

SHARED = """
let days : ReadOnlyArray[Int] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
let grid : ReadOnlyArray[ReadOnlyArray[Int]] = [[1, 2], [3, 4]]
let scratch : FixedArray[Int] = [1]
let boxes : ReadOnlyArray[FixedArray[Int]] = [[1]]
"""
INTS = "(a : FixedArray[Int]) -> Int"
COUNT = "let mut c = 0\nfor {} {{ c += 1 }} where {{ proof_invariant: {} }}\nc"
LAST = "let mut l = n\nfor i in {} {{ l = i }} where {{ proof_invariant: {} }}\nl"

# parameters and result, precondition, body, a true postcondition, a false one
CASES = {
    "each": (INTS, "true", "for x in a { let _ = x }\n0", "r == 0", "r == 1"),
    "each_of_array": ("(a : Array[Int]) -> Int", "true", "for x in a { if x > 0 { return x } }\n1", "r > 0", "r > 1"),
    "by_index": (INTS, "true", "for i in 0..<a.length() { let _ = a[i] }\n0", "r == 0", "r == 1"),
    "counted": ("(n : Int) -> Int", "n >= 0", COUNT.format("i in 0..<n", "c == i"), "r == n", "r == n - 1"),
    "inclusive": ("(n : Int) -> Int", "n >= 0", COUNT.format("i in 0..<=n", "c == i"), "r == n + 1", "r == n"),
    "empty_range": ("(n : Int) -> Int", "n < 5", COUNT.format("i in 5..<n", "c == i - 5"), "r == 0", "r == n - 5"),
    "downwards": ("(n : Int) -> Int", "n > 0", LAST.format("n>..0", "l == i + 1"), "r == 0", "r == 1"),
    "down_from": ("(n : Int) -> Int", "n > 0", COUNT.format("i in n>=..1", "c == n - i"), "r == n", "r == n + 1"),
    "largest": (
        INTS,
        "a.length() > 0",
        "let mut m = a[0]\nfor i, x in a { if x > m { m = x } } "
        "where { proof_invariant: ∀ k : Int, 0 <= k && k < i → a[k] <= m }\nm",
        "∀ k : Int, 0 <= k && k < a.length() → a[k] <= r",
        "r == a[0]",
    ),
    "found": (
        INTS,
        "true",
        "for i, x in a { if x < 0 { continue }; if x == 7 { break i } } nobreak { -1 }",
        "r == -1 || (0 <= r && r < a.length() && a[r] == 7)",
        "r == -1",
    ),
    "clamped": ("(x : Int) -> Int", "true", "x.clamp(min=0, max=9)", "0 <= r && r <= 9", "r < 9"),
    "clamped_labels": ("(x : UInt) -> UInt", "x > 9", "x.clamp(max=9, min=2)", "r == 9", "r == 2"),
    "defaulted": ("(o : Int?) -> Int", "true", "o.unwrap_or(3)", "o is Some(_) || r == 3", "r == 3"),
    "result": ("(o : Result[Byte, Int]) -> Int", "true", "o.unwrap_or(3).to_int()", "r < 256", "r == 3"),
    "unwrapped": ("(o : Int?) -> Int", "o is Some(4)", "o.unwrap()", "r == o.unwrap_or(0)", "r == 0"),
    "first": (INTS, "true", "if a.is_empty() { 0 } else { a[0] }", "a.is_empty() || r == a[0]", "r == 0"),
    "text": ("(s : String) -> Int", "true", "s.length()", "r >= 0", "r > 0"),
    "blank": ("(s : String) -> Bool", "true", "s.is_empty()", 'r == (s == "")', "r == (s.length() < 2)"),
    "units": ("() -> Int", "true", '"é😀".length()', "r == 3", "r == 2"),
    "words": ("(s : String) -> Int", "true", 'match s { "on" => 2; "no" => 2; _ => 0 }', "r <= s.length()", "r == 0"),
    "same_length": ("(s : String) -> Bool", 's == "on"', 's == "no"', "!r", "r"),
    "table": ("(m : Int) -> Int", "0 <= m && m < 12", "days[m]", "28 <= r && r <= 31", "30 <= r"),
    "table_in_contract": ("(m : Int) -> Int", "m == days.length()", "31", "r == days[m - 1]", "r == days[m - 2]"),
    "tables": ("(i : Int) -> Int", "i == 0 || i == 1", "grid[i][1]", "r == 2 * i + 2", "r == 2"),
    "head": (INTS, "true", "match a { [] => 0; [x, ..] => x }", "a.length() == 0 || r == a[0]", "r == 0"),
    "ends": (
        INTS,
        "a.length() == 3",
        "match a { [x, .., y] => x - y; _ => 0 }",
        "r == a[0] - a[2]",
        "r == a[0] - a[1]",
    ),
    "exactly": (INTS, "true", "if a is [0, _] { 1 } else { 0 }", "r == 0 || a.length() == 2", "r == 0 || a[1] == 0"),
    "tail": (
        INTS,
        "a.length() > 2",
        "match a { [_, .. rest, _] => rest[0] + rest.length(); _ => 0 }",
        "r == a[1] + a.length() - 2",
        "r == a[0] + a.length() - 2",
    ),
}
# a function that may fail, or that proofs must leave alone, and what its reason says
FAULTY = {
    "crossed": ("(x : Int)", "x.clamp(min=1, max=x)", "the precondition of `Int::clamp`"),
    "absent": ("(o : Int?)", "o.unwrap()", "the precondition of `Option::unwrap`"),
    "past_the_table": ("(m : Int)", "days[m.clamp(min=0, max=12)]", "the index"),
    "past_the_end": ("(a : FixedArray[Int])", "for i in 0..<=a.length() { let _ = a[i] }\n0", "the index"),
    "unmatched": ("(a : FixedArray[Int])", "match a { [] => 0; [_, _, ..] => 0 }", "the match"),
    "changing_table": ("()", "scratch[0]", "a top-level value that can change"),
    "changing_row": ("()", "boxes[0][0]", "a top-level value that can change"),
    "stale_view": ("(a : FixedArray[Int])", "if a is [_, .. rest] { a[0] = 1 }\n0", "assigned to"),
    "changing_guard": (
        "(a : FixedArray[Int])",
        "match a { [0] if { a[0] = 1; false } => 0; [x] => x; _ => 0 }",
        "a guard that may change",
    ),
    "lost_character": ("(a : Int)", "if Some(a.unsafe_to_char()) is Some(_) { 1 } else { 0 }", "is not negative"),
}


def _function(name, signature, precondition, body, postcondition):
    contract = f"proof_require: {precondition}, proof_ensure: r => {postcondition}"
    return f"fn {name}{signature} where {{ {contract} }} {{\n{body}\n}}\n"


def _code():
    code = SHARED
    for name, (*parts, true, false) in CASES.items():
        code += _function(name, *parts, true) + _function(f"{name}_false", *parts, false)
    for name, (parameters, body, _) in FAULTY.items():
        code += _function(name, f"{parameters} -> Int", "true", body, "r == r")
    return code


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("everyday"), _code())


@pytest.mark.parametrize("name", CASES)
def test_a_true_contract_proves(proofs, name):
    proof = proofs.function(name)
    assert (proof.proof, proof.assumptions) == ("PROVED", ()), proof.reason


@pytest.mark.parametrize("name", CASES)
def test_its_false_twin_fails_at_the_postcondition(proofs, name):
    proof = proofs.function(f"{name}_false")
    assert proof.proof == "INCONCLUSIVE"
    assert "the postcondition at" in proof.reason


@pytest.mark.parametrize("name", FAULTY)
def test_what_may_fail_is_not_proved(proofs, name):
    assert proofs.function(name).proof == "INCONCLUSIVE"
    assert FAULTY[name][2] in proofs.function(name).reason
