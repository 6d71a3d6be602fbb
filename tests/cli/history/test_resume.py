import shutil

import pytest

from collectors.head_note import HeadNote
from ledger.chain import Head
from ledger.history.writing import append
from ledger.keys import default_key_path
from ledger.verify import open_ledger
from tests.support.histories import own_signing_key, sign_log, some_start, true_entries
from tests.support.runs.daily import cut


@pytest.fixture
def unsealed(plain, tmp_path):
    with open_ledger(plain.folder / "ledger.sqlite") as ledger:
        last = list(ledger.events())[-2]
    note = HeadNote.beside(default_key_path(), last.run)
    note.write(Head(last.seq + 1, last.hash))
    yield cut(shutil.copytree(plain.folder, tmp_path / "run"), last.seq + 1)
    note.remove()


def test_a_resumed_run_is_one_run(root, unsealed, tmp_path, command, under_policy):
    history = sign_log(tmp_path / "history", [some_start("earlier")])
    refused = command("run", root, "--resume", unsealed, "--history", history)
    assert "a run cannot join a history later" in refused.error
    append(history, own_signing_key(), true_entries(unsealed)[0])
    assert command("run", root, "--resume", unsealed, "--history", history).status == 1
    audit = under_policy(unsealed, "only_run = true\nallow_narrowed_scope = true", "--history", history)
    [place] = audit.report["audit"]["history"]
    assert (audit.codes, audit.report["run"]["resumptions"]) == ([], 1)
    assert [entry["index"] for entry in place["entries"]] == [1, 2]
