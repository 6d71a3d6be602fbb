"""File names and secrets, from `record` through the archive to the audit."""

import base64
import json
import shutil
import zipfile

import pytest

from auditor.evidence import read_evidence
from ledger.verify import open_ledger
from tests.support.running import proofmark, write_tree

NAMES = ["a%b", "a%0Ab", "a\nb", "caf\u00e9.txt", "both-\u00e9", "both-e\u0301", "lib/tool"]
LINKS = {"bin/tool": "../lib/tool", "bin/dangling": "nowhere", "bin/loop": "loop"}
SECRET = "canary-7f3a"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    base = tmp_path_factory.mktemp("names")
    root = write_tree(base / "project", {name: ascii(name) for name in NAMES})
    (root / "bin").mkdir()
    for name, target in LINKS.items():
        (root / name).symlink_to(target)
    record = ("record", "--artifact-dir", base / "run", "--", "printenv", "ACME_DEPLOY")
    assert proofmark(*record, cwd=root, env={"ACME_DEPLOY": SECRET}).returncode == 0
    assert proofmark("archive", base / "run", "-o", base / "run.zip").returncode == 0
    return base


def audit_of_copy(base, tmp_path, change):
    root = shutil.copytree(base / "project", tmp_path / "copy", symlinks=True)
    change(root)
    return json.loads(proofmark("audit", base / "run.zip", "--source-root", root, "--json").stdout)


def test_every_name_and_link_is_an_entry_of_its_own_in_the_archive(base, tmp_path):
    with open_ledger(base / "run.zip") as ledger:
        files = read_evidence(ledger).source.files
    assert files.keys() == {*NAMES, *LINKS}
    assert len({file.digest for file in files.values()}) == len(files)
    assert audit_of_copy(base, tmp_path, lambda root: None)["ok"]


def test_a_name_that_only_changed_its_unicode_form_is_explained(base, tmp_path):
    report = audit_of_copy(base, tmp_path, lambda root: (root / "caf\u00e9.txt").rename(root / "cafe\u0301.txt"))
    assert [finding["code"] for finding in report["findings"]] == ["checkout-differs"]
    assert "Unicode form" in report["reason"]


def test_a_secret_is_in_no_file_of_the_run_or_the_archive_even_as_base64(base):
    with zipfile.ZipFile(base / "run.zip") as archive:
        stored = [archive.read(name) for name in archive.namelist()]
    stored += [path.read_bytes() for path in (base / "run").rglob("*") if path.is_file()]
    shifted = [base64.b64encode(SECRET[skip:].encode())[:12] for skip in range(3)]
    assert any(b"{env:ACME_DEPLOY}" in data for data in stored)
    assert not [spelling for spelling in (SECRET.encode(), *shifted) if any(spelling in data for data in stored)]
