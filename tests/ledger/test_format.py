"""docs/format.md against the code."""

import json
import re
import zlib
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidSignature

from ledger.archive import write_archive
from ledger.attestations.checkpoint import checkpoint_key
from ledger.attestations.countersignature import countersign
from ledger.attestations.excerpt import export_excerpt
from ledger.chain import NO_PREVIOUS, Entry, Head, digest, sign_entries
from ledger.database import TABLES
from ledger.keys import fingerprint
from ledger.seal import seal_entry
from ledger.standards.merkle import Tree
from ledger.verify import open_ledger
from tests.support import reference_verifier
from tests.support.ledgers import KEY, OTHER_KEY, TIME, write_rows
from tests.support.pages import BLOBS, vector

REPOSITORY = Path(__file__).parents[2]
PAGE = (REPOSITORY / "docs" / "format.md").read_text(encoding="utf-8")
ENTRIES = [
    Entry("example.started", b"{}"),
    Entry("example.output", b'{"exit":0}', BLOBS),
    Entry("example.ended", b"{}"),
]


def test_the_vectors_pass_the_independent_verifier_and_spoiled_ones_do_not():
    hashes, checkpoint = reference_verifier.verify(reference_verifier.parse_events(vector("events")), BLOBS)
    assert checkpoint == vector("checkpoint")
    assert all(f"`{event_hash.hex()}`" in PAGE for event_hash in hashes)
    with pytest.raises(InvalidSignature):
        reference_verifier.verify(
            reference_verifier.parse_events(vector("events").replace(b'"exit":0', b'"exit":1')), BLOBS
        )


def test_the_code_writes_and_reads_the_vectors(tmp_path):
    records, hashes = sign_entries(KEY, "example", Head(0, NO_PREVIOUS), TIME, ENTRIES)
    seal = seal_entry(KEY, "example", Tree().extended(hashes))
    records += sign_entries(KEY, "example", Head(3, hashes[-1].hex()), TIME, [seal])[0]
    assert records == reference_verifier.parse_events(vector("events"))
    stored = [(address, zlib.compress(content)) for address, content in BLOBS.items()]
    with open_ledger(write_rows(tmp_path / "ledger", records, stored)) as ledger:
        write_archive(ledger, tmp_path / "archive.zip", {})
        assert ledger.checkpoint == vector("checkpoint")
        assert countersign(ledger, OTHER_KEY, {"status": "complete"}) == vector("countersignature")
        proof = json.loads(export_excerpt(ledger, 1))["inclusion_proof"]
        values = [*proof, checkpoint_key(ledger), fingerprint(ledger.signer), ledger.root]
    for value in (*values, digest((tmp_path / "archive.zip").read_bytes())):
        assert f"`{value}`" in PAGE


def test_the_independent_verifier_reads_a_real_ledger_and_its_archive(ledger, sealed, tmp_path):
    write_archive(ledger, tmp_path / "archive.zip", {})
    expected = [bytes.fromhex(event.hash) for event in ledger.events()], ledger.checkpoint
    assert reference_verifier.verify(*reference_verifier.read_database(sealed)) == expected
    assert reference_verifier.verify(*reference_verifier.read_archive(tmp_path / "archive.zip")) == expected


def test_the_page_has_the_schema_and_every_refusal():
    assert vector("schema").decode().splitlines() == [f"{statement};" for statement in TABLES.values()]
    source = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "ledger").rglob("*.py"))
    codes = set(re.findall(r'IntegrityError\(\s*"([a-z-]+)"', source))
    assert codes == set(
        re.findall(r"^\| `([a-z-]+)` \|", PAGE.partition("## Refusals")[2].split("\n## ")[0], re.MULTILINE)
    )
