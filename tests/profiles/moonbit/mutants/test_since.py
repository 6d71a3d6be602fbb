"""What `--since` selects beyond the changed lines, and the branches that must not meet its gate."""

import json

import pytest

from auditor.report import Scope
from auditor.results import reaches
from auditor.verdicts.scores import Summary
from cli.wiring.conduct import Order, snapshot_of
from profiles.model.facts.mutation import ChangedLines
from profiles.model.options import Options
from profiles.model.settings.profile import read_profile
from profiles.moonbit.mutants.inventory import take_inventory
from tests.support.projects import commit
from tests.support.running import campaign, proofmark, write_tree
from tests.support.runs.daily import FILES

BARE, HIGH, LOW = "bare/bare.mbt", "high/high.mbt", "low/low.mbt"
OUTER = {"outer/moon.pkg": 'import { "test/daily/low" }\n', "outer/a_test.mbt": "test { ignore(@low.half(2)) }\n"}
NEW = "pub fn third(a : Int) -> Int {\n  a / 3\n}\n"
EXCLUDE_THIRD = f'[[exclude_mutant]]\npath = "{LOW}"\nfunction = "third"\nreason = "mine"\n'


def inventory(root, before, after, profile_file=None):
    commit(root, FILES | OUTER | {"proofmark.toml": ""} | before)
    for name, content in after.items():
        (root / name).unlink() if content is None else write_tree(root, {name: content})
    profile = read_profile((profile_file or root / "proofmark.toml").read_bytes(), "proofmark.toml")
    order = Order(profile, root, Options(platform="linux", since="HEAD"), profile_file=profile_file)
    return take_inventory(profile, order.options, snapshot_of(order, b"").source)[1]


@pytest.mark.parametrize(
    ("after", "files"),
    [
        ({"outer/a_test.mbt": None}, {LOW}),
        ({"outer/a_test.mbt": None, "outer/moon.pkg": None}, {LOW}),
        ({"outer/moon.pkg": ""}, {LOW}),
        ({HIGH: FILES[HIGH].partition("test")[0]}, {HIGH, LOW}),
        ({"bare/moon.pkg": 'import { "test/daily/low" }\n'}, {BARE, LOW}),
        ({"bare/moon.pkg": "// A remark.\n", "moon.mod": FILES["moon.mod"] + 'version = "2.0.0"\n'}, set()),
        ({"moon.mod": 'name = "test/other"\n'}, {BARE, HIGH, LOW}),
        ({"turtles.toml": 'exclude = ["bare"]\n'}, {HIGH, LOW}),
        ({"proofmark.toml": "deny_warnings = true\n"}, {BARE, HIGH, LOW}),
        ({"proofmark.toml": "# A remark.\n"}, set()),
        ({"proofmark.toml": f'[[exclude_test]]\npath = "{HIGH}"\nreason = "mine"\n'}, {HIGH, LOW}),
        ({"proofmark.toml": EXCLUDE_THIRD}, {LOW}),
        ({"proofmark.toml": '[[exclude_file]]\npath = "outer/a_test.mbt"\nreason = "mine"\n'}, {LOW}),
        ({"outer/README.mbt.md": "```mbt test\nignore(1)\n```\n"}, {LOW}),
    ],
)
def test_a_changed_test_manifest_or_setting_selects_what_it_can_affect(tmp_path, after, files):
    assert {mutant.path for mutant in inventory(tmp_path, {}, after).mutants} == files


@pytest.mark.parametrize(
    "after",
    [
        {"proofmark.toml": EXCLUDE_THIRD},
        {"proofmark.toml": 'packages = ["high"]\n'},
        {"proofmark.toml": 'operators = ["comparison"]\n'},
        {"turtles.toml": 'exclude = ["low"]\n'},
        {"proofmark.toml": '[[exclude_package]]\npath = "low"\nreason = "mine"\n'},
        {"proofmark.toml": 'target = "wasm"\n', LOW: FILES[LOW] + '#cfg(target="js")\n' + NEW},
        {"proofmark.toml": 'target = "wasm"\n', LOW: FILES[LOW], "low/new.js.mbt": NEW},
        {LOW: FILES[LOW] + f"let hidden = {'(' * 90}1 + 1{')' * 90}\n"},
        {LOW: FILES[LOW] + "#turtles.skip\n" + NEW},
        {LOW: FILES[LOW] + "// turtles: skip\n" + NEW},
    ],
)
def test_new_code_that_the_change_itself_leaves_out_is_counted(tmp_path, after):
    found = inventory(tmp_path, {}, {LOW: FILES[LOW] + NEW} | after).changed_lines
    assert (found.mutants, found.newly_left_out) == ((), 1)


def test_so_is_code_that_a_profile_elsewhere_in_the_repository_newly_leaves_out(tmp_path):
    after = {LOW: FILES[LOW] + NEW, "ci/profile.toml": EXCLUDE_THIRD}
    assert inventory(tmp_path, {}, after, tmp_path / "ci/profile.toml").changed_lines.newly_left_out == 1


@pytest.mark.parametrize(
    ("before", "marker"), [({"proofmark.toml": EXCLUDE_THIRD}, ""), ({}, "#turtles.skip\n")], ids=["profile", "marker"]
)
def test_what_the_merge_base_leaves_out_is_not(tmp_path, before, marker):
    text = FILES[LOW] + marker + NEW
    found = inventory(tmp_path, before | {LOW: text}, {LOW: text.replace("a / 3", "a * 3")})
    assert found.changed_lines == ChangedLines((), 0, 0)


def test_deleting_the_tests_and_excluding_the_code_misses_the_gate(tmp_path):
    after = {LOW: FILES[LOW].partition("test")[0], "turtles.toml": 'include = ["nothing"]\n'}
    found = inventory(tmp_path, {}, after)
    assert not found.mutants
    assert not reaches(Summary(), Scope(since="HEAD", changed_lines=found.changed_lines), 1)


@pytest.mark.needs_tools
def test_the_changed_lines_must_reach_the_gate_by_themselves(tmp_path):
    root = commit(tmp_path / "module", FILES)
    write_tree(root, {LOW: FILES[LOW] + NEW + "test { ignore(third(1)) }\n"})
    run = campaign(root, "--since", "HEAD", "--no-triage", "--fail-under", "40")
    summary = run.report["summary"]
    assert (summary["runtime_score"] >= 40, summary["changed_lines_score"], run.process.returncode) == (True, 0, 1)
    assert "the changed lines by themselves have 0.0%" in run.process.stdout
    assert json.loads(proofmark("audit", run.folder, "--source-root", root, "--json").stdout)["status"] == "complete"


@pytest.mark.needs_tools
@pytest.mark.parametrize("also", [{}, {BARE: FILES[BARE].replace("a + a", "a - a")}], ids=["alone", "beside a mutant"])
def test_a_change_without_a_mutant_that_breaks_a_test_stops_the_run(tmp_path, also):
    word = 'fn word() -> String {\n  "a"\n}\ntest "word" { assert_eq(word(), "a") }\n'
    root = commit(tmp_path / "module", FILES | {"high/word.mbt": word})
    run = campaign(write_tree(root, {"high/word.mbt": word.replace('"a"', '"b"', 1)} | also), "--since", "HEAD")
    assert run.report["status"] == "blocked"
    assert "These tests fail on the unmutated source" in run.report["reason"]
