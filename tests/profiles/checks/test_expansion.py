import msgspec
import pytest

from profiles.checks.expansion import expand, placeholders
from profiles.model.facts.checks import LeftOut
from profiles.model.reading import SettingsError
from profiles.model.settings.checks import ChecksProfile

TARGETS = {"argv": ["t", "{target}"], "matrix": {"target": ["js", "wasm"]}}
BUILD = {"name": "build", "builds": {"probe": "probe"}}
TWICE = {"runs": 2, "same_stdout": True}
EXAMPLES = {"examples": {"documents": ["a"], "package": "b"}}
LCOV = {"format": "lcov", "unit": "lines"}


def expanded(*checks, **keys):
    checks = [{"name": "a", "argv": ["a"]} | check for check in checks]
    return expand(msgspec.convert({"check": checks, **keys}, ChecksProfile))


def test_a_matrix_gives_every_combination_but_the_excluded():
    matrix = {
        "name": "test {target}",
        "argv": ["t", "{target}", "{mode}", "{{mode}}"],
        "matrix": {"target": ["js", "wasm"], "mode": ["debug", "release"]},
        "exclude": [{"where": {"target": "wasm", "mode": "debug"}, "reason": "slow"}],
    }
    expansion = expanded(matrix, {"needs": ["test {target}"]})
    names = ("test js (debug)", "test js (release)", "test wasm (release)")
    assert tuple(check.name for check in expansion.checks) == (*names, "a")
    assert expansion.checks[2].argv == ("t", "wasm", "release", "{mode}")
    assert expansion.checks[3].needs == names
    assert expansion.left_out == (LeftOut("test wasm (debug)", "slow"),)


def test_one_matrix_can_need_the_matching_check_of_another():
    checks = expanded({"name": "build", **TARGETS}, {"needs": ["build ({target})"], **TARGETS}).checks
    assert [check.needs for check in checks[2:]] == [("build (js)",), ("build (wasm)",)]


def test_paths_start_at_the_directory():
    keys = {"directory": "sub", "stdout": "./x/../out", "file": [{"path": "{tmp}/a"}], "unchanged": ["*.c", "!../d"]}
    (check,) = expanded(keys).checks
    assert (check.stdout, check.file[0].path, check.unchanged) == ("{root}/sub/out", "{tmp}/a", ("sub/*.c", "!d"))


