"""A line counts once, a hit count may have any size, and what is no test does not count as one."""

import pytest

from auditor.releases.format_1.counting import FIRST_COUNTING
from profiles.checks.formats import COUNTING, Tally, Unreadable, coverage_reader, junit_tests
from profiles.checks.formats import TestCounts as Counts


def cobertura(*parts, name="a", sources=1):
    def lines(hits):
        return "".join(f'<line number="{number}" hits="{count}"/>' for number, count in hits.items())

    classes = "".join(f'<class name="{label}" filename="{name}">{lines(hits)}</class>' for label, hits in parts)
    return "cobertura", f"<coverage><sources>{'<source/>' * sources}</sources>{classes}</coverage>"


def lcov(*parts, name="a"):
    def lines(hits):
        return "".join(f"DA:{number},{count}\n" for number, count in hits.items())

    return "lcov", "".join(f"TN:{label}\nSF:{name}\n{lines(hits)}end_of_record\n" for label, hits in parts)


def coveralls(*parts):
    return "coveralls", f'{{"source_files": [{{"name": "a", "coverage": [{", ".join(parts[0][1].values())}]}}]}}'


def tally(report, counting=COUNTING):
    return coverage_reader(report[0], counting)(report[1].encode()).files["a"]


@pytest.mark.parametrize("write", [cobertura, lcov])
@pytest.mark.parametrize(
    ("parts", "name", "today", "first"),
    [
        ([("A", {1: 1, 2: 0}), ("B", {1: 1}), ("C", {1: 1})], "a", (1, 2), (3, 4)),
        ([("A", {1: 1, 2: 0}), ("A", {1: 1}), ("A", {1: 1})], "a", (1, 2), (3, 4)),
        ([("A", {1: 1, 2: 0}), ("A", {1: 5, 2: 0})], "a", (1, 2), (2, 4)),
        ([("A", {1: 1, 2: 0}), ("B", {1: 0, 2: 1})], "a", (2, 2), (2, 4)),
        ([("A", {1: 1, 2: 0}), ("A", {1: 0, 2: 1})], "{root}/a", (2, 2), (2, 4)),
        ([("A", {1: 1, 2: 0}), ("A", {1: 0, 2: 1})], "a", (2, 4), (2, 4)),  # perhaps two files
    ],
)
def test_a_line_counts_once_but_not_in_a_ledger_of_the_first_release(write, parts, name, today, first):
    report = write(*parts, name=name)
    assert (tally(report), tally(report, FIRST_COUNTING)) == (Tally(*today), Tally(*first))


def test_files_of_one_name_in_two_source_folders_count_apart():
    assert tally(cobertura(("a", {1: 1, 2: 0}), ("a", {1: 1, 2: 0}), sources=2)) == Tally(2, 4)


@pytest.mark.parametrize("write", [cobertura, lcov, coveralls])
@pytest.mark.parametrize("hits", ["1e+21", "1.2345E7", "3.0", "9" * 400])
def test_a_large_count_is_a_hit(write, hits):
    assert tally(write(("A", {1: hits, 2: "0.0"}))) == Tally(1, 2)
    with pytest.raises(Unreadable):
        tally(write(("A", {1: hits, 2: "0.0"})), FIRST_COUNTING)


@pytest.mark.parametrize("write", [cobertura, lcov, coveralls])
@pytest.mark.parametrize("hits", ["0.5", "1e-9", "-1", "NaN", "Infinity"])
def test_what_is_no_count_is_refused(write, hits):
    with pytest.raises(Unreadable):
        tally(write(("A", {1: hits})))


@pytest.mark.parametrize(
    ("cases", "today", "first"),
    [
        ('<testcase name="{root}/no tests.test.js"/><!-- pass 1 -->', (0, 0), (1, 0)),
        ('<testcase name="reads index.js"/><!-- pass 1 -->', (1, 0), (1, 0)),
        ('<testcase name="a.test.js"><failure/></testcase><!-- pass 0 -->', (0, 1), (0, 1)),
        ('<testcase name="a.test.js"/>', (1, 0), (1, 0)),
        ('<testcase><skipped type="todo"/><failure/></testcase><!-- fail 0 -->', (0, 0, 1), (0, 1)),
        ('<testcase status="notrun"><skipped message="Unable to find executable"/></testcase>', (0, 1), (0, 0, 1)),
    ],
)
def test_the_known_slips_of_node_and_ctest_are_corrected(cases, today, first):
    report = f"<testsuites>{cases}</testsuites>".encode()
    assert (junit_tests(report), junit_tests(report, FIRST_COUNTING)) == (Counts(*today), Counts(*first))
