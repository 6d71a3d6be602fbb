"""`proofmark archive`."""

import zipfile

import bagit
import pytest

from auditor.policy.archived_report import ARCHIVED_REPORT
from ledger.archive import write_archive
from ledger.verify import open_ledger
from profiles.model.blob import Blob
from profiles.model.source import Base
from tests.support.forgery import forge
from tests.support.ledgers import members_of, sql
from tests.support.retold import source
from tests.support.running import PROJECT, proofmark


def test_an_archive_is_reproducible_and_holds_the_report_and_the_format(fast, command, tmp_path):
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    ended = command("archive", fast.folder, "-o", first)
    assert ended.status == 0
    assert "the text of 3 source files" in ended.text
    assert fast.report["source"]["commit"] in ended.text
    (tmp_path / "policy.toml").write_text("least_score = 1")
    assert command("archive", first, "-o", second, "--policy", tmp_path / "policy.toml").status == 0
    assert first.read_bytes() == second.read_bytes()
    members, report = members_of(first), (fast.folder / "verification-report.json").read_bytes()
    assert members["evidence/data/extras/format.md"] == (PROJECT / "docs" / "format.md").read_bytes()
    assert members[f"evidence/data/extras/{ARCHIVED_REPORT}"] == report == command("audit", first, "--json").out
    assert command("archive", fast.folder, "-o", first).status == 2
    assert first.read_bytes() == second.read_bytes()


def test_the_compiler_is_installed_from_an_unzipped_archive(fast, command, tmp_path):
    assert command("archive", fast.folder, "-o", tmp_path / "run.zip", "--with-compiler").status == 0
    with zipfile.ZipFile(tmp_path / "run.zip") as archive:
        archive.extractall(tmp_path / "unzipped")
    bagit.Bag(str(tmp_path / "unzipped" / "evidence")).validate()
    process = proofmark("setup", "--from", tmp_path / "unzipped", env={"XDG_DATA_HOME": str(tmp_path / "data")})
    assert process.returncode == 0, process.stderr
    assert list((tmp_path / "data").rglob("moonc-web.cjs"))


def test_an_archive_says_that_it_holds_the_source_of_the_merge_base(fast, command, tmp_path):
    base = Base("c" * 40, {"deleted.mbt": Blob.of(b"// once a secret"), "lib.mbt": None})
    path = forge(fast.folder, source(base=base), tmp_path / "since.sqlite")
    assert "the text of 1 changed or deleted file at" in command("archive", path, "-o", tmp_path / "run.zip").text


@pytest.mark.parametrize(("true", "false"), [(b"SURVIVED", b"KILLED"), (b"The run finished", b"The code is right")])
def test_an_archive_with_a_flattering_report_is_refused(fast, command, true, false, tmp_path):
    flattering = (fast.folder / "verification-report.json").read_bytes().replace(true, false)
    with open_ledger(fast.folder / "ledger.sqlite") as ledger:
        write_archive(ledger, tmp_path / "run.zip", {ARCHIVED_REPORT: flattering})
    assert command("audit", tmp_path / "run.zip", "--json").codes == ["report-mismatch"]


def test_an_interrupted_run_is_archived_as_one_and_a_lie_is_not_archived(fast, folder, command, tmp_path):
    sql(folder / "ledger.sqlite", "DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)")
    assert "The run is interrupted" in command("archive", folder, "-o", tmp_path / "run.zip").text
    assert command("audit", tmp_path / "run.zip", "--json").report["status"] == "interrupted"
    lie = forge(fast.folder, lambda events: events.remove(events.verdict("SURVIVED")), tmp_path / "lie.sqlite")
    assert "does not accept" in command("archive", lie, "-o", tmp_path / "lie.zip").error
    assert not (tmp_path / "lie.zip").exists()
