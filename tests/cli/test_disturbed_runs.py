"""Runs that are interrupted, or whose source or tests change under them."""

import json
import signal
import subprocess

import psutil
import pytest

from profiles.model.blob import Blob
from profiles.model.facts.stop import Stopped
from profiles.model.options import Options
from profiles.model.plan import Walk
from profiles.model.results import Built, Failure, TestRun
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.mutation.baseline import run_baseline
from tests.support.running import COMMAND, copy_example, proofmark
from tests.support.waiting import has_a_kill, while_running


def started(tmp_path, until, *arguments):
    root = copy_example("calendar", tmp_path / "calendar")
    argv = [*COMMAND, "run", "--no-triage", *arguments]
    process = subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert any(line.startswith(until) for line in process.stderr)
    return root, process


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_its_whole_denominator(tmp_path, ending):
    root, process = started(tmp_path, "mutants:", "--exact")
    [ledger] = root.glob(".proofmark/**/ledger.sqlite")
    while_running(process, lambda: has_a_kill(ledger))
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(ending)
    process.communicate()
    assert process.returncode == (2 if ending == signal.SIGINT else -ending)
    _, alive = psutil.wait_procs(children, timeout=20)
    assert children
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]

    audit = proofmark("audit", "--json", cwd=root)
    report = json.loads(audit.stdout)
    assert (audit.returncode, report["status"], report["findings"]) == (2, "interrupted", [])
    assert report["summary"]["mutants"] == len(proofmark("run", "--list", cwd=root).stdout.splitlines())
    assert report["summary"]["unevaluated"] > 0
    assert report["summary"]["runtime_score"] is None


def test_a_source_that_changes_during_the_run_blocks_it(tmp_path):
    root, process = started(tmp_path, "building:")
    with (root / "calendar.mbt").open("a") as source:
        source.write("// edited\n")
    output = "".join(process.communicate())
    assert process.returncode == 2
    assert "The source changed during the run: calendar.mbt" in output
    report = json.loads(proofmark("audit", "--json", cwd=root).stdout)
    assert (report["status"], report["summary"]["runtime_score"]) == ("blocked", None)


def test_a_baseline_that_differs_between_its_two_runs_names_the_test():
    files = {"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": b'test "flaky" { }'}
    source = Source(Blob.of(b"{}"), {path: Blob.of(data) for path, data in files.items()}, None, None)
    campaign, _ = take_inventory(MutationProfile(), Options(platform="linux"), source)

    class FailsTheSecondTime:
        advice = ""

        def build(self, *_):
            return Built((), {})
            yield

        def test(self, step, built, tests, seconds, thorough):
            return TestRun(step, (Failure(tests[0], "no"),) if step.endswith("2") else ())
            yield

    _, stopped = Walk(run_baseline(campaign, FailsTheSecondTime())).next()
    assert isinstance(stopped, Stopped)
    assert "passed once and then failed" in stopped.reason
    assert 'name = "flaky"' in stopped.reason
