"""Positions, `#cfg` and doc tests. The expected positions and `#cfg` results are the compiler's own."""

import pytest

from profiles.moonbit.syntax import ParseError, doctests, parse
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.syntax.positions import Positions


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        ("\ufefflet a = zz", 1, 10),
        ("let a = 1\r\nlet b = zz", 2, 9),
        ("let a = 1\rlet b = zz", 2, 9),
        ("let a = 1\u2028let b = zz", 2, 9),
        ("//\u2028\nlet b = zz", 2, 9),
        ('let a = ("\u2028😀", zz)', 1, 16),
    ],
)
def test_positions_go_both_ways(text, line, column):
    source = text.encode()
    positions = Positions(source)
    assert positions.locate(source.index(b"zz")) == (line, column)
    assert positions.offset(line, column) == source.index(b"zz")


def test_a_position_past_the_end_gives_the_end():
    positions = Positions(b"ab\r\ncd")
    assert (positions.offset(1, 9), positions.offset(9, 1)) == (2, 6)


@pytest.mark.parametrize(
    ("attributes", "active"),
    [
        ("#inline", True),
        ('#cfg(target="js")', True),
        ('#cfg(target="wasm")', False),
        ('#cfg(not(target="js"))', False),
        ('#cfg(all(target="js", not(platform="windows")))', True),
        ('#cfg(any(target="native", platform="windows"))', False),
        ("#cfg(false) // never", False),
        ("#cfg(any())", False),
        ("#cfg(all())", True),
        ('#cfg(colour="red")', False),
        ("#cfg(true)\n#cfg(false)", False),
        # Malformed, so ignored.
        ("#cfg", True),
        ("#cfg(any(colour, false))", True),
        ("#cfg(not(true, false))", True),
        ('#cfg(target="wasm", target="native")', True),
    ],
)
def test_cfg(attributes, active):
    [declaration] = parse(f"{attributes}\nlet a = 1".encode()).declarations
    assert is_active(declaration, "js", "") is active


def test_cfg_sees_the_platform():
    [declaration] = parse(b'#cfg(platform="windows")\nlet a = 1').declarations
    assert is_active(declaration, "native", "windows")


def numbered(code):
    return {number: line for number, line in enumerate(code.text.decode().split("\n"), 1) if line}


DOCUMENTED = """///|
/// ```mbt check
/// test {
///   one()
/// }
/// ```
/// ```mbt nocheck
/// test { no() }
/// ```
/// ```mbt
/// test { no() }
/// ```
/// - In a list:
///   ```moonbit check
///   test { two() }
///   ```
fn a() -> String {
  /// ```mbt check
  /// test { no() }
  /// ```
  #|/// ```mbt check
}

/// ```mbt check
/// test { no() }
/// ```
#cfg(false)
fn b() -> Unit {}
"""

LITERATE = """```mbt
fn helper() -> Unit {}
```
````markdown
```mbt check
test { no() }
```
````
```moonbit
test { no() }
```
~~~mbt check
test { "\u2028" }
~~~
"""


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_doc_comments_keep_their_line_numbers(start, newline):
    source = (start + DOCUMENTED.replace("\n", newline)).encode()
    code = doctests.from_comments(source, parse(source), "js", "")
    assert numbered(code) == {3: "test {", 4: "  one()", 5: "}", 15: "test { two() }"}
    assert [fence.test_lines for fence in code.passed_over] == [[8], [11]]


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_plain_fence_of_a_literate_file_is_not_compiled(start, newline):
    code = doctests.from_markdown((start + LITERATE.replace("\n", newline)).encode())
    assert numbered(code) == {13: 'test { "\u2028" }'}


def test_a_test_fence_is_the_body_of_a_test():
    page = b"---\nx: |\n  ```mbt check\n  no\n  ```\n---\n"
    page += b"```mbt test\none()\n```\n```moonbit test(async) more\ntwo()\n```\n"
    expected = {7: "test {", 8: "one()", 9: "}", 10: "async test {", 11: "two()", 12: "}"}
    assert numbered(doctests.from_markdown(page)) == expected
    source = b'/// ```mbt test\n/// one()\n/// ```\n/// ```mbt test\n/// test "whole" {}\n/// ```\nlet a = 1'
    code = doctests.from_comments(source, parse(source), "js", "")
    assert numbered(code) == {1: "test {", 2: "one()", 3: "}", 5: 'test "whole" {}'}


def test_a_file_without_fences_has_no_text():
    assert doctests.from_markdown(b"# Title").text == b""


def test_a_literate_file_must_be_utf8():
    with pytest.raises(ParseError, match="UTF-8"):
        doctests.from_markdown(b"caf\xe9")
