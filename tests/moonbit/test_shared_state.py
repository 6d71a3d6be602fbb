"""What a test may leave behind for the next, in the program or outside it."""

import pytest

from profiles.moonbit.host import reaches_the_host
from profiles.moonbit.module import load_module
from profiles.moonbit.shared_state import changeable_values


def module_of(code):
    return load_module({"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": code.encode()}, "js", "")


TABLE = "let table : FixedArray[Int] = build()\n"


@pytest.mark.parametrize(
    ("code", "changeable"),
    [
        (TABLE + "fn f() -> Int { for n in table { ignore(n) }; table.each(ignore); table[0] }", ""),
        (TABLE + "fn f() -> Unit { table[0] += 1 }", "table"),
        (TABLE + "fn f() -> Unit { table.sort() }", "table"),
        (TABLE + "fn f() -> Unit { g(table) }", "table"),
        (TABLE + "fn f() -> Unit { g(table[:]) }", "table"),
        (TABLE + "fn f() -> Unit { table..copy().sort() }", "table"),
        ("pub " + TABLE, "table"),
        (TABLE + "let other : FixedArray[Int] = [1]\nfn build() -> FixedArray[Int] { other }", "other table"),
        (TABLE + 'extern "js" fn build() -> FixedArray[Int] = "() => globalThis.shared"', "table"),
        ("let rows : Array[Array[Int]] = [[1]]\nfn f() -> Unit { rows[0].push(1) }", "rows"),
        ("let cell = Ref(1)\nusing @m { cell as other }", "cell other"),
        ("struct P { x : Int }\nlet origin : P = { x: 0 }\nlet n = 1", ""),
        ("struct P { mut x : Int }\nlet origin : P = { x: 0 }", "origin"),
    ],
)
def test_a_value_is_changeable_unless_all_its_uses_only_read(code, changeable):
    assert sorted(changeable_values(module_of(code), "u/m")) == changeable.split()


@pytest.mark.parametrize(
    ("result", "script", "reaches"),
    [
        ("Bool", '() => typeof process !== "undefined" && process.platform === "win32"', False),
        ("Int", "function (list) { return list.length > 1 ? list[0] : 0; };", False),
        ("Array[String]", "() => process.argv", True),
        ("Int", "() => globalThis.n = 1", True),
        ("Int", "() => globalThis.n ||= 1", True),
        ("Int", "() => globalThis.n >>= 1", True),
        ("Int", "() => globalThis.n <<= 1", True),
        ("Int", "() => globalThis.n--", True),
        ("Int", "() => Date.now()", True),
        ("Int", "() => count`1`", True),
        ("Bool", "() => delete globalThis.n", True),
        ("Bool", "() => !new Thing", True),
        ("Int", "process.exit", True),
    ],
)
def test_an_extern_reaches_the_host_unless_it_plainly_only_reads(result, script, reaches):
    module = module_of(f'extern "js" fn f() -> {result} =\n  #|{script}\n')
    assert reaches_the_host(module, "u/m") == reaches
