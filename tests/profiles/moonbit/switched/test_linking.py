"""Which switches could change a program's start, on JavaScript in the shape that the linker writes."""

import pytest

from profiles.moonbit.effects.linked import LinkedProgram
from profiles.moonbit.switched.linking import computes_more, doubts_about_the_start

PRISTINE = """class $PanicError extends Error {}
_M0DT1A.prototype.$tag = 0;
const _M0F5total = { val: 0 };
const _M0F5first = _M0F3add(1);
const _M0F7the__id = _M0F3add(2);
function _M0F3add(n) {
  _M0F5total.val = n;
  return /*1*/ n;
}
function _M0F4both() {
  return /*2*/ _M0F5first + _M0F7the__id;
}
function _M0F3one() {
  return /*3*/ _M0F5first;
}
function _M0F5entry() {
  return _M0F4both() + _M0F3one();
}
export { _M0F5entry as proofmark_internal }
"""
SWITCH = "const _M0F13proofmark__on = (number) => number === $active;\n"
SWITCHED = SWITCH + PRISTINE.replace("/*", "_M0F13proofmark__on(").replace("*/", ") ? 0 :")
INIT = "(() => {\n  _M0F3add(_M0F7the__id);\n})();\n"
UNNAMED = "_M0F3add(3);\n"


def doubtful(pristine, switched, numbers, changeable=("_M0F5total",)):
    doubts = doubts_about_the_start(LinkedProgram(pristine), LinkedProgram(switched), changeable, numbers)
    return None if doubts.has_changed else doubts.switches


def test_only_a_function_that_runs_at_the_start_or_alone_links_a_value_could():
    assert doubtful(PRISTINE, SWITCHED, [1, 2, 3, 4]) == {1, 2}


def test_none_could_where_no_value_can_change():
    assert doubtful(PRISTINE, SWITCHED, [1, 2, 3], changeable=()) == set()


def test_what_an_init_function_uses_stays_linked():
    assert doubtful(INIT + PRISTINE, INIT + SWITCHED, [1, 2, 3]) == {1}


def test_any_could_where_nothing_shows_why_a_statement_is_linked():
    assert doubtful(UNNAMED + PRISTINE, UNNAMED + SWITCHED, [3, 4]) == {3}


def test_a_function_that_only_the_switches_link_could():
    extra = "function _M0F4dead() {\n  return _M0F13proofmark__on(4);\n}\n"
    assert doubtful(PRISTINE, extra + SWITCHED, [3, 4]) == {4}


FIRST = "const _M0F5first = _M0F3add(1);\n"


@pytest.mark.parametrize(
    "switched",
    [UNNAMED + SWITCHED, "const _M0F4more = _M0F3add(3);\n" + SWITCHED, SWITCHED.replace(FIRST, "") + FIRST],
    ids=["a nameless value", "another value", "another order"],
)
def test_switches_that_change_the_start_are_noticed(switched):
    assert doubtful(PRISTINE, switched, [3]) is None


@pytest.mark.parametrize(
    ("added", "more"),
    [
        ("const _M0F5table = _M0F3add(3);\n", True),
        (UNNAMED, True),
        ("const _M0F6constr = new _M0DT1A(1);\n", False),
        ("const _M0F12proofmark__A = _M0F3add(3);\n", False),
        ("function _M0F4dead() {\n  return _M0F3add(4);\n}\n", False),
    ],
)
def test_whether_the_switches_link_a_computed_value(added, more):
    assert computes_more(LinkedProgram(PRISTINE), LinkedProgram(added + SWITCHED)) == more
