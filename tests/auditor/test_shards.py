import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.keys import generate_key
from profiles.model.facts.mutation import Mutant
from profiles.model.requests import Command
from profiles.mutation.shares import shard_numbers
from tests.support.forgery import forge
from tests.support.running import campaign, proofmark, write_module, write_tree
from tests.support.runs.daily import OPTIONS, SHARDS, verdicts


def audit(*arguments):
    done = proofmark("audit", "--json", *(getattr(each, "folder", each) for each in arguments))
    return done.returncode, json.loads(done.stdout)


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def test_each_shard_exits_0_whatever_the_gate(shards):
    assert [shard.process.returncode for shard in shards] == [0] * SHARDS


def test_the_shards_give_the_verdicts_of_a_plain_run_in_any_order(shards, plain):
    status, report = audit(*shards)
    assert (status, report["status"]) == (plain.process.returncode, "complete")
    assert verdicts(report) == verdicts(plain.report)
    assert [shard["run"]["id"] for shard in report["shards"]] == [shard.report["run"]["id"] for shard in shards]
    assert audit(*reversed(shards)) == (status, report)


def test_a_lone_shard_is_no_whole_run(shards, plain):
    status, report = audit(shards[0])
    assert (status, report["ok"], report["summary"]["runtime_score"]) == (2, False, None)
    assert report["summary"]["mutants"] == plain.report["summary"]["mutants"]
    assert report == shards[0].report


def test_a_missing_shard_leaves_its_mutants_unevaluated(shards):
    status, report = audit(shards[0], shards[2])
    assert (status, report["status"], codes(report)) == (2, "inconclusive", ["shard-missing"])
    assert all((mutant["outcome"] == "UNEVALUATED") == (mutant["shard"] == 2) for mutant in report["mutants"])
    assert report["summary"]["runtime_score"] is None


def test_a_shard_given_twice_is_refused(shards):
    status, report = audit(*shards, shards[0])
    assert (status, report["status"], codes(report)) == (2, "rejected", ["shard-repeated"])


def test_a_shard_that_cannot_be_read_or_trusted_spoils_the_whole(shards, tmp_path):
    status, report = audit(*shards, tmp_path / "absent")
    assert (status, codes(report), report["summary"]["runtime_score"]) == (2, ["not-audited"], None)
    generate_key(tmp_path / "other")
    status, report = audit(*shards, "--trust", tmp_path / "other.pub")
    assert (status, report["status"], report["summary"]["runtime_score"]) == (2, "untrusted", None)


def test_a_policy_takes_all_the_shards_for_a_whole_run(shards, tmp_path):
    write_tree(tmp_path, {"policy.toml": "allow_unlisted_tools = true\nleast_score = 1\n"})
    _, report = audit(*shards, "--policy", tmp_path / "policy.toml", "--source-root", shards[0].root)
    assert (report["status"], report["audit"]["gate_met"]) == ("complete", True)


def test_a_shard_builds_only_what_its_share_needs(shards, tmp_path):
    steps = []
    forge(
        shards[0].folder, lambda events: steps.extend(e.step for e in events if isinstance(e, Command)), tmp_path / "x"
    )
    assert any("test/daily/high" in step for step in steps)
    assert not any("test/daily/low" in step for step in steps)


def test_an_empty_share_exits_0_and_builds_nothing(root):
    run = campaign(root, *OPTIONS, "--shard", "1000/1000", name="empty-share")
    assert run.process.returncode == 0
    assert [tool["name"] for tool in run.report["tools"]] == ["proofmark"]


def test_a_share_that_no_test_links_is_uncovered(tmp_path):
    code = "pub fn next(n : Int) -> Int { n + 1 }\n"
    root = write_module(tmp_path / "m", {"a.mbt": code + "test { }", "bare/moon.pkg": "", "bare/b.mbt": code})
    [share] = (each for each in ("1/2", "2/2") if "bare/" in proofmark("run", root, "--list", "--shard", each).stdout)
    run = campaign(root, "--shard", share, "--no-triage")
    assert (run.process.returncode, run.report["assurance"]["level"]) == (0, "replayed")
    assert [each["covered_by"] for each in run.report["mutants"] if each["outcome"] == "SURVIVED"] == [[]]


def test_the_list_of_a_shard_is_its_share(shards):
    listed = proofmark("run", shards[1].root, "--list", "--shard", f"2/{SHARDS}").stdout.splitlines()
    assert [line.split()[0] for line in listed] == [m["id"] for m in shards[1].report["mutants"] if m["shard"] == 2]


@pytest.mark.parametrize("form", ["html", "stryker"])
def test_report_joins_shards_too(shards, form):
    done = proofmark("report", *(shard.folder for shard in shards), "--format", form)
    assert (done.returncode, done.stderr) == (1, "")
    assert "test/daily" in done.stdout


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "1/1001"])
def test_a_malformed_shard_is_refused(root, text):
    done = proofmark("run", root, "--shard", text)
    assert (done.returncode, "--shard takes K/N" in done.stderr) == (2, True)


@given(st.lists(st.sampled_from(["a.mbt", "a/a.mbt", "a/b/a.mbt", "a/c.mbt", "z.mbt"])), st.integers(1, 9))
def test_shares_are_even_and_split_few_packages(paths, count):
    mutants = [Mutant(str(number), path, 0, 0, 1, 1, "", "", "", "") for number, path in enumerate(sorted(paths))]
    numbers = shard_numbers(mutants, count)
    sizes = [Counter(numbers.values())[number] for number in range(1, count + 1)]
    assert (sum(sizes), max(sizes) - min(sizes) <= 1) == (len(mutants), True)
    builds = {(mutant.path.rpartition("/")[0], numbers[mutant.id]) for mutant in mutants}
    assert len(builds) < len({package for package, _ in builds}) + count
