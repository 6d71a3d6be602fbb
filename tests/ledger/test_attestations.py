"""Checkpoints, excerpts and countersignatures."""

import json
from base64 import b64decode, b64encode, urlsafe_b64encode
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from ledger.attestations.checkpoint import checkpoint_key, signed_checkpoint
from ledger.attestations.countersignature import attach_countersignature, check_countersignatures, countersign
from ledger.attestations.excerpt import check_excerpt, export_excerpt
from ledger.attestations.storage import COUNTERSIGNATURE, read_attestations, store_attestation
from ledger.chain import digest
from ledger.errors import IntegrityError, ProofmarkError
from ledger.keys import fingerprint, public_bytes
from ledger.standards import note
from ledger.standards.dsse import STATEMENT_TYPE, InTotoStatement, InTotoSubject, sign_statement
from ledger.store import Writer
from ledger.verify import open_ledger
from tests.support.ledgers import KEY, OTHER_KEY, THIRD_KEY, entries, write_ledger

SIGNER, AUDITOR = map(public_bytes, (KEY, OTHER_KEY))


@pytest.fixture
def twin(tmp_path):
    """Another ledger with the same key, run id and entries."""
    with open_ledger(write_ledger(tmp_path / "twin" / "ledger.sqlite")) as opened:
        yield opened


def statement_of(envelope):
    return json.loads(b64decode(json.loads(envelope)["payload"]))


def test_sigstore_accepts_the_checkpoint(ledger):
    from sigstore._internal.rekor.checkpoint import SignedCheckpoint  # slow to import
    from sigstore._internal.trust import Keyring
    from sigstore.errors import VerificationError
    from sigstore_models.common.v1 import PublicKeyDetails

    der = KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    keyring = Keyring([SimpleNamespace(raw_bytes=der, key_details=PublicKeyDetails.PKIX_ED25519)])
    key_id, text = bytes.fromhex(checkpoint_key(ledger).split("+")[1]), signed_checkpoint(ledger).decode()
    theirs = SignedCheckpoint.from_text(text)
    theirs.signed_note.verify(keyring, key_id)
    assert (theirs.checkpoint.log_size, theirs.checkpoint.log_hash) == (8, ledger.root)
    with pytest.raises(VerificationError):
        SignedCheckpoint.from_text(text.replace("\n8\n", "\n9\n")).signed_note.verify(keyring, key_id)


def test_a_ledger_that_can_still_grow_attests_nothing(tmp_path):
    with Writer.create(tmp_path / "live", KEY, "run-1") as writer:
        writer.append(entries())
        with open_ledger(writer.path) as live:
            for attest in (
                signed_checkpoint,
                lambda it: export_excerpt(it, 0),
                lambda it: countersign(it, OTHER_KEY, {}),
            ):
                with pytest.raises(ProofmarkError, match="no seal"):
                    attest(live)


def test_each_event_can_be_handed_over_alone(ledger):
    *events, seal = ledger.events()
    for event in events:
        document = export_excerpt(ledger, event.seq)
        assert check_excerpt(document) == (event, ledger.checkpoint, {})
        assert document.count(b"number") == 1
    saved_on_windows = b"\xef\xbb\xbf" + export_excerpt(ledger, 3, with_blobs=True).replace(b"\n", b"\r\n")
    assert set(check_excerpt(saved_on_windows).blobs.values()) == {b"shared", b"output 3"}
    for seq in (-1, seal.seq):
        with pytest.raises(ProofmarkError, match="from 0 to 7"):
            export_excerpt(ledger, seq)


def test_no_part_of_an_excerpt_can_come_from_another(ledger, twin):
    own, neighbours, twins = (
        json.loads(export_excerpt(source, seq, with_blobs=True))
        for source, seq in ((ledger, 1), (ledger, 3), (twin, 1))
    )
    changes = [{field: other[field]} for other in (neighbours, twins) for field in own if own[field] != other[field]]
    changes += [
        {"checkpoint": twins["checkpoint"], "inclusion_proof": twins["inclusion_proof"]},
        {"blobs": {digest(b"shared"): b64encode(b"changed").decode()}},
        {"format": "proofmark-excerpt/2"},
        {"inclusion_proof": []},
        {"header": "\ud800"},
        {"verdict": "unsigned"},
    ]
    assert len(changes) == 15
    for change in changes:
        with pytest.raises(IntegrityError):
            check_excerpt(json.dumps(own | change).encode())


def test_securesystemslib_accepts_the_countersignature(ledger):
    envelope = countersign(ledger, OTHER_KEY, {"status": "complete"})
    theirs = SSlibKey.from_crypto(OTHER_KEY.public_key(), keyid=fingerprint(AUDITOR))
    assert Envelope.from_dict(json.loads(envelope)).verify([theirs], 1)
    assert statement_of(envelope)["_type"] == "https://in-toto.io/Statement/v1"
    assert statement_of(envelope)["subject"][0]["digest"] == {"sha256": digest(ledger.checkpoint)}


def test_only_trusted_keys_count_and_each_once(ledger):
    envelope = json.loads(countersign(ledger, OTHER_KEY, {"status": "complete"}))
    url_safe = urlsafe_b64encode(b64decode(envelope["signatures"][0]["sig"])).decode()
    envelope["signatures"] = [{"sig": url_safe}, {"sig": url_safe, "keyid": "alias"}]
    attach_countersignature(ledger, json.dumps(envelope).encode())
    strangers = attach_countersignature(ledger, countersign(ledger, THIRD_KEY, {}))
    strangers.with_name("._finder.json").write_text("not evidence")
    found = check_countersignatures(ledger, [AUDITOR, AUDITOR, SIGNER])
    assert found == ({AUDITOR: [{"status": "complete"}]}, [strangers.name])


