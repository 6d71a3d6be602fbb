"""Which test code keeps a package's suites from sharing a program."""

import pytest

from profiles.moonbit.module import load_module
from profiles.moonbit.toolchains.embedded.sharing import keeps_every_meaning

FILES = {
    "moon.mod": 'name = "u/m"',
    "moon.pkg": "",
    "a.mbt": "// A helper.\npub struct P { x : Int }\ntest { assert_eq(Some(@json.parse(1)), { x: 1 }) }",
}


@pytest.mark.parametrize(
    ("files", "shares"),
    [
        ({"a_wbtest.mbt": "fn helper() -> Int { 1 }\nlet sample = 1", "a_test.mbt": "fn helper() -> Int { 2 }"}, True),
        (
            {"a_wbtest.mbt": "struct W { w : Int }\nfn W::parse() -> Unit {}\nimpl Eq for W with equal(a, b) { a }"},
            True,
        ),
        ({"a_wbtest.mbt": "fn assert_eq(a : Int, b : Int) -> Unit {}"}, False),
        ({"a_wbtest.mbt": "let assert_eq = 1"}, False),
        ({"a_wbtest.mbt": "#alias(assert_eq)\nfn near() -> Unit {}"}, False),
        ({"a_wbtest.mbt": "struct W {}\n#as_free_fn\nfn W::assert_eq() -> Unit {}"}, False),
        ({"a_wbtest.mbt": "enum W { Some(Int) }"}, False),
        ({"a_wbtest.mbt": "struct W { x : Int }"}, False),
        ({"a_wbtest.mbt": "struct Json {}", "a_test.mbt": "test { ignore((1 : Json)) }"}, False),
        ({"a_wbtest.mbt": "using @test { fail }"}, False),
        ({"a_wbtest.mbt": "fn P::to_string(self : P) -> String { a }"}, False),
        ({"a_wbtest.mbt": "type W = P\nimpl Eq for W with equal(a, b) { a }"}, False),
        ({"a_wbtest.mbt": "", "moon.pkg": 'import { "moonbitlang/core/json" } for "wbtest"'}, True),
        ({"a_wbtest.mbt": "", "moon.pkg": 'import { "moonbitlang/core/strconv" @json } for "wbtest"'}, False),
        ({"a_wbtest.mbt": "", "moon.pkg": 'import { "moonbitlang/core/json" @j } for "wbtest"'}, False),
        ({"a_test.mbt": "using @test { fail }\nfn assert_eq() -> Unit {}"}, True),
        ({"a_test.mbt": "trait T { t(Self) -> Int }\nimpl T for @m.P with t(p) { 1 }"}, True),
        ({"a_test.mbt": "impl Show for @m.P with to_string(p) { a }"}, False),
        ({"a_test.mbt": "fn init { }"}, False),
    ],
)
def test_suites_share_a_program_only_if_no_name_changes_its_meaning(files, shares):
    module = load_module({path: text.encode() for path, text in (FILES | files).items()}, "js", "")
    assert keeps_every_meaning(module, module.packages["u/m"]) == shares
