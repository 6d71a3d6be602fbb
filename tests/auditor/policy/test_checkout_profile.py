"""`--source-root` says how the run's profile differs from the checkout's own."""

import json

import pytest

from auditor.policy.checkout_profile import profile_differences
from profiles.model.settings.checks import RecordProfile
from profiles.model.settings.profile import read_profile
from tests.support.projects import run_checks
from tests.support.running import campaign, proofmark, write_tree

OK, LICENCES = {"name": "ok", "argv": ["true"]}, {"name": "licences", "argv": ["false"]}
JS, WASM = (OK | {"matrix": {"target": [target]}} for target in ("js", "wasm"))
SHARED = [{"path": f"{number}.mbt", "reason": "slow"} for number in range(50)]


def written(**keys):
    return read_profile(json.dumps(keys).encode(), "profile.json")


def checks(*check, **keys):
    return written(profile="checks", check=check, **keys)


def equals(value):
    return checks(OK | {"field": [{"at": "/ok", "equals": value}]})


@pytest.mark.parametrize(
    ("recorded", "own", "words", "narrows"),
    [
        (checks(OK), checks(OK, LICENCES), '"licences" of your checkout\'s proofmark.toml: the run left it out', True),
        (checks(JS), checks(JS, WASM), "the run left it out", True),
        (checks(OK), checks(OK | {"argv": ["make"]}), '`argv`, the run has ["true"], and yours ["make"]', True),
        (checks(OK), checks(OK | {"output_lacks": ["x"]}), '`output_lacks`, the run has none, and yours ["x"]', True),
        (equals(1), equals(True), '"equals":true', True),
        (checks(OK, environment={"SKIP": "1"}), checks(OK), '`environment`, the run has {"SKIP":"1"}', True),
        (checks(OK | {"proves": "All."}), checks(OK), '`proves`, the run has "All."', False),
        (checks(OK, LICENCES), checks(OK), "the run also had licences", False),
        (checks(OK, LICENCES), checks(LICENCES, OK), "order", False),
        (written(), checks(OK), "its profile is checks, and the run's mutation", True),
        (RecordProfile(("true",)), checks(OK), '"ok" of your', True),
        (checks(OK), written(), "its profile is mutation, and the run's checks", False),
        (written(operators=["boundary"]), written(), '`operators`, the run has ["boundary"], and yours none', False),
        (written(exclude_mutant=SHARED), written(exclude_mutant=SHARED[:-1]), 'the run has [{"path":"49.mbt"', False),
    ],
)
def test_each_difference_is_told(recorded, own, words, narrows):
    found = list(profile_differences(recorded, own))
    assert words in " ".join(each.not_checked for each in found)
    assert any(each.narrowing for each in found) == narrows


@pytest.mark.parametrize("own", [None, checks(JS | {"timeout_seconds": 600}, WASM)])
def test_no_profile_or_the_same_in_other_words_is_no_difference(own):
    assert list(profile_differences(checks(JS, WASM), own)) == []


def audited(run, policy=None, *options):
    if policy is not None:
        files = {"policy.toml": policy or "allow_narrowed_scope = false"}
        options += ("--policy", write_tree(run.root.parent, files) / "policy.toml")
    process = proofmark("audit", run.folder, "--source-root", run.root, "--json", *options)
    report = json.loads(process.stdout)
    said = [line for line in report["audit"]["not_checked"] if "proofmark.toml" in line]
    return process.returncode, [finding["code"] for finding in report["findings"]], said


TWO = 'profile = "checks"\ncheck = [{ name = "ok", argv = ["true"] }, { name = "licences", argv = ["true"] }]\n'


def test_a_dropped_check_is_named_and_a_policy_refuses_it(tmp_path):
    root = write_tree(tmp_path / "project", {"proofmark.toml": TWO})
    run = run_checks(root, {"check": [OK]})
    said = ['The check "licences" of your checkout\'s proofmark.toml: the run left it out.']
    assert audited(run) == (0, [], said)
    assert audited(run, "") == (2, ["scope-narrowed"], said)
    assert audited(run, "allow_narrowed_scope = true") == (0, [], said)
    assert audited(run, 'profile = "run.json"') == (0, [], said)
    assert audited(run, "", "--profile", tmp_path / "run.json") == (0, [], said)
    assert audited(campaign(root, name="whole"), "") == (0, [], [])


def test_a_policy_that_names_the_recorded_command_expects_no_checks(tmp_path):
    run = campaign(write_tree(tmp_path / "project", {"proofmark.toml": TWO}), "--list")
    assert proofmark("record", "--artifact-dir", run.folder, "--", "true", cwd=run.root).returncode == 0
    assert audited(run, 'command = ["true"]')[:2] == (0, [])
    assert audited(run, "")[:2] == (2, ["scope-narrowed"])


@pytest.mark.parametrize("files", [{"proofmark.toml": "check = ["}, {"proofmark.toml/file": ""}])
def test_a_profile_that_cannot_be_read_is_said_so_and_stops_nothing(tmp_path, files):
    code, findings, [said] = audited(run_checks(write_tree(tmp_path / "project", files), {"check": [OK]}), "")
    assert (code, findings, "cannot be read" in said) == (0, [], True)
