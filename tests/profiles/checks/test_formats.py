import pytest

from profiles.checks import formats
from profiles.checks.formats import Coverage, Tally, Unreadable
from profiles.checks.formats import TestCounts as Counts
from profiles.checks.globs import selects, unmatched

SUMMARY = b"Total tests: 3, passed: 3, failed: 0."
CASE, OTHER_CASE = b'<testcase name="a"/>', b'<testcase name="b"/>'
SKIPPED = b'<testcase name="a"><skipped/></testcase>'
HIT, MISSED = b'<line number="1" hits="3"/>', b'<line number="1" hits="0"/>'


def suite(*cases, attributes=b""):
    return b"<testsuites><testsuite " + attributes + b">" + b"".join(cases) + b"</testsuite></testsuites>"


def node_report(*cases, passed, failed=0, cancelled=0):
    totals = f"<!-- tests 9 --><!-- pass {passed} --><!-- fail {failed} --><!-- cancelled {cancelled} -->"
    return b"<testsuites>" + b"".join(cases) + totals.encode() + b"</testsuites>"


def one_file(covered, total):
    return Coverage({"a.py": Tally(covered, total)})


def class_with(lines):
    return b'<class filename="a.py">' + lines + b"</class>"


def cobertura(*classes, totals=b'lines-covered="99"'):
    doctype = b'<?xml version="1.0"?><!DOCTYPE coverage SYSTEM "coverage-04.dtd">'
    return doctype + b"<coverage " + totals + b"><classes>" + b"".join(classes) + b"</classes></coverage>"


def coveralls(name, lines=b"[null, 0, 2]"):
    return b'{"source_files": [{"name": "' + name + b'", "source": "a\\nb", "coverage": ' + lines + b"}]}"


@pytest.mark.parametrize(
    ("parse", "data", "expected"),
    [
        (formats.moon_tests, b"hello\r\n" + SUMMARY + b"\r\n", Counts(3, 0)),
        (formats.moon_tests, b"Total tests: 3, passed: 2, failed: \x1b[31m1\x1b[0m.\n", Counts(2, 1)),
        (formats.moon_tests, SUMMARY + b" [js]\n" + SUMMARY + b" [wasm-gc]\n", Counts(6, 0)),
        (formats.junit_tests, b"\xef\xbb\xbf" + suite(CASE, OTHER_CASE, attributes=b'tests="9"'), Counts(2, 0)),
        # pytest-rerunfailures lists each failed attempt as if it had passed. Node's tests may share a name.
        (formats.junit_tests, suite(CASE, OTHER_CASE, CASE, attributes=b'tests="2"'), Counts(2, 0)),
        (formats.junit_tests, suite(CASE, SKIPPED, CASE, attributes=b'tests="1"'), Counts(0, 0, 1)),
        (
            formats.junit_tests,
            suite(CASE, b'<testcase name="a" classname="B"/>', attributes=b'tests="9"'),
            Counts(2, 0),
        ),
        (formats.junit_tests, suite(CASE, CASE, attributes=b'tests="2"'), Counts(2, 0)),
        (formats.junit_tests, node_report(CASE, CASE, passed=2), Counts(2, 0)),
        # Node lists an empty `describe` as a test, and no failure of a test that has subtests.
        (formats.junit_tests, node_report(CASE, OTHER_CASE, passed=1), Counts(1, 0)),
        (formats.junit_tests, node_report(CASE, passed=2, failed=1, cancelled=2), Counts(1, 3)),
        (formats.junit_tests, suite(b'<testcase status="FAIL"><skipped/></testcase>'), Counts(0, 1)),
        (formats.junit_tests, suite(CASE, b"<testcase><skipped/></testcase>"), Counts(1, 0, 1)),
        (formats.junit_tests, suite(b'<testcase status="notrun"/>'), Counts(0, 0, 1)),
        (formats.junit_tests, suite(b"<testcase><failure/><error/><skipped/></testcase>"), Counts(0, 1)),
        (formats.junit_tests, suite(CASE, attributes=b'errors="2"'), Counts(1, 2)),
        (formats.junit_tests, suite(CASE, b"<error>no import</error>"), Counts(1, 1)),
        (formats.junit_tests, suite(suite(CASE), CASE), Counts(2, 0)),
        (formats.junit_tests, suite(CASE).decode().encode("utf-16"), Counts(1, 0)),
        (formats.moon_summary, b"Step: 1/2\na\\b.mbt: 21/22\r\n", Coverage({"a/b.mbt": Tally(21, 22)})),
        (formats.moon_summary, b"a.mbt: 1/2\nTotal: 6/7\n", Coverage({"a.mbt": Tally(1, 2)}, unlisted=5)),
        (formats.coveralls, coveralls(rb"src\core\x.mbt"), Coverage({"src/core/x.mbt": Tally(1, 2)})),
        (formats.coveralls, coveralls(rb"src\new\tree.mbt"), Coverage({"src/new/tree.mbt": Tally(1, 2)})),
        (formats.coveralls, coveralls(rb"src\util.mbt"), Coverage({"src/util.mbt": Tally(1, 2)})),
        (formats.coveralls, coveralls(rb"src\\a\/caf\u00e9.mbt"), Coverage({"src/a/café.mbt": Tally(1, 2)})),
        (formats.cobertura, cobertura(class_with(b"<methods>" + HIT + b"</methods>" + MISSED)), one_file(1, 1)),
        # coverage.py gives one name to the files of different source folders.
        (formats.cobertura, cobertura(class_with(HIT), class_with(MISSED)), one_file(1, 2)),
        (formats.cobertura, cobertura(class_with(MISSED), totals=b'lines-valid="1" lines-covered="0"'), one_file(0, 1)),
        (
            formats.lcov,
            b"TN:\r\nSF:{root}/a.py\r\nFN:1,f\r\nDA:1,2,ab\r\nDA:2,0\r\nLF:2\r\nend_of_record",
            one_file(1, 2),
        ),
        (formats.lcov, b"SF:a.py\nDA:1,1\nDA:1,0\nend_of_record\nSF:a.py\nDA:1,0\nend_of_record\n", one_file(1, 2)),
        (formats.cobertura, cobertura(class_with(HIT), totals=b'lines-valid="1"'), one_file(1, 1)),
        (formats.junit_tests, suite(b'<testcase failures="a"/>'), Counts(1, 0)),
        (formats.junit_tests, b"<testsuite>" * 100 + b"</testsuite>" * 100, Counts(0, 0)),
        (formats.moon_summary, b"a.mbt: 1/2\nTotal: 1/2\n", Coverage({"a.mbt": Tally(1, 2)})),
        (formats.json_document, b"5", 5),
        (formats.lcov, b"SF:a.py\nend_of_record\n", one_file(0, 0)),
    ],
)
def test_reports_are_read(parse, data, expected):
    assert parse(data) == expected


