"""Where no linked program can be read, words stand in for it."""

import pytest

from profiles.moonbit.effects.spelling import leading_to_an_acting_value
from profiles.moonbit.module import load_module

STATE = "let seen : Ref[Int] = { val: 0 }\nfn uses() -> Int { value }\nfn other() -> Int { seen.val }\n"


@pytest.mark.parametrize(
    ("code", "acts"),
    [
        ("let value : Int = [1, 2].length()", False),
        ("let size : Int = 1 + 1\nlet value : Int = double()\nfn double() -> Int { size * 2 }", False),
        ("let own : Array[Int] = [1]\nlet value : Int = own.pop().unwrap()", False),
        ("let value : Int = { seen.val += 1; 1 }", True),
        ("let value : Int = next()\n#alias(next)\nfn bump() -> Int { seen.val += 1; 1 }", True),
        ('let value : Int = outside()\nfn outside() -> Int = "host" "outside"', True),
        ("let value : Int = @env.args().length()", True),
        (
            "struct P { x : Int }\nimpl Neg for P with neg(p) { seen.val += 1; p }\nlet value : Int = (-{ x: 1 }).x",
            True,
        ),
        ("let value : Int = 1\nfn broken( {", True),
    ],
)
def test_only_what_leads_to_an_acting_value_is_in_doubt(code, acts):
    module = load_module({"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": (STATE + code).encode()}, "wasm", "")
    names = {getattr(each, "name", None) for each in leading_to_an_acting_value(module, "u/m")}
    assert ("uses" in names, "other" in names) == (acts, "broken" in code)
