"""The auditor's own terms: the policy file, --source-root and --fail-under."""

import json
import shutil

import pytest
from msgspec.structs import replace

from ledger.keys import default_key_path, generate_key, public_key_path
from profiles.model.settings.mutation import ExcludedMutant
from tests.support.edits import OTHER_HASH, swap_tool
from tests.support.forgery import forge
from tests.support.policies import own_key
from tests.support.projects import run_checks, sh
from tests.support.running import proofmark, write_tree


def tools_of(run):
    return {tool["name"]: tool["sha256"] for tool in run.report["tools"]}


def test_a_policy_that_is_met_adds_only_the_audit_key(fast, under_policy, command, tmp_path):
    written = fast.report
    shutil.copy(public_key_path(default_key_path()), tmp_path / "signer.pub")
    (tmp_path / "expected.toml").write_text('profile = "mutation"\n')
    policy = {
        "key": [{"file": "signer.pub"}],
        "tools": {name: [tools_of(fast)[name].upper()] for name in ("node", "proofmark")},
        "allow_unlisted_tools": False,
        "profile": "expected.toml",
        "source_commit": written["source"]["commit"],
        "source_digest": written["source"]["digest"],
        "ledger_head": written["run"]["head"],
        "least_score": 66,
    }
    ended = under_policy(fast.folder, "\ufeff" + json.dumps(policy), "--source-root", fast.root, name="policy.json")
    report = ended.report
    own = report.pop("audit")
    assert (ended.status, report) == (0, written)
    assert (own["tools"]["node"], own["tools"]["compiler"]) == ("allowed", "known")
    assert set(own["checked"]) > set(written["assurance"]["checked"])
    assert [line for line in own["not_checked"] if "--source-root" in line or "`tools`" in line] == []
    assert any("--reproduce" in line for line in own["not_checked"])
    assert command("audit", fast.folder, "--json").out == (fast.folder / "verification-report.json").read_bytes()


@pytest.mark.parametrize(
    ("policy", "status", "code"),
    [
        (f'ledger_head = "{OTHER_HASH}"', "rejected", "head-unexpected"),
        (f'ledger_head = ["{OTHER_HASH}"]', "rejected", "head-unexpected"),
        (f'source_commit = "{"f" * 40}"', "rejected", "commit-unexpected"),
        (f'source_digest = "{OTHER_HASH}"', "rejected", "source-unexpected"),
        (f'tools.node = ["{OTHER_HASH}"]', "rejected", "tool-not-allowed"),
        (f'tools.compiler = ["{OTHER_HASH}"]', "rejected", "tool-not-allowed"),
        ("allow_unlisted_tools = false", "rejected", "tool-not-allowed"),
        ('profile = "strict.toml"', "rejected", "profile-unexpected"),
        ('command = ["make", "test"]', "rejected", "command-unexpected"),
        ("require_timestamp = true", "rejected", "timestamp-missing"),
        ("least_countersignatures = 1", "rejected", "countersignature-missing"),
        ('[[key]]\nfile = "other.pub"', "untrusted", "untrusted-signer"),
        ('role = "countersigner"', "untrusted", "untrusted-signer"),
        ("revoked = true", "untrusted", "key-revoked"),
        ("revoked = 2999-01-01", "untrusted", "key-undated"),
        ("valid_until = 2999-01-01", "untrusted", "key-undated"),
    ],
)
def test_each_term_that_is_not_met_has_its_code(fast, under_policy, tmp_path, policy, status, code):
    generate_key(tmp_path / "other")
    (tmp_path / "strict.toml").write_text("deny_warnings = true\n")
    ended = under_policy(fast.folder, own_key(policy) if policy.startswith(("role", "revoked", "valid")) else policy)
    assert (ended.status, ended.report["status"], set(ended.codes)) == (2, status, {code})


def test_a_revocation_outweighs_trust_given_elsewhere(fast, under_policy):
    ended = under_policy(
        fast.folder, own_key() + own_key("revoked = true"), "--trust", public_key_path(default_key_path())
    )
    assert ended.codes == ["key-revoked"]


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        ("least_scor = 80", 'Did you mean "least_score"?'),
        ("least_score = 180", "at most 100"),
        ('source_commit = "main"', "a whole commit id"),
        ('[[key]]\nfile = "absent.pub"', "absent.pub"),
        ('[[key]]\nfile = "x"\nvalid_until = "next year"', "valid_until: expected a date"),
        ('[[key]]\nfile = "x"\nvalid_from = true', "valid_from: expected a date"),
    ],
)
def test_a_mistake_in_a_policy_is_named(fast, under_policy, policy, complaint):
    ended = under_policy(fast.folder, policy)
    assert (ended.status, ended.out) == (2, b"")
    assert complaint in ended.error


