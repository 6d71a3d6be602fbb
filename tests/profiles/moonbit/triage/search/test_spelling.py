"""Generated literals mean what the search ran."""

from hypothesis import given
from hypothesis import strategies as st

from profiles.moonbit.syntax import parse
from profiles.moonbit.triage.search.spelling import is_literal, literal
from profiles.moonbit.typed.types import BYTES, CHAR, DOUBLE, STRING


def read_back(type, value):
    [declaration] = parse(f"let x = {literal(type, value)}".encode()).declarations
    return declaration.value.value


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\\{}\"'\r\n\0")))
def test_text_stays_text(text):
    assert read_back(STRING, text) == text


@given(st.binary())
def test_bytes(data):
    assert read_back(BYTES, data.decode("latin-1")) == data


@given(st.characters(codec="utf-8") | st.sampled_from("\\'\n"))
def test_characters(letter):
    assert read_back(CHAR, str(ord(letter))) == ord(letter)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_doubles(number):
    assert read_back(DOUBLE, str(number)) == number


def test_code_in_place_of_a_number_is_refused():
    assert not is_literal(CHAR, "panic()")