def signed(key, subject, kind, predicate):
    return sign_statement(key, InTotoStatement(STATEMENT_TYPE, [subject], kind, predicate))


def test_the_signer_cannot_be_its_own_second_opinion(ledger):
    with pytest.raises(ProofmarkError, match="cannot countersign"):
        countersign(ledger, KEY, {})
    statement = statement_of(countersign(ledger, OTHER_KEY, {}))
    own = signed(KEY, InTotoSubject(**statement["subject"][0]), statement["predicateType"], statement["predicate"])
    attach_countersignature(ledger, own)
    assert check_countersignatures(ledger, [SIGNER]).verified == {}


def test_a_good_signature_on_the_wrong_thing_is_refused(ledger, twin):
    honest = countersign(ledger, OTHER_KEY, {})
    statement = statement_of(honest)
    subject, kind, predicate = (
        InTotoSubject(**statement["subject"][0]),
        statement["predicateType"],
        statement["predicate"],
    )
    changed = b64encode(json.dumps(statement | {"predicate": predicate | {"claims": {"ok": True}}}).encode()).decode()
    for wrong in (
        countersign(twin, OTHER_KEY, {}),
        signed(OTHER_KEY, subject, "https://in-toto.io/attestation/test-result/v0.1", predicate),
        signed(OTHER_KEY, InTotoSubject({"sha256": "0" * 64}), kind, predicate),
        signed(OTHER_KEY, subject, kind, predicate | {"head": "0" * 64}),
        signed(OTHER_KEY, subject, kind, predicate | {"claims": ["ok"]}),
        json.dumps(json.loads(honest) | {"payload": changed}).encode(),
        json.dumps(json.loads(honest) | {"payloadType": "text/plain"}).encode(),
        json.dumps(json.loads(honest) | {"payload": "é"}).encode(),
        b"{",
        b"\xff",
    ):
        path = store_attestation(ledger, COUNTERSIGNATURE, wrong)
        with pytest.raises(IntegrityError, match=path.name) as caught:
            check_countersignatures(ledger, [AUDITOR])
        assert caught.value.code == "bad-countersignature"
        path.unlink()
    with pytest.raises(IntegrityError, match="another ledger"):
        attach_countersignature(ledger, countersign(twin, OTHER_KEY, {}))
    assert read_attestations(ledger) == []


def test_an_oversized_attestation_is_not_read(ledger):
    attach_countersignature(ledger, countersign(ledger, OTHER_KEY, {})).write_bytes(bytes(2**20 + 1))
    with pytest.raises(IntegrityError, match="bytes long"):
        read_attestations(ledger)


def test_attestations_are_kept_up_to_each_limit_and_no_further(ledger, monkeypatch):
    monkeypatch.setattr("ledger.attestations.storage.MAX_ATTESTATION_BYTES", 4)
    monkeypatch.setattr("ledger.attestations.storage.MAX_ATTESTATIONS", 1)
    with pytest.raises(IntegrityError, match="over 4 bytes"):
        store_attestation(ledger, COUNTERSIGNATURE, b"fives")
    path = store_attestation(ledger, COUNTERSIGNATURE, b"four")
    assert store_attestation(ledger, COUNTERSIGNATURE, b"four") == path
    with pytest.raises(IntegrityError, match="limit of 1"):
        store_attestation(ledger, COUNTERSIGNATURE, b"more")
    assert read_attestations(ledger) == [(path.name, b"four")]
    path.with_name("copied.json").write_bytes(b"more")
    with pytest.raises(IntegrityError, match="limit of 1"):
        read_attestations(ledger)


def test_a_link_or_a_folder_is_no_attestation(ledger):
    path = store_attestation(ledger, COUNTERSIGNATURE, b"{}")
    path.with_name("link.json").symlink_to(path)
    path.with_name("folder.json").mkdir()
    assert read_attestations(ledger) == [(path.name, b"{}")]


def test_a_countersignature_does_not_fit_a_ledger_without_a_seal(ledger, tmp_path):
    with (
        open_ledger(write_ledger(tmp_path / "unsealed", seal=False)) as unsealed,
        pytest.raises(IntegrityError, match="another ledger"),
    ):
        attach_countersignature(unsealed, countersign(ledger, OTHER_KEY, {}))


def test_an_excerpt_may_be_as_long_as_the_limit_and_no_longer(ledger, monkeypatch):
    document = export_excerpt(ledger, 1)
    monkeypatch.setattr("ledger.attestations.excerpt.MAX_EXCERPT_BYTES", len(document))
    assert export_excerpt(ledger, 1) == document
    with pytest.raises(ProofmarkError, match="Leave them out"):
        export_excerpt(ledger, 1, with_blobs=True)


def test_an_excerpts_checkpoint_must_name_its_run(ledger):
    name = ledger.checkpoint.decode().partition("\n")[0]
    text = note.Checkpoint("another run", ledger.tree.size, ledger.tree.root()).text()
    checkpoint = note.signed_note(text, name, SIGNER, KEY.sign(text)).decode()
    with pytest.raises(IntegrityError, match="of another run"):
        check_excerpt(json.dumps(json.loads(export_excerpt(ledger, 1)) | {"checkpoint": checkpoint}).encode())
