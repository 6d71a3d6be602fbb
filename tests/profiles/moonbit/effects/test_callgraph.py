"""Which code may be given generated input."""

import pytest

from profiles.moonbit.effects.callgraph import CallGraph
from profiles.moonbit.module import load_module
from profiles.moonbit.syntax import tree

SEND = 'extern "js" fn send(n : Int) -> Int = "(n) => post(n)"\n'
DEPENDENCY = {
    "moon.pkg": 'import { "other/net" }',
    ".mooncakes/other/net/moon.mod": 'name = "other/net"',
    ".mooncakes/other/net/moon.pkg": "",
    ".mooncakes/other/net/net.mbt": SEND + "pub fn post(n : Int) -> Int { send(n) }",
}


def may_leave(source, files=None):
    files = {"moon.mod": 'name = "test/module"', "moon.pkg": "", "lib.mbt": source} | (files or {})
    module = load_module({path: text.encode() for path, text in files.items()}, "js", "")
    [subject] = (
        node for node in module.tree("lib.mbt").declarations if isinstance(node, tree.Function) and node.name == "f"
    )
    return CallGraph(module, module.own_packages[0]).may_leave_the_program(subject)


ROUTES = {
    "a call": (SEND + "fn g(n : Int) -> Int { send(n) }\nfn f(n : Int) -> Int { g(n) }", {}),
    "a function value": (SEND + "fn f(a : Array[Int]) -> Array[Int] { a.map(send) }", {}),
    "a default argument": (SEND + "fn f(n? : Int = send(1)) -> Int { n }", {}),
    "an import from the host": ('fn send(n : Int) -> Int = "host" "send"\nfn f(n : Int) -> Int { send(n) }', {}),
    "another name": (SEND + "#alias(h)\nfn g(n : Int) -> Int { send(n) }\nfn f(n : Int) -> Int { h(n) }", {}),
    "a trait": (
        SEND + 'impl Show for T with fn to_string(t) { send(t.n).to_string() }\nfn f(t : T) -> String { "\\{t}" }',
        {},
    ),
    "an index": (
        SEND + '#alias("_[_]")\nfn T::at(self : T, n : Int) -> Int { send(n) }\nfn f(t : T) -> Int { t[1] }',
        {},
    ),
    "a hook": (SEND + "fn init { hook.val = send }\nfn f(n : Int) -> Int { (hook.val)(n) }", {}),
    "a hook that test code sets": (
        "fn f(n : Int) -> Int { (hook.val)(n) }",
        {"a_wbtest.mbt": SEND + "fn init { hook.val = send }"},
    ),
    "the clock": ("fn f() -> UInt64 { @env.now() }", {}),
    "the clock, renamed": ("fn f() -> UInt64 { @e.now() }", {"moon.pkg": 'import { "moonbitlang/core/env" @e }'}),
    "the clock, borrowed": ("using @env { now as then }\nfn f() -> UInt64 { then() }", {}),
    "a dependency": ("fn f(n : Int) -> Int { @net.post(n) }", DEPENDENCY),
    "a dependency, borrowed": ("using @net { post as put }\nfn f(n : Int) -> Int { put(n) }", DEPENDENCY),
}


@pytest.mark.parametrize("route", ROUTES)
def test_each_way_out_of_the_program_is_seen(route):
    assert may_leave(*ROUTES[route])


def test_code_beside_an_extern_is_still_searched():
    assert not may_leave(SEND + "fn g(n : Int) -> Int { send(f(n)) }\nfn f(n : Int) -> Int { n + 1 }", DEPENDENCY)


def test_callers_come_nearest_first_and_tests_are_none_of_them():
    source = b"fn top() -> Int { mid() }\nfn mid() -> Int { low() }\nfn low() -> Int { low() }\ntest { low() }"
    module = load_module({"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": source}, "js", "")
    callers = CallGraph(module, module.own_packages[0]).callers(module.tree("a.mbt").declarations[2])
    assert [(node.name, distance) for node, distance in callers.items()] == [("low", 0), ("mid", 1), ("top", 2)]
