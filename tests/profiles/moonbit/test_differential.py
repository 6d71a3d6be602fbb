"""A seeded sample of what `python -m benchmarks.differential` does on many programs."""

import pytest

from benchmarks.differential import model
from benchmarks.differential.__main__ import comparisons
from benchmarks.differential.comparison import AGREED, DIFFERED
from benchmarks.differential.programs import Generated, generate


def test_nothing_differs_from_the_compiler():
    found = [each for _, each in comparisons(seed=0, programs=150, contracted=12, mutated=3, builds=1, exact=1)]
    assert [one.difference for each in found for one in each if one.outcome == DIFFERED] == []
    agreed = [sum(one.outcome == AGREED for one in each) for each in found]
    assert agreed[0] > 70 and len(agreed) == 5 and all(agreed), agreed


def test_the_seed_and_the_number_decide_a_program():
    assert generate(1, 7) == generate(1, 7) != generate(2, 7)


@pytest.mark.parametrize(
    ("results", "outcome"), [((4, 0, 1, -2147483647), AGREED), ((4, 0, 2, 0), DIFFERED), ((4, "panic", 1, 0), DIFFERED)]
)
def test_a_result_that_the_model_rules_out_is_a_difference(results, outcome):
    program = Generated("program_0", "", "let cell = Cell::{ n: a, m: 0, k: 0 }; hold(cell).held.n += 1; cell.n")
    assert [each.outcome for each in model.compare([program], [results])] == [outcome]
