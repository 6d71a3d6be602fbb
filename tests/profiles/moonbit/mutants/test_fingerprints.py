import pytest

from profiles.moonbit.mutants.fingerprints import fingerprints

GRADE = """pub fn grade(points : Int, bonus : Int) -> Bool {
  if points < 0 { return false }
  if bonus < 0 { return false }
  let total = points + bonus + 1
  total > 10 && bonus > 0 || points == 100
}
"""
REFORMATTED = """///|
/// Whether these points pass.
pub fn grade(
  points : Int,
  bonus : Int,
) -> Bool {
  if points < 0 {
    return false // no such thing
  }
  if bonus < 0 {
    return false
  }
  let total = points +
    bonus +
    1
  (total > 10 && bonus > 0) || points == 100
}
"""
OTHER = "fn other(points : Int) -> Bool { if points < 0 { return false }; true }\n"


def names(text, path="shop/a.mbt"):
    return [name for _, name in sorted(fingerprints(path, text.encode()).items())]


def name_at(text, before, original):
    start = text.index(before) + len(before)
    places = fingerprints("shop/a.mbt", text.encode())
    return [name for (offset, end, _), name in places.items() if (offset, end) == (start, start + len(original))]


def test_every_mutant_has_a_name_of_its_own():
    found = names(GRADE + OTHER) + names(GRADE, "bank/a.mbt")
    assert len(set(found)) == len(found) > 40


@pytest.mark.parametrize(
    "text", [REFORMATTED, f"// Licence: é\n\n{GRADE}", GRADE.replace("\n", "\r\n"), f"\ufeff{GRADE}", OTHER + GRADE]
)
def test_names_outlast_layout_comments_and_other_code(text):
    assert names(text)[-len(names(GRADE)) :] == names(GRADE)


def test_names_outlast_a_move_to_another_file_of_the_package():
    assert names(GRADE, "shop/b.mbt") == names(GRADE)


def test_names_outlast_a_new_statement_in_the_same_function():
    longer = GRADE.replace("  if points", "  if points + 1 > 99 { return false }\n  if points")
    assert set(names(GRADE)) < set(names(longer))


def test_an_edit_of_its_own_statement_gives_a_mutant_a_new_name():
    edited = GRADE.replace("bonus + 1", "bonus + 2")
    assert name_at(edited, "= points ", "+") != name_at(GRADE, "= points ", "+")
    assert name_at(edited, "total ", ">") == name_at(GRADE, "total ", ">")


def test_twins_keep_their_names_when_they_change_places():
    first, second = GRADE.splitlines(keepends=True)[1:3]
    swapped = GRADE.replace(first + second, second + first)
    assert name_at(swapped, "bonus < 0 { return ", "false") == name_at(GRADE, "bonus < 0 { return ", "false") != []


def test_no_twin_takes_over_the_name_of_one_that_is_deleted():
    def sums(count):
        return "fn f(n : Int) -> Unit {\n" + "  ignore(n + 1)\n" * count + "}\n"

    def of_the_last_two(text):
        return {name for (*_, new), name in sorted(fingerprints("a.mbt", text.encode()).items())[-2:] if new == "-"}

    assert len(of_the_last_two(sums(4))) == 2
    assert of_the_last_two(sums(4)).isdisjoint(names(sums(3), "a.mbt"))


def test_methods_of_two_traits_and_starts_of_two_files_are_told_apart():
    methods = "impl A for T with f(self) { self.n + 1 }\n", "impl B for T with f(self) { self.n + 1 }\n"
    start = "fn init { ignore(1 + 1) }\n"
    assert set(names(methods[0], "a.mbt")).isdisjoint(names(methods[1], "b.mbt"))
    assert set(names(start, "a.mbt")).isdisjoint(names(start, "b.mbt"))