@pytest.mark.parametrize(
    ("parse", "data", "problem"),
    [
        (formats.moon_tests, b"Warning: no test entry found.\n", "has no line"),
        (formats.moon_tests, SUMMARY[:-3], "malformed"),
        (formats.moon_tests, b"Total tests: 3, passed: 4, failed: 0.", "malformed"),
        (formats.moon_tests, SUMMARY + b"\n" + SUMMARY, "more than one"),
        (formats.moon_tests, SUMMARY + b" [js]\nTotal tests: 0, passed: 0, failed: 0. [wasm]", "backend wasm"),
        (formats.moon_tests, SUMMARY + b" [js]\n" + SUMMARY, "more than one"),
        (formats.moon_tests, (SUMMARY + b" [js]\n") * 2, "more than one"),
        (formats.moon_summary, b"a.mbt: 1/2\nTotal: 0/1\n", "add up"),
        (formats.json_document, b'{"a":' * 101 + b"1" + b"}" * 101, "100 levels"),
        (formats.junit_tests, b"", "not well-formed"),
        (formats.junit_tests, suite(CASE)[:-5], "not well-formed"),
        (formats.junit_tests, b'<?xml version="1.0" encoding="nonsense"?><testsuite/>', "not well-formed"),
        (formats.junit_tests, b"<html>" + CASE + b"</html>", "does not begin with"),
        (formats.junit_tests, b"<!DOCTYPE a [<!ENTITY c '" + CASE + b"'>]><testsuite>&c;</testsuite>", "entities"),
        (formats.junit_tests, b"<testsuite>" * 101, "nested"),
        (formats.junit_tests, suite(CASE, attributes=b'failures="-1"'), "not a whole number"),
        (formats.moon_summary, b"a.mbt: 3/2\n", "more as covered"),
        (formats.moon_summary, b"a.mbt: 1/2\nb.mbt: 1/", "malformed"),
        (formats.moon_summary, b"a.mbt: 1/2\na.mbt: 2/2\n", "twice"),
        (formats.moon_summary, b"a.mbt: 1/2\nTotal: 2/2\n", "add up"),
        (formats.coveralls, coveralls(b"a")[:-2], "not one JSON value"),
        (formats.coveralls, coveralls(b"a").replace(b"a\\nb", b"a\\qb"), "not one JSON value"),
        (formats.coveralls, coveralls(b"a", b"[true]"), "malformed entry"),
        (formats.coveralls, coveralls(b"a", b"[-1]"), "malformed entry"),
        (formats.coveralls, b"[]", "has no list"),
        (formats.cobertura, cobertura(b'<class filename="a"><line number="1"/></class>'), "not a whole number"),
        (formats.cobertura, cobertura(b'<line number="1" hits="1"/>'), "outside any class"),
        (formats.cobertura, cobertura(class_with(HIT), totals=b'lines-valid="2" lines-covered="1"'), "does not list"),
        (formats.cobertura, cobertura(b"<class>" + HIT + b"</class>"), "without a file name"),
        (formats.cobertura, cobertura(class_with(class_with(HIT))), "inside another"),
        (formats.junit_tests, suite(b"<testcase>" + CASE + b"</testcase>"), "inside another"),
        (formats.lcov, b"SF:a\nDA:1,1\n", "cut short"),
        (formats.lcov, b"SF:a\nDA:1,0\nSF:b\nDA:1,1\nend_of_record\n", "cut short"),
        (formats.lcov, b"DA:1,1\n", "outside any"),
        (formats.lcov, b"end_of_record\n", "outside any"),
        (formats.lcov, b"SF:a\nDA:1,-1\nend_of_record\n", "not a whole number"),
        (formats.lcov, b"SF:a\nDA:1\nend_of_record\n", "not a whole number"),
        (formats.json_document, b'{"a": 1, "a": 2}', "unique keys"),
        (formats.json_document, b'{"a": NaN}', "finite numbers"),
        (formats.json_document, b"[" * 101 + b"]" * 101, "100 levels"),
    ],
)
def test_a_doubtful_report_is_unreadable(parse, data, problem):
    with pytest.raises(Unreadable, match=problem):
        parse(data)


