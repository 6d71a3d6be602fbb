"""A run's artifacts, in words and as an in-toto statement."""

from collections.abc import Iterator, Sequence

from auditor.report import Artifact, Report
from ledger.errors import ProofmarkError
from ledger.standards.dsse import STATEMENT_TYPE, InTotoStatement, InTotoSubject

TEST_RESULT = "https://in-toto.io/attestation/test-result/v0.1"


def artifact_facts(artifact: Artifact, report: Report) -> Iterator[str]:
    """Who made it, and what ran on it."""
    outcomes = {
        check.name: f"{check.outcome} on rewritten source" if check.rewritten else check.outcome
        for check in report.checks
    }

    def with_outcomes(names: Sequence[str]) -> str:
        return ", ".join(f"{name} ({outcomes[name]})" for name in names)

    yield f"SHA-256 {artifact.sha256}, {artifact.size:,} {'byte' if artifact.size == 1 else 'bytes'}"
    yield f"Made by: {with_outcomes([artifact.made_by])}"
    yield f"Ran on these bytes: {with_outcomes(artifact.given_to) or 'no other check'}"
    if artifact.followed_by:
        yield f"Ran afterwards, and may have used them: {with_outcomes(artifact.followed_by)}"


def statement_of(report: Report, *, has_passed: bool) -> InTotoStatement:
    """The result is that of the whole run. Each subject says which checks ran on it."""
    run, source = report.run, report.source
    if not (run and source and run.sealed and report.artifacts):
        raise ProofmarkError(
            "A statement is about the artifacts of a finished run, and this run has none. "
            "Add `artifacts` to a check in the profile, or give `record` an --artifact."
        )
    subjects = [
        InTotoSubject(
            {"sha256": each.sha256},
            each.name,
            {"madeBy": each.made_by, "givenTo": each.given_to, "followedBy": each.followed_by},
        )
        for each in report.artifacts
    ]
    of_run = {"run": run.id, "signer": run.signer, "events": run.events, "status": report.status}
    digests = {"sha256": source.digest}
    if source.commit and not source.uncommitted:
        digests["gitCommit"] = source.commit
    passed = [check for check in report.checks if check.outcome == "PASSED"]
    warned = [check.name for check in passed if check.rewritten]
    predicate: dict[str, object] = {
        "result": "FAILED" if not has_passed else "WARNED" if warned else "PASSED",
        "configuration": [
            InTotoSubject({"sha256": run.head}, "proofmark-ledger-head", of_run),
            InTotoSubject(digests, "proofmark-source", {"uncommitted": len(source.uncommitted)}),
        ],
        "passedTests": [check.name for check in passed if not check.rewritten],
        "warnedTests": warned,
        "failedTests": [check.name for check in report.checks if check.outcome != "PASSED"],
    }
    return InTotoStatement(STATEMENT_TYPE, subjects, TEST_RESULT, predicate)
