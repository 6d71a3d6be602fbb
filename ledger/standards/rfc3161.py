"""RFC 3161 timestamps, by files and offline. Certificates are judged at the token's own time, never today's."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from asn1crypto import parser  # type: ignore[import-untyped]
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.x509.oid import ExtendedKeyUsageOID
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from ledger.errors import IntegrityError

MAX_CERTIFICATES = 64
_CERTIFICATES_TAG = b"\xa0"
_HASHES = {"2.16.840.1.101.3.4.2.1": "sha256", "2.16.840.1.101.3.4.2.2": "sha384", "2.16.840.1.101.3.4.2.3": "sha512"}
_PARSING_FAULTS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.UnsupportedGeneralNameType,
)


class UnvouchedError(IntegrityError):
    """The reply is about the right message, but no trusted authority can be shown to have signed it."""


def request(message: bytes) -> bytes:
    """A DER request that asks for the authority's certificate. It needs no nonce: an older reply proves only more."""
    return TimestampRequestBuilder(message, HashAlgorithm.SHA256, nonce=False, cert_req=True).build().as_bytes()


def load_certificates(pem: bytes) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(pem)
    except _PARSING_FAULTS:
        raise _bad("its authority's certificates are not X.509 in PEM form") from None


def verify(
    reply: bytes, message: bytes, trusted: Sequence[x509.Certificate], carried: Sequence[x509.Certificate]
) -> tuple[datetime, str]:
    """When `message` existed, and on which authority's word. `carried` can complete a chain but never anchors one."""
    if len(carried) > MAX_CERTIFICATES:
        raise _bad(f"it comes with more than {MAX_CERTIFICATES} certificates")
    try:
        response = decode_timestamp_response(_with_sorted_certificates(reply))
        if response.status != 0:
            raise _bad(f"the authority did not grant it as asked (status {response.status})")
        imprint = response.tst_info.message_imprint
        algorithm = _HASHES.get(imprint.hash_algorithm.dotted_string)
        if algorithm is None or hashlib.new(algorithm, message).digest() != imprint.message:
            raise _bad("it is not about this ledger's checkpoint")
        authority = _signer(response)
        usage = [list(found.value) for found in authority.extensions if isinstance(found.value, x509.ExtendedKeyUsage)]
        if usage != [[ExtendedKeyUsageOID.TIME_STAMPING]]:
            raise _bad("its signer's certificate is not for timestamping alone")
        time, name = response.tst_info.gen_time, authority.subject.rfc4514_string()
    except _PARSING_FAULTS:
        raise _bad("it is not an RFC 3161 reply in DER form") from None
    if not trusted:
        raise UnvouchedError("untrusted-timestamp", None, "no timestamp authority is trusted")
    try:
        verifier = VerifierBuilder(roots=list(trusted), intermediates=_descendants(trusted, carried)).build()
        verifier.verify_message(response, message)
    except VerificationError as error:
        why = f"it does not verify under the authority's certificates, {str(error)[:300]!a}"
        raise UnvouchedError("untrusted-timestamp", None, why) from None
    return time, name


def _with_sorted_certificates(reply: bytes) -> bytes:
    """The reply with its certificates in the order that DER demands.

    Authorities list their chain from the leaf up, but the verifier takes only DER's order. The list is unsigned.
    """
    for token in _children(reply)[1:]:
        (signed_data,) = _children(_children(token)[1])
        for field in _children(signed_data):
            if field.startswith(_CERTIFICATES_TAG):
                certificates = _children(field)
                return reply.replace(b"".join(certificates), b"".join(sorted(certificates)), 1)
    return reply


def _children(element: bytes) -> list[bytes]:
    rest = parser.parse(element, strict=True)[4]
    children: list[bytes] = []
    while rest:
        if len(children) == MAX_CERTIFICATES:
            raise _bad("it has too many parts")
        length = parser.peek(rest)
        children.append(rest[:length])
        rest = rest[length:]
    return children


def _signer(response: TimeStampResponse) -> x509.Certificate:
    signers = {(signer.issuer, signer.serial_number) for signer in response.signed_data.signer_infos}
    certificates = map(x509.load_der_x509_certificate, response.signed_data.certificates)
    matching = [found for found in certificates if (found.issuer, found.serial_number) in signers]
    if len(matching) != 1:
        raise _bad("it must hold its one signer's certificate")
    return matching[0]


def _descendants(trusted: Sequence[x509.Certificate], carried: Sequence[x509.Certificate]) -> list[x509.Certificate]:
    # The library trusts its `intermediates` as it does its roots, so it gets only those that a trusted one issued.
    admitted = list(trusted)
    for issuer in admitted:
        admitted += [found for found in carried if found not in admitted and _is_issued_by(found, issuer)]
    return admitted[len(trusted) :]


def _is_issued_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (*_PARSING_FAULTS, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def _bad(why: str) -> IntegrityError:
    return IntegrityError("bad-timestamp", None, f"The timestamp is refused: {why}.")
