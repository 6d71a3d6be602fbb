"""A timestamping authority: its certificates, and `openssl ts` to answer for it."""

import subprocess
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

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


def certify(name, issuer=None, *, stamps=False, lifetime=timedelta(days=1)):
    key, subject, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(name), datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=2),
        now + lifetime,
    ).add_extension(x509.BasicConstraints(ca=not stamps, path_length=None), critical=True)
    if stamps:
        builder = builder.add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING]), critical=True)
    return Party(key, builder.sign(issuer.key if issuer else key, hashes.SHA256()))


ROOT = certify("CN=root")
MIDDLE = certify("CN=middle", ROOT)
AUTHORITY = certify("CN=authority", MIDDLE, stamps=True)
CHAIN = MIDDLE.pem + ROOT.pem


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
        return openssl_ts(
            "-reply -config config -queryfile request -signer signer -inkey key" + " -chain chain" * bool(embedded),
            config=CONFIGURATION.encode(),
            serial=b"01\n",
            request=request,
            signer=authority.pem,
            key=authority.key_pem,
            chain=embedded,
        )

    return reply
