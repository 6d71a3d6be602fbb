"""What a test may leave behind for the next, in the program or outside it."""

import pytest

from profiles.moonbit.effects.host import reaches_the_host
from profiles.moonbit.effects.shared_state import changeable_values
from profiles.moonbit.effects.shared_state import tests_that_mention as mentioning
from profiles.moonbit.module import load_module
from profiles.moonbit.testlist import declared_tests


def module_of(code, files=None):
    files = {"moon.mod": 'name = "u/m"', "moon.pkg": "", "a.mbt": code} | (files or {})
    return load_module({path: text.encode() for path, text in files.items()}, "js", "")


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
        ("using @m { plain, cell as other }\nlet plain = Ref(1)\nconst N : Width = 1", "plain"),
        ("enum L { End; More(Int, L) }\nlet list : L? = None\nlet fixed : ReadOnlyArray[Int] = [1]", ""),
        ("struct P { all : Array[Int] }\nlet p : P = make()\ntype Q\nlet q : Q = make()", "p q"),
        ("struct Option[T] { mut x : T }\nlet a : Option[Int] = make()", "a"),
        ("struct Array[T] { mut x : T }\nlet a : Array[Int] = make()\nlet b : Deque[Int] = make()", "a b"),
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
        ("Bool", "(n) => { const text = String.fromCodePoint(n); return /[\\p{P}]/u.test(text); } // no fs", False),
        ("Int", "function (n) { let sum = 0; for (const c of 'a(b)') sum += Math.max(n, 1) / 2; return sum }", False),
        ("Double", "(n) => Math.random() * n", True),
        ("Int", "(n) => Math.calls += n", True),
        ("Int", "(n) => n / require('fs').rmSync('a') / 2", True),
        ("Int", "(n) => n.constructor.constructor('return process')()", True),
        ("Int", "(n) => [...queue].pop()", True),
        ("Int", "(n) => { calls = n; return n }", True),
        ("Int", "function () { let n = 0; return () => n += 1 }()", True),
        ("(Int, Int)", "() => globalThis.pair", True),
    ],
)
def test_an_extern_reaches_the_host_unless_it_plainly_only_reads_or_computes(result, script, reaches):
    module = module_of(f'extern "js" fn f() -> {result} =\n  #|{script}\n')
    assert reaches_the_host(module, "u/m") == reaches


@pytest.mark.parametrize(
    ("code", "files", "reaches"),
    [
        ('fn f() -> Int = "%identity"', {}, False),
        ('fn f() -> Int = "host" "f"', {}, True),
        ('extern "js" fn f(file : File) -> Int = "(file) => file.close()"', {}, True),
        ("using @env { now }", {}, True),
        ("fn f() -> Int { @envelope.size() }", {}, False),
        ("declare fn f() -> Int", {}, True),
        ('#cfg(target="wasm")\nfn f() -> Int = "host" "f"\nlet n = 1', {}, False),
        ("fn f() -> UInt64 { @env.now() }", {}, True),
        ("", {"moon.pkg": 'import { "moonbitlang/core/env" @e } for "test"'}, True),
        ("", {"moon.pkg": 'import { "u/m/b" }', "b/moon.pkg": "", "b/b.mbt": "fn ("}, True),
    ],
)
def test_other_ways_to_the_host(code, files, reaches):
    assert reaches_the_host(module_of(code, files), "u/m") == reaches


@pytest.mark.parametrize(
    ("helper", "expected"), [("fn g() -> Int { other }", {1}), ("fn g() -> Int { cell }", {0, 1, 2})]
)
def test_a_test_touches_a_value_that_it_or_any_helper_names(helper, expected):
    module = module_of("fn f() -> Int { cell }\ntest { f() }", {"a_wbtest.mbt": helper + "\ntest { cell }\ntest { g }"})
    tests = [each.test for each in declared_tests(module, "u/m")]
    assert mentioning(module, tests, frozenset({"cell"})) == expected
