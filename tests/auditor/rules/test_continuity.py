"""The rules for shards, workers and resumptions, on a plain run that is told as if it had had them."""

import dataclasses

import pytest
from msgspec import UNSET
from msgspec.structs import replace

from auditor.shards import are_shards, joined
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.continuity import RunResumed, WorkerIdentified, WorkerRechecked
from profiles.model.options import Shard
from profiles.model.requests import Command, Identified, Result
from profiles.model.source import Base, File
from tests.support.retold import again, codes, failing, options, profile, source, started

OTHER = "f" * 64


@pytest.fixture
def shard(exact, told):
    def make(number, *edits, of=2, **keys):
        return told(exact, options(shard=Shard(number, of)), again, *edits, **keys)

    return make


def test_the_only_shard_is_a_whole_run_and_one_of_two_is_not(shard):
    only = shard(1, of=1).report
    assert (only.ok, only.summary.runtime_score is not None) == (True, True)
    report = shard(2).report
    assert (report.status, report.shards[0].done, report.shards[0].mutants) == ("inconclusive", True, 2)
    assert ["left to shard 1" in mutant.reason for mutant in report.mutants] == [True, True, False, False]


def test_a_shard_with_every_mutant_has_no_score_either(exact, told):
    only = options(only=(next(iter(exact.outcomes)),), shard=Shard(1, 2))
    assert told(exact, only, again).report.summary.runtime_score is None


@pytest.mark.parametrize(("own", "auditors"), [(66, 67), (67, 66)])
def test_joined_shards_are_the_plain_run_under_both_gates(exact, told, shard, own, auditors):
    whole = joined([shard(number, started(fail_under=own), fail_under=auditors) for number in (2, 1)])
    plain = told(exact, again).report
    assert [replace(mutant, shard=None) for mutant in whole.report.mutants] == list(plain.mutants)
    assert whole.report.summary == plain.summary
    assert replace(whole.report.assurance, confinement=()) == replace(plain.assurance, confinement=())  # it counts
    assert (whole.report.ok, whole.report.gate.met, whole.report.audit.gate_met) == (True, own == 66, auditors == 66)
    assert whole.under_terms.tools["compiler"] == "known"


def more_source(events):
    events.change(events[1], listing=Blob.of(encode(events[1].files | {"notes": File(OTHER, 1, 0o644)})))


@pytest.mark.parametrize(
    ("edits", "what"),
    [
        ([more_source, again], "source"),
        ([source(base=Base("c" * 40, {}))], "merge base"),
        ([profile(memory_mib=999), again], "profile"),
        ([options(triage=True, only=()), again], "options"),
        ([started(release="0")], "release"),
        ([profile(operators=("boundary",)), again], "inventory"),
        ([options(shard=Shard(2, 3)), again], "number of shards"),
    ],
)
def test_shards_of_two_campaigns_do_not_join(shard, edits, what):
    report = joined([shard(1), shard(2, *edits)]).report
    assert (report.status, report.mutants) == ("rejected", ())
    assert any(finding.message.endswith(f"differ in their {what}.") for finding in report.findings)


@pytest.mark.parametrize(
    ("edits", "sealed", "status"), [([], False, "interrupted"), ([failing("baseline/build")], True, "blocked")]
)
def test_an_unfinished_shard_leaves_the_whole_unfinished(shard, edits, sealed, status):
    whole = joined([shard(1), shard(2, *edits, sealed=sealed)])
    assert (whole.report.status, codes(whole)) == (status, ["shard-unfinished"])
    assert (whole.report.ok, whole.report.gate.met, whole.report.summary.runtime_score) == (False, False, None)


def test_a_shard_that_was_interrupted_before_its_source_leaves_the_whole_interrupted(shard):
    def cut(events):
        del events[1:]

    assert joined([shard(1), shard(2, cut, sealed=False)]).report.status == "interrupted"


def test_only_shards_are_joined(exact, told, shard):
    plain, unreadable = told(exact), told(exact, lambda events: events.pop(0))
    assert [are_shards(audits) for audits in ([shard(1), plain], [unreadable], [shard(1), unreadable])] == [
        False,
        False,
        True,
    ]
    report = joined([shard(1), shard(2), unreadable]).report
    assert (report.status, report.reason.partition(":")[0]) == ("rejected", "One of the ledgers")


