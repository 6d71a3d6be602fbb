"""--recheck and --reproduce on campaigns through moon."""

import json

from tests.support.running import campaign, proofmark, write_module


def test_a_sample_is_reproduced_on_the_auditors_own_moon_alone(native):
    run, home = native
    asking = ("audit", run.folder, "--recheck", "--reproduce", 1, "--json")
    refused = proofmark(*asking)
    assert (refused.returncode, "Give yours with --moon-home" in refused.stderr) == (2, True)
    process = proofmark(*asking, "--moon-home", home)
    report = json.loads(process.stdout)
    own = report.pop("audit")
    assert (process.returncode, report) == (0, run.report)
    assert ([each["result"] for each in own["reproduction"]["sample"]], own["recheck"]) == (["same"], None)


def test_a_switched_survivor_and_its_generated_test_are_reproduced_by_moon_itself(moon_home, tmp_path):
    root = write_module(tmp_path / "m", {"a.mbt": "pub fn next(n : Int) -> Int { n + 1 }\ntest { ignore(next(1)) }\n"})
    run = campaign(root, "--moon-home", moon_home, "--target", "js", "--timeout", 300)  # a limit covers a build
    process = proofmark("audit", run.folder, "--reproduce", 1, "--moon-home", moon_home, "--json")
    again = json.loads(process.stdout)["audit"]["reproduction"]
    found = [(each["reproduced"], each["result"]) for each in again["sample"] + again["tests"]]
    assert (process.returncode, found) == (0, [("SURVIVED", "same"), ("KILLED", "same")])
