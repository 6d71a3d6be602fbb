"""--recheck and --reproduce on the campaign that the native tests share."""

import json

from tests.support.running import proofmark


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
