import shutil
import signal

import pytest

from collectors.head_note import HeadNote
from ledger.chain import Head
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path, generate_key, load_private_key
from ledger.store import Writer
from ledger.verify import open_ledger
from tests.support.projects import run_checks, sh
from tests.support.running import Run, proofmark, write_tree
from tests.support.runs.daily import OPTIONS, cut, ended, killed_copy, notes, other_node, start, verdicts, wait_for_line


def hashes(folder):
    with open_ledger(folder / "ledger.sqlite") as ledger:
        return [event.hash for event in ledger.events()]


def refusal(root, folder, *arguments, env=None):
    before = hashes(folder)
    done = proofmark("run", root, "--resume", folder, *arguments, env=env)
    assert (done.returncode, hashes(folder)) == (2, before), done.stderr
    return done.stderr


@pytest.fixture
def unfinished(killed, tmp_path):
    return killed_copy(killed, tmp_path / "run")


def test_a_resumed_run_gives_the_verdicts_of_a_plain_one(resumed, plain):
    assert resumed.process.returncode == plain.process.returncode, resumed.process.stderr
    assert verdicts(resumed.report) == verdicts(plain.report)


def test_what_was_recorded_stands_and_the_resumption_is_counted(resumed, killed):
    earlier = hashes(killed[0])
    assert hashes(resumed.folder)[: len(earlier)] == earlier
    assert (resumed.report["run"]["resumptions"], resumed.report["run"]["restarted"]) == (1, 1)
    assert "resumed 1 time, with 1 step started again" in resumed.process.stdout


def test_a_sealed_run_leaves_no_note_and_is_never_appended_to(plain, tmp_path):
    assert not [note for note in notes() if plain.report["run"]["id"] in note.name]
    assert "is sealed" in refusal(plain.root, plain.folder)
    unsealed = cut(shutil.copytree(plain.folder, tmp_path / "run"), len(hashes(plain.folder)) - 3)
    assert "There is no note" in refusal(plain.root, unsealed)


def test_a_run_that_died_before_its_note_and_its_seal_is_sealed(plain, tmp_path):
    signed = hashes(plain.folder)[:-1]
    folder = cut(shutil.copytree(plain.folder, tmp_path / "run"), len(signed))
    HeadNote.beside(default_key_path(), plain.report["run"]["id"]).write(Head(len(signed) - 2, signed[-3]))
    run = Run(plain.root, folder, proofmark("run", plain.root, "--resume", folder, *OPTIONS))
    assert verdicts(run.report) == verdicts(plain.report)
    assert (run.report["run"]["resumptions"], run.report["run"]["restarted"]) == (1, 0)


def test_a_cut_tail_is_not_signed_again(root, unfinished, killed):
    assert "its tail was cut off" in refusal(root, cut(unfinished, HeadNote(killed[1]).read().size - 1))


def test_a_ledger_in_use_is_refused(root, unfinished):
    with Writer.reopen(unfinished / "ledger.sqlite", load_private_key(default_key_path())):
        done = proofmark("run", root, "--resume", unfinished)
    assert (done.returncode, "Another process is using" in done.stderr) == (2, True)


def test_another_signer_is_refused(root, unfinished, tmp_path):
    generate_key(tmp_path / "key")
    assert "signed by another key" in refusal(root, unfinished, "--key", tmp_path / "key")


def test_other_choices_are_refused(root, unfinished, tmp_path):
    write_tree(tmp_path, {"other.toml": "deny_warnings = true\n"})
    choices = ("--timeout", "5", "--exact", "--profile", tmp_path / "other.toml", "--fail-under", "1")
    said = refusal(root, unfinished, *choices)
    assert "this --timeout and this --exact and this --profile and this --fail-under." in said


@pytest.mark.parametrize(("name", "said"), [("low/low.mbt", "low/low.mbt"), ("settings.local", "that git ignores")])
def test_another_source_is_refused(root, unfinished, tmp_path, name, said):
    edited = write_tree(shutil.copytree(root, tmp_path / "edited"), {name: "// edited\n"})
    assert said in refusal(edited, unfinished)


def test_another_tool_is_refused(root, unfinished, tmp_path):
    assert "began with: node." in refusal(root, unfinished, env=other_node(tmp_path / "bin"))


def test_a_run_of_checks_is_refused(tmp_path):
    run = run_checks(write_tree(tmp_path / "project", {"a": ""}), {"check": [{"name": "a", **sh("true")}]})
    assert "the checkout that they shared is gone" in refusal(run.root, cut(run.folder, 3))


def test_ctrl_c_tells_how_to_go_on(root):
    folder, process = start(root, "cancelled")
    wait_for_line(process, "building:")
    process.send_signal(signal.SIGINT)
    assert f"--resume {folder}" in ended(root, folder, process).process.stdout


def test_a_note_that_cannot_be_written_does_not_stop_a_run(tmp_path):
    note = HeadNote.beside(tmp_path / "no folder" / "key", "run")
    note.write(Head(1, "a"))
    note.write(Head(2, "b"))
    assert note.read() is None


def test_only_one_copy_of_a_run_goes_on(tmp_path):
    first, second = (HeadNote.beside(tmp_path / "key", "run") for _ in range(2))
    first.write(Head(1, "a"))
    assert second.read() == Head(1, "a")
    second.write(Head(2, "b"))
    with pytest.raises(ProofmarkError, match="a copy of this run"):
        first.write(Head(2, "c"))
    assert second.read() == Head(2, "b")
