"""--recheck and --reproduce on the two reviewed runs. Only the smaller is reproduced."""

import json

from tests.support import pilot
from tests.support.running import proofmark
from tests.support.runs.reviewed import as_pilot, example_run, pilot_run


def test_a_recheck_confirms_the_examples_proofs(tmp_path_factory):
    run = example_run(tmp_path_factory.getbasetemp())
    process = proofmark("audit", run.folder, "--recheck", "--json")
    report = json.loads(process.stdout)
    own = report.pop("audit")
    assert (process.returncode, report) == (0, run.report)
    assert own["recheck"]["confirmed"] > len(report["mutants"])
    assert (own["recheck"]["unchecked"], report["scope"]["triage"]) == ({}, False)


def test_the_pilot_is_reproduced_with_its_helpers_and_what_its_moonc_wrote_is_not_rechecked(tmp_path_factory):
    run, home = pilot_run(tmp_path_factory.getbasetemp())
    tools = ("--moon-home", home, "--turtles-bin", home / "bin/turtles", "--why3", home / "bin/why3")
    second_runs = ("--recheck", "--reproduce", 1, "--source-root", run.root)
    process = as_pilot(run.root, "audit", run.folder, "--json", *second_runs, *tools, "--solver", pilot.Z3)
    report = json.loads(process.stdout)
    assert (process.returncode, report["status"]) == (2, "inconclusive")
    assert {finding["code"] for finding in report["findings"]} == {"recheck-incomplete"}
    own = report["audit"]
    assert own["recheck"]["confirmed"] == 0
    assert [each["result"] for part in ("sample", "helpers") for each in own["reproduction"][part]] == ["same"] * 2
