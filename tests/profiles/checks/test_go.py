"""The events and cover profiles of the real `go test`."""

import json
import subprocess

import pytest

from profiles.checks.formats import Tally, Unreadable
from profiles.checks.formats import TestCounts as Counts
from profiles.checks.formats.go import go_cover, go_tests
from tests.support.running import write_tree

TESTS = {
    "a": """
func TestA(t *T) { Abs(1); t.Run("x/y", func(*T) {}); t.Run("z", func(*T) {}) }
func TestA_(t *T) { println("--- PASS: TestFake (0.00s)") }
func TestSkips(t *T) { t.Run("x", func(t *T) { t.Skip() }) }
func BenchmarkA(*B) {}""",
    "b": "func TestB(*T) { Twice() }",
    "bad": """
func TestFails(t *T) { t.Run("x", func(t *T) { t.Fail() }); t.Run("y", func(*T) {}) }
func TestPanics(t *T) { t.Run("x", func(*T) { panic(1) }) }""",
    "hangs": "func TestHangs(*T) { select {} }",
    "broken": "func TestBroken(*T) { unknown() }",
}
MODULE = {
    "go.mod": "module example.com/m\n",
    "a/a.go": "package a\nfunc Abs(x int) int { if x < 0 { return -x }; return x }\nfunc Idle() { Abs(1); Abs(2) }\n",
    "b/b.go": 'package b\nimport "example.com/m/a"\nfunc Twice() int { return 2 * a.Abs(-1) }\n',
    "untested/a.go": "package untested\n",
    **{f"{name}/a_test.go": f'package {name}\nimport . "testing"\n{text}\n' for name, text in TESTS.items()},
}


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("go"), MODULE)


def go(module, *words):
    return subprocess.run(["go", *words], cwd=module, capture_output=True, check=False).stdout


def events(module, *words):
    return go(module, "test", "-vet=off", "-json", *words)


@pytest.mark.parametrize(
    ("words", "counts"),
    [
        ("-count=2 -bench=. -benchtime=1x ./a ./untested", Counts(3, 0, 1)),
        ("./bad", Counts(1, 2)),
        ("-timeout=50ms ./hangs", Counts(0, 1)),
        ("./broken", Counts(0, 1)),
    ],
)
def test_the_innermost_tests_count_once(module, words, counts):
    assert go_tests(events(module, *words.split())) == counts


def test_a_cached_result_or_a_cut_stream_is_refused(module):
    whole = events(module, "./b").rstrip()
    assert go_tests(whole) == go_tests(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n")) == Counts(1, 0)
    for length in range(1, len(whole)):
        with pytest.raises(Unreadable, match=r"cut short|other than an event"):
            go_tests(whole[:length])
    with pytest.raises(Unreadable, match=r'cached result for "example.com/m/b".*-count=1'):
        go_tests(events(module, "./b"))


def stream(*rows):
    return "\n".join(json.dumps(dict(zip(("Action", "Test"), row.split(), strict=False))) for row in rows).encode()


@pytest.mark.parametrize(
    "rows",
    [
        ("run A", "pass"),
        ("run A", "fail A", "pass"),
        ("run A", "fail A", "run A", "pass A", "pass"),
        ("build-fail",),
        ("fail", "start", "pass"),
    ],
)
def test_a_later_pass_hides_no_failure(rows):
    assert go_tests(stream(*rows)) == Counts(0, 1)


@pytest.mark.parametrize("data", [stream("pass A", "pass"), b"ok  \tm\t0.1s", b"[]", b"{}", b'{"Action": 1}'])
def test_what_go_does_not_print_is_refused(data):
    with pytest.raises(Unreadable):
        go_tests(data)


@pytest.mark.parametrize("mode", ["set", "count", "atomic"])
def test_coverage_agrees_with_go_tool_cover(module, mode):
    events(module, f"-covermode={mode}", f"-coverprofile={mode}", "-coverpkg=./a,./b", "./a", "./b")
    data = (module / mode).read_bytes()
    assert len(data.splitlines()) > len({line.split()[0] for line in data.splitlines()}), "no block is repeated"
    assert go_cover(data).files == {"example.com/m/a/a.go": Tally(3, 5), "example.com/m/b/b.go": Tally(1, 1)}
    assert go(module, "tool", "cover", f"-func={mode}").split()[-1].decode() == f"{4 / 6:.1%}"


def test_a_file_name_may_hold_colons_and_spaces():
    assert go_cover(b"\xef\xbb\xbfmode: set\r\nC:\\a b.go:1.1,2.2 3 1").files == {"C:/a b.go": Tally(3, 3)}


@pytest.mark.parametrize(
    "text",
    ["", "a:1.1,2.2 1 1", "mode: set\na:1.1,2.2 1", "mode: set\nmode: set", "mode: set\na:1.1,2.2 1 1\na:1.1,2.2 2 0"],
)
def test_a_malformed_profile_is_refused(text):
    with pytest.raises(Unreadable):
        go_cover(text.encode())
