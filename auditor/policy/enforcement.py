"""The steps of an audit that depend on the auditor: trust, expectations and second runs."""

import msgspec
from msgspec.structs import replace

from auditor.assurance import ONLY_INTEGRITY, OPEN_TIME, Attested, AuditorsFindings
from auditor.evidence import Evidence
from auditor.facts import Facts
from auditor.findings import MOST_FINDINGS, Finding
from auditor.policy import expectations
from auditor.policy.archived_report import check_archived_report
from auditor.policy.checkout_profile import profile_differences
from auditor.policy.terms import Examination, Terms
from auditor.policy.trust import Witnessed, distrust, judge_attestations, name_of
from auditor.report import Report, Status
from auditor.results import reaches, share_of_shard
from ledger.errors import IntegrityError
from ledger.keys import fingerprint
from ledger.verify import Ledger


def hold_to_terms(
    ledger: Ledger, report: Report, evidence: Evidence | None, derived: Facts, terms: Terms, found: Examination
) -> tuple[Report, AuditorsFindings]:
    """Applies the auditor's terms to a plain audit's report.

    Evidence that meets the terms keeps its report, byte for byte, apart from the key `audit`.
    """
    attested, existed_by = _witnessed(ledger, terms, found)
    claimed = report.run.started if report.run else None
    untrusted = distrust(ledger.signer, terms, existed_by, claimed)
    if untrusted is None:
        found.signer = name_of(ledger.signer, terms, existed_by, claimed) or "a key that you trust"
        found.checked.append(f"The signer's key, {fingerprint(ledger.signer)}, is one that you trust.")
    if evidence and report.assurance:  # the audit has borne it out
        check_archived_report(evidence, report, found)
        _check_expectations(evidence, report, terms, attested, found)
        _run_again(evidence, report, terms, found, is_trusted=untrusted is None)
    report = _concluded(report, found, untrusted)
    under_terms = _auditors_findings(report, evidence, terms, attested, found)
    is_shown = terms.has_options or attested.countersigners
    return replace(report, audit=under_terms if is_shown else msgspec.UNSET), under_terms


def _witnessed(ledger: Ledger, terms: Terms, found: Examination) -> Witnessed:
    try:
        witnessed = judge_attestations(ledger, terms)
    except IntegrityError as error:
        found.objections.append(Finding(error.code, error.seq, error.message))
        return Witnessed()
    attested = witnessed.attested
    for stamp in attested.timestamps[:1]:
        found.checked.append(f"The sealed ledger existed by {stamp.time}, on the word of {stamp.authority}.")
        found.settled.add(OPEN_TIME)
    found.checked += (f"{key} countersigned the run." for key in attested.countersigners)
    found.not_checked += (f"The attestation {name}: {why}." for name, why in attested.unverified.items())
    return witnessed


def _check_expectations(
    evidence: Evidence, report: Report, terms: Terms, attested: Attested, found: Examination
) -> None:
    checkout = terms.checkout(evidence) if terms.checkout and evidence.source else None
    differences = list(profile_differences(evidence.started.profile, checkout.profile if checkout else None))
    found.not_checked += (difference.not_checked for difference in differences)
    if terms.profile:
        expectations.check_profile(evidence, terms.profile, found)
    expectations.check_artifacts(report, terms.files, found)
    if terms.commit:
        expectations.check_commit(evidence.source, terms.commit, found)
    if terms.policy:
        expectations.check_policy(
            evidence,
            report,
            terms.policy,
            attested,
            found,
            has_auditors_profile=bool(terms.profile),
            differences=differences,
        )
    if checkout and evidence.source:
        expectations.check_checkout(evidence.source, checkout.source, evidence.started.profile, found)


def _run_again(evidence: Evidence, report: Report, terms: Terms, found: Examination, *, is_trusted: bool) -> None:
    is_finished = report.status in ("complete", "inconclusive")
    if terms.recheck and is_finished and not found.objections:
        terms.recheck(evidence, found)
    elif terms.recheck:
        found.not_checked.append("Nothing was rechecked: that takes a finished run that meets your other terms.")
    if terms.reproduce and is_finished and is_trusted and not found.objections:
        terms.reproduce(evidence, replace(report, mutants=share_of_shard(report.mutants, report.scope.shard)), found)
    elif terms.reproduce:
        found.not_checked.append(
            "Nothing was reproduced: that runs the evidence's code, so it takes a trusted signer "
            "and a finished run that meets your other terms."
        )


def _concluded(report: Report, found: Examination, untrusted: Finding | None) -> Report:
    added = (*found.objections[:MOST_FINDINGS], *found.doubts[:MOST_FINDINGS], *filter(None, [untrusted]))
    if not added:
        return report
    status: Status = report.status
    reason, summary = report.reason, report.summary
    if found.objections and status != "rejected":
        status, reason = "rejected", found.objections[0].message
    elif untrusted and status != "rejected":
        status, reason = "untrusted", untrusted.message
    elif status == "complete":
        status, reason = "inconclusive", found.doubts[0].message
    if found.objections or found.doubts:
        summary = summary.unscored
    findings, gate = (*report.findings, *added), replace(report.gate, met=False)
    return replace(report, ok=False, status=status, reason=reason, findings=findings, summary=summary, gate=gate)


def _auditors_findings(
    report: Report, evidence: Evidence | None, terms: Terms, attested: Attested, found: Examination
) -> AuditorsFindings:
    plain = report.assurance or ONLY_INTEGRITY
    asked = (terms.fail_under, terms.policy.written.least_score if terms.policy else None)
    least = max((each for each in asked if each is not None), default=None)
    return AuditorsFindings(
        checked=tuple(dict.fromkeys((*plain.checked, *found.checked))),
        not_checked=(*(line for line in plain.not_checked if line not in found.settled), *found.not_checked),
        does_not_prove=plain.does_not_prove,
        level=plain.level,
        confinement=plain.confinement,
        signer=found.signer,
        tools=expectations.tool_standings(evidence, terms.policy) if evidence else {},
        fail_under=least,
        gate_met=reaches(report.summary, report.scope, least),
        attestations=attested,
        recheck=found.recheck,
        reproduction=found.reproduction,
        files=found.files,
        history=(found.place,) if found.place else (),
    )
