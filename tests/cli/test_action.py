"""The GitHub Action and its workflow: linted, and the Action's shell run as a runner would."""

import json
import os
import re
import site
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ledger.keys import fingerprint, load_public_key
from tests.support.projects import commit
from tests.support.running import PROJECT, proofmark, write_module, write_tree

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
WORKFLOW = (PROJECT / "examples/github/proofmark.yml").read_text()
INSTALL, *STEPS = ACTION["runs"]["steps"]
SOURCE = "pub fn next(n : Int) -> Int { n + 1 }\ntest { assert_eq(next(1), 2) }\n"
WEAK = "pub fn twice(n : Int) -> Int { n + n }\ntest { assert_eq(twice(0), 0) }\n"


def lint(folder, workflow):
    commit(folder, {".github/workflows/one.yml": workflow, ".proofmark/tool/action.yml": json.dumps(ACTION)})
    return subprocess.run(["actionlint"], cwd=folder, capture_output=True, text=True)


def test_the_workflow_passes_actionlint_which_reads_the_actions_inputs(tmp_path):
    done = lint(tmp_path / "right", WORKFLOW)
    assert (done.returncode, done.stdout) == (0, "")
    assert "fail-on-all" in lint(tmp_path / "wrong", WORKFLOW.replace("fail-on-survivors", "fail-on-all")).stdout


def test_the_actions_steps_pass_actionlint(tmp_path):
    """It reads steps only in a workflow."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"], "outputs": outputs}
    done = lint(tmp_path, yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"one": job}}))
    assert (done.returncode, done.stdout) == (0, "")


def run_step(step, folder, environment):
    assert "${{" not in step["run"], "an input must reach the shell as a variable, and never as code"
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(shell, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    """The Action's own installation, but with this environment's libraries, so that nothing is downloaded."""
    temporary = tmp_path_factory.mktemp("runner")
    environment = {
        "RUNNER_TEMP": str(temporary),
        "GITHUB_ACTION_PATH": str(PROJECT),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": site.getsitepackages()[0],
    }
    offline = {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_IGNORE_INSTALLED": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    done = run_step(INSTALL, temporary, environment | offline)
    assert done.returncode == 0, done.stderr
    return environment


def act(runner, folder, **given):
    """Gives the last step's process, the Action's outputs and the job's summary."""
    known = {
        f"inputs.{name}": given.get(name.replace("-", "_"), each["default"]) for name, each in ACTION["inputs"].items()
    }
    known["github.event.pull_request.base.sha"] = "HEAD"
    output, summary = folder.parent / "output", folder.parent / "summary"

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: filled(known.get(found[1], "")), text)

    for step in STEPS:
        write_tree(folder.parent, {output.name: "", summary.name: ""})
        variables = {name: filled(text) for name, text in step["env"].items()}
        done = run_step(step, folder, runner | variables | {"GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary})
        lines = (line.partition("=") for line in output.read_text().splitlines())
        known |= {f"steps.{step['id']}.outputs.{name}": value for name, _, value in lines}
    return done, {name: filled(each["value"]) for name, each in ACTION["outputs"].items()}, summary.read_text()


def test_a_weakly_tested_function_fails_the_pull_request_and_gives_sarif_that_github_takes(runner, tmp_path):
    root = commit(write_module(tmp_path / "repository/my module", {"a.mbt": SOURCE}).parent, {})
    write_tree(root, {"my module/b.mbt": WEAK})
    done, outputs, summary = act(runner, root, source_root="my module")
    assert done.returncode == 1, done.stderr
    assert summary == Path(outputs["comment"]).read_text()
    assert "`b.mbt:1:34`: `+` becomes `-`" in summary
    results = json.loads(Path(outputs["sarif"]).read_bytes())["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results]
    assert places == ["my%20module/moon.mod", "my%20module/b.mbt"]
    assert not (Path(outputs["run"]).parent / "key").exists()


def test_a_whole_run_is_signed_with_the_given_key(runner, tmp_path):
    root = write_module(tmp_path / "module", {"a.mbt": SOURCE})
    proofmark("keygen", tmp_path / "key")
    done, outputs, summary = act(runner, root, since="", fail_under="100", signing_key=(tmp_path / "key").read_text())
    assert done.returncode == 0, done.stderr
    assert summary.startswith("## Proofmark: complete")
    report = json.loads((Path(outputs["run"]) / "verification-report.json").read_bytes())
    assert report["run"]["signer"] == fingerprint(load_public_key(tmp_path / "key.pub"))


@pytest.mark.parametrize("given", [{"fail_on_survivors": "yes"}, {"since": "$(touch made)"}])
def test_a_wrong_input_fails_the_job_and_is_not_run(runner, tmp_path, given):
    root = commit(write_module(tmp_path / "module", {"a.mbt": SOURCE}), {})
    done, outputs, _ = act(runner, root, **given)
    assert (done.returncode, outputs["run"], (root / "made").exists()) == (2, "", False)
