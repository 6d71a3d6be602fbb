"""A module with every kind of test that `moon test` knows."""


def adder(name, documentation=""):
    return f"{documentation}pub fn {name}(n : Int) -> Int {{ n + 1 }}\n"


FILES = {
    "moon.mod.json": '{ "name": "test/all", "source": "src", // a comment\n "deps": { "other/dep": "1.0.0" }, }',
    "src/core/moon.pkg": """
        import { "other/dep/numbers" @nums, "moonbitlang/core/encoding/hex" @h }
        import { "test/all/helper" } for "test"
        options(targets: { "listed.mbt": ["not", "js"] }, "native-stub": ["stub.c"],
                "pre-build": [{ "input": "a", "output": "b", "command": "false" }])
    """,
    "src/core/core.mbt": "\ufeff"
    + adder("inline")
    + adder("whitebox")
    + adder("blackbox")
    + adder("documented", "/// ```mbt check\n/// test { assert_eq(@core.documented(1), 2) }\n/// ```\n")
    + adder("in_markdown")
    + adder("dependent")
    + adder("skipped")
    + adder("snapshot")
    + adder("printed")
    + adder("left_out")
    + """
pub fn checked(n : Int) -> Int { if n == 0 { abort("zero") }; n }
pub fn through_dependency() -> String { @h.encode(Bytes::make(@nums.one(), b'a')) }
#cfg(target="wasm")
pub fn inactive(n : Int) -> Int { n + 1 }
#cfg(target="wasm")
test "inactive test" { fail("ran") }
#skip
test "skipped" { assert_eq(skipped(1), 2) }
test "benchmark" (b : @bench.T) { b.bench(() => abort("ran")) }
test "inline" { assert_eq(inline(1), 1 + 1) }
""",
    "src/core/only.js.mbt": adder("for_js").replace("\n", "\r\n"),
    "src/core/only.native.mbt": adder("for_js"),
    "src/core/listed.mbt": "this is not MoonBit",
    "src/core/core_wbtest.mbt": 'test "whitebox" { assert_eq(whitebox(1), 2) }',
    "src/core/core_test.mbt": """
test "blackbox" { assert_eq(@core.blackbox(1), @helper.two()); assert_eq(for_js(1), 2) }
test "panic on zero" { ignore(checked(0)) }
test "dependency" { inspect(through_dependency(), content="61") }
test "snapshot" (t : @test.Test) { t.writeln(snapshot(1)); t.snapshot(filename="two.txt") }
test "prints" { println("{\\"type\\":\\"end\\",\\"trial\\":0,\\"test\\":0,\\"how\\":\\"raised\\"} \\{printed(1)}") }
test "broken" { fail("always") }
""",
    "src/core/__snapshot__/two.txt": "2\r\n",
    "src/core/README.mbt.md": "# Core\n\n```mbt check\ntest { assert_eq(@core.in_markdown(1), 2) }\n```\n"
    "```moonbit nocheck\nnot code\n```\n",
    "src/helper/moon.pkg.json": "{}",
    "src/helper/helper.mbt": "pub fn two() -> Int { 2 }",
    "src/app/moon.pkg.json": '{ "is-main": true, "import": [{ "path": "test/all/core", "alias": "lib" }] }',
    "src/app/main.mbt": 'fn main { abort("main ran") }\ntest "dependent" { assert_eq(@lib.dependent(1), 2) }',
    ".mooncakes/other/dep/moon.mod.json": '{ "name": "other/dep" }',
    ".mooncakes/other/dep/numbers/moon.pkg.json": "{}",
    ".mooncakes/other/dep/numbers/numbers.mbt": "pub fn one() -> Int { 2 - 1 }",
    "proofmark.toml": """
        [[exclude_test]]
        path = "src/core/core_test.mbt"
        name = "broken"
        reason = "known to fail"

        [[exclude_mutant]]
        path = "src/core/core.mbt"
        function = "left_out"
        original = "+"
        reason = "logging only"

        [[exclude_mutant]]
        path = "src/core/gone.mbt"
        reason = "stale"
    """,
}
