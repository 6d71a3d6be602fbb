"""RFC 3161, with `openssl ts` as the authority."""

import random
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from ledger.archive import write_archive
from ledger.attestations.storage import CERTIFICATES, TIMESTAMP, read_attestations, store_attestation
from ledger.attestations.timestamp import attach_timestamp, check_timestamps, timestamp_request
from ledger.errors import IntegrityError, ProofmarkError
from ledger.standards import rfc3161
from ledger.verify import open_ledger
from tests.support.ledgers import write_ledger
from tests.support.timestamping import (
    AUTHORITY,
    CHAIN,
    MIDDLE,
    ROOT,
    certify,
    dated,
)


def test_a_timestamp_verifies_offline_from_a_folder_an_archive_and_in_openssl(
    ledger, reply_to, openssl_ts, tmp_path, monkeypatch
):
    reply = reply_to(timestamp_request(ledger))
    files = {"note": ledger.checkpoint, "reply": reply, "chain": CHAIN, "root": ROOT.pem}
    openssl_ts(f"-verify -data note -in reply -untrusted chain -CAfile root -attime {int(time.time())}", **files)
    monkeypatch.delattr(socket, "socket")
    stamp, _ = attach_timestamp(ledger, reply, CHAIN + MIDDLE.key_pem)
    assert stamp.authority == "CN=authority"
    assert timedelta(0) <= datetime.now(UTC) - stamp.time < timedelta(minutes=5)
    assert sorted(found.content for found in read_attestations(ledger)) == sorted([CHAIN, reply])
    write_archive(ledger, tmp_path / "archive.zip", {})
    with open_ledger(tmp_path / "archive.zip") as archived:
        assert check_timestamps(archived, [ROOT.pem]) == check_timestamps(ledger, [ROOT.pem]) == ([stamp], {})


@pytest.mark.parametrize("embedded", [CHAIN, ROOT.pem + MIDDLE.pem], ids=["leaf up", "root down"])
def test_a_reply_that_holds_its_chain_needs_only_the_root(ledger, reply_to, embedded):
    stamp, _ = attach_timestamp(ledger, reply_to(timestamp_request(ledger), embedded=embedded), ROOT.pem)
    assert check_timestamps(ledger, [ROOT.pem]).verified == [stamp]


def test_certificates_are_judged_at_the_tokens_time_and_the_earliest_token_comes_first(ledger, reply_to):
    brief = certify("CN=brief", ROOT, stamps=True, until=datetime(2021, 1, 1, tzinfo=UTC))
    early = dated(reply_to(timestamp_request(ledger), brief), brief, datetime(2020, 6, 1, tzinfo=UTC))
    attach_timestamp(ledger, reply_to(timestamp_request(ledger)), CHAIN)
    _, path = attach_timestamp(ledger, early, ROOT.pem)
    path.rename(path.with_name("read-last.tsr"))
    too_late = store_attestation(ledger, TIMESTAMP, reply_to(timestamp_request(ledger), brief))
    verified, unverified = check_timestamps(ledger, [ROOT.pem])
    assert [stamp.authority for stamp in verified] == ["CN=brief", "CN=authority"]
    assert "expired" in unverified[too_late.name]


@pytest.mark.parametrize("name", ["CN=root", "CN=another root"])
def test_a_root_is_not_trusted_because_the_evidence_carries_it(ledger, reply_to, name):
    impostor = certify(name)
    reply = reply_to(timestamp_request(ledger), certify("CN=authority", impostor, stamps=True), impostor.pem)
    _, path = attach_timestamp(ledger, reply, impostor.pem)
    for trusted in ([], [ROOT.pem]):
        verified, unverified = check_timestamps(ledger, trusted)
        assert (verified, list(unverified)) == ([], [path.name])


def test_only_a_certificate_authority_can_add_a_link_to_a_trusted_chain(ledger, reply_to):
    """The auditor's root has certified `AUTHORITY`, and not given it the right to certify others."""
    link = certify("CN=link", AUTHORITY)
    reply = reply_to(timestamp_request(ledger), certify("CN=usurper", link, stamps=True))
    store_attestation(ledger, TIMESTAMP, reply)
    store_attestation(ledger, CERTIFICATES, link.pem + AUTHORITY.pem + CHAIN)
    verified, unverified = check_timestamps(ledger, [ROOT.pem])
    assert (verified, len(unverified)) == ([], 1)


