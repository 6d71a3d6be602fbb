"""Histories that are validly signed, and false."""

import shutil
from contextlib import chdir

import pytest
from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.findings import Finding
from auditor.history import examine_history
from cli.main import dispatch
from ledger.history.reading import History
from ledger.standards import merkle, note
from tests.support.histories import kept_checkpoint, log_folder, sign_log, some_start, true_entries
from tests.support.ledgers import OTHER_KEY
from tests.support.projects import commit
from tests.support.runs.daily import cut

OTHER = "f" * 64


@pytest.fixture(scope="module")
def tries(tmp_path_factory):
    """A failed run and a passed one, of one source."""
    base = tmp_path_factory.mktemp("tries")
    with chdir(commit(base / "project", {"a": ""})):
        for program in ("false", "true"):
            dispatch(["record", "--artifact-dir", str(base / program), "--", program])
    return base / "false", base / "true"


@pytest.fixture(scope="module")
def honest(tries):
    return [entry for folder in tries for entry in true_entries(folder)]


@pytest.fixture
def history(tmp_path, honest):
    return sign_log(tmp_path / "history", honest)


@pytest.fixture
def audit(command, tries, history):
    def run(*options, folder=tries[1]):
        ended = command("audit", folder, "--json", "--history", history, *options)
        assert ended.status == (2 if ended.codes else 0)
        return ended

    return run


def test_the_report_has_proofs_that_stand_alone(history, honest, audit):
    seen = kept_checkpoint(sign_log(history, honest[:3]))
    sign_log(history, honest)
    [place] = audit("--seen", seen).report["audit"]["history"]
    [growth] = place["growth"]
    texts = (growth["seen"], place["checkpoint"])
    old, new = (note.parse_checkpoint(text.encode().partition(b"\n\n")[0] + b"\n") for text in texts)
    assert merkle.is_consistent(3, old.root, 4, new.root, [*map(bytes.fromhex, growth["proof"])])
    assert [entry["index"] for entry in place["entries"]] == [2, 3]
    for entry in place["entries"]:
        proof = [*map(bytes.fromhex, entry["proof"])]
        assert merkle.is_included(entry["entry"].encode(), entry["index"], 4, proof, new.root)


@pytest.mark.parametrize(
    "false",
    [{name: OTHER} for name in ("files", "committed", "code", "commit", "tree")]
    + [{"tree": "-"}, {"shard": "1/2"}, {"profile": "checks"}],
    ids=str,
)
def test_a_start_that_lies_about_the_run(history, honest, audit, false):
    sign_log(history, [*honest[:2], honest[2]._replace(**false), honest[3]])
    ended = audit()
    assert ended.codes == ["history-false"]
    assert ended.report["reason"].endswith(f"differ in: {next(iter(false))}.")


@pytest.mark.parametrize(
    "false", [{"result": "passed"}, {"result": "rejected"}, {"head": OTHER}, {"score": "100.00"}], ids=str
)
def test_a_seal_that_lies_about_the_run(history, honest, audit, tries, false):
    sign_log(history, [honest[0], honest[1]._replace(**false)])
    assert audit(folder=tries[0]).codes == ["history-false"]


def test_a_run_that_its_signer_rejected_for_a_tool_which_the_policy_allows(history, honest, under_policy, tries):
    sign_log(history, [honest[2], honest[3]._replace(result="rejected")])
    report = under_policy(tries[1], f'tools.node = ["{OTHER}"]', "--history", history).report
    assert "The result that the history gives this run: rejected." in report["audit"]["not_checked"]


def test_a_result_that_a_later_release_withdraws_was_no_lie(history, tries, monkeypatch):
    terms = Terms((), history=History(history))
    with audited(tries[1] / "ledger.sqlite", terms) as audit:
        withdrawn = replace(audit.report, status="inconclusive", findings=(Finding("reading-corrected", 3, ""),))
        assert examine_history(audit.evidence, withdrawn, terms).objections
        monkeypatch.setattr("auditor.history.RELEASE", "99.0.0")
        assert not examine_history(audit.evidence, withdrawn, terms).objections


def test_a_failure_called_a_pass_is_still_another_run(history, honest, under_policy, tries):
    sign_log(history, [honest[0], honest[1]._replace(result="passed"), *honest[2:]])
    assert under_policy(tries[1], "only_run = true", "--history", history).codes == ["not-only-run"]


def test_a_failure_under_a_false_source_is_told_of_and_its_ledger_shows_the_lie(history, honest, audit, tries):
    sign_log(history, [some_start(honest[0].run), *honest[1:]])
    [place] = audit().report["audit"]["history"]
    assert (place["other_runs"], place["failures_before"]) == ([], 1)
    assert audit(folder=tries[0]).codes == ["history-false"]


@pytest.mark.parametrize("order", [(2, 2, 3), (2, 3, 3), (3, 2), (1, 2, 3)], ids=str)
def test_entries_twice_or_out_of_order(history, honest, audit, order):
    sign_log(history, [honest[index] for index in order])
    assert audit().codes == ["history-false"]


def test_a_failure_that_is_written_so_that_it_cannot_be_read(history, honest, audit):
    sign_log(history, [b"start  \x1b[2J", *honest[2:]])
    assert (audit().codes, audit().report["status"]) == (["history-unread"], "inconclusive")


def test_a_run_that_was_never_noted_or_only_by_another_key(history, honest, audit):
    sign_log(history, honest[:2])
    sign_log(history, honest[2:], OTHER_KEY)
    assert audit().codes == ["history-lacks-run"]


def test_a_start_with_no_seal_vouches_for_no_ledger(history, honest, audit):
    sign_log(history, honest[:3])
    assert (audit().codes, audit().report["status"]) == (["history-lacks-seal"], "inconclusive")


def test_a_doubt_about_the_history_does_not_spoil_an_archive(history, honest, command, tries, tmp_path):
    sign_log(history, honest[:3])
    assert command("archive", tries[1], "--history", history, "-o", tmp_path / "run.zip").status == 0
    assert command("audit", tmp_path / "run.zip", "--json").codes == []


def test_a_failure_shown_as_interrupted(audit, tries, tmp_path):
    assert audit(folder=cut(shutil.copytree(tries[0], tmp_path / "run"), 2)).codes == ["history-false"]


def test_a_run_removed_without_the_key(history, audit):
    entries = log_folder(history) / "entries"
    entries.write_bytes(b"".join(entries.read_bytes().splitlines(keepends=True)[2:]))
    assert audit().codes == ["history-spoiled"]


@pytest.mark.parametrize(
    ("before", "after"),
    [((0, 1), (2, 3)), ((4, 0, 1), (4, 2, 3)), ((4, 0), (4, 2, 3, 0)), ((2, 3, 0, 1), (2, 3))],
    ids=["begun anew", "removed", "moved", "cut off"],
)
def test_a_log_signed_again_passes_only_without_the_earlier_checkpoint(history, honest, audit, before, after):
    entries = [*honest, some_start("first")]
    seen = kept_checkpoint(sign_log(history, [entries[index] for index in before]))
    sign_log(history, [entries[index] for index in after])
    assert (audit().codes, audit("--seen", seen).codes) == ([], ["history-rewritten"])


def test_a_second_keys_log_removed_whole(history, honest, audit):
    seen = kept_checkpoint(sign_log(history, honest[:2], OTHER_KEY), OTHER_KEY)
    assert audit("--seen", seen).codes == []
    shutil.rmtree(log_folder(history, OTHER_KEY))
    assert audit("--seen", seen).codes == ["history-rewritten"]
