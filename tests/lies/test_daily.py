"""Lies about resumptions, workers, shards and `--since`."""

import json

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.continuity import RunResumed, WorkerIdentified, WorkerRechecked
from profiles.model.events import RunStarted
from profiles.model.facts.mutation import Inventory, Verdict
from profiles.model.options import Shard
from profiles.model.requests import Identified, Result, ToolsRechecked
from profiles.model.source import Source
from tests.support.forgery import assert_refused, audit, forge, lie
from tests.support.projects import commit, run_checks, sh
from tests.support.running import campaign, proofmark, write_tree
from tests.support.runs.daily import FILES

OTHER = "f" * 64
OF_RESUMPTIONS, OF_WORKERS, OF_A_SHARD, AMONG_SHARDS, OF_CHANGES = [], [], [], [], []


@lie(OF_RESUMPTIONS, "resumption-false")
def resumed_on_another_source(events):
    events.change(events.find(RunResumed), source=OTHER)


@lie(OF_RESUMPTIONS, "resumption-false")
def resumed_with_another_ignored_file(events):
    events.change(events.find(RunResumed), ignored=OTHER)


@lie(OF_RESUMPTIONS, "resumption-false")
def resumed_with_another_node(events):
    events.change(events.find(RunResumed), tools=events.find(RunResumed).tools | {"node": OTHER})


@lie(OF_RESUMPTIONS, "resumption-false")
def a_restarted_step_not_owned_up_to(events):
    events.change(events.find(RunResumed), unfinished=())


@lie(OF_RESUMPTIONS, "repeated-event")
def a_second_answer_after_the_resumption(events):
    events.insert(events.index(events.find(RunResumed)) + 1, replace(events.find(Result), seconds=1))


@lie(OF_RESUMPTIONS, "worker-unknown")
def a_local_answer_put_down_to_a_worker(events):
    events.change(events.find(Result), worker="worker-0")


def good_worker(events):
    return events.find(WorkerRechecked, lambda recheck: recheck.digests)


def its_result(events):
    return events.find(Result, lambda result: result.worker == good_worker(events).worker)


@lie(OF_WORKERS, "worker-unknown")
def an_answer_from_nobody(events):
    events.change(its_result(events), worker=None)


@lie(OF_WORKERS, "worker-unknown")
def an_answer_after_the_workers_recheck(events):
    recheck, result = good_worker(events), its_result(events)
    events.remove(recheck)
    events.insert(events.index(result), recheck)


@lie(OF_WORKERS, "worker-tools-differ")
def an_answer_from_the_refused_worker(events):
    node = events.find(ToolsRechecked).digests["node"]
    refused = events.find(WorkerIdentified, lambda identity: identity.digests.get("node", node) != node)
    events.change(its_result(events), worker=refused.worker)


@lie(OF_WORKERS, "worker-tools-differ")
def a_worker_that_never_showed_its_compiler(events):
    identity = events.find(WorkerIdentified)
    events.change(identity, digests={name: digest for name, digest in identity.digests.items() if name != "compiler"})


@lie(OF_WORKERS, "worker-tools-differ")
def a_worker_that_showed_a_second_node(events):
    identity = events.find(WorkerIdentified)
    events.insert(events.index(identity), replace(identity, digests={"node": OTHER}))


@lie(OF_WORKERS, "worker-not-rechecked")
def a_workers_recheck_dropped(events):
    events.remove(good_worker(events))


@lie(OF_WORKERS, "tool-changed")
def a_worker_whose_node_changed(events):
    events.change(good_worker(events), digests=good_worker(events).digests | {"node": OTHER})


def with_options(events, **options):
    events.change(events.find(RunStarted), options=replace(events.find(RunStarted).options, **options))


@lie(OF_A_SHARD, "request-not-planned")
def a_shard_shown_as_a_whole_run(events):
    with_options(events, shard=None)


@lie(OF_A_SHARD, "request-not-planned")
def a_shard_shown_as_the_only_one(events):
    with_options(events, shard=Shard(1, 1))


@lie(OF_A_SHARD, "inventory-mismatch")
def a_shards_share_shown_as_the_inventory(events):
    judged, inventory = {body.mutant for body in events if isinstance(body, Verdict)}, events.find(Inventory)
    events.change(inventory, mutants=tuple(mutant for mutant in inventory.mutants if mutant.id in judged))


