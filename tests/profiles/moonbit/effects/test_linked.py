"""What is read from JavaScript in the shape that the linker writes."""

import pytest

from profiles.model.blob import Blob
from profiles.moonbit.effects.host import cut_off_from_the_host, host_use
from profiles.moonbit.effects.linked import LinkedProgram
from profiles.moonbit.effects.state import acting_at_start, changeable_values


def function(name, body):
    return f"function {name}(i) {{\n  {body}\n}}\n"


def test_an_extern_with_lines_at_the_margin_and_brackets_in_its_literals_is_one_statement():
    extern = "const _M0F1f = function (n) {\nconst x = '(';\n// {\nreturn /[{]/.test(`${n + `}`}(`);\n};\n"
    program = LinkedProgram(extern + "const _M0F1v = 1;\n")
    assert [(each.kind, each.name) for each in program.statements] == [("lambda", "_M0F1f"), ("const", "_M0F1v")]


@pytest.mark.parametrize(
    ("script", "reaches"),
    [
        ('() => typeof process !== "undefined" && process.platform === "win32"', False),
        ("function (list) { return list.length > 1 ? list[0] : 0; }", False),
        ("(n) => { const text = String.fromCodePoint(n); return /[\\p{P}]/u.test(text); /* no fs */ }", False),
        ("function (n) { let sum = 0; for (const c of 'a(b)') sum += Math.max(n, 1) / 2; return sum }", False),
        ("(n) => ({ count: n, text: `process ${n}` })", False),
        ("(n) => `${process.pid}`", True),
        ("() => process.argv", True),
        ("() => typeof globalThis.flag", True),
        ("() => process.env.MODE === 'test'", True),
        ("() => Date.now()", True),
        ("() => count`1`", True),
        ("process.exit", True),
        ("(n) => Math.random() * n", True),
        ("(n) => Math.calls += n", True),
        ("(n) => n / require('fs').rmSync('a') / 2", True),
        ("(n) => n.constructor.constructor('return process')()", True),
        ("(n) => [...queue].pop()", True),
        ("(n) => n?queue:0", True),
        ("(n) => { calls = n; return n }", True),
        ("(n) => { if (n) /[(]/.test(n) }", True),  # it cannot be read
    ],
)
def test_an_extern_reaches_the_host_if_it_names_more_than_what_computes(script, reaches):
    assert (host_use(Blob.of(f"const _M0F1f = {script};\n".encode())) != "none") == reaches


def test_an_imported_function_is_cut_off_unless_it_only_computes():
    imported = 'import { hostname as hostname$7 } from "node:os";\n'
    cosine = function("_M0F3cos", "return Math.cos(i);")
    program = Blob.of((imported + function("_M0F4name", "return hostname$7();") + cosine).encode())
    assert cut_off_from_the_host(program) == imported + 'function _M0F4name() { throw { how: "refused" }; }\n' + cosine


@pytest.mark.parametrize(
    ("use", "changes"),
    [
        ("return i >>> 0 < _M0F1t.length ? _M0F1t[i] : $oob();", False),
        ("return _M0MPC15array5Array2atGiE(_M0F1t, i);", False),
        ("const _arr = _M0F1t;\n  return _arr[i];", False),
        ("const _arr = _M0F1t;\n  _arr[i] = 1;", True),
        ("i >>> 0 < _M0F1t.length ? _M0F1t[i] = 1 : $oob();", True),
        ("_M0MPC15array5Array4pushGiE(_M0F1t, i);", True),
        ("return _M0F1g(_M0F1t);", True),
        ("return _M0F1t;", True),
    ],
)
def test_a_table_can_change_unless_every_use_only_reads(use, changes):
    program = LinkedProgram("const _M0F1t = [{ _0: 1, _1: 2 }];\n" + function("_M0F1f", use))
    assert bool(changeable_values(program, {})) == changes


@pytest.mark.parametrize(
    ("parts", "changes"),
    [([], False), ([".y"], False), ([".y", ".x"], True), ([".y", "array"], True), (["function"], True), (None, True)],
)
def test_another_value_can_change_if_it_holds_something_that_can(parts, changes):
    program = LinkedProgram("const _M0F1v = _M0F4make();\n" + function("_M0F1f", "i.x = i.y === 1;"))
    assert bool(changeable_values(program, {} if parts is None else {"_M0F1v": parts})) == changes


def test_any_field_can_change_where_an_extern_picks_it_by_its_name():
    program = LinkedProgram("const _M0F3set = (o, key) => { o[key] = 1 };\nconst _M0F1v = _M0F4make();\n")
    assert changeable_values(program, {"_M0F1v": [".y"]}) == {"_M0F1v"}


LOOP = "const s = new _M0T3Ref(0);\nwhile (true) {\n  s.val = %s;\n  break;\n}\nconst _M0F1v = s.val;\n"


@pytest.mark.parametrize(
    ("start", "acting"),
    [
        ("const _M0F1v = _M0F3add(1);\n", ["_M0F1v"]),
        ("_M0F3add(1);\n", [""]),
        (LOOP % "_M0F3add(1)", ["_M0F1v"]),
        (LOOP % "1", []),
        ("const _M0F1v = _M0F5total.val;\n", []),
        ("const _M0F1v = _M0F5total.val;\n(() => {\n  _M0F3add(1);\n})();\n", ["_M0F1v"]),
        ("const _M0F3now = () => Date.now();\nconst _M0F1v = _M0F3now();\n", ["_M0F1v"]),
        ("const _M0F1v = (n) => _M0F3add(n);\n", []),
    ],
)
def test_what_acts_at_the_start(start, acting):
    counter = function("_M0T3Ref", "this.val = i;") + "const _M0F5total = new _M0T3Ref(0);\n"
    counter += function("_M0F3add", "_M0F5total.val = i;")
    assert [each.name for each in acting_at_start(LinkedProgram(counter + start))] == acting
