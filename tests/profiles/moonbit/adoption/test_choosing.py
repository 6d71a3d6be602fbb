from hypothesis import given
from hypothesis import strategies as st

from profiles.moonbit.adoption.choosing import fewest


def test_the_widest_test_is_not_taken_where_two_that_are_needed_cover_it():
    kills = {"wide": set("abcd"), "left": set("abx"), "right": set("cdy")}
    assert sorted(fewest(kills)) == ["left", "right"]


def test_of_equal_tests_the_first_is_taken():
    assert fewest({"short": {"a"}, "long": {"a"}, "idle": set()}) == ["short"]


@given(st.dictionaries(st.integers(0, 9), st.sets(st.sampled_from("abcdefgh"))))
def test_the_choice_kills_everything_and_needs_each_of_its_tests(kills):
    def killed(tests):
        return set().union(*(kills[test] for test in tests))

    chosen = fewest(kills)
    assert killed(chosen) == killed(kills)
    assert all(killed(set(chosen) - {test}) != killed(kills) for test in chosen)
