"""When the auditor's own checks apply, and what each of them holds against a run."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from auditor.assurance import OPEN_CHANGES, OPEN_TIME, OPEN_TOOLS, Attested, Stamp
from auditor.findings import Finding
from auditor.policy import enforcement
from auditor.policy.expectations import check_checkout, check_commit, check_policy
from auditor.policy.file import Key, Policy, Written, load_policy
from auditor.policy.terms import Checkout, Examination, Terms
from auditor.policy.trust import Witnessed, _countersigners, distrust
from auditor.tools import programs
from cli.wiring.toolchains import ToolPaths, moonbit_locators
from ledger.errors import ProofmarkError
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.facts.mutation import Omission
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Base, File, Origin, Source
from profiles.moonbit.toolchains.names import TOOL_NAMES
from tests.support.retold import again, codes, failing, options, profile, source
from tests.support.running import write_tree

COMMIT, OTHER = "c" * 40, "f" * 64
KEY, NOON = bytes(32), datetime(2026, 1, 31, 12, tzinfo=UTC)
PLAIN = File(OTHER, 1, 0o644)
CLEAN = Origin(COMMIT, "tree", "", ())
NOTHING_NEW, ALL_NEW = Base(COMMIT, {}), Base(COMMIT, {"a": None})
SAME_PROFILE = Base(COMMIT, {}, (), MutationProfile())


def policy(**keys):
    return Policy(Written(**keys), (), (), None)


def tree(file=PLAIN, origin=None, base=None):
    return Source(Blob.of(encode({"a": file})), {}, None, origin, base=base)


@pytest.mark.parametrize(
    ("recorded", "yours", "code", "unchecked"),
    [
        (tree(replace(PLAIN, size=2)), tree(), "checkout-differs", 0),
        (tree(replace(PLAIN, link=True)), tree(), "checkout-differs", 0),
        (replace(tree(), contents={"a": Blob.of(b"what a link leads to")}), tree(), "checkout-differs", 0),
        (tree(), tree(), None, 0),
        (tree(replace(PLAIN, link=True)), tree(File("0" * 64, 1, 0o644, link=True)), "checkout-differs", 0),
        (tree(origin=replace(CLEAN, commit=None)), tree(), None, 0),
        (tree(origin=CLEAN), tree(origin=replace(CLEAN, commit=OTHER, tree="other")), None, 1),
        (tree(origin=CLEAN), tree(origin=replace(CLEAN, uncommitted=("a",))), "origin-false", 0),
        (tree(base=ALL_NEW), tree(base=ALL_NEW), None, 0),
        (tree(base=NOTHING_NEW), tree(base=ALL_NEW), "base-false", 0),
        (tree(base=NOTHING_NEW), tree(), None, 1),
        (tree(base=SAME_PROFILE), tree(base=SAME_PROFILE), None, 0),
        (tree(base=SAME_PROFILE), tree(base=Base(COMMIT, {}, (), MutationProfile(packages=("a",)))), "base-false", 0),
        (tree(base=NOTHING_NEW), tree(base=replace(ALL_NEW, commit=OTHER)), None, 1),
        (tree(replace(PLAIN, size=2), base=NOTHING_NEW), tree(base=ALL_NEW), "checkout-differs", 0),
    ],
)
def test_a_checkout(recorded, yours, code, unchecked):
    found = Examination()
    check_checkout(recorded, yours, MutationProfile(), found)
    assert ([each.code for each in found.objections], len(found.not_checked)) == ([code] * bool(code), unchecked)
    assert (OPEN_CHANGES in found.settled) == bool(recorded.base and not unchecked and code != "checkout-differs")


def test_a_file_on_one_side_only_is_told_so_and_another_unicode_form_is_named():
    def message(recorded, yours):
        found = Examination()
        sources = (Source(Blob.of(encode({name: PLAIN})), {}, None, None) for name in (recorded, yours))
        check_checkout(*sources, MutationProfile(), found)
        return found.objections[0].message

    assert message("a", "b").endswith("in a (not in yours), b (only in yours).")
    assert "Yours has caf\u00e9 in another Unicode form" in message("caf\u00e9", "cafe\u0301")


def with_turtles(text):
    def edit(events):
        blob = Blob.of(text.encode())
        listing = Blob.of(encode(events[1].files | {"turtles.toml": File(blob.digest, len(text), 0o644)}))
        events.change(events[1], listing=listing, contents=events[1].contents | {"turtles.toml": blob})

    return edit


FEW = ("boundary",)


@pytest.mark.parametrize(
    ("edits", "yours", "narrowed"),
    [
        ([profile(operators=FEW)], None, True),
        ([profile(operators=FEW)], MutationProfile(operators=FEW), False),
        ([profile(operators=FEW), with_turtles("")], MutationProfile(operators=FEW), False),
        ([with_turtles('operators = ["arithmetic"]')], MutationProfile(), True),
        ([with_turtles('exclude = ["lib"]')], MutationProfile(), True),
        ([options(only=())], MutationProfile(), True),
    ],
)
def test_only_the_auditors_own_profile_may_narrow_a_run(exact, told, edits, yours, narrowed):
    assert codes(told(exact, *edits, again, policy=policy(), profile=yours)) == ["scope-narrowed"] * narrowed


@pytest.mark.parametrize(
    ("reason", "packages", "narrowed"),
    [("not selected", (), False), ("not selected", ("a",), True), ("skipped in the source", ("a",), False)],
)
def test_packages_that_the_signer_left_out_narrow_a_run(exact, told, reason, packages, narrowed):
    audit = told(exact)
    audit.evidence.started = replace(
        audit.evidence.started, options=replace(audit.evidence.started.options, packages=packages)
    )
    report = replace(audit.report, scope=replace(audit.report.scope, left_out=(Omission("packages", 1, reason),)))
    found = Examination()
    check_policy(audit.evidence, report, policy(), Attested(), found, has_auditors_profile=True)
    assert bool(found.objections) == narrowed


def test_operators_that_the_auditors_kind_of_profile_lacks_narrow_nothing(exact, told):
    audit, found = told(exact), Examination()
    report = replace(audit.report, scope=replace(audit.report.scope, operators=FEW))
    check_policy(audit.evidence, report, policy(), Attested(), found, has_auditors_profile=True)
    assert found.objections == []


def test_checks_that_the_signers_profile_leaves_out_narrow_a_run(checked, told):
    audit = told(checked, policy=policy())
    assert codes(audit) == ["scope-narrowed"]
    assert audit.under_terms.tools == {"proofmark": "signer's word", "sh": "signer's word"}
    assert codes(told(checked, policy=policy(), profile=audit.evidence.started.profile)) == []


@pytest.mark.parametrize(
    ("run", "name", "is_doubted"),
    [("exact", "nodejs", True), ("exact", "why3", False), ("checked", "Sh", True), ("checked", "/bin/bash", True)],
)
def test_a_tool_that_the_run_has_not_may_be_a_misspelt_one(request, told, run, name, is_doubted):
    audit = told(request.getfixturevalue(run), policy=policy(tools={name: (OTHER,)}, allow_narrowed_scope=True))
    assert (codes(audit), audit.report.ok) == ((["tool-unmatched"], False) if is_doubted else ([], True))


def test_a_policy_may_list_more_tools_than_a_run_has_if_it_lists_them_all(checked, told):
    tools = {name: tuple(digests) for name, digests in programs(told(checked).evidence).items() if name == "sh"}
    audit = told(checked, policy=policy(tools=tools | {"ruff": (OTHER,)}, allow_narrowed_scope=True))
    assert audit.report.ok
    assert "Your policy's hashes of ruff: the run did not use it." in audit.under_terms.not_checked


def test_every_tool_that_can_be_located_has_a_name_that_a_policy_may_list(tmp_path):
    assert {*moonbit_locators(ToolPaths(moon_home=tmp_path, turtles_bin=tmp_path)), "cc"} == TOOL_NAMES


@pytest.mark.parametrize(("name", "text"), [("p.toml", ""), ("p.toml", "# Soon.\n[tools]\n"), ("p.json", "{}")])
def test_an_empty_policy_is_refused(tmp_path, name, text):
    with pytest.raises(ProofmarkError, match="would enforce nothing"):
        load_policy(write_tree(tmp_path, {name: text}) / name)


def test_an_unexpected_profile_is_told_by_its_keys(exact, checked, told):
    assert told(exact, profile=MutationProfile(deny_warnings=True)).report.reason.endswith("in: deny_warnings.")
    assert told(checked, profile=MutationProfile()).report.reason.endswith("in: profile.")


@pytest.mark.parametrize(
    ("edits", "terms", "run"),
    [
        ([], {}, ["recheck", "reproduce"]),
        ([], {"trusted": ()}, ["recheck"]),
        ([], {"policy": policy(require_timestamp=True)}, []),
        ([failing("baseline/build")], {}, []),
    ],
)
def test_a_second_run_takes_a_finished_run_that_meets_the_other_terms(exact, told, edits, terms, run):
    ran = []
    second = {name: lambda *_, name=name: ran.append(name) for name in ("recheck", "reproduce")}
    audit = told(exact, *edits, **terms, **second)
    assert ran == run
    assert sum(line.startswith("Nothing was re") for line in audit.under_terms.not_checked) == 2 - len(run)


def test_a_plain_audit_names_the_trusted_key_and_no_second_run(exact, told):
    for terms, is_trusted in (({}, True), ({"trusted": ()}, False)):
        found = told(exact, **terms).under_terms
        assert any("one that you trust" in line for line in found.checked) == is_trusted
        assert not any(line.startswith("Nothing was re") for line in found.not_checked)


def test_a_doubt_lowers_only_a_complete_run(exact, told):
    def doubt(_, found):
        found.doubts.append(Finding("recheck-incomplete", None, "In doubt."))

    report = told(exact, recheck=doubt).report
    assert (report.status, report.reason, report.summary.runtime_score) == ("inconclusive", "In doubt.", None)
    assert "no verdict" in told(exact, failing("/repeat"), recheck=doubt).report.reason


def test_an_unmet_term_takes_the_score_away_and_an_unknown_key_does_not(exact, told):
    assert told(exact, policy=policy(require_timestamp=True)).report.summary.runtime_score is None
    assert told(exact, trusted=()).report.summary.runtime_score is not None


def test_a_lie_outweighs_an_unmet_term_and_an_unknown_key(exact, told):
    lied = told(exact, lambda events: events.pop(-3), policy=policy(require_timestamp=True))
    assert codes(lied) == ["verdict-missing"]
    assert told(exact, lambda events: events.pop(-3), trusted=()).report.status == "rejected"


def test_a_lie_is_named_before_a_spoiled_attestation(exact, told, tmp_path):
    write_tree(tmp_path, {"attestations/spoiled.json": "{"})
    audit = told(exact, lambda events: events.pop(-3))
    assert codes(audit) == ["verdict-missing", "bad-countersignature"]
    assert audit.report.reason == audit.report.findings[0].message


def test_a_run_with_no_source_is_held_to_no_checkout(exact, told):
    def cut(events):
        del events[1:]

    assert told(exact, cut, sealed=False, checkout=lambda _: Checkout(tree())).report.status == "interrupted"


def test_each_attestation_is_listed_and_a_timestamp_settles_the_time(exact, told, monkeypatch):
    attested = Attested((Stamp("noon", "the clock"),), ("a key",), {"another": "unknown"})
    monkeypatch.setattr(enforcement, "judge_attestations", lambda *_: Witnessed(attested))
    found = told(exact).under_terms
    assert any("existed by noon" in line for line in found.checked)
    assert "a key countersigned the run." in found.checked
    assert ("The attestation another: unknown." in found.not_checked, OPEN_TIME in found.not_checked) == (True, False)


@pytest.mark.parametrize(
    ("dates", "code"),
    [
        ({"valid_from": "2026-01-31T12:00:00", "valid_until": "2026-01-31T13:00:00+01:00"}, None),
        ({"valid_from": "2026-01-31", "valid_until": "2026-01-31"}, None),
        ({"valid_until": "2026-01-31T12:00:00+01:00"}, "key-not-valid"),
        ({"revoked": "2026-01-31T12:00:00Z"}, "key-revoked"),
    ],
)
def test_a_keys_dates_hold_to_the_second(dates, code):
    objection = Key("file", **dates).objection(NOON)
    assert (objection and objection[0]) == code


def test_a_policys_word_on_a_key_overrules_other_trust():
    def terms(**entry):
        return Terms({KEY}, Policy(Written(), [(KEY, Key("file", **entry))], (), None))

    assert "countersign only" in distrust(KEY, terms(role="countersigner"), None).message
    assert "--trust" in distrust(KEY, Terms(()), None).message
    assert not _countersigners(terms(revoked="2999-01-01"), NOON)  # nothing dates a countersignature
    assert not _countersigners(terms(valid_until="2020-01-01"), NOON)


def test_what_a_policy_does_not_settle_stays_open(exact, told):
    assert OPEN_TOOLS in told(exact, policy=policy()).under_terms.not_checked
    assert told(exact, source(origin=None), policy=policy(source_commit=COMMIT)).report.reason.endswith("at no commit.")
    edited = source(origin=replace(CLEAN, uncommitted=("a",)))
    assert told(exact, edited, policy=policy(source_commit=COMMIT)).report.reason.endswith("uncommitted edits: a.")


@pytest.mark.parametrize("prefix", ["", "examples/"])
def test_a_run_in_a_folder_does_not_pass_for_the_whole_commit(prefix):
    check_commit(tree(origin=replace(CLEAN, prefix=prefix)), COMMIT, found := Examination())
    assert (found.objections, ["examples/" in line for line in found.not_checked]) == ([], [True] if prefix else [])
