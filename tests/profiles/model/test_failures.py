"""A failed test's message, as the standard library words it, read as expected against actual."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiles.model.failures import explain_failure, mismatch

LOC = '{"filename":"a.mbt","start_line":3,"start_column":3,"end_line":3,"end_column":9}'
FAILED = "a.mbt:3:3-3:24@test/module FAILED: "
CUT_AT = 4000  # by the driver


def inspected(expected, actual, rest=" ", kind="EXPECT_FAILED"):
    expected, actual = json.dumps(expected, ensure_ascii=False), json.dumps(actual, ensure_ascii=False)
    return f'@{kind} {{"loc": {LOC}, "args_loc": [{LOC}, null], "expect": {expected}, "actual": {actual}{rest}}}'


def unequal(first, second):
    return f"{FAILED}`{first} != {second}`\ndiff:\n-{first} +{second}"


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (inspected("3", "2", ', "expect_base64": "Mw==", "actual_base64": "Mg=="'), 'expected "3", and got "2"'),
        (inspected("a  b\n", "a b"), r'expected "a  b\n", and got "a b"'),
        (inspected("", 'x", "actual": "y'), r'expected "", and got "x\", \"actual\": \"y"'),
        (inspected("a", "?").replace("?", r"\u{1b}"), r'expected "a", and got "\u{1b}"'),
        (inspected('{"a":1}', '{"a":2}', ', "mode": "json"'), 'expected {"a":1}, and got {"a":2}'),
        (inspected("t.txt", "x", kind="SNAPSHOT_TESTING"), 'expected the text of __snapshot__/t.txt, and got "x"'),
        (unequal("0", "2"), "expected 2, and got 0"),
        (f"{FAILED}`0 != 2`", "expected 2, and got 0"),
        (unequal('"a != b"', '"`"'), 'expected "`", and got "a != b"'),
        (unequal("'\"'", "'\\''"), "expected '\\'', and got '\"'"),
        (unequal("[\n  1,\n]", "[\n  2,\n]"), "expected [ 2, ], and got [ 1, ]"),
        (f"{FAILED}`false` is not true", "expected true, and got false"),
        (f"{FAILED}`1 == 1`", "`1 == 1`"),
        (f"{FAILED}my own\nwords", "my own words"),
        (inspected("x" * 5000, "y")[:CUT_AT], "a long value differs, in a part that was not recorded"),
        (inspected("x" * 3000, "x" * 2999)[:CUT_AT], "a long value differs, in a part that was not recorded"),
        (unequal("x" * 3000, "x" * 2999)[:CUT_AT], "a long value differs, in a part that was not recorded"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_failed_assertion_is_put_in_words_with_its_place(message, words):
    assert explain_failure(message) == f"{words} (at a.mbt:3)"


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("$PanicError: ", "it panicked"),
        ("Error\n    at $panic (a.js:3:9)\n    at f (a.js:9:1)", "it panicked at f (a.js:9:1)"),
        ("Error: Index out of bounds", "Error: Index out of bounds"),
        ("panic is expected", "panic is expected"),
        ("@EXPECT_FAILED {", "@EXPECT_FAILED {"),
    ],
)
def test_any_other_message_keeps_its_sense(message, words):
    assert explain_failure(message) == words


@pytest.mark.parametrize("make", [inspected, lambda expected, actual: unequal(actual, expected)])
@pytest.mark.parametrize("after", [200, 2000])
def test_long_values_are_shown_where_they_first_differ(make, after):
    message = make(*("a" * 500 + letter + "z" * after for letter in "XY"))[:CUT_AT]
    assert mismatch(message) == tuple(f"...{'a' * 30}{letter}{'z' * 59}..." for letter in "XY")


def test_a_snapshot_is_compared_with_its_file_whatever_the_line_ends():
    message = inspected("t.txt", 'a\\r "b"\r\n2', kind="SNAPSHOT_TESTING")
    assert mismatch(message, {"t.txt": b'a\\r "b"\r\n1'}.get) == (r'"a\\r \"b\"\n1"', r'"a\\r \"b\"\n2"')


@given(st.text(), st.text(), st.integers(0, 400))
def test_any_message_cut_anywhere_gives_one_short_line(first, second, length):
    for message in (inspected(first, second), unequal(first, second), first):
        words = explain_failure(message[:length])
        assert "\n" not in words
        assert len(words) < 500
