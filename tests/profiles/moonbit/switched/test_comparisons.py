"""At which switches the coverage run may work out both values, on JavaScript in the shape that the linker writes."""

import pytest

from profiles.model.blob import Blob
from profiles.moonbit.switched.comparisons import comparisons_in

ON = "_M0F13proofmark__on"
HELPERS = f"""const {ON} = (number) => number === $active;
function _M0F4pure(n) {{
  return Math.imul(n, 2);
}}
function _M0F5loops(n) {{
  const sum = new _M0TPB8MutLocalGiE(0);
  while (true) {{
    sum.val = sum.val + n;
    return sum.val;
  }}
}}
function _M0F8switched(n) {{
  return {ON}(9) && n;
}}
function _M0F6stores(cell) {{
  cell.val = 1;
}}
function _M0F6passes(cell) {{
  return _M0F6stores(cell);
}}
"""


def compared(statement):
    text = f"{HELPERS}function _M0F1f(a, b) {{\n  {statement}\n}}\nexport {{ _M0F1f as proofmark_internal }}\n"
    places = comparisons_in(Blob.of(text.encode()))
    return [(text[each.mutated : each.original - 1].strip(), text[each.original : each.end].strip()) for each in places]


@pytest.mark.parametrize(
    ("mutated", "original"),
    [
        ("a <= b", "a < b"),
        ("_M0F4pure(a) - b | 0", "_M0F4pure(a) + b | 0"),
        ("a ? b : 1", "a ? 1 : b"),
        ("true", "_M0F5loops(a)"),
        ("true", "_M0F8switched(a)"),
    ],
)
def test_two_expressions_that_only_compute_are_compared(mutated, original):
    assert compared(f"return _M0F4pure({ON}(1) ? {mutated} : {original}, b);") == [(mutated, original)]


@pytest.mark.parametrize(
    "choice",
    [
        f"{ON}(1) ? true : _M0F6stores(a)",
        f"{ON}(1) ? _M0F6passes(a) : true",
        f"{ON}(1) ? a(b) : true",  # a closure could do anything
        f"{ON}(1) ? a.method_0(b) : true",
        f"{ON}(1) ? (a.val = 1, b) : b",
        f"{ON}(1) ? _M0F5loops(a) : 1",  # it might not end
        f"{ON}(1) ? _M0F8switched(a) : 1",  # it would seem to reach that switch
        f"a && {ON}(1) ? 0 : 1",
        f"{ON}(1) ? Date.now() : 1",
    ],
)
def test_no_other_is(choice):
    assert compared(f"return {choice};") == []
