"""Where the compiler departs from the language, no equivalence is proved. Each edit here changes a real result."""

import pytest

from benchmarks.differential.compiled import failures_of, plan_runner
from tests.support.solving import is_proved, questions, witnesses

SHARED = """
struct Initial(Char)
#valtype
struct Glyph { code : Char }
enum Two { Two(Int, Int) }
fn has(c? : Char) -> Bool { c is Some(_) }
fn next(n : Ref[Int64]) -> Int64 { n.val += 1; n.val }
fn is_minus_one(n : Int16) -> Bool { n is -1 }
"""
LOST = "(-1).unsafe_to_char()"
# Each is a function `f` with its edit, and a call of it.
CASES = {
    "a character": ("fn f(c : Char) -> Bool { «Some(c) is Some(_) ⇒ true» }", f"f({LOST})"),
    "a wrapped one": ("fn f(c : Char) -> Bool { «Some(Initial(c)) is Some(_) ⇒ true» }", f"f({LOST})"),
    "one in a struct": ("fn f(c : Glyph) -> Bool { «Some(c) is Some(_) ⇒ true» }", f"f({{ code: {LOST} }})"),
    "a type parameter": ("fn[T] f(c : T) -> Bool { «Some(c) is Some(_) ⇒ true» }", f"f({LOST})"),
    "an optional argument": ("fn f(c : Char) -> Bool { «has(c~) ⇒ true» }", f"f({LOST})"),
    "an item": ("fn f(c : Char) -> Bool { «[c].get(0) is Some(_) ⇒ true» }", f"f({LOST})"),
    "an added zero": (
        "fn f(x : Double, c : Bool) -> Double { let zero = 0.0; if «c ⇒ true» { x + 0.0 } else { x + zero } }",
        "f((1L << 63).reinterpret_as_double(), false).reinterpret_as_int64()",
    ),
    "an Int16": (
        "fn f(n : Int16) -> Int16 { if «n == -1 ⇒ false» { -1 } else { n } }",
        "is_minus_one(f((65535).to_int16()))",
    ),
    "a 64-bit division": (
        "fn f() -> Bool { let n : Ref[Int64] = { val: 0 }; let ratio = next(n) / next(n); «ratio == 0L ⇒ true» }",
        "f()",
    ),
    "a variant's arguments": (
        "fn f(n : Int) -> Bool { let mut x = n; let Two(first, _) = Two(x, { x += 1; 0 }); «first == n ⇒ true» }",
        "f(0)",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_not_proved(name):
    assert not is_proved(questions(SHARED + CASES[name][0]))


def test_the_compiler_tells_each_edit_apart():
    code = SHARED
    for number, (marked, call) in enumerate(CASES.values()):
        before, edit, after = marked.replace("»", "«").split("«")
        calls = []
        for name, text in zip((f"old_{number}", f"new_{number}"), edit.split(" ⇒ "), strict=True):
            code += f"{before}{text}{after}\n".replace(" f(", f" {name}(")
            calls.append(call.replace("f(", f"{name}("))
        code += f"test {{ assert_true(({calls[0]}) != ({calls[1]})) }}\n"
    with plan_runner() as run:
        assert run(failures_of(code)) == ()


def test_what_cannot_be_lost_is_still_proved():
    assert is_proved(questions("fn f(n : Int) -> Bool { «Some(n) is Some(_) ⇒ true» }"))
    assert is_proved(questions("fn f(n : Byte) -> Bool { «Some(n.to_char()) is Some(_) ⇒ true» }"))


def test_the_solver_finds_the_character_that_is_lost():
    asked = questions("fn f(c : Char) -> Bool { «Some((c.to_int() - 1).unsafe_to_char()) is Some(_) ⇒ true» }")
    assert {arguments[0].value for arguments in witnesses(asked)} == {0}