def test_a_score_below_the_auditors_least_is_a_missed_gate(fast, under_policy, command):
    assert command("audit", fast.folder, "--fail-under", 66).status == 0
    missed = command("audit", fast.folder, "--fail-under", 67, "--json")
    assert (missed.status, missed.report["ok"], missed.report["audit"]["gate_met"]) == (1, True, False)
    assert missed.report["gate"] == fast.report["gate"]
    assert under_policy(fast.folder, "least_score = 67", "--fail-under", 1).status == 1


def test_a_policy_can_allow_a_compiler_that_is_not_known(fast, under_policy, command, tmp_path):
    path = forge(fast.folder, lambda events: swap_tool(events, "compiler"), tmp_path / "other.sqlite")
    assert command("audit", path, "--json").codes == ["tool-unknown"]
    ended = under_policy(path, f'tools.compiler = ["{OTHER_HASH}"]')
    assert (ended.status, ended.report["audit"]["tools"]["compiler"]) == (0, "allowed")


def test_a_narrowed_scope_needs_leave_unless_the_auditors_own_profile_narrows_it(fast, under_policy, tmp_path):
    def narrow(events):
        exclusion = ExcludedMutant("lib.mbt", "slow")
        events.change(events[0], profile=replace(events[0].profile, exclude_mutant=(exclusion,)))
        events.retell()

    path = forge(fast.folder, narrow, tmp_path / "narrow.sqlite")
    (tmp_path / "own.toml").write_text('[[exclude_mutant]]\npath = "lib.mbt"\nreason = "slow"\n')
    assert under_policy(path, "allow_narrowed_scope = false").codes == ["scope-narrowed"]
    assert under_policy(path, "allow_narrowed_scope = true").codes == []
    assert under_policy(path, 'profile = "own.toml"').codes == []


def test_the_policy_holds_a_checks_programs_and_a_recorded_command(under_policy, tmp_path):
    root = write_tree(tmp_path / "project", {"file": ""})
    run = run_checks(root, {"check": [{"name": "passes", **sh("true")}]})
    assert under_policy(run.folder, f'tools.sh = ["{OTHER_HASH}"]').codes == ["tool-not-allowed"]
    assert proofmark("record", "--artifact-dir", tmp_path / "record", "--", "true", cwd=root).returncode == 0
    assert under_policy(tmp_path / "record", 'command = ["true"]').status == 0
    assert under_policy(tmp_path / "record", 'command = ["make", "test"]').codes == ["command-unexpected"]


def test_a_recorded_command_with_an_artifact_is_still_that_command(under_policy, tmp_path):
    root, run = write_tree(tmp_path / "project", {"file": ""}), tmp_path / "record"
    done = proofmark("record", "--artifact-dir", run, "--artifact", "made", "--", "touch", "made", cwd=root)
    assert done.returncode == 0
    assert under_policy(run, 'command = ["touch", "made"]').status == 0
    assert under_policy(run, 'command = ["touch"]').codes == ["command-unexpected"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda root: (root / "lib.mbt").write_text(""), "lib.mbt"),
        (lambda root: (root / "lib.mbt").chmod(0o755), "lib.mbt"),
        (lambda root: (root / "moon.pkg").unlink(), "moon.pkg (not in yours)"),
        (lambda root: (root / "untested.mbt").write_text(""), "untested.mbt (only in yours)"),
    ],
)
def test_a_checkout_that_differs_is_named(fast, command, tmp_path, change, named):
    root = shutil.copytree(fast.root, tmp_path / "checkout")
    change(root)
    ended = command("audit", fast.folder, "--source-root", root, "--json")
    assert (ended.status, ended.codes) == (2, ["checkout-differs"])
    assert named in ended.report["reason"]


def test_a_checkout_may_have_another_umask_no_repository_and_the_evidence_inside(fast, command, tmp_path):
    root = shutil.copytree(fast.root, tmp_path / "checkout", ignore=shutil.ignore_patterns(".git"))
    (root / "lib.mbt").chmod(0o660)
    ended = command("audit", shutil.copytree(fast.folder, root / "evidence"), "--source-root", root)
    assert ended.status == 0
    assert f"that of commit {fast.report['source']['commit']}: yours is not at it" in ended.text


def test_a_false_origin_and_uncommitted_edits_are_refused(fast, under_policy, command, tmp_path):
    def with_origin(name, **fields):
        def tell(events):
            events.change(events[1], origin=replace(events[1].origin, **fields))

        return forge(fast.folder, tell, tmp_path / name)

    assert command("audit", with_origin("a", tree="f" * 40), "--source-root", fast.root, "--json").codes == [
        "origin-false"
    ]
    expected = f'source_commit = "{fast.report["source"]["commit"]}"'
    assert under_policy(with_origin("b", uncommitted=("lib.mbt",)), expected).codes == ["commit-unexpected"]
