"""The two divisions on which a machine and arithmetic part."""

import pytest

from tests.support.solving import is_proved, questions, witnesses


@pytest.mark.parametrize(
    ("body", "witness"),
    [
        ("if a < 0 && b == -1 { «a / b > 0 ⇒ true» } else { true }", (-2147483648, -1)),
        ("if a == 1 && b >= 0 && b < 2 { «a / b == 1 ⇒ true» } else { true }", (1, 0)),
    ],
)
def test_an_edit_that_only_such_a_division_shows_is_not_equivalent(body, witness):
    asked = questions(f"fn f(a : Int, b : Int) -> Bool {{ {body} }}")
    assert not is_proved(asked)
    assert tuple(argument.value for argument in witnesses(asked)[0]) == witness