def test_a_check_overrides_the_variables_of_the_profile():
    own = {"environment": {"B": "own"}, "pass_environment": ["A"]}
    (check,) = expanded(own, environment={"A": "1", "C": "1"}, pass_environment=["B", "D"]).checks
    assert (check.environment, check.pass_environment) == ({"B": "own", "C": "1"}, ("D", "A"))


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ([{}, {}], "check[1].name: an earlier check is also called 'a'"),
        ([{"name": "a (js)"}, TARGETS], "check[1].name"),
        (
            [BUILD, {"needs": ["biuld"]}],
            "check[1].needs[0]: no earlier check is called 'biuld'. Did you mean \"build\"",
        ),
        ([{"needs": ["a"]}], "check[0].needs[0]"),
        ([{**TARGETS, "argv": ["t", "{tagret}"]}], "matrix.target: {target} is not used"),
        ([{**TARGETS, "exclude": [{"where": {"target": "wams"}, "reason": "r"}]}], 'Did you mean "wasm"?'),
        ([{**TARGETS, "exclude": [{"where": {"targets": "js"}, "reason": "r"}]}], 'Did you mean "target"?'),
        ([{"matrix": {"t": ["js"]}, "exclude": [{"where": {"t": "js"}, "reason": "r"}]}], "leaves nothing to run"),
        ([{"matrix": {"root": ["a"]}}], "matrix.root: this name is already in use"),
        ([{"matrix": {axis: list("0123456789") for axis in "abcdefghij"}}], "at most 1000 checks"),
        ([{"argv": ["{probe}"]}, BUILD], "{probe} is used before"),
        ([BUILD, {**BUILD, "name": "again"}], "builds.probe: this name is already in use"),
        ([BUILD, {"argv": ["{probe}"], "repeat": TWICE}], 'Set copy = "shared"'),
        ([{"argv": [""]}], "argv: the program's name is empty"),
        ([{"environment": {"A": ""}, "pass_environment": ["A"]}], "environment.A"),
        ([{"stdout": "../out"}], "stdout: '../out' leaves the copy"),
        ([{"directory": "/srv"}], "directory: '/srv' leaves the copy"),
        ([{"file": [{"path": "{temp}/a"}]}], "braces that are not"),
        ([{"file": [{"path": "*.xml"}]}], "must name one file"),
        ([{"unchanged": ["{tmp}/a"]}], "is not in the source"),
        ([{"unchanged": ["!a"]}], "only leaves files out"),
        ([{"tests": {"format": "moon", "exactly": 2, "at_least": 2}}], "not both"),
        ([{"coverage": {"format": "moon-summary", "unit": "lines", "max_uncovered": 1}}], "counts points, not lines"),
        ([{"coverage": {"format": "coveralls", "unit": "lines"}}], "give a budget"),
        ([{"field": [{"at": "/a"}]}], "field[0]: give a comparison"),
        ([{"size": [{"path": "a", "by_percent": 30}]}], "size[0].by_percent: it needs smaller_than"),
        ([{"repeat": {"runs": 2}}], "say what must be identical"),
        ([{"repeat": TWICE, **EXAMPLES}], "neither repeat nor coverage"),
        ([{"coverage": {**LCOV, "min_percent": 90}, **EXAMPLES}], "neither repeat nor coverage"),
        ([{"tests": {"format": "junit"}, **EXAMPLES}], 'only with tests of format "moon"'),
        ([{}, TARGETS], "check[1].name: an earlier check is also called 'a'"),
        ([{"builds": {"tmp": "a"}}], "builds.tmp: this name is already in use"),
        ([{"matrix": {"probe": ["a"]}, **BUILD}], "builds.probe: this name is already in use"),
        ([{**BUILD, "repeat": TWICE}], "repeat: a new copy of the source shares no built file"),
        ([{**BUILD, **EXAMPLES}], "examples: a new copy of the source shares no built file"),
        ([{"environment": {"A": "\0"}}], "NUL character"),
        ([{"stdout": "/out", "directory": "sub"}], "stdout: '/out' leaves the copy"),
        ([{"stdout": "{tmp}//out"}], "leaves the copy"),
        ([{"stdout": "."}], "must name one file"),
    ],
)
def test_a_mistake_between_keys_is_reported_with_its_key(checks, message):
    with pytest.raises(SettingsError) as caught:
        expanded(*checks)
    assert message in str(caught.value)


def test_a_pinned_path_must_be_one_that_a_check_runs():
    with pytest.raises(SettingsError, match=r'Did you mean "\./tool"'):
        expanded({"argv": ["./tool"]}, pins={"./tol": "0" * 64})


def test_a_pin_may_name_a_path_that_runs_or_any_program():
    assert expanded({"argv": ["./tool"]}, pins={"./tool": "0" * 64, "cc": "0" * 64}).checks


@pytest.mark.parametrize(
    "keys",
    [
        {**BUILD, "repeat": {**TWICE, "copy": "shared"}},
        {"repeat": {"runs": 2, "same_files": ["a"]}},
        {"repeat": {"runs": 2, "same_fields": [{"at": ["/a"]}]}},
        {"tests": {"format": "moon", "at_least": 2}},
        {"tests": {"format": "moon", "exactly": 2}, **EXAMPLES},
        EXAMPLES,
        {"coverage": {**LCOV, "max_uncovered": 0}},
        {"coverage": {**LCOV, "min_percent": 90}},
        {"field": [{"at": "/a", "equals": False}]},
        {"size": [{"path": "a", "smaller_than": "b", "by_percent": 30}]},
    ],
)
def test_keys_that_go_together_give_one_check_in_the_root(keys):
    assert [check.directory for check in expanded(keys).checks] == ["{root}"]


def test_a_name_that_holds_every_axis_gets_no_suffix():
    assert [check.name for check in expanded({"name": "on {target}", **TARGETS}).checks] == ["on js", "on wasm"]


def test_doubled_braces_are_no_placeholder():
    assert placeholders(expanded({"argv": ["{{a}}", "{tmp}"]}).checks[0]) == ["tmp"]


def test_a_profile_may_hold_as_many_checks_as_the_limit(monkeypatch):
    monkeypatch.setattr("profiles.checks.expansion.MAX_CHECKS", 2)
    assert len(expanded(TARGETS).checks) == 2
    with pytest.raises(SettingsError, match="at most 2 checks"):
        expanded({"name": "first"}, TARGETS)
