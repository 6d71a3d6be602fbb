"""`proofmark attest`, and what an audit makes of attestations."""

import base64
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from ledger.attestations.countersignature import attach_countersignature, countersign
from ledger.keys import default_key_path, fingerprint, generate_key, public_bytes, public_key_path
from ledger.verify import open_ledger
from tests.support.policies import own_key
from tests.support.timestamping import AUTHORITY, CHAIN, ROOT, certify

ROOTS = 'timestamp_roots = ["root.pem"]\n'


def day(offset):
    return (datetime.now(UTC) + timedelta(days=offset)).date()


def test_the_checkpoint_has_the_reports_root(fast, command, tmp_path):
    ended = command("attest", "checkpoint", fast.folder)
    name, size, root = ended.text.splitlines()[:3]
    run = fast.report["run"]
    assert (name, int(size), base64.b64decode(root).hex()) == (f"proofmark/{run['id']}", run["events"] - 1, run["root"])
    assert ended.error.startswith(f"Verifier key: {name}+")
    assert command("attest", "checkpoint", fast.folder, "-o", tmp_path / "checkpoint").status == 0
    assert (tmp_path / "checkpoint").read_bytes() == ended.out
    assert "already exists" in command("attest", "checkpoint", fast.folder, "-o", tmp_path / "checkpoint").error


def test_one_result_is_handed_over_without_the_source(fast, command, tmp_path):
    survivor, excerpt = fast.mutant("less", "<", "<=")["id"], tmp_path / "excerpt.json"
    assert command("attest", "inclusion", fast.folder, "--result", survivor, "-o", excerpt).status == 0
    assert "a < b" not in excerpt.read_text()
    ended = command("attest", "check-inclusion", excerpt)
    assert ended.status == 0
    assert '"outcome": "SURVIVED"' in ended.text
    generate_key(tmp_path / "other")
    assert "not trusted" in command("attest", "check-inclusion", excerpt, "--trust", tmp_path / "other.pub").error
    excerpt.write_text(excerpt.read_text().replace("SURVIVED", "KILLED"))
    assert command("attest", "check-inclusion", excerpt)[:2] == (2, b"")
    assert survivor in command("attest", "inclusion", fast.folder, "--result", survivor[:-1]).error
    assert "source.recorded" in command("attest", "inclusion", fast.folder, "--result", 1).report["header"]


def test_a_countersignature_counts_once_and_only_under_a_key_trusted_for_it(
    fast, folder, command, under_policy, tmp_path
):
    key = generate_key(tmp_path / "second")
    signing = ("attest", "countersign", folder, "--key", tmp_path / "second")
    assert command(*signing).status == 0
    (tmp_path / "gate.toml").write_text("least_score = 1")
    assert command(*signing, "--policy", tmp_path / "gate.toml", "-o", tmp_path / "envelope").status == 0
    assert command("attest", "attach-countersignature", folder, "--envelope", tmp_path / "envelope").status == 0
    assert len(list((folder / "attestations").iterdir())) == 2
    claims = json.loads(base64.b64decode(json.loads((tmp_path / "envelope").read_bytes())["payload"]))["predicate"][
        "claims"
    ]
    assert (claims["status"], claims["summary"]) == ("complete", fast.report["summary"])

    def audit(least, *lines):
        second = "\n".join(["[[key]]", 'file = "second.pub"', *lines, ""])
        return under_policy(folder, f"least_countersignatures = {least}\n{own_key()}{second}")

    assert audit(1).report["audit"]["attestations"]["countersigners"] == [fingerprint(public_bytes(key))]
    assert audit(1, 'role = "countersigner"').status == 0
    for ended in (audit(2), audit(1, 'role = "signer"'), audit(1, "revoked = true")):
        assert ended.codes == ["countersignature-missing"]
    assert command("audit", folder, "--json").out == (folder / "verification-report.json").read_bytes()
    assert "no key that is trusted to countersign" in command("audit", folder).text


def test_a_countersignature_that_does_not_accept_counts_for_nothing(folder, under_policy, tmp_path):
    with open_ledger(folder / "ledger.sqlite") as ledger:
        attach_countersignature(ledger, countersign(ledger, generate_key(tmp_path / "second"), {"accepted": False}))
    policy = f'least_countersignatures = 1\n{own_key()}[[key]]\nfile = "second.pub"'
    assert under_policy(folder, policy).codes == ["countersignature-missing"]


def test_nobody_countersigns_their_own_run_or_one_that_they_do_not_accept(folder, command, tmp_path):
    generate_key(tmp_path / "second")
    assert "cannot countersign" in command("attest", "countersign", folder).error
    ended = command("attest", "countersign", folder, "--key", tmp_path / "second", "--trust", tmp_path / "second.pub")
    assert "does not accept" in ended.error
    assert not (folder / "attestations").exists()


@pytest.fixture
def stamped(folder, command, reply_to, tmp_path):
    assert command("attest", "request-timestamp", folder, "-o", tmp_path / "asked.tsq").status == 0
    (tmp_path / "reply.tsr").write_bytes(reply_to((tmp_path / "asked.tsq").read_bytes()))
    (tmp_path / "chain.pem").write_bytes(AUTHORITY.pem + CHAIN)
    (tmp_path / "root.pem").write_bytes(ROOT.pem)
    ended = command(
        "attest", "attach-timestamp", folder, "--reply", tmp_path / "reply.tsr", "--chain", tmp_path / "chain.pem"
    )
    assert "CN=authority says that the run existed by" in ended.text
    return folder


@pytest.mark.parametrize(
    ("dates", "codes"),
    [
        (f"valid_from = {day(-1)}\nvalid_until = {day(1)}", []),
        (f'revoked = "{day(2)}T00:00:00+02:00"', []),
        (f"revoked = {day(-1)}T12:00:00Z", ["key-revoked"]),
        (f"valid_until = {day(-1)}", ["key-not-valid"]),
        (f"valid_from = {day(2)}", ["key-not-valid"]),
    ],
    ids=["valid", "revoked later", "revoked before", "expired", "not yet valid"],
)
def test_a_key_is_judged_at_the_timestamp(stamped, under_policy, dates, codes):
    ended = under_policy(stamped, f"{ROOTS}require_timestamp = true\n{own_key(dates)}")
    assert ended.codes == codes
    assert ended.report["audit"]["attestations"]["timestamps"][0]["authority"] == "CN=authority"


def test_a_timestamp_counts_only_under_the_auditors_root_and_lasts_in_an_archive(
    stamped, command, under_policy, tmp_path
):
    assert command("archive", stamped, "-o", tmp_path / "run.zip").status == 0
    policy = ROOTS + own_key(f"valid_until = {day(1)}")
    assert under_policy(tmp_path / "run.zip", policy).status == 0
    (tmp_path / "root.pem").write_bytes(certify("CN=root").pem)
    assert under_policy(tmp_path / "run.zip", policy).codes == ["key-undated"]


def test_attestations_of_another_run_are_refused_in_every_audit(stamped, proved, command, tmp_path):
    other = shutil.copytree(proved.folder, tmp_path / "other")
    shutil.copytree(stamped / "attestations", other / "attestations")
    assert command("audit", other, "--json").codes == ["bad-timestamp"]
    shutil.rmtree(other / "attestations")
    generate_key(tmp_path / "second")
    command("attest", "countersign", other, "--key", tmp_path / "second")
    shutil.copytree(other / "attestations", stamped / "attestations", dirs_exist_ok=True)
    ended = command("audit", stamped, "--json", "--trust", public_key_path(default_key_path()))
    assert (ended.status, ended.codes) == (2, ["bad-countersignature"])
