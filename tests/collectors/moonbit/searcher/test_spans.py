"""A quantifier is decided only if every integer was accounted for."""

import math
import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.moonbit.searcher.contracts.spans import Span, Undecided, holds_for_some

SMALL = st.integers(-6, 6)
COMPARISONS = st.sampled_from([operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt])


def exists(test):
    return holds_for_some(test, -math.inf, math.inf, is_thorough=True)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(SMALL, SMALL, SMALL, SMALL, SMALL, COMPARISONS)
def test_a_bounded_quantifier_agrees_with_trying_each_number(low, high, factor, offset, other, compare):
    def test(number):
        return compare(offset - factor * number, other + number)

    assert holds_for_some(test, low, max(low, high), is_thorough=True) == any(map(test, range(low, max(low, high) + 1)))


def test_a_far_number_is_found():
    assert exists(lambda number: number == 10**12)
    assert not exists(lambda number: number > 10**12 and number < 10**12 + 1)


def test_what_holds_for_no_number_tried_stays_undecided():
    with pytest.raises(Undecided):
        exists(lambda number: number * number == 10**12)


def test_an_unknown_value_decides_nothing():
    with pytest.raises(Undecided):
        holds_for_some(lambda number: number == Span(), 0, 3, is_thorough=True)
