"""The compiler cancels two terms of a sum that are alike, with their effects and their panics."""

import pytest

from tests.support.solving import is_proved, questions

TICK = "fn tick(xs : Array[Int]) -> Int { xs.push(1); xs.length() }\n"


@pytest.mark.parametrize(
    ("body", "is_equivalent"),
    [
        ("ignore((j + xs[i]) - xs[i]); if «i < 0 ⇒ false» { 1 } else { 2 }", False),
        ("ignore((j + xs[i]) - xs[j]); if «i < 0 ⇒ false» { 1 } else { 2 }", True),
        ("let ys = []; ignore(tick(ys) + (j - tick(ys))); if «ys.length() == 2 ⇒ true» { 1 } else { 2 }", False),
        ("let ys = []; ignore(tick(ys) + (j + tick(ys))); if «ys.length() == 2 ⇒ true» { 1 } else { 2 }", True),
    ],
)
def test_no_proof_rests_on_a_term_that_may_be_cancelled(body, is_equivalent):
    assert is_proved(questions(f"{TICK}fn f(xs : Array[Int], i : Int, j : Int) -> Int {{ {body} }}")) == is_equivalent