def test_where_shards_disagree_on_a_proof_the_weakest_stands(told, proved, shard):
    strong = next(proof for proof in told(proved).report.proofs if proof.overflow_ruled_out)
    unbounded = replace(strong, overflow_ruled_out=False)
    for weak, other in ((unbounded, strong), (replace(unbounded, proof="INCONCLUSIVE"), unbounded)):
        audits = [
            dataclasses.replace(audit, report=replace(audit.report, proofs=(proof,)))
            for audit, proof in ((shard(1), weak), (shard(2), other))
        ]
        assert joined(audits).report.proofs == (weak,)


def on_a_worker(events):
    digests = events[-1].digests
    events[:] = [replace(body, worker="w") if isinstance(body, Result) else body for body in events]
    events.insert(2, WorkerIdentified("w", digests))
    events.insert(-2, WorkerRechecked("w", digests))


def before_the_end(*bodies):
    def edit(events):
        events[-2:-2] = bodies

    return edit


def resumption(events, place):
    earlier = events[:place]
    tools = {name: tool.digest for body in earlier if isinstance(body, Identified) for name, tool in body.tools.items()}
    unfinished = (earlier[-1].step,) if isinstance(earlier[-1], Command) else ()
    return RunResumed(events[1].listing.digest, events[1].ignored, tools, unfinished)


def resumed_in_the_last_command(events):
    place = max(place for place, body in enumerate(events) if isinstance(body, Result))
    events.insert(place, resumption(events, place))


def finished_at_home(events):
    events.change(next(body for body in reversed(events) if isinstance(body, Result)), worker=None)
    events.remove(events.find(WorkerRechecked))


def test_workers_are_counted_and_a_lost_one_is_owned_up_to(exact, told):
    idle = WorkerIdentified("idle", {"node": OTHER})
    report = told(exact, on_a_worker, before_the_end(idle)).report
    assert report.ok
    assert [(each.name, each.commands > 0, each.refused, each.rechecked) for each in report.workers] == [
        ("w", True, False, True),
        ("idle", False, True, False),
    ]
    assert [line for line in report.assurance.not_checked if "lost" in line or "cluster" in line] == [
        "That the cluster reported truly: it is trusted like the signer's own machine."
    ]
    lost = told(exact, on_a_worker, lambda events: events.change(events[-3], digests=None)).report
    assert (lost.ok, any("were lost" in line for line in lost.assurance.not_checked)) == (True, True)
    assert not any("cluster" in line or "interrupted" in line for line in told(exact).report.assurance.not_checked)


def test_a_resumption_is_counted_and_may_leave_the_cluster(exact, told):
    report = told(exact, again, on_a_worker, resumed_in_the_last_command, finished_at_home).report
    assert (report.ok, report.run.resumptions, report.run.restarted) == (True, 1, 1)
    assert any("resumptions: 1" in line for line in report.assurance.not_checked)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (before_the_end(WorkerRechecked("nobody", {})), "worker-unknown"),
        (before_the_end(WorkerIdentified("w", {})), "worker-unknown"),
        (resumed_in_the_last_command, "worker-unknown"),
        (lambda events: events.insert(-1, WorkerIdentified("late", {})), "misplaced-event"),
    ],
)
def test_a_worker_is_there_only_from_its_arrival_to_its_recheck(exact, told, edit, code):
    assert set(codes(told(exact, again, on_a_worker, edit))) == {code}


def test_a_line_of_every_shards_own_audit_is_not_said_of_the_whole(shard):
    assert joined([shard(1), shard(2)]).under_terms.checked[-1].startswith("Each shard: The signer's key")


def test_the_worst_shard_decides_and_what_holds_for_one_shard_says_so(shard):
    assert joined([shard(1, sealed=False), shard(2, trusted=())]).report.status == "untrusted"
    report = joined([shard(1), shard(2, sealed=False)]).report
    assert "Shard 2: How the run ended: the ledger has no seal." in report.assurance.not_checked
    assert (report.assurance.checked[0].startswith("Every"), report.audit) == (True, UNSET)
    assert report.reason.startswith("Shard 2: ")
