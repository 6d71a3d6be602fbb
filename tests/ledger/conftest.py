import pytest

from ledger.verify import open_ledger
from tests.support.ledgers import write_ledger


@pytest.fixture
def sealed(tmp_path):
    """The path of a sealed ledger of eight events and the seal, alone in its folder."""
    return write_ledger(tmp_path / "run" / "ledger.sqlite")


@pytest.fixture
def ledger(sealed):
    with open_ledger(sealed) as opened:
        yield opened
