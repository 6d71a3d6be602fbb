import msgspec
import pytest

from profiles.checks.expansion import expand
from profiles.checks.facts import LeftOut
from profiles.checks.schema import ChecksProfile
from profiles.reading import SettingsError

TARGETS = {"argv": ["t", "{target}"], "matrix": {"target": ["js", "wasm"]}}
BUILD = {"name": "build", "builds": {"probe": "probe"}}
TWICE = {"runs": 2, "same_stdout": True}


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
        ([{"repeat": TWICE, "examples": {"documents": ["a"], "package": "b"}}], "neither repeat nor coverage"),
    ],
)
def test_a_mistake_between_keys_is_reported_with_its_key(checks, message):
    with pytest.raises(SettingsError) as caught:
        expanded(*checks)
    assert message in str(caught.value)


def test_a_pinned_path_must_be_one_that_a_check_runs():
    with pytest.raises(SettingsError, match=r'Did you mean "\./tool"'):
        expanded({"argv": ["./tool"]}, pins={"./tol": "0" * 64})