@lie(OF_A_SHARD, "claim-extra")
def a_verdict_on_another_shards_mutant(events):
    events.insert(-2, Verdict(events.find(Inventory).mutants[-1].id, "KILLED", "", ()))


@lie(AMONG_SHARDS, "shard-mismatch")
def a_shard_with_a_lower_gate(events):
    events.change(events.find(RunStarted), fail_under=1)


@lie(AMONG_SHARDS, "shard-mismatch")
def a_shard_with_another_profile(events):
    events.change(events.find(RunStarted), profile=replace(events.find(RunStarted).profile, timeout_seconds=1))


@lie(AMONG_SHARDS, "shard-mismatch")
def a_shard_of_another_commit(events):
    events.change(events.find(Source), origin=replace(events.find(Source).origin, commit=OTHER))


@lie(AMONG_SHARDS, "shard-mismatch")
def a_shard_with_another_tool(events):
    found = events.find(Identified, lambda answer: "proofmark" in answer.tools)
    events.change(found, tools={"proofmark": replace(found.tools["proofmark"], digest=OTHER)})
    events.change(events[-1], digests=events[-1].digests | {"proofmark": OTHER})


@lie(AMONG_SHARDS, "verdict-unsupported")
def a_lie_in_one_shard(events):
    events.change(events.verdict("SURVIVED"), outcome="KILLED")


def with_base_files(events, files):
    events.change(events.find(Source), base=replace(events.find(Source).base, files=files))


@lie(OF_CHANGES, "inventory-mismatch")
def a_changed_line_with_no_mutants(events):
    with_base_files(events, {"bare/bare.mbt": Blob.of(FILES["bare/bare.mbt"].replace("a + a", "a").encode())})


@lie(OF_CHANGES, "stop-hidden")
def no_merge_base_at_all(events):
    events.change(events.find(Source), base=None)


@lie(OF_CHANGES, "inventory-mismatch")
def the_changes_shown_as_a_whole_run(events):
    with_options(events, since=None)


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    return campaign(commit(tmp_path_factory.mktemp("since") / "module", FILES), "--since", "HEAD")


@pytest.mark.parametrize("told", OF_RESUMPTIONS, ids=str)
def test_lie_of_a_resumption(resumed, told, tmp_path):
    assert_refused(resumed.folder, told, tmp_path)


@pytest.mark.parametrize("told", OF_WORKERS, ids=str)
def test_lie_of_a_worker(distributed, told, tmp_path):
    assert distributed.report["ok"]
    assert_refused(distributed.folder, told, tmp_path)


@pytest.mark.parametrize("told", OF_A_SHARD, ids=str)
def test_lie_of_a_shard(shards, told, tmp_path):
    assert_refused(shards[0].folder, told, tmp_path)


@pytest.mark.parametrize("told", AMONG_SHARDS, ids=str)
def test_lie_among_shards(shards, told, tmp_path):
    forged = forge(shards[0].folder, told.tell, tmp_path / "forged.sqlite")
    report = json.loads(proofmark("audit", "--json", forged, *(shard.folder for shard in shards[1:])).stdout)
    assert (report["status"], {finding["code"] for finding in report["findings"]}) == ("rejected", {told.code})


@pytest.mark.parametrize("told", OF_CHANGES, ids=str)
def test_lie_of_the_changes(unchanged, told, tmp_path):
    assert_refused(unchanged.folder, told, tmp_path)


def test_a_hidden_change_is_caught_by_the_auditors_checkout(tmp_path):
    edited = {"bare/bare.mbt": FILES["bare/bare.mbt"].replace("a + a", "a * a")}
    root = write_tree(commit(tmp_path / "module", FILES), edited)
    honest = campaign(root, "--since", "HEAD", "--package", "low")  # nothing to mutate there, so nothing is built
    forged = forge(honest.folder, lambda events: with_base_files(events, {}), tmp_path / "forged.sqlite")
    assert audit(forged).ok
    report = json.loads(proofmark("audit", forged, "--source-root", root, "--json").stdout)
    assert [finding["code"] for finding in report["findings"]] == ["base-false"]


def test_resumed_checks_are_refused(tmp_path):
    run = run_checks(write_tree(tmp_path / "project", {"a": ""}), {"check": [{"name": "a", **sh("true")}]})

    def tell(events):
        events.insert(2, RunResumed(events[1].listing.digest, events[1].ignored, {}, ()))

    assert [found.code for found in audit(forge(run.folder, tell, tmp_path / "x")).findings] == ["resumption-false"]
