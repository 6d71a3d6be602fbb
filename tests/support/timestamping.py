"""A timestamping authority: its certificates, and `openssl ts` to answer for it."""

import hashlib
import subprocess
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from asn1crypto import core, tsp
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

TOMORROW = datetime.now(UTC) + timedelta(days=1)
PEM = serialization.Encoding.PEM
CONFIGURATION = """[tsa]
default_tsa = local
[local]
serial = serial
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256, sha1
ess_cert_id_alg = sha256
"""


class Party(NamedTuple):
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    @property
    def pem(self):
        return self.certificate.public_bytes(PEM)

    @property
    def key_pem(self):
        return self.key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def certify(name, issuer=None, *, stamps=False, until=TOMORROW):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(name)
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        datetime(2020, 1, 1, tzinfo=UTC),
        until,
    ).add_extension(x509.BasicConstraints(ca=not stamps, path_length=None), critical=True)
    if stamps:
        builder = builder.add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING]), critical=True)
    return Party(key, builder.sign(issuer.key if issuer else key, hashes.SHA256()))


ROOT = certify("CN=root")
MIDDLE = certify("CN=middle", ROOT)
AUTHORITY = certify("CN=authority", MIDDLE, stamps=True)
CHAIN = MIDDLE.pem + ROOT.pem


def dated(reply, authority, time):
    """The reply as `authority` would have signed it at another time. `openssl ts` knows only the present."""
    response = tsp.TimeStampResp.load(reply)
    signed = response["time_stamp_token"]["content"]
    info = signed["encap_content_info"]["content"].parsed
    info["gen_time"] = time
    content = info.dump(force=True)
    signed["encap_content_info"]["content"] = core.ParsableOctetString(content)
    [signer] = signed["signer_infos"]
    for attribute in signer["signed_attrs"]:
        if attribute["type"].native == "message_digest":
            attribute["values"] = [hashlib.sha256(content).digest()]
    signer["signature"] = authority.key.sign(signer["signed_attrs"].untag().dump(force=True), ec.ECDSA(hashes.SHA256()))
    return response.dump(force=True)


@pytest.fixture
def openssl_ts(tmp_path):
    def run(arguments, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        command = ["openssl", "ts", *arguments.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    return run


@pytest.fixture
def reply_to(openssl_ts):
    def reply(request, authority=AUTHORITY, embedded=b""):
        chain = "-chain chain" if embedded else ""
        return openssl_ts(
            f"-reply -config config -queryfile request -signer signer -inkey key {chain}",
            config=CONFIGURATION.encode(),
            serial=b"01\n",
            request=request,
            signer=authority.pem,
            key=authority.key_pem,
            chain=embedded,
        )

    return reply
