import pytest

from ledger.files import write_whole


def test_a_failure_names_the_file_and_not_its_draft(tmp_path):
    (tmp_path / "file").write_bytes(b"")
    with pytest.raises(NotADirectoryError) as raised:
        write_whole(tmp_path / "file" / "report.json", b"{}")
    assert raised.value.filename == str(tmp_path / "file" / "report.json")
