"""TAP, as Node and Perl really print it, and as the specification allows it."""

import subprocess

import pytest

from profiles.checks.formats import TestCounts as Counts
from profiles.checks.formats import Unreadable
from profiles.checks.formats.tap import tap_tests
from tests.support.running import write_tree

NODE = r"""
const { test, describe, it, after } = require('node:test');
test('no # SKIP', () => { console.log('ok 7') });
test('skipped', { skip: true }, () => {});
test('todo', { todo: true }, () => { throw new Error('x\n...\nok 9') });
test('fails # TODO', () => { throw new Error('Bail out!') });
describe('outer', () => { describe('inner', () => { it('a', () => {}); it('b', () => {}) }) });
describe('empty', () => {});
describe('hook', () => { after(() => { throw 1 }); it('c', () => {}) });
"""


def perl(script):
    return subprocess.run(["perl", "-MTest::More", "-e", script], capture_output=True, check=False).stdout


def test_nodes_empty_files_and_suites_are_no_tests_and_a_failed_hook_is_a_failure(tmp_path):
    write_tree(tmp_path, {"a.js": NODE, "empty.js": ""})
    argv = ["node", "--test", "--test-reporter=tap", "a.js", "empty.js"]
    printed = subprocess.run(argv, cwd=tmp_path, capture_output=True, check=False).stdout
    assert tap_tests(printed) == Counts(4, 2, 2)


@pytest.mark.parametrize(
    ("script", "counts"),
    [
        ('ok 1, "a # SKIP"; ok 0, "b # TODO"; done_testing', Counts(1, 1)),
        ("plan tests => 1; subtest a => sub { ok 1; ok 1; ok 0; done_testing }", Counts(2, 1)),
        ('subtest a => sub { plan skip_all => "no" }; SKIP: { skip "no", 2 } done_testing', Counts(0, 0, 3)),
        ('our $TODO = "x"; ok 1; ok 0; subtest a => sub { ok 0; done_testing }; done_testing', Counts(0, 0, 3)),
        ('TODO: { todo_skip "x", 1 } done_testing', Counts(0, 0, 1)),
        ('Test2::API::run_subtest("a", sub { ok 1; ok 1 }, { buffered => 1 }); ok 1; done_testing', Counts(3, 0)),
        ('plan skip_all => "no"', Counts(0, 0)),
    ],
)
def test_perl(script, counts):
    assert tap_tests(perl(script)) == counts


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("plan tests => 2; ok 1; exit 0", "plan 1..2, but reports 1"),
        ("ok 1; exit 0", "lacks a plan"),
        ('plan tests => 1; ok 1; BAIL_OUT("x")', "Bail out"),
        ("plan tests => 1; subtest a => sub { ok 1; kill 9, $$ }", "belong to no test"),
    ],
)
def test_perl_that_stops_early(script, words):
    with pytest.raises(Unreadable, match=words):
        tap_tests(perl(script))


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("\ufeffTAP version 14\r\n1..2\r\n\x1b[32mok 2\x1b[0m\r\nokay\r\nok 1", Counts(2, 0)),
        ("ok\nok\n1..2 # done\n", Counts(2, 0)),
        ("1..1\n    not ok\n    1..1\nok\n", Counts(0, 1)),
        ("1..1\n    not ok\n    1..1\nok # SKIP\n", Counts(0, 1)),
        ("1..1\n        ok\n        1..1\n    ok\n    1..1\nnot ok\n", Counts(1, 1)),
        ("1..1\n    1..0\nok\n", Counts(0, 0)),
        ("1..1\nok 1 - a {\n    1..1\n    not ok 1\n}\n", Counts(0, 1)),
        ("1..1\nok\n  ---\n  text: |\n    not ok\n\n    ...\n  ...\n", Counts(1, 0)),
        ("1..4\nnot ok # SKIP\nnot ok a#TODO\nnot ok # a # TODO\nnot ok # todos\n", Counts(0, 4)),
        ("1..3\nok # Skipped: no\nok a#skip\nok a \\\\# skip\n", Counts(0, 0, 3)),
        ("pragma +strict\n1..1\n# a\nok\npragma -strict\nnoise\n", Counts(1, 0)),
    ],
)
def test_what_the_specification_allows(text, counts):
    assert tap_tests(text.encode()) == counts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "lacks a plan"),
        ("TAP version 15\n1..1\nok", "another version"),
        ("1..1\nok\nok", "reports 2"),
        ("1..2\nok\nok: connected\n\tok", "reports 1"),
        ("1..2\nok 1\nok 1", "two tests"),
        ("1..2\nok 1\nok 3", "outside its plan"),
        ("ok\n1..2\nok", "after its closing plan"),
        ("1..1\nok\n1..1", "more than one plan"),
        ("1..1\n    1..2\n    ok\nok", "plan 1..2"),
        ("1..1\nok\n    ok\n    1..1\n", "belong to no test"),
        ("1..1\nok\n    bail out!", "Bail out"),
        ("1..1\nok\n  ---\n  a: 1", "YAML"),
        ("1..1\nok\n  ---\nnot ok\n  ...", "YAML"),
        ("1..1\nok\n  not ok", "indented"),
        ("pragma +strict\n1..1\nok\nnoise", "not TAP"),
        (" " * 400 + "ok", "nested"),
        ("1.." + "9" * 5000, "whole number"),
    ],
    ids=lambda value: value[:30],
)
def test_doubt_is_no_pass(text, words):
    with pytest.raises(Unreadable, match=words):
        tap_tests(text.encode())
