"""Files given with --trust, held to what the real ssh-keygen makes of the same lines."""

import subprocess
import time
from datetime import UTC, datetime

import pytest

from auditor.policy.allowed_signers import NAMESPACE, load_signers
from auditor.policy.file import Key, Policy, Written
from auditor.policy.terms import Terms
from auditor.policy.trust import _countersigners, distrust, name_of
from ledger.errors import ProofmarkError
from ledger.keys import load_public_key
from tests.support.ssh import openssh, ssh_key


class Signer:
    def __init__(self, folder):
        public, self.file, self.signature = ssh_key(folder / "id"), folder / "allowed", folder / "signature"
        self.key, self.text = load_public_key(public), public.read_text().strip()
        self.other = ssh_key(folder / "other", "-t", "ecdsa").read_text().strip()
        self.signature.write_text(openssh("ssh-keygen", "-Y", "sign", "-n", NAMESPACE, "-f", folder / "id", input=""))

    def listed(self, text):
        self.file.write_text(text.replace("KEY", self.text).replace("OTHER", self.other), "utf-8")
        return load_signers(self.file)

    def terms(self, *texts, policy=None):
        return Terms((), policy, signers=[self.listed(text) for text in texts])

    def openssh_accepts(self, *options):
        argv = ["ssh-keygen", "-Y", "verify", "-n", NAMESPACE, "-I", "a@x", "-f", self.file, "-s", self.signature]
        return subprocess.run([*argv, *options], input=b"", capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def signer(tmp_path_factory):
    return Signer(tmp_path_factory.mktemp("signer"))


ALLOWED = [
    "a@x KEY",
    "# a team\r\n\r\n  b@x OTHER\r\n\tb@x,a@x\tKEY",
    '"a@x,Ann Lee" KEY',
    "*@x,!b@x KEY",
    'a@x NameSpaces="git,proof*" KEY',
    'a@x namespaces="a \\"b\\",proofmar?" KEY',
    'a@x namespaces="git" KEY\na@x KEY',
    'a@x valid-after="20200101",valid-before="299901011200Z" KEY',
    'a@x valid-after="20200101000000utc" KEY',
]
RESTRICTED = [
    "a@x cert-authority KEY",
    'a@x namespaces="proofmark",Cert-Authority KEY',
    'a@x namespaces="git" KEY',
    'a@x namespaces="" KEY',
    'a@x namespaces="Proofmark" KEY',
    'a@x namespaces="*,!proofmark" KEY',
    'a@x namespaces="!git" KEY',
    'a@x namespaces="[p]roofmark" KEY',
    'a@x namespaces="git, proofmark" KEY',
    'a@x valid-before="20200101Z" KEY',
    'a@x valid-after="29990101" KEY',
    'a@x namespaces="git" KEY\na@x valid-before="20200101" KEY',
    "!a@x KEY",
    "a@x,!* KEY",
    '"" KEY',
]
MALFORMED = [
    "a@x namespaces=proofmark KEY",
    'a@x namespaces="proofmark KEY',
    'a@x namespaces="git",namespaces="proofmark" KEY',
    'a@x namespaces="proofmark", KEY',
    'a@x namespaces="proofmark" valid-before="20200101" KEY',
    'a@x expiry-time="20200101" KEY',
    'a@x valid-before="2999-01-01" KEY',
    'a@x valid-before="29991301" KEY',
    'a@x valid-after="20200102",valid-before="20200101" KEY',
    "cert-authority KEY",
    "@revoked KEY",
    'expiry-time="20200101" KEY',
    "a@x ssh-ed25519 AAAA",
    f'a@x namespaces="{"*" * 2000}" KEY',
]


@pytest.mark.parametrize("text", [*ALLOWED, *RESTRICTED])
def test_a_line_allows_what_ssh_keygen_allows(signer, text):
    terms = signer.terms(text)
    is_trusted = distrust(signer.key, terms, None) is None
    assert is_trusted == signer.openssh_accepts() == (text in ALLOWED)
    assert is_trusted == (signer.key in _countersigners(terms, None))


@pytest.mark.parametrize("text", MALFORMED, ids=lambda text: text[:60])
def test_a_line_that_ssh_keygen_cannot_use_is_named(signer, text):
    with pytest.raises(ProofmarkError, match="allowed, line 2: "):
        signer.listed(f"# first\n{text}")
    assert not signer.openssh_accepts()


def test_an_option_after_the_key_is_not_passed_over(signer):
    with pytest.raises(ProofmarkError, match="stands after the key"):
        signer.listed('a@x KEY valid-before="20200101"')


def test_a_file_without_an_ed25519_key_is_refused(signer):
    for text, message in (("a@x OTHER", "type ecdsa"), ("# nobody", "not an Ed25519 public key")):
        with pytest.raises(ProofmarkError, match=message):
            signer.listed(text)


@pytest.mark.parametrize(
    ("moment", "is_valid"),
    [("20200101025959", False), ("20200101030000", True), ("20200201000000", True), ("20200201000001", False)],
)
def test_dates_hold_to_the_second_at_a_timestamp_and_are_local_without_z(signer, moment, is_valid):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "WEST3")
        time.tzset()
        terms = signer.terms('a@x valid-after="20200101",valid-before="20200201Z" KEY')
        theirs = signer.openssh_accepts(f"-Overify-time={moment}Z")
    time.tzset()
    stamped = datetime.strptime(moment, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    assert (distrust(signer.key, terms, stamped) is None) == theirs == is_valid
    assert not _countersigners(terms, stamped)  # nothing dates a countersignature


def test_the_signers_own_date_counts_only_against_it(signer):
    claimed = "2019-01-01T00:00:00.000000Z"
    for option in ("valid-after", "valid-before"):
        assert distrust(signer.key, signer.terms(f'a@x {option}="20200101" KEY'), None, claimed).code == "key-not-valid"


def test_no_other_file_or_policy_lifts_a_restriction(signer):
    policy = Policy(Written(), [(signer.key, Key("file"))], (), None)
    for terms in (signer.terms("KEY", RESTRICTED[0]), signer.terms(RESTRICTED[0], policy=policy)):
        assert "may only certify other keys (allowed, line 1)" in distrust(signer.key, terms, None).message
        assert not _countersigners(terms, None)


def test_a_keys_name_is_the_auditors_and_never_its_comment(signer):
    def name(*texts, policy=None):
        return name_of(signer.key, signer.terms(*texts, policy=policy), None, None)

    assert name("\ufeffOTHER\nKEY") == "allowed"
    assert name('boss namespaces="git" KEY\n"Ann Lee" KEY') == "Ann Lee"
    assert name("a@x KEY", policy=Policy(Written(), [(signer.key, Key("f.pub", name="CI"))], (), None)) == "CI"
