"""The shards of a campaign are one run, and no other run passes for one of them."""

from functools import cache

import pytest

from tests.support.histories import sign_log, true_entries

_true_entries = cache(true_entries)


@pytest.fixture
def entries(shards):
    return [entry for shard in shards for entry in _true_entries(shard.folder)]


@pytest.fixture
def audit(shards, command, tmp_path):
    (tmp_path / "policy.toml").write_text("only_run = true\nallow_narrowed_scope = true\n")

    def run(entries, chosen=shards):
        options = ("--policy", tmp_path / "policy.toml", "--history", sign_log(tmp_path / "history", entries))
        return command("audit", *(shard.folder for shard in chosen), "--json", *options)

    return run


def test_each_shard_once_is_the_only_run(entries, audit):
    joined = audit(entries)
    assert (joined.report["status"], [seal.result for seal in entries[1::2]]) == ("complete", ["done"] * 3)
    assert [place["other_runs"] for place in joined.report["audit"]["history"]] == [[]] * 3


def test_a_shard_that_is_not_in_the_history_spoils_the_campaign(entries, audit):
    assert audit(entries[:-2]).codes == ["history-lacks-run"]


@pytest.mark.parametrize("shard", ["1/3", "2/3", "4/3", "2/4", "-"])
def test_another_try_is_seen_whichever_shard_it_claims_to_be(entries, audit, shards, shard):
    assert audit([entries[0]._replace(run="other", shard=shard), *entries], shards[:1]).codes == ["not-only-run"]