def test_another_ledgers_token_is_refused(ledger, reply_to, tmp_path):
    with open_ledger(write_ledger(tmp_path / "twin" / "ledger.sqlite")) as twin:
        reply = reply_to(timestamp_request(twin))
    with pytest.raises(IntegrityError, match="not about this ledger"):
        attach_timestamp(ledger, reply, CHAIN)
    store_attestation(ledger, TIMESTAMP, reply)
    with pytest.raises(IntegrityError, match="not about this ledger"):
        check_timestamps(ledger, [])


def test_what_does_not_verify_is_not_attached(ledger, reply_to):
    reply = reply_to(timestamp_request(ledger))
    year = b"\x18\x0f%d" % datetime.now(UTC).year
    for wrong, chain, message in (
        (reply, ROOT.pem, "whole chain"),
        (reply.replace(year, b"\x18\x0f1999"), CHAIN, "does not verify"),
        (reply, b"junk", "not X.509"),
        (reply[:-1], CHAIN, "not an RFC 3161 reply"),
        (timestamp_request(ledger), CHAIN, "not an RFC 3161 reply"),
        (reply_to(b"not a request"), CHAIN, "did not grant"),
    ):
        with pytest.raises(ProofmarkError, match=message):
            attach_timestamp(ledger, wrong, chain)
    assert read_attestations(ledger) == []
    store_attestation(ledger, CERTIFICATES, b"junk")
    with pytest.raises(IntegrityError, match=r"\.pem"):
        check_timestamps(ledger, [ROOT.pem])


@pytest.mark.filterwarnings("ignore")
def test_no_flipped_bit_crashes_the_check_or_moves_the_time(reply_to):
    reply, noise = reply_to(rfc3161.request(b"message")), random.Random(5)
    chains = [ROOT.certificate], [MIDDLE.certificate]
    expected = rfc3161.verify(reply, b"message", *chains)
    for position in range(len(reply)):
        flipped = bytearray(reply)
        flipped[position] ^= 1 << noise.randrange(8)
        with suppress(IntegrityError):
            assert rfc3161.verify(bytes(flipped), b"message", *chains) == expected


def test_a_reply_needs_a_strong_hash_and_the_certificate_of_a_timestamping_signer(reply_to, openssl_ts):
    timestamping, code_signing = bytes.fromhex("2b06010505070308"), bytes.fromhex("2b06010505070303")
    for wrong, words in (
        (reply_to(openssl_ts("-query -data message -sha1 -cert", message=b"message")), "not about this ledger"),
        (reply_to(openssl_ts("-query -data message -sha256")), "its one signer's certificate"),
        (reply_to(rfc3161.request(b"message")).replace(timestamping, code_signing), "not for timestamping alone"),
    ):
        with pytest.raises(IntegrityError, match=words):
            rfc3161.verify(wrong, b"message", [ROOT.certificate], [MIDDLE.certificate])


def test_certificates_and_parts_are_limited(reply_to):
    reply, carried = reply_to(rfc3161.request(b"message")), [MIDDLE.certificate] * rfc3161.MAX_CERTIFICATES
    assert rfc3161.verify(reply, b"message", [ROOT.certificate], carried)[1] == "CN=authority"
    with pytest.raises(IntegrityError, match="more than 64 certificates"):
        rfc3161.verify(reply, b"message", [ROOT.certificate], [*carried, ROOT.certificate])
    sequence_of_65_nulls = b"\x30\x81\x82" + b"\5\0" * 65
    with pytest.raises(IntegrityError, match="too many parts"):
        rfc3161.verify(sequence_of_65_nulls, b"message", [], [])


def test_a_timestamp_does_not_fit_a_ledger_without_a_seal(ledger, reply_to, tmp_path):
    with open_ledger(write_ledger(tmp_path / "unsealed", seal=False)) as unsealed:
        store_attestation(unsealed, TIMESTAMP, reply_to(timestamp_request(ledger)))
        with pytest.raises(IntegrityError, match="has no seal"):
            check_timestamps(unsealed, [ROOT.pem])