@pytest.mark.parametrize(
    "parse", [formats.junit_tests, formats.cobertura, formats.coveralls, formats.lcov, formats.json_document]
)
def test_an_oversized_report_is_refused(parse):
    with pytest.raises(Unreadable, match="limit of 32 MiB"):
        parse(bytes(formats.MAX_REPORT_BYTES + 1))


@pytest.mark.parametrize(
    "shown",
    [
        b"a.c: \x1b[01;35m\x1b[Kwarning\x1b[m\x1b[K",  # GCC
        b"a.c: \x1b[38:5:3mwarning\x1b(B\x1b[m",
        b"\x1b]8;;file:a.c\x07a.c\x1b]8;;\x1b\\: warning",
    ],
)
def test_what_a_terminal_does_not_show_is_no_part_of_the_text(shown):
    assert formats.plain(shown) == "a.c: warning"


def test_pointers_follow_rfc_6901():
    document = {"a/b": [{"~": None}], "": 1, "text": "ab"}
    assert formats.value_at(document, "/a~1b/0/~0") is None
    assert formats.value_at(document, "/") == 1
    for pointer in ("/a~1b/1", "/a~1b/-1", "/a~1b/00", "/a", "//a", "/text/0"):
        with pytest.raises(Unreadable, match="no value at"):
            formats.value_at(document, pointer)


@pytest.mark.parametrize(
    ("patterns", "path", "expected"),
    [
        (["**/*.mbti"], "pkg.mbti", True),
        (["**/*.mbti"], ".a/b/pkg.mbti", True),
        (["*.mbti"], "a/pkg.mbti", False),
        (["src"], "src/a/b", True),
        (["src"], "src2/a", False),
        (["."], "a", True),
        (["!a/b", "a"], "a/b/c", False),
        (["app/[id].ts"], "app/[id].ts", True),
        (["app/[id]/*.[ch]"], "app/[id]/a.c", True),
        (["[^a]"], "a", True),
        (["[^a]"], "b", False),
        (["[[:alpha:]]"], "a", False),
        # A coverage report may name its files in these ways.
        (["**/a.c"], "../a.c", True),
        (["**/a.c"], "./a.c", True),
        (["*/usr"], "/usr/a.c", True),
        # A matcher that backtracks would never finish these.
        (["*[a]" * 30 + "b"], "a" * 100, False),
        (["**/a/" * 30 + "b"], "a/" * 100 + "c", False),
        ([], "a", False),
    ],
)
def test_patterns(patterns, path, expected):
    assert selects(patterns, path) is expected


def test_a_pattern_is_unmatched_if_all_that_it_selects_is_left_out():
    assert unmatched(["a", "!a/b"], ["a/b"]) == "a"
    assert unmatched(["a", "!a/b"], ["a/c"]) is None
