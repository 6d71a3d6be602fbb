"""Which switches could change a program's start, on JavaScript in the shape that the linker writes."""

import pytest

from profiles.moonbit.switched.linking import computes_more, may_change_the_start

PRISTINE = """class $PanicError extends Error {}
_M0DT1A.prototype.$tag = 0;
_M0FPB12random__seed();
const _M0F5first = _M0F3add(1);
const _M0F7the__id = _M0F3add(2);
function _M0F3add(n) {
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
SWITCHED = PRISTINE.replace("/*", "_M0F13proofmark__on(").replace("*/", ") ? 0 :")
ACTING = ["first", "the_id"]
INIT = "(() => {\n  _M0F3add(3);\n})();\n"


def test_only_a_function_that_runs_at_the_start_or_alone_links_a_value_could():
    assert may_change_the_start(PRISTINE, SWITCHED, ACTING, [1, 2, 3, 4]) == {1, 2}
    assert may_change_the_start(PRISTINE, SWITCHED, ["first"], [2, 3]) == set()


def test_any_could_where_a_statement_at_the_start_has_no_name():
    assert may_change_the_start(INIT + PRISTINE, INIT + SWITCHED, ACTING, [3, 4]) == {3}


def test_a_function_that_only_the_switches_link_could():
    extra = "function _M0F4dead() {\n  return _M0F13proofmark__on(4);\n}\n"
    assert may_change_the_start(PRISTINE, extra + SWITCHED, ACTING, [3, 4]) == {4}


@pytest.mark.parametrize(
    "switched",
    [INIT + SWITCHED, "const _M0F4more = _M0F3add(3);\n" + SWITCHED, "const _M0F7the__id = 0;\n" + SWITCHED],
    ids=["a nameless value", "another value", "another order"],
)
def test_switches_that_change_the_start_are_noticed(switched):
    assert may_change_the_start(PRISTINE, switched, [*ACTING, "more"], [3]) is None


@pytest.mark.parametrize(
    ("added", "more"),
    [
        ("const _M0F5table = _M0F3add(3);\n", True),
        (INIT, True),
        ("const _M0F6constr = new _M0DT1A(1);\n", False),
        ("const _M0F12proofmark__A = _M0F3add(3);\n", False),
        ("function _M0F4dead() {\n  return _M0F3add(4);\n}\n", False),
    ],
)
def test_whether_the_switches_link_a_computed_value(added, more):
    assert computes_more(PRISTINE, added + SWITCHED) == more
