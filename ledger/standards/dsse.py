"""An in-toto Statement v1 in a DSSE envelope, signed with Ed25519."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Annotated, Final, Literal, NamedTuple, TypeVar

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.errors import IntegrityError
from ledger.keys import fingerprint, is_signed_by, public_bytes
from ledger.strict_json import require_strict_json

MAX_SIGNATURES = 16
PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE: Final = "https://in-toto.io/Statement/v1"
_Shape = TypeVar("_Shape")


class InTotoSubject(msgspec.Struct, frozen=True, omit_defaults=True):
    digest: dict[str, str]
    name: str = ""
    annotations: dict[str, object] = {}


class InTotoStatement(msgspec.Struct, frozen=True):
    type: Literal["https://in-toto.io/Statement/v1"] = msgspec.field(name="_type")
    subject: list[InTotoSubject]
    predicate_type: str = msgspec.field(name="predicateType")
    predicate: dict[str, object]


class Opened(NamedTuple):
    statement: InTotoStatement
    signers: set[bytes]
    """Those of the given keys that signed. When it is empty, nobody known vouches for the statement."""


class _Signature(msgspec.Struct):
    sig: str
    keyid: str = ""


class _Envelope(msgspec.Struct, rename="camel"):
    payload_type: str
    payload: str
    signatures: Annotated[list[_Signature], msgspec.Meta(min_length=1, max_length=MAX_SIGNATURES)]


def sign_statement(key: Ed25519PrivateKey, statement: InTotoStatement) -> bytes:
    payload = msgspec.json.encode(statement)
    signature = _Signature(b64encode(key.sign(_signed_bytes(payload))).decode(), fingerprint(public_bytes(key)))
    return msgspec.json.encode(_Envelope(PAYLOAD_TYPE, b64encode(payload).decode(), [signature])) + b"\n"


def open_statement(document: bytes, keys: Iterable[bytes]) -> Opened:
    """The statement in an envelope, and which of the keys signed it.

    Try each key on each signature: a key id is an unsigned hint, so it never makes one key count as two.
    """
    envelope = _decode(document, _Envelope)
    if envelope.payload_type != PAYLOAD_TYPE:
        raise _refusal("its payload is not an in-toto Statement")
    payload = _from_base64(envelope.payload)
    message = _signed_bytes(payload)
    signatures = [_from_base64(signature.sig) for signature in envelope.signatures]
    hints = {signature.keyid for signature in envelope.signatures}
    signers = set()
    for key in keys:
        if any(is_signed_by(key, signature, message) for signature in signatures):
            signers.add(key)
        elif fingerprint(key) in hints:
            raise _refusal(f"it does not match the signature of {fingerprint(key)}")
    return Opened(_decode(payload, InTotoStatement), signers)


def _signed_bytes(payload: bytes) -> bytes:
    return b"DSSEv1 %d %s %d %s" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _from_base64(text: str) -> bytes:
    try:
        return b64decode(text, altchars=b"-_", validate=True)
    except ValueError:
        raise _refusal("it holds malformed base64") from None


def _decode(document: bytes, shape: type[_Shape]) -> _Shape:
    try:
        require_strict_json(document)
        return msgspec.json.decode(document, type=shape)
    except (ValueError, RecursionError) as error:
        raise _refusal(f"it is malformed, {str(error)[:200]!a}") from None


def _refusal(why: str) -> IntegrityError:
    return IntegrityError("bad-countersignature", None, f"The DSSE envelope is refused: {why}.")
