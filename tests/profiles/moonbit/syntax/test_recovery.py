"""A declaration that does not parse costs only itself."""

import pytest

from profiles.moonbit.syntax import parse_partly, tree

AFTER = 'test "after" {}\nfn last() {}\n'


def outline(source):
    file, faults = parse_partly(source.encode())
    assert bool(faults) == any(isinstance(node, tree.Opaque) for node in file.declarations)
    return [(type(node).__name__, source[node.start : node.end]) for node in file.declarations]


@pytest.mark.parametrize(
    "unknown",
    [
        'pub fn f[T](x : T) {\nlet a = "}\\{g({})}"\ntest\nfn g() {}\n}',
        '#cfg(target="js")\npub enumview V {\n  A\n} for T with f(x) { x }',
        "pub type N Int",
        "let a = b >",  # no semicolon follows such an end
        f"let a = {'(' * 200}1{')' * 200}",
    ],
)
def test_the_next_declaration_is_read(unknown):
    assert outline(f"let first = 1\n{unknown}\n{AFTER}") == [
        ("Value", "let first = 1"),
        ("Opaque", unknown),
        ("Test", 'test "after" {}'),
        ("Function", "fn last() {}"),
    ]


def test_a_test_keeps_its_heading():
    [node] = parse_partly(b'#skip("x")\nasync test "a\\n" (it : @test.Test) { f!() }')[0].declarations
    test = node.test
    assert (test.is_async, test.name, test.spelling, len(test.parameters)) == (True, "a\n", "a\\n", 1)
    assert [attribute.name for attribute in test.attributes] == ["skip"]


@pytest.mark.parametrize("unknown", ["fn f( {", "fn f() }", "test novel {}", 'let a = "open', "test { ` }", "#a"])
def test_where_its_end_is_in_doubt_it_takes_the_rest_of_the_file(unknown):
    source = f"test {{}}\n{unknown}" + ("" if unknown == "#a" else f"\n{AFTER}")
    first, rest = parse_partly(source.encode())[0].declarations
    assert (type(first), rest.is_rest, rest.test, rest.start) == (tree.Test, True, None, len("test {}\n"))
