import json
import shutil
import subprocess
from dataclasses import replace as amend

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from auditor.facts import Facts
from auditor.render.folder import derived_files
from auditor.render.sources import ShownFile
from auditor.report import MutantResult
from ledger.chain import digest
from ledger.errors import ProofmarkError
from profiles.model.blob import Blob
from profiles.model.facts.triage import Triage
from tests.support.rendering import command, opened

APPLY = {"git": ["git", "apply"], "patch": ["patch", "-p1", "--batch", "--fuzz=0"]}


def edited(source, edit):
    return source[: edit["offset"]] + edit["replacement"].encode() + source[edit["end"] :]


@pytest.mark.parametrize("tool", APPLY)
def test_each_survivors_patch_makes_exactly_its_edit(mutation, tool, tmp_path):
    survivors = [mutant for mutant in mutation.report["mutants"] if mutant["outcome"] == "SURVIVED"]
    assert len(survivors) == len(list((mutation.folder / "survivors").iterdir())) >= 3
    subprocess.run(["git", "init", "-q", tmp_path], check=True)  # a module is often not at its repository's top
    for mutant in survivors:
        copy = shutil.copytree(mutation.root, tmp_path / mutant["id"])
        patch = (mutation.folder / "survivors" / f"{mutant['id']}.diff").read_bytes()
        subprocess.run(APPLY[tool], input=patch, cwd=copy, check=True, capture_output=True)
        assert (copy / mutant["path"]).read_bytes() == edited((mutation.root / mutant["path"]).read_bytes(), mutant)


pieces = st.lists(st.sampled_from(["a", "😀", "\n", "\n", "\r\n", "\r", "\u2028", "-- ", "\\"]), max_size=14).map(
    "".join
)
names = st.sampled_from(["a.mbt", "a b.mbt", 'q"\\.mbt', "é\t\n.mbt"])


@settings(max_examples=80)
@given(names, pieces, pieces, pieces, pieces)
def test_any_edit_of_any_text_gives_a_patch_that_applies(tmp_path_factory, name, before, old, new, after):
    before, old, new = f"\ufeff{before}", f"{old}x", f"{new}y"
    start, source = len(before.encode()), (before + old + after).encode()
    mutant = MutantResult("m", name, start, start + len(old.encode()), 1, 1, "", old, new, "", "SURVIVED", "")
    folder = tmp_path_factory.mktemp("patched")
    for argv in APPLY.values():
        (folder / name).write_bytes(source)
        subprocess.run(argv, input=ShownFile(source).patch(mutant), cwd=folder, check=True, capture_output=True)
        assert (folder / name).read_bytes() == (before + new + after).encode()


def test_each_generated_test_is_where_the_report_says(mutation):
    paths = [mutant["test"] for mutant in mutation.report["mutants"] if mutant["triage"] == "KILLABLE"]
    assert paths
    assert all("test " in (mutation.folder / path).read_text() for path in paths)


@pytest.mark.parametrize("name", ["../x.mbt", "a/../../x", "/etc/x", "..\\x", "C:x", ".. ", "a\nb"])
def test_no_name_from_the_evidence_leaves_the_folder(checks, name):
    triage = replace(Triage("m", "KILLABLE", ""), test=Blob.of(b""), test_name=name)
    with opened(checks.folder) as audit, pytest.raises(ProofmarkError, match="no place in a run folder"):
        list(derived_files(amend(audit, facts=Facts([triage]))))


def test_rejected_evidence_gives_only_the_report(doubtful):
    with opened(*doubtful["forged"][1]) as audit:
        assert [name for name, _ in derived_files(audit)] == ["verification-report.json", "report.html"]


@pytest.mark.parametrize("kind", ["mutation", "checks"])
def test_the_replay_file_gives_the_same_campaign(request, kind, tmp_path):
    run = request.getfixturevalue(kind)
    replay = json.loads((run.folder / "replay.json").read_bytes())
    (tmp_path / "again.json").write_text(json.dumps(replay["profile"]))
    argv = [tmp_path / "again.json" if word == "PROFILE.json" else word for word in replay["argv"][1:]]
    listed = command(*argv, "--source-root", run.root, "--list").out.splitlines()
    assert [line.split()[0] for line in listed] == (list(run.outcomes) or ["flood", "fails", "3"])
    assert [edit["id"] for edit in replay["mutants"]] == list(run.outcomes)
    for edit in replay["mutants"]:
        source = (run.root / edit["path"]).read_bytes()
        assert digest(source) == replay["files"][edit["path"]]
        assert source[edit["offset"] : edit["end"]].decode() == edit["original"]
